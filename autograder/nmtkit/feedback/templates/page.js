// A failing call can be reached with the keyboard, and copied.
for (const call of document.querySelectorAll(".call pre, pre.call")) {
  call.tabIndex = 0;
  const button = document.createElement("button");
  const label = (text) => button.setAttribute("aria-label", text);
  button.className = "copy";
  button.type = "button";
  label("Copy");
  button.addEventListener("blur", () => label("Copy"));
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(call);
    try {
      await navigator.clipboard.writeText(call.textContent);
      label("Copied");
    } catch {
      label(document.execCommand("copy") ? "Copied" : "Press Ctrl+C");
    }
  });
  call.after(button);
}

// What is folded is printed too, unless the page says otherwise.
let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("details:not([open], [data-print-as-shown] *)");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
