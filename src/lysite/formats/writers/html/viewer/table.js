import { el, residues } from "./dom.js";

// These repeat other columns, or the summary above the table. Downloads have them all.
const LEFT_OUT = new Set(["accession", "model", "lysite_model"]);

// A search engine's table may have hundreds of columns before ours, which run from `protein` to `note`.
function oursFirst(columns) {
  if (!columns.at(-1).endsWith("note")) return columns;
  const first = columns.findLastIndex((column) => /^(lysite_)*protein$/.test(column));
  return [...columns.slice(first), ...columns.slice(0, first)];
}

function cell(column, value) {
  if (value == null) return el("td");
  if (typeof value === "boolean") {
    const marked = value && column.endsWith("call");
    return el("td", {}, el("span", { class: marked ? "badge" : value ? null : "quiet" }, value ? "yes" : "no"));
  }
  if (typeof value === "number") {
    const isScore = /probability|fpr|change/.test(column);
    return el("td", { class: "number" }, isScore ? value.toFixed(3) : String(value));
  }
  const text = String(value);
  if (column === "window") return el("td", {}, residues(text));
  return el("td", { class: /peptide|window/.test(column) ? "residues" : null, title: text.length > 24 && text }, text);
}

export function siteTable(onSort) {
  const head = el("tr");
  const body = el("tbody");
  const order = { sort: null, descending: false };
  let columns = null;

  function sortBy(column, heading) {
    order.descending = order.sort === column ? !order.descending : /probability|call|change/.test(column);
    order.sort = column;
    for (const other of head.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order.descending ? "descending" : "ascending");
    onSort();
  }

  function heading(column) {
    const node = el("th", { scope: "col" });
    node.append(el("button", { type: "button", onclick: () => sortBy(column, node) }, column));
    return node;
  }

  function draw(page) {
    if (!columns) {
      columns = oursFirst(page.columns).filter((column) => !LEFT_OUT.has(column));
      head.append(...columns.map(heading));
    }
    body.replaceChildren(...page.sites.map((row) => el("tr", {}, columns.map((column) => cell(column, row[column])))));
  }

  const table = el("table", { class: "sites" }, el("thead", {}, head), body);
  const node = el("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Table of sites" }, table);
  return { node, order, draw };
}
