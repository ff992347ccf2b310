// Added to a page as `digitlab watch` serves it: reloads after a build, and shows a failure.
{
  const served = document.currentScript.dataset.build;
  const notice = document.body.appendChild(document.createElement("pre"));
  Object.assign(notice, { role: "status", hidden: true });
  notice.style.cssText = `position: fixed; inset: auto 1rem 1rem; z-index: 9; margin: 0; padding: 0.7rem 1rem;
    border-left: 4px solid #d55e00; background: #fdf0e4; color: #1f2429; white-space: pre-wrap`;
  const show = (text) => Object.assign(notice, { textContent: text, hidden: !text });

  // A reload keeps the reader's place by itself, but not "Show all code".
  const toggle = document.getElementById("show-code"), key = `code ${location.pathname}`;
  toggle?.addEventListener("change", () => sessionStorage.setItem(key, toggle.checked));
  if (sessionStorage.getItem(key) === "true") toggle?.click();

  (function listen() {
    const updates = new WebSocket(`ws://${location.host}/.updates`);
    updates.onclose = () => {
      show("digitlab watch has stopped. This page will follow it when it starts again.");
      setTimeout(listen, 1000);
    };
    updates.onmessage = ({ data }) => {
      const [build, state, message] = JSON.parse(data);
      if (build === served) return show(state === "building" ? "Building…" : message);
      updates.onclose = null;
      location.reload();
    };
  })();
}
