"""A real Kubernetes control plane on loopback. It has no node, so pods stay Pending."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import httpx

from tests.services.hosts import make_certificate
from tests.support import require_tool, wait_until
from tests.system.cluster import spare_port


@contextmanager
def control_plane(folder):
    """Yields an environment in which helm and kubectl reach it, and nothing else."""
    tls = make_certificate(folder)
    certificate, key = tls["tls_cert"], tls["tls_key"]
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    etcd, peers = (f"http://127.0.0.1:{spare_port()}" for _ in range(2))
    port = spare_port()
    server = f"https://127.0.0.1:{port}"
    config = folder / "kubeconfig"
    config.write_text(json.dumps(_kubeconfig(server, certificate, token)))

    with ExitStack() as stack:

        def start(tool, **flags):
            log = stack.enter_context((folder / f"{tool}.log").open("w"))
            arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
            process = subprocess.Popen([require_tool(tool), *arguments], cwd=folder, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start(
            "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )
        api = start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=port,
            endpoint_reconciler_type="none",
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            service_account_key_file=certificate,
            service_account_signing_key_file=key,
            service_account_issuer=server,
            service_cluster_ip_range="10.96.0.0/24",
        )

        def is_ready():
            assert api.poll() is None, (folder / "kube-apiserver.log").read_text()[-2000:]
            try:
                headers = {"Authorization": f"Bearer {token}"}
                return httpx.get(
                    f"{server}/readyz", headers=headers, verify=False, trust_env=False
                ).is_success
            except httpx.TransportError:
                return False

        wait_until(is_ready, "the API server")
        start(
            "kube-controller-manager",
            kubeconfig=config,
            secure_port=0,
            leader_elect="false",
            kube_api_qps=500,
            kube_api_burst=500,
            service_account_private_key_file=key,
            root_ca_file=certificate,
        )
        outside = {name: value for name, value in os.environ.items() if not name.startswith("HELM_")}
        yield outside | {"KUBECONFIG": str(config), "HOME": str(folder), "HELM_QPS": "500"}


def _kubeconfig(server, certificate, token):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {"name": "test", "cluster": {"server": server, "certificate-authority": str(certificate)}}
        ],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
