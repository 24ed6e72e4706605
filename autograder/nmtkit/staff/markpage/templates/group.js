const { fault, cost } = form.elements;

function values() {
  const decision = { name: fault.value.trim(), cost: numberIn(cost) };
  if (!decision.name !== (decision.cost === null)) throw new Error("It needs both a name and a cost.");
  return decision;
}

function show(decision) {
  fault.value = decision.name;
  cost.value = decision.cost ?? "";
}

form.querySelector("#clear").addEventListener("click", () => {
  show({ name: "", cost: null });
  save();
});

// Start at the function that has the fault, not at its helpers.
const code = document.querySelector("#code");
const header = new RegExp(`^(def|class) ${code.dataset.function}\\b`);
const start = [...code.querySelectorAll("span")].findLast((line) => header.test(line.textContent));
if (start) scrollTo(0, start.getBoundingClientRect().top - 120);
