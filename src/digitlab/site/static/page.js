// The switch that opens or folds all code.
{
  const toggle = document.getElementById("show-code");
  toggle.parentElement.hidden = false;
  toggle.addEventListener("change", () => {
    for (const code of document.querySelectorAll("details.code")) code.open = toggle.checked;
  });
}
