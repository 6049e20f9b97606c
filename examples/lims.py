"""How a LIMS can use lysite: one job a sample, a signed webhook when it ends, and results filed by sample.

It uses plain HTTP, so it carries over to any language. It is safe to run again after a crash: the
idempotency keys return the same jobs. docs/jobs.md shows how to set the server up for it.

    python examples/lims.py --server http://127.0.0.1:8000 --species ecoli -o results S1.fasta S2.fasta
"""

import argparse
import hashlib
import json
import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

POLL_SECONDS = 60  # in case a webhook is late


def listen(port: int, secret: str, job_ended: threading.Event) -> ThreadingHTTPServer:
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                event = Webhook(secret).verify(body, dict(self.headers))
            except WebhookVerificationError:
                self.send_error(401)
                return
            print(f"webhook: {event['type']} for {event['data']['sample_id']}", flush=True)
            self.send_response_only(204)
            self.end_headers()
            job_ended.set()

    server = ThreadingHTTPServer(("127.0.0.1", port), Receiver)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def call(http: httpx.Client, method: str, path: str, **request) -> httpx.Response:
    """Waits while the server is busy or restarting. Any other refusal ends the run."""
    for _ in range(20):
        try:
            response = http.request(method, path, **request)
        except httpx.TransportError:
            time.sleep(3)
            continue
        if response.is_success:
            return response
        if response.status_code not in (429, 503):
            sys.exit(response.json()["error"]["message"])
        time.sleep(int(response.headers.get("Retry-After", 3)))
    sys.exit("The server stayed out of reach.")


def submit(http: httpx.Client, fasta: Path, options: argparse.Namespace) -> str:
    content = fasta.read_bytes()
    fields = {
        "species": options.species,
        "model": options.model,
        "sample_id": fasta.stem,
        "metadata": json.dumps({"study": options.study}),
        "webhook": f"http://127.0.0.1:{options.port}/lysite",
    }
    key = hashlib.sha256(json.dumps(fields).encode() + content).hexdigest()
    form = {"data": fields, "files": {"file": (fasta.name, content)}}
    return call(http, "POST", "/v1/jobs", headers={"Idempotency-Key": key}, **form).json()["id"]


def file_results(http: httpx.Client, job: dict, folder: Path) -> None:
    """The job's record goes beside its rows: it says which input, model and settings made them."""
    sample = job["sample_id"]
    (folder / f"{sample}.json").write_text(json.dumps(job, indent=2))
    if job["state"] == "succeeded":
        rows = call(http, "GET", f"/v1/jobs/{job['id']}/results", params={"format": "tsv"})
        (folder / f"{sample}.tsv").write_bytes(rows.content)
    print(f"{sample}: {job['state']}; {job['counts']['calls']} calls in {job['counts']['rows']} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description="Score one FASTA file a sample, as jobs.")
    parser.add_argument("samples", nargs="+", type=Path, help="FASTA files, each named after its sample")
    parser.add_argument("--server", required=True)
    parser.add_argument("--species", required=True)
    parser.add_argument("--model", default="default")
    parser.add_argument("--study", default="example")
    parser.add_argument("--port", type=int, default=8099, help="where to listen for webhooks")
    parser.add_argument("-o", "--output", type=Path, required=True)
    options = parser.parse_args()
    if len({fasta.stem for fasta in options.samples}) < len(options.samples):
        parser.error("two samples have the same name, so one's results would replace the other's")
    options.output.mkdir(exist_ok=True)

    key = os.environ.get("LYSITE_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    job_ended = threading.Event()
    with (
        listen(options.port, os.environ["LYSITE_WEBHOOK_SECRET"], job_ended),
        httpx.Client(base_url=options.server, headers=headers, timeout=300) as http,
    ):
        waiting = {submit(http, fasta, options) for fasta in options.samples}
        while waiting:
            job_ended.clear()
            # A webhook is only a cue to look, so one that is repeated, or about another job, does no harm.
            for job in [call(http, "GET", f"/v1/jobs/{job_id}").json() for job_id in waiting]:
                if job["state"] not in ("queued", "running"):
                    file_results(http, job, options.output)
                    waiting.remove(job["id"])
            if waiting:
                job_ended.wait(POLL_SECONDS)


if __name__ == "__main__":
    main()
