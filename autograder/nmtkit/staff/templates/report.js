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
  status: plain(row.querySelector(".status").textContent),
  // A row has every mistake and hold. It shows the later ones only when they are asked for.
  reasons: [...row.querySelectorAll(".reason > div")].map((line) => ({ line, text: plain(line.textContent), isLater: line.hidden })),
}));

function filter() {
  const [names, words] = [nameBox, reasonBox].map((box) => plain(box.value.replaceAll(",", " ")).split(/\s+/));
  let shown = 0;
  for (const { row, name, status, reasons } of searchable) {
    const wanted = words.filter((word) => !status.includes(word));
    const found = reasons.filter(({ text }) => wanted.length && wanted.every((word) => text.includes(word)));
    for (const reason of reasons) reason.line.hidden = reason.isLater && !found.includes(reason);
    row.hidden = !(names.every((word) => name.includes(word)) && (found.length || !wanted.length));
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

for (const heading of headings) {
  heading.addEventListener("click", () => sortBy(heading.cellIndex, heading.getAttribute("aria-sort") !== "ascending"));
}
for (const box of [nameBox, reasonBox]) box.addEventListener("input", filter);

// The tab keeps the view, so that Back and a student's link to this page both bring it again.
const folds = [...document.querySelectorAll("details[id]")];

function remember() {
  const open = Object.fromEntries(folds.map((fold) => [fold.id, fold.open]));
  const view = { order, name: nameBox.value, reason: reasonBox.value, open, top: scrollY };
  sessionStorage.setItem(location.pathname, JSON.stringify(view));
}

function restore(view) {
  const isNewVisit = performance.getEntriesByType("navigation")[0].type === "navigate";
  if (!view || (location.hash && isNewVisit)) return;
  nameBox.value = view.name;
  reasonBox.value = view.reason;
  if (headings[view.order?.[0]]) sortBy(...view.order);
  filter();
  for (const fold of folds) fold.open = view.open[fold.id] ?? fold.open;
  history.scrollRestoration = "manual";
  scrollTo(0, view.top);
  addEventListener("load", () => requestAnimationFrame(() => scrollTo(0, view.top)));
}

try {
  restore(JSON.parse(sessionStorage.getItem(location.pathname)));
  addEventListener("pagehide", remember);
} catch {
  // The browser keeps nothing for this page.
}
