// What the explorers share. Each is a hidden figure, just before its script, that holds its numbers as JSON.
function explorer() {
  const root = document.currentScript.previousElementSibling;
  const numbers = JSON.parse(root.querySelector("script").textContent);
  root.hidden = false;
  return {
    root,
    numbers,
    find: (selector) => root.querySelector(selector),
    unpack: (text, Type) => new Type(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer),
    // Colours for values from 0 to 1, and from -1 to 1.
    ink: (value) => Array(3).fill(255 * (1 - value)),
    signed: (value) => numbers.palette[Math.round(((value + 1) / 2) * (numbers.palette.length - 1))],
    paint(canvas, values, colour) {
      canvas.width = canvas.height = numbers.side;
      const image = new ImageData(numbers.side, numbers.side);
      values.forEach((value, i) => image.data.set([...colour(value), 255], 4 * i));
      canvas.getContext("2d").putImageData(image, 0, 0);
      return canvas;
    },
  };
}
