"""Runs each due task as a DBOS workflow. DBOS queues them, shares them among replicas and recovers them.

What a job has done, and what it is still owed, is in lysite's own tables. So a workflow can always be
replaced by a new one, which covers what DBOS does not retry, such as a full disk under SQLite.
"""

import logging
from collections.abc import Callable, Collection, Iterable

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from lysite_services.jobs import metrics
from lysite_services.jobs.queues import DELIVERY_QUEUE, SCORING_QUEUES
from lysite_services.jobs.store.tasks import Attempt, DueTask
from lysite_services.runtime.logs import request_id

# DBOS runs a workflow only under the version that enqueued it, so this does not follow lysite's.
APPLICATION_VERSION = "1"
MOST_CRASHES = 20

_DELIVERIES_AT_ONCE = 8
_ENDED = ("SUCCESS", "ERROR", "CANCELLED")
_CRASHED_OUT = "MAX_RECOVERY_ATTEMPTS_EXCEEDED"
_STOP_SECONDS = 10

log = logging.getLogger(__name__)


class Workflows:
    """DBOS is global to a process, so there is one of these at a time."""

    def __init__(
        self, url: sa.URL, runner_name: str, concurrency: int, perform: Callable[[Attempt], None]
    ) -> None:
        self._name = runner_name
        self._perform = perform
        self._running: dict[object, str] = {}  # a recovered workflow can overlap the run that it replaces
        self._known: set[str] = set()
        self._idle: set[str] = set()
        self._workflow = DBOS.workflow(name="attempt", max_recovery_attempts=MOST_CRASHES)(self._body())
        try:
            _launch(url, runner_name, concurrency)
        except BaseException:
            DBOS.destroy(destroy_registry=True)
            raise

    def dispatch(self, due: Collection[DueTask]) -> None:
        """Any replica may enqueue any task: the workflow's id makes it one workflow."""
        for task in due:
            workflow_id = task.attempt.workflow_id
            if workflow_id not in self._known:
                # Keys take turns. Within one key's share of a queue, much smaller jobs go first.
                place = SetEnqueueOptions(
                    queue_partition_key=f"key:{task.owner}", priority=1 + task.rows.bit_length()
                )
                with SetWorkflowID(workflow_id), place:
                    DBOS.enqueue_workflow(task.queue, self._workflow, workflow_id)
                self._known.add(workflow_id)
        running = set(self._running.values())
        for queue in {task.queue for task in due if task.attempt.workflow_id not in running}:
            DBOS.wake_queue(queue)

    def mend(self, living: set[str], give_up: Callable[[Attempt], None]) -> None:
        """Adopt orphans, and forget workflows that are over, so that a task still due is enqueued again."""
        workflows = DBOS.list_workflows(load_input=False, load_output=False)
        pending = [each for each in workflows if each.status == "PENDING"]
        if silent := {each.executor_id for each in pending if each.executor_id} - living:
            adopted = len(DBOS.recover_workflows(sorted(silent)))
            metrics.ADOPTED.inc(adopted)
            log.warning("jobs adopted", extra={"runners": sorted(silent), "workflows": adopted})

        crashed_out = _ids(each for each in workflows if each.status == _CRASHED_OUT)
        for workflow_id in crashed_out:
            give_up(Attempt.of_workflow(workflow_id))
        # One whose outcome could not be written stays pending. Two looks tell it from one just starting.
        idle = _ids(each for each in pending if each.executor_id == self._name) - set(self._running.values())
        over = _ids(each for each in workflows if each.status in _ENDED) | crashed_out | (idle & self._idle)
        if over:
            DBOS.delete_workflows(sorted(over))
        self._idle = idle - over
        self._known = _ids(workflows) - over

    def close(self) -> None:
        wait = _STOP_SECONDS if self._running else 0
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=wait)

    def _body(self) -> Callable[[str], None]:
        def attempt(workflow_id: str) -> None:
            this = Attempt.of_workflow(workflow_id)
            run = object()
            self._running[run] = workflow_id
            token = request_id.set(f"job-{this.job[:12]}")  # the whole id would open the job to log readers
            try:
                DBOS.run_step({"name": this.kind}, self._perform, this)
            finally:
                request_id.reset(token)
                del self._running[run]

        return attempt


def migrate_workflows(url: sa.URL) -> None:
    """DBOS keeps the history of its own tables."""
    DBOS.migrate(url.render_as_string(hide_password=False))


def _launch(url: sa.URL, runner_name: str, concurrency: int) -> None:
    # Finding a handler, DBOS leaves its records to the JSON log.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    DBOS(
        config={
            "name": "lysite",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": APPLICATION_VERSION,
            "executor_id": runner_name,
            "serializer": DBOSPortableJSONSerializer(),  # the default is pickle
            "use_listen_notify": False,
            "notification_listener_polling_interval_sec": 0.25,  # shutdown waits out one interval
            "sys_db_pool_size": 5,
            "db_engine_kwargs": {"hide_parameters": True},
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    for queue, at_once in {
        **dict.fromkeys(SCORING_QUEUES, concurrency),
        DELIVERY_QUEUE: _DELIVERIES_AT_ONCE,
    }.items():
        DBOS.register_queue(
            queue,
            worker_concurrency=at_once,
            partition_worker_concurrency=at_once,
            polling_interval_sec=10,  # `dispatch` wakes a queue that has work
            on_conflict="always_update",
        )


def _ids(workflows: Iterable[WorkflowStatus]) -> set[str]:
    return {each.workflow_id for each in workflows}
