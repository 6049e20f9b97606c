"""Servers inside the test's own process, on real sockets."""

import importlib
import subprocess
from contextlib import ExitStack

from lysite_services.runtime.host import Host
from lysite_services.runtime.settings import Settings
from tests.support import require_tool
from tests.system.cluster import spare_port


class Hosts(ExitStack):
    def open(self, role="gateway", kinds=(), **settings):
        """A host with no parts and no open ports."""
        ports = {"http_port": spare_port(), "grpc_port": spare_port()}
        return self.enter_context(Host(Settings(**{"retry_seconds": 0.1, **ports, **settings}), role, kinds))

    def run(self, role, kinds=(), **settings):
        host = self.open(role, kinds, **settings)
        importlib.import_module(f"lysite_services.{role}.role").start(host)
        host.start(own_http=False)
        return host


def address(host):
    return f"{host.settings.host}:{host.settings.grpc_port}"


def make_certificate(folder, names="DNS:localhost,IP:127.0.0.1"):
    """The TLS settings for a new certificate that is its own authority."""
    folder.mkdir(exist_ok=True)
    cert, key = folder / "cert.pem", folder / "key.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=lysite"
    files = ["-addext", f"subjectAltName={names}", "-out", cert, "-keyout", key]
    subprocess.run([require_tool("openssl"), *options.split(), *files], check=True, capture_output=True)
    return {"tls_cert": cert, "tls_key": key, "tls_ca": cert}
