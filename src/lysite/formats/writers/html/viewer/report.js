import { el } from "./dom.js";
import { reportNotes, showResults } from "./viewer.js";

// The saved report holds all of its data, and answers the viewer's queries from memory.
const parsed = (selector) => [...document.querySelectorAll(selector)].map((node) => JSON.parse(node.textContent));
const asObjects = ({ columns, rows }) => rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
const matches = (text, wanted) => String(text ?? "").toLowerCase().includes(wanted.toLowerCase());

function pageOf(items, name, { offset, limit }) {
  const next_offset = offset + limit < items.length ? offset + limit : null;
  return { total: items.length, next_offset, [name]: items.slice(offset, offset + limit) };
}

function sortedRows(rows, { sort, descending }) {
  if (!sort) return rows;
  const valueOf = (row) => (typeof row[sort] === "string" && !isNaN(row[sort]) ? Number(row[sort]) : row[sort]);
  const keyed = rows.filter((row) => row[sort] != null).map((row) => [valueOf(row), row]);
  keyed.sort(([a], [b]) => ((a > b) - (a < b)) * (descending ? -1 : 1));
  return keyed.map(([, row]) => row).concat(rows.filter((row) => row[sort] == null));
}

// A FASTA record lies in one chunk. A table may name a protein, and a site, many times and anywhere.
function proteinsOf(chunks) {
  const proteins = new Map();
  for (const chunk of chunks.filter((chunk) => chunk.proteins)) {
    const sites = chunk.sites ? asObjects(chunk.sites) : chunk.table;
    let start = 0;
    for (const protein of asObjects(chunk.proteins)) {
      const key = chunk.sites ? `${protein.protein} ${protein.length}` : protein;
      if (!proteins.has(key)) proteins.set(key, { ...protein, sites: new Map() });
      for (const site of sites.slice(start, (start += protein.rows))) {
        proteins.get(key).sites.set(`${site.position} ${site.modification}`, site);
      }
    }
  }
  return [...proteins.values()].map((protein) => {
    const sites = [...protein.sites.values()].sort((a, b) => a.position - b.position);
    return { ...protein, sites, call_count: sites.filter((site) => site.call).length };
  });
}

function memorySource(chunks) {
  const columns = chunks[0].table.columns;
  const searched = columns.filter((name) => /^(lysite_)?(protein|accession|gene|modification|peptide|variant)$/.test(name));
  const callColumn = columns.findLast((name) => /^(lysite_)*call$/.test(name));
  const isCalled = (row) => String(row[callColumn]).includes("true");
  for (const chunk of chunks) chunk.table = asObjects(chunk.table);
  const allRows = chunks.flatMap((chunk) => chunk.table);
  const allProteins = proteinsOf(chunks);
  let last = {};
  return {
    rows(query) {
      const key = JSON.stringify([query.filter, query.called_only, query.sort, query.descending]);
      if (key !== last.key) {
        const kept = (row) => !query.filter || searched.some((name) => matches(row[name], query.filter));
        last = { key, rows: sortedRows(allRows.filter((row) => kept(row) && (!query.called_only || isCalled(row))), query) };
      }
      return { columns, ...pageOf(last.rows, "sites", query) };
    },
    proteins(query) {
      const kept = (protein) => matches(protein.header, query.filter) && (!query.called_only || protein.call_count);
      return pageOf(allProteins.filter(kept), "proteins", query);
    },
  };
}

const [report] = parsed("script.report");
const models = report.models.map((model) => `Model ${model.name}@${model.hash.slice(0, 12)}`);
document.querySelector("#summary").append(el("p", {}, models.join(", ")), reportNotes(report));
showResults(document.querySelector("#results"), memorySource(parsed("script.chunk")));
