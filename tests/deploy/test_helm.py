"""The chart's life in a namespace that enforces restricted pod security."""

import json
from functools import partial

import pytest

from tests.deploy.chart import CHART, PRODUCTION, Manifests, run
from tests.deploy.control_plane import control_plane
from tests.support import wait_until

# Stand-ins for the operators' definitions, which accept any fields.
CUSTOM_KINDS = {
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "ScaledObject": "keda.sh/v1alpha1",
}


def definition(kind, api):
    group, version = api.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as environment:
        definitions = "".join(json.dumps(definition(*custom)) for custom in CUSTOM_KINDS.items())
        run("kubectl", "create", "-f", "-", input=definitions, env=environment)
        yield environment


@pytest.mark.parametrize(("namespace", "values"), [("plain", []), ("production", ["-f", PRODUCTION])])
def test_install_upgrade_rollback_and_uninstall(environment, namespace, values):
    kubectl = partial(run, "kubectl", "--namespace", namespace, env=environment)
    helm = partial(run, "helm", "--namespace", namespace, env=environment)

    def objects(kinds):
        found = json.loads(kubectl("get", kinds, "-l", "app.kubernetes.io/name=lysite", "-o", "json"))[
            "items"
        ]
        return {each["metadata"]["name"]: each for each in found}

    def secrets():
        return {name: secret["data"] for name, secret in objects("secrets").items()}

    def gateway_image():
        return objects("deployments")["lysite-gateway"]["spec"]["template"]["spec"]["containers"][0]["image"]

    kubectl("create", "namespace", namespace)
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    helm("install", "lysite", CHART, *values)

    # Pod security acts on pods, not on their templates, so each workload must really have made one.
    manifests = Manifests(*values)
    workloads = manifests.of_kind("Deployment", "StatefulSet", "Job")
    component = "app.kubernetes.io/component"
    expected = {found["spec"]["template"]["metadata"]["labels"][component] for found in workloads.values()}
    wait_until(
        lambda: {pod["metadata"]["labels"][component] for pod in objects("pods").values()} == expected,
        "the pods",
    )
    kubectl(
        "create",
        "--dry-run=server",
        "-f",
        "-",
        input=json.dumps(manifests.of_kind("Pod")["lysite-test"] | {"metadata": {"name": "test"}}),
    )
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        kubectl("run", "unrestricted", "--image=none")

    first_secrets, first_image, claims = secrets(), gateway_image(), set(objects("persistentvolumeclaims"))
    assert len(first_secrets) == 2
    assert claims
    helm("upgrade", "lysite", CHART, *values, "--set", "image.tag=next")
    assert gateway_image().endswith(":next")
    assert secrets() == first_secrets
    helm("rollback", "lysite", "1")
    assert (gateway_image(), secrets()) == (first_image, first_secrets)

    helm("uninstall", "lysite")
    wait_until(lambda: not objects("deployments,statefulsets,services,jobs"), "the release to go")
    assert (set(objects("persistentvolumeclaims")), secrets()) == (claims, first_secrets)
    helm("install", "lysite", CHART, *values)
    assert secrets() == first_secrets
    helm("uninstall", "lysite")
