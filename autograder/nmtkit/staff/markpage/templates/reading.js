// What a marker unfolds, and the plot that they look at, stay the same from answer to answer.
const outputs = document.querySelector("#outputs");
const prompt = document.querySelector("#prompt");
const parts = [...outputs.querySelectorAll(".saved")];
const storeKey = `reading ${document.querySelector("main").dataset.question}`;
const view = JSON.parse(sessionStorage.getItem(storeKey)) ?? { folded: [] };

prompt.open = view.showsPrompt ?? !matchMedia("(max-width: 52rem)").matches;
prompt.querySelector("summary").addEventListener("click", () => (view.showsPrompt = !prompt.open));
for (const part of parts) part.open = !view.folded.includes(part.dataset.heading);
document.querySelector(".as-typed > summary")?.setAttribute("data-keys", "t");

const offsetOf = (part) => part.getBoundingClientRect().top - outputs.getBoundingClientRect().top;
const partNamed = (heading) => parts.find((part) => part.dataset.heading === heading);

addEventListener("load", () => {
  if (partNamed(view.heading)) outputs.scrollTop += offsetOf(partNamed(view.heading)) - view.offset;
  // Only the marker's own scrolling counts. The next notebook may lack this part.
  requestAnimationFrame(() => outputs.addEventListener("scroll", rememberPlace));
});

function rememberPlace() {
  const part = parts.findLast((one) => offsetOf(one) <= 0) ?? parts[0];
  if (part) Object.assign(view, { heading: part.dataset.heading, offset: offsetOf(part) });
}

addEventListener("pagehide", () => {
  const closed = parts.filter((part) => !part.open).map((part) => part.dataset.heading);
  view.folded = [...view.folded.filter((heading) => !partNamed(heading)), ...closed];
  sessionStorage.setItem(storeKey, JSON.stringify(view));
});

// A click makes a plot as large as the window, and small again.
outputs.addEventListener("click", (event) => {
  if (!event.target.matches("img")) return;
  const large = document.createElement("dialog");
  large.append(event.target.cloneNode());
  large.addEventListener("click", () => large.close());
  large.addEventListener("close", () => large.remove());
  document.body.appendChild(large).showModal();
});
