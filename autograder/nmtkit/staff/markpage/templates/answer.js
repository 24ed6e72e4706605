const lines = [...form.querySelectorAll("[name=line]")];
const { points, comment } = form.elements;

function values() {
  return {
    lines: lines.filter((box) => box.checked).map((box) => Number(box.value)),
    points: numberIn(points),
    comment: comment.value,
  };
}

function show(mark) {
  for (const box of lines) box.checked = mark.lines.includes(Number(box.value));
  points.value = mark.points ?? "";
  comment.value = mark.comment;
}

function onClick(selector, change) {
  for (const control of form.querySelectorAll(selector)) {
    control.addEventListener("click", () => {
      change(control);
      save();
    });
  }
}

onClick("[name=line]", () => (points.value = ""));
onClick("#zero", () => show({ lines: [], points: 0, comment: comment.value }));
onClick("#clear", () => show({ lines: [], points: null, comment: "" }));
onClick(".reuse", ({ value }) => {
  const written = comment.value.split("\n").filter((line) => line.trim());
  const others = written.filter((line) => line.trim() !== value);
  comment.value = (others.length < written.length ? others : [...written, value]).join("\n");
});
