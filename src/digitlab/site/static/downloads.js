// Saves each download from the page's own copy, so that it works wherever the page is put.
// site/downloads.py describes the form of that copy.
{
  const bytesOf = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));

  async function fileOf(part, path) {
    const packed = new Blob([bytesOf(atob(part.querySelector(":scope > .downloads").textContent))]);
    const { header, files } = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).json();
    const runs = part.innerHTML.match(/[A-Za-z0-9+/]+/g);
    const text = files[path].replace(/([⟦⟪])(\d+) (.+?)⟧/g, (_, form, length, middle) => {
      const run = runs.find((run) => run.length === Number(length) && run.startsWith(middle, length >> 1));
      if (!run) throw new Error("The page no longer holds a part of this file.");
      return form === "⟦" ? run : atob(run.slice(header, length - (length % 4)));
    });
    return new Blob([bytesOf(text)], { type: "application/octet-stream" });
  }

  for (const link of document.querySelectorAll("a[download]")) {
    link.addEventListener("click", async (event) => {
      event.preventDefault();
      const path = link.getAttribute("href");
      // A file that the page has no copy of may still lie beside it.
      const href = await fileOf(link.closest(".part, main"), path).then(URL.createObjectURL, () => path);
      const download = link.download || (href === path ? "" : path.split("/").pop());
      Object.assign(document.createElement("a"), { href, download }).click();
    });
  }
}
