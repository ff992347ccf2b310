// Added to a page as `digitlab watch` serves it: reloads after a build, and shows a failure.
{
  const served = Number(document.currentScript.dataset.builds);
  const notice = document.body.appendChild(document.createElement("pre"));
  Object.assign(notice, { role: "status", hidden: true });
  notice.style.cssText = `position: fixed; inset: auto 1rem 1rem; z-index: 9; margin: 0; padding: 0.7rem 1rem;
    border-left: 4px solid #d55e00; background: #fdf0e4; color: #1f2429; white-space: pre-wrap`;
  const show = (text) => Object.assign(notice, { textContent: text, hidden: !text });

  const updates = new WebSocket(`ws://${location.host}/.updates`);
  updates.onclose = () => show("digitlab watch has stopped.");
  updates.onmessage = ({ data }) => {
    const [builds, state, message] = JSON.parse(data);
    if (builds === served) return show(state === "building" ? "Building…" : message);
    updates.onclose = null;
    location.reload(); // which keeps the reader's place
  };
}
