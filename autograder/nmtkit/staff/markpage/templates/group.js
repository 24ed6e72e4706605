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

// Start at the fault, not at the helpers above it.
document.querySelector("#finding-1").scrollIntoView();
