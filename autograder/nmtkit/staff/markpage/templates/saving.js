// Saving and keys, for both marking pages. The page's own script defines `values` and `show`.
const form = document.querySelector("form");
const notice = document.querySelector("#saving");
const TYPING_PAUSE_MS = 300;

let saves = Promise.resolve(); // One after another, so that the last change wins.
let pending = 0;
let failed = false;
let typing = null;
let leaving = false; // A key that is meant for the next answer must not change this one.

function tell(text, kind) {
  notice.textContent = text;
  notice.className = kind;
}

function save(extra = {}) {
  clearTimeout(typing);
  typing = null;
  let body;
  try {
    body = { ...values(), ...extra };
  } catch (error) {
    failed = true;
    return tell(`Not saved. ${error.message}`, "bad");
  }
  pending += 1;
  tell("Saving", "faint");
  saves = saves.then(() => send(body));
}

async function send(fields) {
  // The version of the last save, so that only a change from elsewhere is refused.
  const body = JSON.stringify({ ...fields, version: document.querySelector("[data-version]")?.dataset.version ?? "" });
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(location.href, { method: "POST", headers, body, keepalive: true }).catch(() => null);
  const text = response && (await response.text().catch(() => ""));
  pending -= 1;
  failed = !response?.ok;
  if (failed) return tell(`Not saved. ${response?.status === 400 ? text : "Start nmtkit mark again, and open its new address."}`, "bad");
  document.querySelector("#status").innerHTML = text;
  if (pending) return;
  if (document.querySelector("#overruled")) tell("Saved, but it does not count: you are overruled.", "warn");
  else tell("Saved", "good");
}

function numberIn(box) {
  if (box.validity.badInput) throw new Error("The points must be a number.");
  return box.value === "" ? null : box.valueAsNumber;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  if (event.target.type === "checkbox") return;
  clearTimeout(typing);
  typing = setTimeout(save, TYPING_PAUSE_MS);
});

document.addEventListener("click", async (event) => {
  const taken = event.target.closest("[data-take]");
  if (taken) {
    show(JSON.parse(taken.dataset.take));
    save({ overrule: true });
  }
  if (event.target.closest("[data-insist]")) save({ overrule: true });
  // A link waits for the saves, and goes nowhere while a change is not saved.
  const link = event.target.closest("nav a");
  if (link && !(event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    leaving = true;
    if (typing || failed) save();
    await saves;
    leaving = !failed;
    if (leaving) location.href = link.href;
  }
});

// After Back, the browser may show its own copy of the page, with marks that are out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("beforeunload", (event) => {
  if (typing) save();
  if (pending || failed) event.preventDefault();
});

// A wide table or a long line takes the arrow keys, to scroll sideways.
function wideAround(element) {
  for (; element && element !== document.body; element = element.parentElement) {
    if (element.scrollWidth > element.clientWidth && getComputedStyle(element).overflowX === "auto") return element;
  }
}

document.addEventListener("pointerdown", (event) => wideAround(event.target)?.setAttribute("tabindex", 0));

document.addEventListener("keydown", (event) => {
  if (leaving) return;
  const target = event.target;
  const isTyping = target.matches("textarea, input[type=number]");
  if (event.key === "Escape") return target.blur();
  if (event.key === "Enter" && isTyping && (event.ctrlKey || event.metaKey || target.type === "number")) {
    event.preventDefault();
    return (document.querySelector("#next") ?? { click: save }).click();
  }
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "Enter" && target.matches("a, :is(button, summary):focus-visible")) return;
  if (event.key.startsWith("Arrow") && wideAround(target)) return;
  // By the key's place, so that the digits work on every keyboard layout.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  const key = digit ? (event.shiftKey ? `Shift+${digit}` : digit) : event.key;
  const control = document.querySelector(`[data-keys~="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) {
    control.focus();
    control.setSelectionRange(control.value.length, control.value.length);
  } else control.click();
});

// A button that was clicked gives the keys back to the page.
form.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
