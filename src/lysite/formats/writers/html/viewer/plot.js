import { count, counted, el, residues, svg } from "./dom.js";

// A site is a stem as tall as its probability. Each kind of site is one path, however many there are.
function stems(sites, length, kind) {
  const top = (site) => `M${(100 * (site.position - 0.5)) / length} ${100 - 100 * site.probability}`;
  return svg(
    "g",
    { class: kind },
    svg("path", { class: "stems", d: sites.map((site) => `${top(site)}V100`).join("") }),
    svg("path", { class: "heads", d: sites.map((site) => `${top(site)}h0.001`).join("") }),
  );
}

function siteKind(site) {
  if (site.call) return "called";
  return site.detectable === false ? "undetectable" : "uncalled";
}

function track(protein, modification, select) {
  const sites = protein.sites.filter((site) => site.modification === modification);
  const marker = svg("g");
  const layers = ["undetectable", "uncalled", "called"].map((kind) =>
    stems(sites.filter((site) => siteKind(site) === kind), protein.length, kind),
  );
  const best = (score) => sites.reduce((chosen, site, index) => (score(site) > score(sites[chosen]) ? index : chosen), 0);
  let current = best((site) => site.probability);

  function choose(index) {
    current = Math.min(Math.max(index, 0), sites.length - 1);
    marker.replaceChildren(stems([sites[current]], protein.length, "chosen"));
    select(sites[current], marker);
  }

  function onclick(event) {
    const box = drawing.getBoundingClientRect();
    const across = (site) => box.left + (box.width * (site.position - 0.5)) / protein.length - event.clientX;
    const up = (site) => box.bottom - box.height * site.probability - event.clientY;
    choose(best((site) => -Math.hypot(across(site), up(site) / 4)));
  }

  function onkeydown(event) {
    const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: sites.length }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    choose(target);
  }

  const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, layers, marker);
  const label = `${modification} along ${protein.protein}. Arrow keys move between lysines.`;
  const behaviour = { onclick, onkeydown, onfocus: () => choose(current) };
  return el(
    "div",
    { class: "track", "data-modification": modification },
    el("span", { class: "track-name" }, modification),
    el("div", { class: "track-area", tabindex: 0, role: "application", "aria-label": label, ...behaviour }, drawing),
  );
}

function describe(site) {
  const facts = [
    `probability ${site.probability.toFixed(3)}`,
    site.call ? "called" : "not called",
    site.detectable === false && "peptide not detectable",
    site.in_training && "protein was trained on",
  ];
  const name = el("b", {}, `K${site.position} ${site.modification}`);
  return [name, residues(site.window), el("span", {}, facts.filter(Boolean).join(" · "))];
}

export function proteinPlot(protein, explain) {
  const detail = el("p", { class: "site-detail", "aria-live": "polite" });
  let shownMarker = null;

  function select(site, marker) {
    if (shownMarker !== marker) shownMarker?.replaceChildren();
    shownMarker = marker;
    detail.replaceChildren(...describe(site));
    if (explain && protein.sequence) {
      detail.append(el("button", { type: "button", onclick: () => explain(protein, site) }, "Explain"));
    }
  }

  const modifications = [...new Set(protein.sites.map((site) => site.modification))];
  const description = protein.header.slice(protein.protein.length).split(" OS=")[0];
  const ticks = [1, Math.ceil(protein.length / 2), protein.length].map((tick) => el("span", {}, count(tick)));
  return el(
    "figure",
    { class: "protein" },
    el(
      "figcaption",
      {},
      el("span", {}, el("b", {}, protein.protein), description),
      el("span", { class: "quiet" }, `${counted(protein.length, "residue")} · ${counted(protein.call_count, "call")}`),
    ),
    modifications.map((modification) => track(protein, modification, select)),
    modifications.length ? el("div", { class: "axis" }, ticks) : el("p", { class: "quiet" }, "No sites to show."),
    detail,
  );
}
