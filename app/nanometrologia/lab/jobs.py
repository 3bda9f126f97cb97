"""The durable queue of analyses. Nothing else knows that it is DBOS."""

from collections.abc import Callable, Collection
from typing import Any, Literal

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from sqlalchemy import Engine
from sqlalchemy.orm import Session

Pass = Literal["outlines", "uncertainty"]

_APPLICATION = "nanometrologia"
_VERSION = "1"  # DBOS runs only jobs of its own version, so one that followed releases would strand queued jobs
_QUEUE = "analyses"
_WORKFLOW = "analyse"


class Queue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._client = DBOSClient(
            system_database_engine=engine,
            application_name=_APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )
        self._worker, self._busy = "", False
        self._held_while_idle: set[str] = set()

    def migrate(self) -> None:
        DBOS.migrate(self._engine.url.render_as_string(hide_password=False))

    def add(self, db: Session, which: Pass, image_id: int, run: int, *, priority: int) -> None:
        """The job exists once `db` commits, and only then. Lower priorities go first."""
        self._client.enqueue_in_transaction(
            db,
            {"workflow_name": _WORKFLOW, "queue_name": _QUEUE, "app_version": _VERSION, "priority": priority},
            which,
            image_id,
            run,
        )

    def work(self, worker: str, handle: Callable[[Pass, int, int], None]) -> None:
        """Start taking jobs, one at a time, in the background."""
        self._worker = worker
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": self._engine.url.render_as_string(hide_password=False),
                "application_version": _VERSION,
                "executor_id": worker,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.step()
        def attempt(which: Pass, image_id: int, run: int) -> None:
            self._busy = True
            try:
                handle(which, image_id, run)
            finally:
                self._busy = False

        # DBOS would count every restart as an attempt. `analyses.release` counts only the deaths.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def analyse(which: Pass, image_id: int, run: int) -> None:
            attempt(which, image_id, run)

        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.1, on_conflict="always_update")

    def is_empty(self) -> bool:
        return not self._jobs(status=["ENQUEUED", "PENDING"], limit=1)

    def holders(self) -> set[str]:
        """The workers that have taken a job and not ended it."""
        return {job.executor_id for job in self._jobs(status="PENDING") if job.executor_id}

    def recover(self, workers: Collection[str]) -> None:
        """Put their jobs back in the queue, each at its old place. Call it in a process that works."""
        if workers:
            DBOS.recover_workflows(list(workers))

    def recover_own(self) -> None:
        """A job stays this worker's if DBOS could not record its start or its end, as on a full disk.

        Call it every second or so: a job is stuck if it is held while nothing runs, twice in a row.
        """
        jobs = [] if self._busy else self._jobs(status="PENDING", executor_id=self._worker)
        held = {job.workflow_id for job in jobs}
        if held & self._held_while_idle and not self._busy:
            self.recover([self._worker])
        self._held_while_idle = held

    def _jobs(self, **conditions: Any) -> list[WorkflowStatus]:
        return self._client.list_workflows(load_input=False, load_output=False, **conditions)
