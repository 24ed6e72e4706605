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
  // A mark that is taken over adds its comment to this marker's own.
  const said = [...commentLines(comment.value), ...commentLines(mark.comment ?? "")];
  comment.value = [...new Set(said)].join("\n");
}

function commentLines(text) {
  return text.split("\n").map((line) => line.trim()).filter(Boolean);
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
onClick("#zero", () => show({ lines: [], points: 0 }));
onClick("#clear", () => {
  comment.value = "";
  show({ lines: [], points: null });
});
onClick(".reuse", ({ value }) => {
  const written = commentLines(comment.value);
  const others = written.filter((line) => line !== value);
  comment.value = (others.length < written.length ? others : [...written, value]).join("\n");
});
