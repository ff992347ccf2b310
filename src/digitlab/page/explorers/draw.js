// Draw a digit: the multinomial model, run on a drawing or a test image.
{
  const { root, numbers, find, unpack, ink, signed, paint } = explorer();
  const { side, box, names, intercepts } = numbers;
  const size = side * side;
  const weights = unpack(numbers.weights, Float32Array);
  const pad = find(".pad");
  const pen = pad.getContext("2d");
  const penWidth = pad.width / 16;
  const earlier = []; // the drawing before each change to it
  let strokes = [];

  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const row = (i) => Math.floor(i / side);
  const column = (i) => i % side;
  const mean = (image, of) => sum(image.map((value, i) => value * of(i))) / sum(image);
  const at = (image, r, c) => (r >= 0 && r < side && c >= 0 && c < side ? image[r * side + c] : 0);

  function trace(context, lines, width, strokeStyle = "black") {
    Object.assign(context, { strokeStyle, lineWidth: width, lineCap: "round", lineJoin: "round" });
    context.beginPath();
    for (const stroke of lines) {
      context.moveTo(stroke[0][0] - 0.01, stroke[0][1]); // so that a tap leaves a dot
      for (const [x, y] of stroke) context.lineTo(x, y);
    }
    context.stroke();
  }

  // The lowest and highest x, and then y.
  function endsOf(points) {
    const axes = [0, 1].map((axis) => points.map((point) => point[axis]));
    return axes.map((values) => [Math.min(...values), Math.max(...values)]);
  }
  const extent = (points) => Math.max(...endsOf(points).map(([low, high]) => high - low));

  // A dot away from the rest is a slip, which would shrink the digit. A letter's may be farther off.
  function withoutSlips() {
    const lines = strokes.filter((stroke) => extent(stroke) >= penWidth).flat();
    if (!lines.length) return strokes;
    const reach = numbers.digits ? penWidth / 2 : extent(lines) / 2;
    const ends = endsOf(lines);
    const isNear = (point) => ends.every(([low, high], axis) => point[axis] > low - reach && point[axis] < high + reach);
    return strokes.filter((stroke) => stroke.some(isNear));
  }

  // As MNIST was made: fit the ink to the box, keeping its shape, then centre it by mass.
  // The strokes are drawn again at MNIST's pen width, so a small drawing is not a fat one.
  function normalised(lines) {
    const ends = endsOf(lines.flat());
    const width = box / 8;
    const scale = (box - width) / Math.max(extent(lines.flat()), pad.width / 20);
    const context = new OffscreenCanvas(side, side).getContext("2d");
    context.translate(side / 2, side / 2);
    context.scale(scale, scale);
    context.translate(-sum(ends[0]) / 2, -sum(ends[1]) / 2);
    trace(context, lines, width / scale);
    const { data } = context.getImageData(0, 0, side, side);
    const image = Array.from({ length: size }, (_, i) => data[4 * i + 3] / 255);
    const [down, across] = [row, column].map((of) => Math.round(mean(image, of) - side / 2));
    const centred = image.map((_, i) => at(image, row(i) + down, column(i) + across));
    return numbers.deskew ? deskewed(centred) : centred;
  }

  // The same as `deskew` in models/transforms.py.
  function deskewed(image) {
    const [down, across] = [row, column].map((of) => mean(image, of));
    const spread = mean(image, (i) => (row(i) - down) ** 2);
    const slant = spread > 1e-9 ? mean(image, (i) => (row(i) - down) * column(i)) / spread : 0;
    const between = (place, value) => {
      const whole = Math.floor(place);
      return value(whole) + (place - whole) * (value(whole + 1) - value(whole));
    };
    return image.map((_, i) => {
      const sheared = (r) => between(column(i) + across - side / 2 + slant * (r - down), (c) => at(image, r, c));
      return Math.round(255 * between(row(i) + down - side / 2, sheared)) / 255;
    });
  }

  function classify(image) {
    const pulls = names.map((_, c) => image.map((value, i) => value * weights[c * size + i]));
    const scores = pulls.map((pull, c) => sum(pull) + intercepts[c]);
    const winner = scores.indexOf(Math.max(...scores));
    const odds = scores.map((score) => Math.exp(score - scores[winner]));
    return { winner, pull: pulls[winner], probabilities: odds.map((value) => value / sum(odds)) };
  }

  function show(image, note = "") {
    const blank = Array(size).fill(0);
    const { winner, pull, probabilities } = image ? classify(image) : { pull: blank };
    const limit = Math.max(...pull.map(Math.abs)) || 1;
    paint(find(".input"), image ?? blank, ink);
    paint(find(".evidence"), pull, (value) => signed(value / limit));
    find("[role=status]").textContent = image ? `Predicted: ${names[winner]}${note}` : "Nothing drawn yet";
    root.querySelectorAll(".odds li").forEach((item, c) => {
      const p = probabilities?.[c] ?? 0;
      item.dataset.probability = p;
      item.classList.toggle("winner", c === winner);
      item.children[1].style.width = `${100 * p}%`;
      item.children[2].textContent = image ? `${(100 * p).toFixed(1)}%` : "";
    });
  }

  function redraw() {
    pen.fillStyle = "white"; // which a browser's forced dark mode leaves, unlike a background
    pen.fillRect(0, 0, pad.width, pad.height);
    const meant = withoutSlips();
    trace(pen, strokes.filter((stroke) => !meant.includes(stroke)), penWidth, "silver");
    trace(pen, meant, penWidth);
    show(meant.length ? normalised(meant) : null);
  }

  function extend(event) {
    const scale = pad.width / pad.clientWidth;
    strokes.at(-1).push([event.offsetX * scale, event.offsetY * scale]);
    redraw();
  }

  function clear() {
    if (strokes.length) earlier.push(strokes);
    strokes = [];
    redraw();
  }

  // Only one finger draws, and only the main button.
  pad.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button !== 0) return;
    pad.setPointerCapture(event.pointerId);
    earlier.push(strokes);
    strokes = [...strokes, []];
    extend(event);
  });
  pad.addEventListener("pointermove", (event) => {
    if (event.isPrimary && event.buttons & 1 && strokes.length && pad.hasPointerCapture(event.pointerId)) extend(event);
  });
  // Or Chromium takes a quick stroke for a fling, and the next tap for the one that stops it.
  pad.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  find(".clear").addEventListener("click", clear);
  find(".undo").addEventListener("click", () => {
    strokes = earlier.pop() ?? [];
    redraw();
  });

  const images = unpack(numbers.images, Float32Array);
  numbers.rows.forEach((id, i) => {
    const image = Array.from(images.subarray(i * size, (i + 1) * size));
    const truth = names[numbers.truth[i]];
    const button = find(".picks").appendChild(document.createElement("button"));
    Object.assign(button, { type: "button", value: id, ariaLabel: `Row ${id}, true class ${truth}` });
    button.append(paint(document.createElement("canvas"), image, ink));
    button.addEventListener("click", () => {
      clear();
      pen.imageSmoothingEnabled = false;
      pen.drawImage(button.firstChild, 0, 0, pad.width, pad.height);
      show(image, ` (true: ${truth})`);
    });
  });
  redraw();
}
