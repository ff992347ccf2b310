// Inspect a pair: lays a button over each cell of the heat map above.
{
  const { root, numbers, find, unpack, ink, signed, paint } = explorer();
  const { names, side } = numbers;
  const charts = [...document.querySelectorAll(".chart")];
  const chart = charts.findLast((c) => c.compareDocumentPosition(root) & Node.DOCUMENT_POSITION_FOLLOWING);
  const cells = chart.appendChild(document.createElement("div"));
  Object.assign(cells, { className: "cells", role: "group", ariaLabel: "Pairs" });
  cells.style.cssText = `inset: ${chart.dataset.axes}; grid-template-columns: repeat(${names.length}, 1fr)`;
  // The panel stands beside the matrix, or above it, and never over it.
  const both = Object.assign(document.createElement("div"), { className: "with-panel" });
  root.before(both);
  both.append(chart.closest("figure"), root);
  const buttons = names.map(() => []);
  const buttonAt = (i, j) => buttons[i]?.[j];
  let chosen;

  function show(button, pair) {
    // Only the chosen cell is a tab stop; the arrow keys reach the rest.
    if (chosen) Object.assign(chosen, { tabIndex: -1, ariaPressed: "false" });
    chosen = Object.assign(button, { tabIndex: 0, ariaPressed: "true" });
    const [a, b] = pair.classes.map((c) => names[c]);
    paint(find(".board"), unpack(pair.weights, Int8Array), (value) => signed(value / 127));
    find(".pair").textContent = `${a} against ${b}`;
    find(".colours").textContent = `blue for ${a}, red for ${b}`;
    find(".train").textContent = pair.train;
    find(".test").textContent = pair.test;
    find(".wrong").textContent = pair.wrong ? `${pair.wrong.toLocaleString("en")}, the worst below` : "none";

    const images = unpack(pair.mistakes, Uint8Array);
    const tiles = pair.truth.map((c, i) => {
      const [item, canvas, label] = ["div", "canvas", "span"].map((tag) => document.createElement(tag));
      paint(canvas, images.subarray(i * side * side, (i + 1) * side * side), (value) => ink(value / 255));
      label.textContent = `true ${names[c]}\nrow ${pair.rows[i]}`;
      item.append(canvas, label);
      return item;
    });
    find(".tiles").replaceChildren(...tiles);
  }

  function makeButton(i, j, pair) {
    const button = (buttons[i][j] = cells.appendChild(document.createElement("button")));
    const ariaLabel = `${names[i]} against ${names[j]}, ${i < j ? `training: ${pair.train}` : `test: ${pair.test}`}`;
    Object.assign(button, { type: "button", tabIndex: -1, ariaLabel });
    button.style.gridArea = `${i + 1} / ${j + 1}`;
    button.addEventListener("click", () => show(button, pair));
    button.addEventListener("keydown", (event) => {
      const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
      if (!move || event.altKey || event.ctrlKey || event.metaKey) return; // Alt+Left goes back
      event.preventDefault();
      // A second step crosses the empty diagonal.
      const target = buttonAt(i + move[0], j + move[1]) ?? buttonAt(i + 2 * move[0], j + 2 * move[1]);
      if (!target) return;
      target.click();
      target.focus({ preventScroll: true });
      // Only a key scrolls. Where the screen cannot hold all three, the last matters most.
      for (const part of [root, chart, target]) part.scrollIntoView({ block: "nearest" });
    });
  }

  for (const pair of numbers.pairs) {
    const [a, b] = pair.classes;
    makeButton(a, b, pair);
    makeButton(b, a, pair);
  }
  buttonAt(numbers.start[1], numbers.start[0]).click();
}
