// Keeps the reader's digit from page to page, and their place from digit to digit.
// Both travel in the address, as Firefox gives each local file a storage of its own.
{
  const { folder, pages, byDigit } = JSON.parse(document.currentScript.dataset.report);
  const bar = document.querySelector(".digits");
  const query = new URLSearchParams(location.search);
  const up = folder ? "../" : "./", root = new URL(up, location).href;

  const chosen = bar ? folder : `${query.get("from")}/`;
  if (byDigit.some((path) => chosen && path.startsWith(chosen))) {
    for (const link of document.querySelectorAll("a[href]:not([download], [href^='#'], .digits a)")) {
      const path = link.href.slice(root.length).split("#")[0];
      // The summary's text is about the report's own digit, and links to the pages that it quotes.
      const mayFollow = link.closest("nav, article, footer");
      if (!link.href.startsWith(root) || !pages.includes(path)) continue;
      if (mayFollow && byDigit.includes(chosen + path)) link.href = up + chosen + path + link.hash;
      else link.href = `${up}${path}?from=${chosen.slice(0, -1)}${link.hash}`;
    }
  }

  if (bar) {
    const current = bar.querySelector("[aria-current]");
    if (current) bar.scrollLeft = current.offsetLeft - (bar.clientWidth - current.offsetWidth) / 2;

    const code = document.getElementById("show-code");
    const boxes = [...document.querySelectorAll(".scroll, .tabular")];
    boxes.forEach((box, i) => (box.id ||= `box-${i + 1}`));
    const topOf = (element) => element.getBoundingClientRect().top;

    // The last heading, figure or table that the reader has reached, and where it is on the screen.
    bar.addEventListener("click", ({ target: link }) => {
      if (!link.href) return;
      const marks = [...document.querySelectorAll("h2[id], figure[id], .tabular")];
      const mark = marks.findLast((element) => topOf(element) < innerHeight / 3) ?? document.querySelector("main");
      const scrolled = boxes.map((box) => [box.scrollLeft, box.scrollTop]);
      const place = { id: mark.id, top: topOf(mark), scrolled, code: code?.checked, byKey: link.matches(":focus-visible") };
      link.search = new URLSearchParams({ place: JSON.stringify(place) });
    });

    function goTo(place) {
      if (code && code.checked !== place.code) code.click();
      boxes.forEach((box, i) => box.scrollTo(...(place.scrolled[i] ?? [0, 0])));
      const mark = document.getElementById(place.id);
      if (mark) scrollBy(0, topOf(mark) - place.top);
      if (place.byKey) current?.focus({ preventScroll: true });
      history.replaceState(null, "", location.pathname); // from here on the browser keeps the place
    }
    // Once the pictures have their sizes, and the tables their cues.
    if (query.has("place")) {
      addEventListener("load", () => requestAnimationFrame(() => setTimeout(goTo, 0, JSON.parse(query.get("place")))));
    }

    // Tabbing to the bar passes other links, which scrolls the page. Arriving there undoes that.
    let reading = null, isBackwards = false;
    addEventListener("keydown", ({ key, shiftKey }) => {
      isBackwards = shiftKey;
      if (key === "Tab") reading ??= scrollY;
      else if (key !== "Shift") reading = null;
    });
    for (const type of ["wheel", "pointerdown"]) addEventListener(type, () => (reading = null), { passive: true });
    addEventListener("focusin", ({ target }) => {
      if (bar.contains(target) && reading !== null) scrollTo(scrollX, reading);
      else if (target.closest("article") && !isBackwards) reading = null; // reading on, by Tab
    });
  }
}
