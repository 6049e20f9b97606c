import { count, el } from "./dom.js";

// Shows a page at a time of `load(offset, limit)`, so that a proteome is as quick as one protein.
export function pager(noun, limit, load, draw) {
  const status = el("span", { role: "status" });
  const previous = el("button", { type: "button", "aria-label": `Previous ${noun}`, onclick: back }, "Previous");
  const next = el("button", { type: "button", "aria-label": `Next ${noun}`, onclick: forward }, "Next");
  const node = el("div", { class: "pager" }, status, previous, next);
  let offsets = [0];
  let following = null;
  let latest = 0;

  async function show() {
    const request = ++latest;
    const offset = offsets.at(-1);
    following = null;
    node.setAttribute("aria-busy", "true");
    try {
      const page = await load(offset, limit);
      if (request !== latest) return;
      following = page.next_offset;
      draw(page);
      const range = `${count(offset + 1)}–${count(following ?? page.total)} of ${count(page.total)} ${noun}`;
      status.textContent = page.total ? range : `No ${noun} to show.`;
    } catch (error) {
      if (request !== latest) return;
      status.textContent = error.message;
    }
    // aria-disabled, unlike disabled, lets a button keep the keyboard's focus.
    previous.setAttribute("aria-disabled", offset === 0);
    next.setAttribute("aria-disabled", following == null);
    previous.hidden = next.hidden = offset === 0 && following == null;
    node.setAttribute("aria-busy", "false");
  }

  function back() {
    if (offsets.length > 1) {
      offsets.pop();
      show();
    }
  }

  function forward() {
    if (following != null) {
      offsets.push(following);
      show();
    }
  }

  function restart() {
    offsets = [0];
    return show();
  }

  return { node, restart };
}
