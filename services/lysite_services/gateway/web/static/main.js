import { showError } from "./api.js";
import { showForm } from "./form.js";
import { showJob } from "./job.js";

const jobId = location.pathname.match(/^\/jobs\/([^/]+)/)?.[1];
(jobId ? showJob(jobId) : showForm()).catch((error) => showError("#page-error", error.message));
