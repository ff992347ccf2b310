// Walk the elimination: the model at each step of the path.
{
  const { root, numbers, find, paint } = explorer();
  const { removed, side } = numbers;
  const slider = find("input");
  const [out, kept, next] = [[238, 240, 242], [0, 114, 178], [230, 159, 0]];

  function show() {
    const step = slider.valueAsNumber;
    const colours = Array(side * side).fill(out);
    removed.slice(step).forEach((pixel, i) => (colours[pixel] = i ? kept : next));
    paint(find("canvas"), colours, (colour) => colour);
    find(".removed").textContent = step + (step === numbers.stop ? `, where α = ${numbers.alpha} stops` : "");
    find(".left").textContent = removed.length - step;
    find(".p").textContent =
      step < removed.length ? `${numbers.largestP[step]} (pixel ${removed[step]})` : "none: only the intercept is left";
    find(".accuracy").textContent = numbers.accuracy[step];
  }

  slider.addEventListener("input", show);
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      slider.value = button.value ? slider.valueAsNumber + Number(button.value) : numbers.stop;
      show();
    });
  }
  show();
}
