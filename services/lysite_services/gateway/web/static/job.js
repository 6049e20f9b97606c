import { count, counted, el } from "../viewer/dom.js";
import { reportNotes, showResults } from "../viewer/viewer.js";
import { call, get, hasKey, showError } from "./api.js";
import { explain } from "./explain.js";

const POLL_MS = { first: 150, slowest: 3000 };
const TITLES = { queued: "Waiting to start", running: "Scoring", succeeded: "Results", failed: "The job failed", cancelled: "The job was cancelled" };
const FORMATS = { tsv: "TSV", csv: "CSV", xlsx: "Excel", json: "JSON", parquet: "Parquet", html: "Report" };
const SITE_FORMATS = { gff3: "GFF3", peff: "PEFF" };

const part = (id) => document.getElementById(id);
const reportingErrors = (action) => (event) => action(event).catch((error) => showError("#job-error", error.message));
const isUnfinished = (job) => job.state === "queued" || job.state === "running";

function facts(job) {
  const { model, input } = job.provenance;
  const { cutoff, specificity } = job.options;
  const items = [
    job.state === "succeeded" && `${counted(job.counts.calls, "call")} in ${counted(job.counts.rows, "row")}`,
    `from ${input.name}`,
    `model ${model.name}@${model.hash.slice(0, 12)}`,
    cutoff == null ? `specificity ${specificity ?? 0.9}` : `cut-off ${cutoff}`,
    job.expires_at && `kept until ${new Date(job.expires_at).toLocaleString()}`,
  ];
  return items.filter(Boolean).join(" · ");
}

function showStatus(job) {
  document.title = `${TITLES[job.state]} · lysite`;
  part("job").dataset.state = job.state;
  part("job-title").textContent = TITLES[job.state] + (job.sample_id ? `: ${job.sample_id}` : "");
  part("job-facts").textContent = facts(job);
  part("job-progress").hidden = part("cancel").hidden = !isUnfinished(job);
  part("delete").hidden = isUnfinished(job);
  part("job-progress").querySelector("progress").value = job.progress;
  part("job-detail").textContent = job.waiting ?? `${count(job.counts.scored)} of ${counted(job.counts.planned, "row")} scored`;
  showError("#job-error", job.error);
  part("job").hidden = false;
}

// A link cannot carry the key, so with one the file is fetched first.
async function downloadWithKey(event) {
  if (!hasKey()) return;
  event.preventDefault();
  const link = event.currentTarget;
  const href = URL.createObjectURL(await (await call(link.href)).blob());
  el("a", { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showDownloads(job, path) {
  const formats = {
    ...FORMATS,
    ...(job.kind === "predict" && SITE_FORMATS),
    ...(/\.mztab(\.gz)?$/i.test(job.provenance.input.name) && { mztab: "mzTab" }),
  };
  const links = Object.entries(formats).map(([format, label]) => {
    const target = { href: `${path}/results?format=${format}`, download: `lysite-${job.id.slice(0, 8)}.${format}` };
    return el("a", { class: "button", ...target, onclick: reportingErrors(downloadWithKey) }, label);
  });
  part("downloads").replaceChildren("Download", ...links);
}

async function waitForEnd(path, job) {
  for (let pause = POLL_MS.first; isUnfinished(job); pause = Math.min(pause * 1.3, POLL_MS.slowest)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      showStatus((job = await get(path)));
    } catch (error) {
      if (!error.passing) throw error;
      part("job-detail").textContent = `${error.message} Trying again…`;
    }
  }
  return job;
}

export async function showJob(id) {
  const path = `/v1/jobs/${encodeURIComponent(id)}`;
  part("cancel").onclick = reportingErrors(async () => showStatus(await (await call(`${path}/cancel`, { method: "POST" })).json()));
  part("delete").onclick = reportingErrors(async () => {
    if (!confirm("Delete this job and its results for good?")) return;
    await call(path, { method: "DELETE" });
    location.assign("/");
  });

  let job = await get(path);
  showStatus(job);
  part("job-title").focus();
  const showNotes = (notes) => part("job-notes").replaceChildren(reportNotes({ ...job, notes, skipped: job.counts.skipped }));
  showNotes([]);
  job = await waitForEnd(path, job);
  if (job.state !== "succeeded") return;
  showNotes(job.notes);
  showDownloads(job, path);
  const source = {
    rows: (query) => get(`${path}/results`, query),
    proteins: (query) => (job.kind === "predict" ? get(`${path}/proteins`, query) : { total: 0, proteins: [] }),
  };
  await showResults(part("results"), source, job.options.windows ? null : (protein, site) => explain(job, protein, site));
}
