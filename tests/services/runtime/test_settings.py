import pytest

from lysite.errors import UsageError
from lysite_services.runtime.addresses import parse_addresses
from lysite_services.runtime.settings import Settings
from tests.support import ROOT, cli


def test_an_option_wins_over_a_variable_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("LYSITE_HTTP_PORT", "81")
    monkeypatch.setenv("LYSITE_GRPC_PORT", "82")
    monkeypatch.setenv("LYSITE_TOKEN", "")
    settings = Settings.load(http_port=83, grpc_port=None)
    assert (settings.http_port, settings.grpc_port, settings.token) == (83, 82, None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LYSITE_THREADS", "hunter2"),
        ("LYSITE_HTTP_PORT", "tcp://hunter2:80"),
        ("LYSITE_TLS_CA", "/hunter2.pem"),
        ("LYSITE_TLS_KEY", __file__),
        ("LYSITE_CLASSIFIER_ADDRESSES", "hunter2"),
        ("LYSITE_TOKEN", "hunter2 \N{SNOWMAN}"),
        ("LYSITE_TOKEN", " "),
    ],
)
def test_a_bad_variable_is_named_but_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=name) as raised:
        Settings.load()
    assert "hunter2" not in str(raised.value)


def test_a_token_may_end_in_the_newline_of_its_file():
    assert Settings(token="secret\n").token.get_secret_value() == "secret"


def test_only_loopback_counts_as_loopback():
    assert Settings().on_loopback
    assert all(Settings(host=host).on_loopback for host in ("localhost", "::1", "127.0.0.2"))
    assert not any(Settings(host=host).on_loopback for host in ("0.0.0.0", "::", "", "localhost.example"))


@pytest.mark.parametrize("text", ["windowing", "grpc://windowing:1", "a:1,b", "a:99999", ":1", ","])
def test_an_address_needs_a_host_and_a_port(text):
    with pytest.raises(UsageError, match="HOST:PORT"):
        parse_addresses(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["classifier", "--kind", "forest"], "random-forest"),
        (["windowing", "--kind", "svm"], "lysite serve classifier"),
        (["nothing"], "windowing"),
    ],
)
def test_a_wrong_call_says_what_is_right(arguments, message):
    result = cli("serve", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "services.md").read_text()
    assert [name for name in Settings.model_fields if f"`LYSITE_{name.upper()}`" not in page] == []
