// Calls to this server. A refused key is asked for again, and the call repeated.
const KEY = "lysite-key";
let asking = null;

export function showError(selector, message) {
  const node = document.querySelector(selector);
  node.textContent = message ?? "";
  node.hidden = !message;
}

function askForKey() {
  const form = document.querySelector("#key-form");
  document.querySelector("#key-error").hidden = !hasKey();
  form.hidden = false;
  form.elements.key.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, form.elements.key.value.trim());
      form.reset();
      form.hidden = true;
      asking = null;
      resolve();
    };
  });
}

export function hasKey() {
  return sessionStorage.getItem(KEY) !== null;
}

class RequestError extends Error {
  constructor(message, status) {
    super(message);
    this.passing = [0, 429, 502, 503, 504].includes(status);
  }
}

export async function call(path, options = {}) {
  for (;;) {
    const headers = { ...options.headers, ...(hasKey() && { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` }) };
    const response = await fetch(path, { ...options, headers }).catch(() => {
      throw new RequestError("The server cannot be reached.", 0);
    });
    if (response.ok) return response;
    if (response.status !== 401) {
      const body = await response.json().catch(() => null);
      throw new RequestError(body?.error?.message ?? `The server answered ${response.status}.`, response.status);
    }
    await (asking ??= askForKey());
  }
}

export async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== "");
  return (await call(`${path}?${new URLSearchParams(given)}`)).json();
}
