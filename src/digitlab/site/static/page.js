// The switch that opens or folds all code.
{
  const toggle = document.getElementById("show-code");
  toggle?.parentElement.removeAttribute("hidden");
  toggle?.addEventListener("change", () => {
    for (const code of document.querySelectorAll("details.code")) code.open = toggle.checked;
  });
}

// A table that is wider or taller than its box says so. On paper, a wide one is made smaller.
for (const box of document.querySelectorAll(".scroll, .tabular")) {
  const PAPER = 660; // pixels between the margins
  const mark = () => {
    box.classList.toggle("cut", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("tall", box.scrollHeight > box.clientHeight + 1);
    box.classList.toggle("at-end", box.scrollTop + box.clientHeight > box.scrollHeight - 30);
  };
  if (box.scrollWidth > box.clientWidth) box.style.setProperty("--to-fit", Math.min(1, PAPER / box.scrollWidth));
  new ResizeObserver(mark).observe(box);
  box.addEventListener("scroll", mark);
}
