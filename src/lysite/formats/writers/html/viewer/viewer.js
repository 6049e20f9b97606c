import { counted, el } from "./dom.js";
import { pager } from "./pager.js";
import { proteinPlot } from "./plot.js";
import { siteTable } from "./table.js";

const PROTEINS_A_PAGE = 4;
const ROWS_A_PAGE = 25;
const TYPING_PAUSE_MS = 200;

const MEANINGS = {
  probability:
    "The chance that a mass-spectrometry study would report this site, if it sees the protein modified at all.",
  detectable:
    "Whether the site's tryptic peptide has 7 to 30 residues; if not, a low score does not mean unmodified.",
  fpr: "The share of unmodified lysines, in held-out proteins, that score at least as high.",
};

export function reportNotes({ notes, problems, skipped }) {
  const lines = problems.map(({ record, line, reason }) => el("li", {}, el("b", {}, record), ` (line ${line}): ${reason}`));
  if (skipped > lines.length) lines.push(el("li", {}, `The JSON download names more of them.`));
  const summary = el("summary", {}, `${counted(skipped, "record")} skipped`);
  return el(
    "div",
    {},
    el("p", { class: "quiet" }, notes.join(" ")),
    skipped > 0 && el("details", { class: "notice", open: skipped <= 5 }, summary, el("ul", {}, lines)),
  );
}

function legend() {
  const keys = { called: "called", uncalled: "not called", undetectable: "not detectable" };
  const entries = Object.entries(keys).map(([kind, text]) => el("span", { class: `key ${kind}` }, text));
  return el("p", { class: "legend quiet" }, entries, el("span", {}, "Height is probability, 0 to 1. Select a site for details."));
}

// `source.rows(query)` and `source.proteins(query)` each give a page, in the shapes of the jobs API.
export async function showResults(container, source, explain = null) {
  let typing;
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_PAUSE_MS);
  };
  const filter = el("input", { type: "search", placeholder: "Protein, accession or gene", oninput });
  const calledOnly = el("input", { type: "checkbox", onchange: refresh });
  const query = (offset, limit) => ({ offset, limit, filter: filter.value.trim(), called_only: calledOnly.checked });

  const plots = el("div");
  const proteins = pager("proteins", PROTEINS_A_PAGE, (...page) => source.proteins(query(...page)), (page) =>
    plots.replaceChildren(...page.proteins.map((protein) => proteinPlot(protein, explain))),
  );
  const table = siteTable(() => rows.restart());
  const rows = pager("rows", ROWS_A_PAGE, (...page) => source.rows({ ...query(...page), ...table.order }), table.draw);

  function refresh() {
    return Promise.all([proteins.restart(), rows.restart()]);
  }

  const meanings = Object.entries(MEANINGS).map(([term, text]) => el("div", {}, el("dt", {}, term), el("dd", {}, text)));
  const plotCard = el("section", { class: "card" }, el("h2", {}, "Sites along each protein"), legend(), plots, proteins.node);
  container.replaceChildren(
    el("dl", { class: "meanings" }, meanings),
    el("div", { class: "filters" }, el("label", {}, "Filter", filter), el("label", {}, calledOnly, "Called sites only")),
    plotCard,
    el("section", { class: "card" }, el("h2", {}, "All rows"), table.node, rows.node),
  );
  await refresh();
  plotCard.hidden = !plots.children.length;
}
