"""Completion mail, by SMTP."""

import re
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, parseaddr
from urllib.parse import SplitResult, unquote, urlsplit

from lysite.errors import ForbiddenError, UnavailableError, UsageError
from lysite.remote.job_types import Job
from lysite_services.jobs.settings import JobSettings

_TIMEOUT_SECONDS = 30
_DEFAULT_PORTS = {"smtp": 587, "smtps": 465, "smtp+plain": 25}
_ADDRESS = re.compile(r"(?=.{3,254}$)[\w'+=-]+(\.[\w'+=-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", re.ASCII)
_NO_MAIL = "This server sends no mail."


def check_address(address: str, offered: bool) -> None:
    if not offered:
        raise ForbiddenError(f"{_NO_MAIL} Leave the address out, and keep the job's id or link.")
    if not _ADDRESS.fullmatch(address):
        raise UsageError("Give one plain e-mail address, such as name@example.org.")


class Mailer:
    def __init__(self, settings: JobSettings) -> None:
        if (settings.smtp_url is None) != (settings.mail_from is None):
            raise UsageError("Set both LYSITE_SMTP_URL and LYSITE_MAIL_FROM, or neither.")
        self._server = _parse(settings.smtp_url.get_secret_value()) if settings.smtp_url else None
        self._sender = settings.mail_from or ""
        self._public_url = settings.public_url

    def send(self, job: Job, target: str) -> None:
        """Raises UnavailableError where another try may succeed."""
        if self._server is None:
            raise ForbiddenError(_NO_MAIL)
        try:
            _submit(self._server, self._compose(job, target))
        except smtplib.SMTPRecipientsRefused as error:
            ((code, _),) = error.recipients.values()
            failure = ForbiddenError if code >= 500 else UnavailableError
            raise failure(f"The mail server refused the address with {code}.") from error
        except OSError as error:  # smtplib's errors among them
            raise UnavailableError(f"The mail could not be sent ({type(error).__name__}).") from error

    def _compose(self, job: Job, address: str) -> EmailMessage:
        lines = [f"Job: {job.id}", f"State: {job.state}"]
        if job.sample_id:
            lines.append(f"Sample: {job.sample_id}")
        if job.state == "succeeded":
            counts = job.counts
            lines.append(
                f"Rows: {counts.rows:,}; called: {counts.calls:,}; records skipped: {counts.skipped:,}"
            )
        if job.error:
            lines.append(f"Cause: {job.error}")
        if self._public_url:
            lines.append(f"Link: {self._public_url.rstrip('/')}/jobs/{job.id}")
        if job.expires_at:
            lines.append(f"Kept until: {job.expires_at:%Y-%m-%d %H:%M} UTC")
        message = EmailMessage()
        message["From"], message["To"] = self._sender, address
        message["Subject"] = f"Your lysite job {'was' if job.state == 'cancelled' else 'has'} {job.state}"
        message["Date"] = formatdate(usegmt=True)
        # The same on every attempt, so that mail programs show a repeat only once.
        message["Message-ID"] = f"<{job.id}@{parseaddr(self._sender)[1].rpartition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        message.set_content("\n".join(lines), cte="quoted-printable")
        return message


def _parse(text: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in _DEFAULT_PORTS and url.hostname and url.port != 0:
            return url
    raise UsageError(
        "LYSITE_SMTP_URL must be smtp://, smtps:// or smtp+plain://, then [USER:PASSWORD@]HOST[:PORT]."
    )


def _submit(url: SplitResult, message: EmailMessage) -> None:
    host, port = url.hostname or "", url.port or _DEFAULT_PORTS[url.scheme]
    server = (
        smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_SECONDS, context=ssl.create_default_context())
        if url.scheme == "smtps"
        else smtplib.SMTP(host, port, timeout=_TIMEOUT_SECONDS)
    )
    with closing(server):
        if url.scheme == "smtp":
            server.starttls(context=ssl.create_default_context())
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        server.send_message(message)
        with suppress(OSError):  # the mail is accepted by now
            server.quit()
