"""Completion webhooks, signed as Standard Webhooks (standardwebhooks.com) specifies."""

import ssl
from collections.abc import Collection
from datetime import UTC, datetime

import httpx
import msgspec
from standardwebhooks import Webhook
from standardwebhooks.webhooks import EmptyWebhookSecretError

from lysite import __version__
from lysite.errors import ForbiddenError, UnavailableError, UsageError
from lysite.remote.job_types import Job
from lysite_services.jobs.settings import JobSettings

_TIMEOUT_SECONDS = 15
_LONGEST_URL = 2000
_DEFAULT_PORTS = {"http": 80, "https": 443}
_SHORTEST_SECRET = 32  # 24 bytes, in base64


def listed_url(text: str, hosts: Collection[str]) -> httpx.URL:
    """Parsed by the library that connects, so that the host checked is the host contacted."""
    if not hosts:
        raise ForbiddenError("This server sends no webhooks; its operator can set LYSITE_WEBHOOK_HOSTS.")
    wanted = UsageError("The webhook must be an http:// or https:// URL, with no user name in it.")
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode()
    except (httpx.InvalidURL, ValueError):
        raise wanted from None
    if url.scheme not in _DEFAULT_PORTS or not host or url.userinfo or len(text) > _LONGEST_URL:
        raise wanted
    if url.port is not None and not 0 < url.port < 1 << 16:
        raise wanted
    host = f"[{host}]" if ":" in host else host
    if not {host, f"{host}:{url.port or _DEFAULT_PORTS[url.scheme]}"} & {name.lower() for name in hosts}:
        raise ForbiddenError("The webhook's host is not among those in this server's LYSITE_WEBHOOK_HOSTS.")
    return url


class Webhooks:
    def __init__(self, settings: JobSettings) -> None:
        self._hosts = settings.webhook_hosts
        self._signer = _signer(settings) if self._hosts else None

    def send(self, job: Job, target: str) -> None:
        """Raises UnavailableError where another try may succeed."""
        url = listed_url(target, self._hosts)  # the list may have changed since the job was accepted
        assert self._signer is not None
        # Without `deliveries`, every attempt has the same body.
        data = {name: getattr(job, name) for name in job.__struct_fields__ if name != "deliveries"}
        body = msgspec.json.encode({"type": f"job.{job.state}", "timestamp": job.finished_at, "data": data})
        message_id, now = f"msg_{job.id}", datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "user-agent": f"lysite/{__version__}",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message_id, now, body.decode()),
        }
        try:
            # The reply's body is never read, so its size does not matter.
            with httpx.stream(
                "POST",
                url,
                content=body,
                headers=headers,
                timeout=_TIMEOUT_SECONDS,
                follow_redirects=False,
                trust_env=False,
                verify=url.scheme == "http" or ssl.create_default_context(),
            ) as response:
                status = response.status_code
        except httpx.TransportError as error:
            raise UnavailableError(f"The receiver could not be reached ({type(error).__name__}).") from error
        if status == httpx.codes.GONE:
            raise ForbiddenError("The receiver answered 410, which asks for no more attempts.")
        if not httpx.codes.is_success(status):
            raise UnavailableError(f"The receiver answered {status}.")


def _signer(settings: JobSettings) -> Webhook:
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    wanted = UsageError(
        "With LYSITE_WEBHOOK_HOSTS, set LYSITE_WEBHOOK_SECRET to 24 or more random bytes in base64, such as "
        "whsec_$(openssl rand -base64 32)."
    )
    if len(secret.removeprefix("whsec_")) < _SHORTEST_SECRET:
        raise wanted
    try:
        return Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        raise wanted from None
