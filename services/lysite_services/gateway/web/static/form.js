import { el } from "../viewer/dom.js";
import { call, get, showError } from "./api.js";

const WORDING = {
  predict: {
    input: "Protein sequences, or a table of sites or peptides",
    placeholder: "Paste FASTA, or a MaxQuant, FragPipe, DIA-NN, Spectronaut or Proteome Discoverer table",
    proteins: "For a table: add the proteins that it refers to",
    submit: "Predict",
  },
  variants: {
    input: "Variants, one a line",
    placeholder: "P12345 K67R\nP12345 p.Ala70Thr",
    proteins: "The proteins that they refer to",
    submit: "Score variants",
  },
};

const form = document.querySelector("#submission");
const fields = form.elements;

function offer(select, choices) {
  const chosen = select.value;
  select.replaceChildren(...choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text)));
}

function offerTasks(models, speciesNames) {
  const predictors = models.find((model) => model.name === fields.model.value).predictors;
  const species = [...new Set(predictors.map((predictor) => predictor.species))];
  const named = species.map((key) => [key, speciesNames[key] ?? key]).sort((a, b) => a[1].localeCompare(b[1]));
  offer(fields.species, [["", "From the UniProt headers (OS=)"], ...named]);
  const fitting = predictors.filter((predictor) => !fields.species.value || predictor.species === fields.species.value);
  const modifications = [...new Set(fitting.map((predictor) => predictor.modification))];
  offer(fields.modification, [["", "All that apply"], ...modifications.map((name) => [name, name])]);
}

function showKind() {
  const wording = WORDING[fields.kind.value];
  form.querySelector("#input-label").textContent = wording.input;
  form.querySelector("#proteins-label").textContent = wording.proteins;
  form.querySelector("#proteins").open = fields.kind.value === "variants";
  fields.text.placeholder = wording.placeholder;
  fields.submit.textContent = wording.submit;
}

async function loadExample() {
  const fasta = await (await call("/static/example.fasta")).text();
  const variants = fields.kind.value === "variants";
  fields.text.value = variants ? await (await call("/static/example-variants.txt")).text() : fasta;
  fields.proteins_text.value = variants ? fasta : "";
  fields.file.value = fields.proteins_file.value = "";
}

function documentOf(text, picker) {
  if (text.value.trim() && picker.files.length) throw new Error("Paste the text or choose a file, not both.");
  return picker.files[0] ?? (text.value.trim() ? new File([text.value], "the pasted text") : null);
}

function submissionBody() {
  const file = documentOf(fields.text, fields.file);
  if (!file) throw new Error("Paste some text, choose a file, or load the example.");
  const byCutoff = fields.stringency.value === "cutoff";
  const values = {
    ...Object.fromEntries(["kind", "species", "modification", "model", "windows", "sample_id", "email"].map((name) => [name, fields[name].value])),
    [byCutoff ? "cutoff" : "specificity"]: byCutoff ? fields.cutoff.value : fields.stringency.value,
    keep_decoys: fields.keep_decoys.checked,
    file,
    proteins: documentOf(fields.proteins_text, fields.proteins_file),
  };
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) if (value) body.append(name, value);
  return body;
}

// The server words its advice for the command line; point to this page's controls instead.
function inPageTerms(message) {
  if (message.includes("--windows")) form.querySelector("#more").open = true;
  if (message.includes("--proteins")) form.querySelector("#proteins").open = true;
  return message
    .replace("with --windows or --whole-proteins", "under “More options”")
    .replace(/with --species( \([^)]*\))?/, "under “Species”")
    .replace("--modification", "“Modification”")
    .replace("--proteins", "“Proteins, as FASTA”");
}

async function submit(event) {
  event.preventDefault();
  showError("#form-error", null);
  fields.submit.disabled = true;
  fields.submit.textContent = "Sending…";
  try {
    const job = await (await call("/v1/jobs", { method: "POST", body: submissionBody() })).json();
    location.assign(`/jobs/${job.id}`);
  } catch (error) {
    showError("#form-error", inPageTerms(error.message));
  }
  fields.submit.disabled = false;
  fields.submit.textContent = WORDING[fields.kind.value].submit;
}

export async function showForm() {
  const { models } = await get("/v1/models");
  const [features, speciesNames] = await Promise.all([get("/v1/jobs/features"), get("/species.json")]);
  offer(fields.model, models.map((model) => [model.name, model.name]));
  fields.model.value = "default";
  offerTasks(models, speciesNames);
  showKind();
  form.querySelector("#email-field").hidden = !features.email;
  fields.model.onchange = fields.species.onchange = () => offerTasks(models, speciesNames);
  form.querySelector(".kinds").onchange = showKind;
  const cutoff = form.querySelector("[name=cutoff]");
  fields.stringency.onchange = () => {
    cutoff.parentElement.hidden = cutoff.disabled = fields.stringency.value !== "cutoff";
  };
  fields.example.onclick = () => loadExample().catch((error) => showError("#form-error", error.message));
  form.onsubmit = submit;
  form.hidden = false;
}
