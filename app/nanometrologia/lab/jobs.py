"""The durable queue of analyses. Nothing else knows that it is DBOS."""

from collections.abc import Callable
from typing import Literal

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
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
            system_database_engine=engine, application_name=_APPLICATION, serializer=DBOSPortableJSONSerializer()
        )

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
        """Start taking jobs, one at a time, in the background: first those that `worker` left unfinished."""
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
            handle(which, image_id, run)

        # DBOS would count every restart as an attempt. The supervisor counts only the deaths.
        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=None)
        def analyse(which: Pass, image_id: int, run: int) -> None:
            attempt(which, image_id, run)

        DBOS.launch()
        DBOS.register_queue(_QUEUE, worker_concurrency=1, polling_interval_sec=0.1, on_conflict="always_update")
