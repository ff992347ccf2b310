// The switch that opens or folds all code.
{
  const toggle = document.getElementById("show-code");
  toggle?.parentElement.removeAttribute("hidden");
  toggle?.addEventListener("change", () => {
    for (const code of document.querySelectorAll("details.code")) code.open = toggle.checked;
  });
}

// A table that is wider or taller than its box says so.
for (const box of document.querySelectorAll(".scroll, .tabular")) {
  const mark = () => {
    box.classList.toggle("cut", box.scrollWidth > box.clientWidth + 1);
    box.classList.toggle("tall", box.scrollHeight > box.clientHeight + 1);
    box.classList.toggle("at-end", box.scrollTop + box.clientHeight > box.scrollHeight - 30);
  };
  new ResizeObserver(mark).observe(box);
  box.addEventListener("scroll", mark);
}

// Another digit's page opens at the heading or figure that the reader has reached.
for (const link of document.querySelectorAll(".digits a")) {
  link.addEventListener("click", () => {
    const places = [...document.querySelectorAll("h2[id], figure[id]")];
    link.hash = places.findLast((place) => place.getBoundingClientRect().top < innerHeight / 3)?.id ?? "";
  });
}

// A local page's link to a picture or a notebook would open it. Only a script can be read from
// beside such a page, so one holds their bytes.
for (const link of document.querySelectorAll("a[download]:not([href$='.csv'])")) {
  if (location.protocol !== "file:") break;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    const path = link.getAttribute("href"), src = document.querySelector("main").dataset.downloads;
    if (!window.downloads) {
      await new Promise((done) => document.head.append(make("script", { src, onload: done, onerror: done })));
    }
    if (!window.downloads?.[path]) return location.assign(path);
    const bytes = Uint8Array.from(atob(downloads[path]), (letter) => letter.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    make("a", { href, download: link.download || path.split("/").pop() }).click();
  });
}
