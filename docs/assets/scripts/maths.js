// Arithmatex leaves each formula between \( and \), or \[ and \] when it stands alone.
for (const formula of document.querySelectorAll(".arithmatex")) {
  katex.render(formula.textContent.trim().slice(2, -2), formula, {
    displayMode: formula.tagName === "DIV",
    throwOnError: false,
  });
}
