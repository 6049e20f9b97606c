import grpc
import pytest

from lysite import Client
from lysite.errors import AuthenticationError, LysiteError, UsageError
from lysite.remote.keys import digest
from lysite.v1 import prediction_pb2
from lysite_services.gateway.access import Access, Caller
from lysite_services.gateway.settings import GatewaySettings
from tests.services.gateway.serving import BODY, FASTA, refusal, serving
from tests.services.hosts import make_certificate
from tests.support import cli

KEYS = f"lab:{digest('first')}, lims:{digest('second')},lab:{digest('third')}"


def access(exposed=True, **settings):
    return Access(GatewaySettings(**settings), exposed)


def test_an_exposed_gateway_needs_keys_unless_told_otherwise():
    with pytest.raises(UsageError, match="lysite keys new"):
        access()
    assert access(anonymous=True).identify(None) == Caller("", trusted=False)
    assert access(exposed=False).identify(None) == Caller("", trusted=True)


def test_a_key_stands_for_its_name():
    found = [access(api_keys=KEYS).identify(f"bearer {key}").name for key in ("first", "second", "third")]
    assert found == ["lab", "lims", "lab"]


@pytest.mark.parametrize("header", [None, "", "first", "Bearer", "Bearer First", f"Bearer {digest('first')}"])
def test_anything_else_is_refused_even_on_loopback(header):
    with pytest.raises(AuthenticationError):
        access(exposed=False, api_keys=KEYS).identify(header)


def test_a_wrong_key_is_not_taken_for_a_stranger():
    both = access(api_keys=KEYS, anonymous=True)
    assert (both.identify(None).trusted, both.identify("Bearer first").trusted) == (False, True)
    with pytest.raises(AuthenticationError):
        both.identify("Bearer wrong")


def test_the_command_makes_a_key_that_a_file_can_hold(tmp_path):
    printed = dict(line.split("=") for line in cli("keys", "new", "lab").stdout.splitlines())
    assert printed["LYSITE_API_KEY"] not in printed["LYSITE_API_KEYS"]
    (tmp_path / "keys").write_text(f"# ours\r\n{printed['LYSITE_API_KEYS']}\r\n", "utf-8-sig")
    assert (
        access(api_keys_file=tmp_path / "keys").identify(f"Bearer {printed['LYSITE_API_KEY']}").name == "lab"
    )
    assert cli("keys", "new", "a:b").exit_code == 2


@pytest.mark.parametrize("listed", ["lab:hunter2", "hunter2", "# all were revoked"])
def test_a_wrong_list_of_keys_stops_the_start_and_is_not_repeated(listed):
    with pytest.raises(UsageError, match="LYSITE_API_KEYS") as raised:
        access(exposed=False, api_keys=listed)
    assert "hunter2" not in str(raised.value)


class TestWithoutKeys:
    @pytest.fixture(scope="class")
    @classmethod
    def keyless(cls, model_dir):
        with serving(model_dir, allowed_hosts="lab.example") as served:
            yield served

    @pytest.mark.parametrize(
        ("host", "origin", "status"),
        [
            ("localhost:8000", None, 200),
            ("[::1]:8000", "http://[::1]:8000", 200),
            ("Lab.example", "https://lab.example", 200),
            ("127.0.0.1:8000", "https://lab.example", 200),
            ("other.example", None, 403),
            ("localhost.other.example", None, 403),
            ("other.example:8000", "http://other.example:8000", 403),
            ("localhost:8000", "https://other.example", 403),
            ("localhost:8000", "http://localhost:3000", 403),
            ("localhost:8000", "null", 403),
        ],
    )
    def test_foreign_hosts_and_origins_are_refused(self, keyless, host, origin, status):
        headers = {"host": host} | ({"origin": origin} if origin else {})
        assert keyless.http.post("/v1/predict", json=BODY, headers=headers).status_code == status
        assert keyless.http.get("/metrics", headers=headers).status_code == status


class TestWithKeys:
    @pytest.fixture(scope="class")
    @classmethod
    def locked(cls, model_dir):
        with serving(model_dir, api_keys=KEYS) as served:
            yield served

    def test_every_route_of_the_api_needs_one(self, locked):
        paths = locked.http.get("/openapi.json").json()["paths"]
        for path, operations in paths.items():
            for method in operations:
                response = locked.http.request(method, path)
                if path.startswith("/v1/"):
                    assert (refusal(response)[0], response.headers["www-authenticate"]) == (401, "Bearer")
                else:
                    assert response.status_code == 200

    @pytest.mark.parametrize(
        "method",
        list(prediction_pb2.DESCRIPTOR.services_by_name["PredictionService"].methods),
        ids=lambda m: m.name,
    )
    def test_every_grpc_method_needs_one(self, locked, method):
        request = getattr(prediction_pb2, method.input_type.name)()
        with pytest.raises(grpc.RpcError) as raised:
            call = getattr(locked.stub, method.name)
            next(call(iter([request]))) if method.client_streaming else call(request)
        assert raised.value.code() is grpc.StatusCode.UNAUTHENTICATED

    @pytest.mark.parametrize("scheme", ["grpc", "http"])
    def test_the_client_takes_it_from_an_argument_or_the_environment(self, locked, scheme, monkeypatch):
        monkeypatch.setenv("LYSITE_API_KEY", "second\n")
        with Client(locked.url(scheme)) as client:
            assert len(client.predict(FASTA, model="tiny"))
        with Client(locked.url(scheme), "wrong") as client, pytest.raises(AuthenticationError):
            client.models()


def test_an_authority_that_is_no_certificate_is_named(tmp_path):
    (path := tmp_path / "ca.pem").write_text("not a certificate")
    with pytest.raises(UsageError, match=r"ca\.pem holds no certificate"):
        Client("https://localhost", ca_file=path)


def test_tls_works_and_is_verified(model_dir, tmp_path):
    own, other = make_certificate(tmp_path / "own"), make_certificate(tmp_path / "other")
    with serving(model_dir, **own) as served:
        for scheme in ("grpcs", "https"):
            with Client(served.url(scheme), ca_file=own["tls_ca"]) as client:
                assert len(client.predict(FASTA, model="tiny"))
            with (
                Client(served.url(scheme), ca_file=other["tls_ca"], retry_seconds=0) as client,
                pytest.raises(LysiteError, match="LYSITE_TLS_CA"),
            ):
                client.models()
            with Client(served.url(scheme[:-1]), retry_seconds=0) as client, pytest.raises(ConnectionError):
                client.models()
