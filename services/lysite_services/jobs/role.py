"""The `jobs` role."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lysite.concurrency import Result
from lysite.errors import UnavailableError
from lysite_services.jobs.courier import Sender
from lysite_services.jobs.mail import Mailer
from lysite_services.jobs.runner import Runner
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.store.bundles import fetch_bundle
from lysite_services.jobs.webhooks import Webhooks
from lysite_services.runtime.host import Host

_SECONDS_BETWEEN_STARTS = 2
_STOP_SECONDS = 20

log = logging.getLogger(__name__)


def start(host: Host) -> None:
    settings = JobSettings.load()
    senders: dict[str, Sender] = {"webhook": Webhooks(settings), "email": Mailer(settings)}
    # The port tells apart servers on one machine.
    name = settings.runner_name or f"{socket.gethostname()}:{host.settings.http_port}"
    aggregator = host.aggregator
    # A wrong URL ends the process, but a database that is down is waited for.
    with suppress(UnavailableError):
        _ = host.database
    started = threading.Event()

    def run() -> None:
        if not (engine := _keep_trying(lambda: host.database, host.draining)):
            return
        # Only once it is open: the failure to open it names it, and callers too can ask for a hash.
        host.fetch_bundles_with(partial(fetch_bundle, engine))
        make_runner = partial(Runner, engine, aggregator, host.batches_in_flight, name, settings, senders)
        if runner := _keep_trying(make_runner, host.draining):
            started.set()
            runner.run(host.draining)

    def begin() -> None:
        # Only once the ports are ours: a second process of the same name would take this one's jobs.
        thread = threading.Thread(target=run, name="lysite-jobs", daemon=True)
        thread.start()
        host.stack.callback(thread.join, _STOP_SECONDS)

    host.warm(begin)
    host.ready_when(started.is_set)


def _keep_trying(make: Callable[[], Result], stopping: threading.Event) -> Result | None:
    while not stopping.is_set():
        try:
            return make()
        except Exception as error:
            log.warning("Jobs cannot start until the database answers.", exc_info=error)
            stopping.wait(_SECONDS_BETWEEN_STARTS)
    return None
