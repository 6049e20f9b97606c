"""Checks what a job's request has beyond that of a prediction."""

import re
from typing import Any

import msgspec

from lysite.errors import UsageError
from lysite.remote.job_types import LONGEST_LABEL, JobDetails
from lysite_services.gateway.access import Caller
from lysite_services.jobs.mail import check_address
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.webhooks import listed_url

LARGEST_METADATA_BYTES = 16 << 10

_DEEPEST_METADATA = 20
_SAMPLE_ID = re.compile(rf"[^\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]{{1,{LONGEST_LABEL}}}")


def check_details(details: JobDetails, caller: Caller, settings: JobSettings) -> None:
    check_sample_id(details.sample_id)
    _check_depth(details.metadata, _DEEPEST_METADATA)
    if len(msgspec.json.encode(details.metadata)) > LARGEST_METADATA_BYTES:
        raise UsageError(f"The metadata is over the limit of {LARGEST_METADATA_BYTES:,} bytes.")
    if details.webhook is not None:
        listed_url(details.webhook, settings.webhook_hosts)
    if details.email is not None:
        check_address(details.email, offers_mail(caller, settings))


def offers_mail(caller: Caller, settings: JobSettings) -> bool:
    """A stranger could use it to write to anyone."""
    return caller.trusted and settings.mail_from is not None


def check_sample_id(sample_id: str | None) -> None:
    if sample_id is not None and not _SAMPLE_ID.fullmatch(sample_id):
        raise UsageError(f"The sample id must be one line of 1 to {LONGEST_LABEL} characters.")


def _check_depth(value: Any, levels: int) -> None:
    if isinstance(value, dict | list):
        if not levels:
            raise UsageError(f"The metadata is nested more than {_DEEPEST_METADATA} deep.")
        for member in value.values() if isinstance(value, dict) else value:
            _check_depth(member, levels - 1)
