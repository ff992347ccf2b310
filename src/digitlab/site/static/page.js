// The switch that opens or folds all code.
{
  const toggle = document.getElementById("show-code");
  toggle?.parentElement.removeAttribute("hidden");
  toggle?.addEventListener("change", () => {
    for (const code of document.querySelectorAll("details.code")) code.open = toggle.checked;
  });
}

// A table that is wider than its box says so.
{
  const watcher = new ResizeObserver((boxes) => {
    for (const { target } of boxes) target.classList.toggle("cut", target.scrollWidth > target.clientWidth + 1);
  });
  for (const box of document.querySelectorAll(".scroll, .tabular")) watcher.observe(box);
}

// Another digit's page opens at the heading or figure that the reader has reached.
for (const link of document.querySelectorAll(".digits a")) {
  link.addEventListener("click", () => {
    const places = [...document.querySelectorAll("h2[id], figure[id]")];
    link.hash = places.findLast((place) => place.getBoundingClientRect().top < innerHeight / 3)?.id ?? "";
  });
}
