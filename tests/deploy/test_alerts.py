import re
from pathlib import Path

from tests.deploy.chart import run
from tests.support import ROOT

UNIT_TESTS = Path(__file__).with_name("alerts_test.yaml")


def test_alerts_fire_when_they_should():
    assert "SUCCESS" in run("promtool", "test", "rules", UNIT_TESTS)


def test_every_alert_is_tested_and_explained():
    alerts = set(re.findall(r"alert: (\w+)", (ROOT / "deploy" / "alerts.yaml").read_text()))
    for path in (UNIT_TESTS, ROOT / "docs" / "deployment.md"):
        assert set(re.findall(r"\bLysite[A-Z]\w+", path.read_text())) == alerts


def test_the_compose_files_prometheus_settings_are_valid():
    assert "SUCCESS" in run("promtool", "check", "config", ROOT / "deploy" / "prometheus.yaml")
