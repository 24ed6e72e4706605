const wide = document.querySelector(".wide");
const box = document.querySelector("#students input");
const more = document.querySelector("#more");
const rows = [...wide.querySelectorAll("tbody tr")];
const FIRST_ROWS = 300; // As in term.css.

const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}\s]/gu, "");
const names = rows.map((row) => plain(row.dataset.who));

function filter() {
  const words = plain(box.value).split(/\s+/);
  let found = 0;
  rows.forEach((row, place) => {
    row.hidden = !words.every((word) => names[place].includes(word));
    found += !row.hidden;
    row.classList.toggle("found", !row.hidden && found <= FIRST_ROWS);
  });
  more.hidden = found <= FIRST_ROWS || wide.classList.contains("all");
  const shown = more.hidden ? found : FIRST_ROWS;
  document.querySelector("#shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
}

function showEveryone() {
  wide.classList.add("all");
  filter();
}

function showTarget() {
  const cell = document.getElementById(location.hash.slice(1))?.closest("td");
  cell?.parentElement.classList.add("found");
  cell?.scrollIntoView({ block: "center" });
}

box.addEventListener("input", () => {
  filter();
  history.replaceState({ name: box.value }, "");
});
more.addEventListener("click", showEveryone);
addEventListener("beforeprint", showEveryone);
addEventListener("hashchange", showTarget);
box.value = history.state?.name ?? "";
filter();
showTarget();
