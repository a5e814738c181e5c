// Two conveniences. Every page works without them.

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard, except on loopback.
      getSelection().selectAllChildren(command);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const busy = event.target.matches("input, select") || event.isComposing || event.ctrlKey || event.metaKey || event.altKey;
  if (event.key === "/" && search && !busy) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});
