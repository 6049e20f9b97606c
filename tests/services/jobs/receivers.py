"""Loopback servers that record webhooks and mail."""

import email
import email.policy
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller


@contextmanager
def webhook_receiver(port, statuses=(), location=""):
    """Yields a list of each request's body and headers. It answers with `statuses` in turn, then 204."""
    requests, answers = [], iter(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.rfile.read(int(self.headers.get("content-length", 0))), dict(self.headers)))
            self.send_response_only(next(answers, 204))
            self.send_header("Location", location)
            self.end_headers()

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield requests
        finally:
            server.shutdown()


@contextmanager
def mail_server(port, **options):
    """Yields a list of each mail's recipients and message. It knows no one at unknown.example."""
    received = []

    class Handler:
        async def handle_RCPT(self, server, session, envelope, address, _):
            if address.endswith("@unknown.example"):
                return "550 No such user"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            received.append((envelope.rcpt_tos, message))
            return "250 OK"

    server = Controller(
        Handler(), "127.0.0.1", port, server_hostname="localhost", ready_timeout=120, **options
    )
    server.start()
    try:
        yield received
    finally:
        server.stop()
