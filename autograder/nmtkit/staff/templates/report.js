const table = document.querySelector("#class table");
const body = table.tBodies[0];
const headings = [...table.tHead.rows[0].cells];
const [nameBox, reasonBox] = document.querySelectorAll("#class input");
const collator = new Intl.Collator(undefined, { numeric: true });

// These have no accent that Unicode can take off.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };

// Without case, accents or punctuation. Canvas writes "O'Neil, Zoë" as "oneilzoë".
const plain = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, "").replace(/\P{ASCII}/gu, (letter) => PLAIN_LETTERS[letter] ?? letter);

const searchable = [...body.rows].map((row) => ({
  row,
  name: plain(row.dataset.who),
  reason: plain([...row.querySelectorAll(".status, .reason")].map((cell) => cell.textContent).join(" ")),
}));

function filter() {
  const [names, reasons] = [nameBox, reasonBox].map((box) => plain(box.value.replaceAll(",", " ")).split(/\s+/));
  let shown = 0;
  for (const { row, name, reason } of searchable) {
    row.hidden = !(names.every((word) => name.includes(word)) && reasons.every((word) => reason.includes(word)));
    shown += !row.hidden;
  }
  document.querySelector("#shown").textContent = shown < searchable.length ? `${shown} of ${searchable.length}` : "";
}

// A missing score sorts below every other.
const number = (cell) => (cell.textContent.trim() === "" ? -1e9 : parseFloat(cell.textContent));
const text = (cell) => cell.textContent.trim();
let order = null;

function sortBy(column, rising) {
  const heading = headings[column];
  const numeric = heading.classList.contains("number");
  const keyed = searchable.map(({ row }) => [(numeric ? number : text)(row.cells[column]), row]);
  keyed.sort(([a], [b]) => (numeric ? a - b : collator.compare(a, b)) * (rising ? 1 : -1));
  body.replaceChildren(...keyed.map(([, row]) => row));
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
  order = [column, rising];
}

// The browser keeps this with the page's place in its history, so Back brings the same view.
function remember() {
  history.replaceState({ order, name: nameBox.value, reason: reasonBox.value }, "");
}

for (const heading of headings) {
  heading.addEventListener("click", () => {
    sortBy(heading.cellIndex, heading.getAttribute("aria-sort") !== "ascending");
    remember();
  });
}
for (const box of [nameBox, reasonBox]) {
  box.addEventListener("input", () => {
    filter();
    remember();
  });
}
addEventListener("hashchange", remember);

if (history.state) {
  nameBox.value = history.state.name;
  reasonBox.value = history.state.reason;
  if (headings[history.state.order?.[0]]) sortBy(...history.state.order);
  filter();
}
