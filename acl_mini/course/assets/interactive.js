// Shows the state that the controls select. widgets.py supplies `root` and `data`.
const controls = root.querySelectorAll(".am-controls input, .am-controls select");
const unpack = (runs) =>
  runs.flatMap((start, i) => (i % 2 ? [] : data.lines.slice(start, runs[i + 1]))).join("\n");
const update = () => {
  let state = 0;
  controls.forEach((control, i) => {
    const position = control.selectedIndex ?? control.valueAsNumber;
    state = state * data.labels[i].length + position;
    if (control.type !== "range") return;
    control.parentNode.querySelector("b").textContent = data.labels[i][position];
    control.setAttribute("aria-valuetext", data.labels[i][position]);
  });
  const [picture, readout] = data.states[state].map(unpack);
  root.querySelector(".am-picture").innerHTML = picture;
  root.querySelector(".am-readout").textContent = readout;
};
root.addEventListener("input", update);
update();
