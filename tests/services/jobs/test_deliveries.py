import ssl

import pytest
from aiosmtpd.smtp import AuthResult
from standardwebhooks import Webhook, WebhookVerificationError

from lysite import errors
from lysite_services.jobs.mail import Mailer, check_address
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.webhooks import Webhooks, listed_url
from tests.services.hosts import make_certificate
from tests.services.jobs.receivers import mail_server, webhook_receiver
from tests.services.jobs.rig import SECRET, SMALL, reason
from tests.support import wait_until
from tests.system.cluster import spare_port

SENDER = "lysite <lysite@example.org>"


def settled(jobs, job):
    wait_until(lambda: all(each.state != "pending" for each in jobs.status(job).deliveries), "deliveries")
    return jobs.status(job).deliveries


def test_notices_outlast_receivers_that_are_down_and_a_restart(rig):
    hook_port, mail_port = spare_port(), spare_port()
    offered = {"webhook_hosts": f"127.0.0.1:{hook_port}", "mail_from": SENDER}
    settings = offered | {
        "webhook_secret": SECRET,
        "smtp_url": f"smtp+plain://127.0.0.1:{mail_port}",
        "public_url": "https://lysite.example.org/",
        "delivery_delays": ",".join(["0.3"] * 1000),
    }
    jobs = rig.gateway(**offered).jobs("grpc")
    runner = rig.runner(**settings)
    notices = {"webhook": f"http://127.0.0.1:{hook_port}/done", "email": "ada@example.org"}
    job = jobs.submit(SMALL, model="tiny", sample_id="µ-7", metadata={"plate": 7}, **notices)
    wait_until(lambda: all(each.attempts for each in jobs.status(job).deliveries), "the first attempts")
    assert all(each.state == "pending" and each.error for each in jobs.status(job).deliveries)
    runner.close()

    with webhook_receiver(hook_port, [503]) as requests, mail_server(mail_port) as mails:
        rig.runner(**settings)
        assert [(each.state, each.error) for each in settled(jobs, job)] == [("delivered", None)] * 2

    (refused, first_headers), (body, headers) = requests
    assert (refused, first_headers["webhook-id"]) == (body, headers["webhook-id"])
    event = Webhook(SECRET).verify(body, headers)
    assert (event["type"], event["data"]["id"], event["data"]["metadata"]) == (
        "job.succeeded",
        job.id,
        {"plate": 7},
    )
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body.replace(b"succeeded", b"failed"), headers)
    ((recipients, mail),) = mails
    assert (recipients, mail["Subject"]) == (["ada@example.org"], "Your lysite job has succeeded")
    assert {"Sample: µ-7", f"Link: https://lysite.example.org/jobs/{job.id}"} <= set(
        mail.get_content().splitlines()
    )


def test_an_unlisted_receiver_is_never_contacted(sqlite_rig):
    listed, gone, unlisted = (f"127.0.0.1:{spare_port()}" for _ in range(3))
    port = {host: int(host.partition(":")[2]) for host in (listed, gone, unlisted)}
    with (
        webhook_receiver(port[unlisted]) as forbidden,
        webhook_receiver(port[listed], [307, 302, 308], f"http://{unlisted}/") as redirecting,
        webhook_receiver(port[gone], [410]) as declining,
    ):
        gateway = sqlite_rig.gateway(webhook_hosts=f"{listed}, {gone}")
        assert reason(gateway.post(webhook=f"http://{unlisted}/")) == (403, "FORBIDDEN")
        jobs = gateway.jobs()
        submitted = [jobs.submit(SMALL, model="tiny", webhook=f"http://{host}/") for host in (listed, gone)]
        jobs.cancel(submitted[1])
        # Accepted before the operator took its host off the list.
        earlier = sqlite_rig.gateway(webhook_hosts=unlisted).jobs()
        submitted.append(earlier.submit(SMALL, model="tiny", webhook=f"http://{unlisted}/"))

        sqlite_rig.runner(webhook_hosts=f"{listed},{gone}", webhook_secret=SECRET, delivery_delays="0.1,0.1")
        outcomes = [(each.state, each.attempts) for job in submitted for each in settled(jobs, job)]
    assert outcomes == [("failed", 3), ("failed", 1), ("failed", 1)]
    assert (len(redirecting), forbidden) == (3, [])
    assert Webhook(SECRET).verify(*declining[0])["type"] == "job.cancelled"


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://LIMS.example:8443/a?b", True),
        ("https://hooks.example/", True),
        ("http://[::1]:81/", True),
        ("http://hooks.example/", False),
        ("https://lims.example.other.example/", False),
        ("https://lims.example@other.example/", False),
        ("https://user:password@lims.example/", False),
        ("https://other.example#lims.example", False),
        ("https://other.example\\.lims.example/", False),
        ("https://lims.example:99999/", False),
        ("https://lims.example/\r\nHeader: 1", False),
        ("ftp://lims.example/", False),
        ("lims.example", False),
    ],
)
def test_only_listed_hosts_pass(url, allowed):
    hosts = ("lims.example", "hooks.example:443", "[::1]:81")
    if allowed:
        assert listed_url(url, hosts) == url
    else:
        with pytest.raises((errors.UsageError, errors.ForbiddenError)):
            listed_url(url, hosts)


@pytest.mark.parametrize(
    "address", ["a@b.org\nBcc: c@d.org", "a@b.org, c@d.org", "A <a@b.org>", "a", "a@b.org\n"]
)
def test_only_one_plain_address_passes(address):
    check_address("o'hara+lab@b-c.org", offered=True)
    with pytest.raises(errors.UsageError):
        check_address(address, offered=True)


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_mail_goes_over_verified_tls_with_a_password(sqlite_rig, tmp_path, monkeypatch, scheme):
    job = sqlite_rig.gateway().jobs().submit(SMALL, model="tiny")
    files, port, logins = make_certificate(tmp_path), spare_port(), []
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(files["tls_cert"], files["tls_key"])
    options = {"tls_context": tls} if scheme == "smtp" else {"ssl_context": tls, "auth_require_tls": False}
    mailer = Mailer(JobSettings(smtp_url=f"{scheme}://ada:p%40ss@127.0.0.1:{port}", mail_from=SENDER))

    def authenticator(*arguments):
        logins.append(tuple(arguments[-1]))
        return AuthResult(success=True)

    with mail_server(port, authenticator=authenticator, **options) as mails:
        with pytest.raises(errors.UnavailableError, match="SSLCertVerificationError"):
            mailer.send(job, "bo@example.org")
        monkeypatch.setenv("SSL_CERT_FILE", str(files["tls_ca"]))
        mailer.send(job, "bo@example.org")
        assert (len(mails), logins) == (1, [(b"ada", b"p@ss")])
        with pytest.raises(errors.ForbiddenError, match="550"):
            mailer.send(job, "bo@unknown.example")


@pytest.mark.parametrize(
    "settings",
    [
        {"webhook_hosts": "lims.example"},
        {"webhook_hosts": "lims.example", "webhook_secret": "whsec_short"},
        {"mail_from": SENDER},
        {"mail_from": SENDER, "smtp_url": "mail.example:25"},
    ],
)
def test_half_a_set_up_is_refused(settings):
    with pytest.raises(errors.UsageError, match="LYSITE_"):
        [sender(JobSettings(**settings)) for sender in (Webhooks, Mailer)]
