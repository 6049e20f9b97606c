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

function memorySource(chunks) {
  const columns = chunks[0].table.columns;
  const searched = columns.filter((name) => /^(lysite_)?(protein|accession|gene|modification|peptide|variant)$/.test(name));
  const isCalled = (row) => String(row.lysite_call ?? row.call).includes("true");
  const allRows = [];
  const allProteins = [];
  for (const chunk of chunks) {
    const rows = asObjects(chunk.table);
    const sites = chunk.sites ? asObjects(chunk.sites) : rows;
    for (const row of rows) allRows.push(row);
    let start = 0;
    for (const protein of chunk.proteins ? asObjects(chunk.proteins) : []) {
      const own = sites.slice(start, (start += protein.rows));
      allProteins.push({ ...protein, sites: own, call_count: own.filter((site) => site.call).length });
    }
  }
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
