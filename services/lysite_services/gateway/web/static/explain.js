import { el } from "../viewer/dom.js";
import { call } from "./api.js";

const dialog = document.querySelector("#explanation");
const body = dialog.querySelector("#explanation-body");
let latest = 0;

const signed = (number) => (number > 0 ? "+" : "") + number.toFixed(3);

function heatMap(rows, site) {
  const residueAt = new Map([[0, "K"], ...rows.map((row) => [row.offset, row.residue])]);
  const offsets = [...residueAt.keys()].sort((a, b) => a - b);
  const substitutes = [...new Set(rows.map((row) => row.substitute))].sort();
  const changes = new Map(rows.map((row) => [`${row.offset}${row.substitute}`, row.change]));
  const largest = Math.max(0.001, ...rows.map((row) => Math.abs(row.change)));

  function square(offset, substitute) {
    const change = changes.get(`${offset}${substitute}`);
    if (change === undefined) return el("td", { class: offset === 0 && "centre" });
    const title = `${residueAt.get(offset)}${site.position + offset}${substitute}: ${signed(change)}`;
    const node = el("td", { class: change > 0 ? "raises" : "lowers", title, "aria-label": title });
    node.style.setProperty("--strength", `${(100 * Math.abs(change)) / largest}%`);
    return node;
  }

  const headings = offsets.map((offset) => el("th", { scope: "col", class: offset === 0 && "centre" }, residueAt.get(offset)));
  const lines = substitutes.map((substitute) =>
    el("tr", {}, el("th", { scope: "row" }, substitute), offsets.map((offset) => square(offset, substitute))),
  );
  const keys = [el("span", { class: "key lowers" }, "lowers it"), el("span", { class: "key raises" }, "raises it")];
  return [
    el("p", { class: "quiet" }, `Each residue near the site (top) is replaced in turn (left). Unchanged, the probability is ${site.probability.toFixed(3)}.`),
    el("table", { class: "heat-map" }, el("tr", {}, el("th"), headings), lines),
    el("p", { class: "legend quiet" }, keys, el("span", {}, `Full colour is a change of ${largest.toFixed(3)}.`)),
  ];
}

export async function explain(job, protein, site) {
  const request = ++latest;
  dialog.querySelector("h2").textContent = `What drives ${site.modification} at K${site.position} of ${protein.protein}`;
  body.replaceChildren(el("p", { class: "quiet", role: "status" }, "Substituting residues…"));
  dialog.showModal();
  const { species, modification, position } = site;
  const question = { fasta: `>site\n${protein.sequence}\n`, windows: false, model: job.provenance.model.hash, species, modification, position };
  let content;
  try {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) };
    content = heatMap((await (await call("/v1/explain", options)).json()).sites, site);
  } catch (error) {
    content = [el("p", { class: "error", role: "alert" }, error.message)];
  }
  if (request === latest) body.replaceChildren(...content);
}
