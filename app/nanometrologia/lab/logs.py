"""The log of the server and its workers. Each line says which request or job it is about."""

import logging
import time
from contextvars import ContextVar

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.settings import Settings

about: ContextVar[str] = ContextVar("about", default="-")
"""A request's ID, or what a job works on."""

log = logging.getLogger(__name__)


def explain(error: Exception, job: str) -> str:
    """What to tell people about a job that failed. An error that is not worded for them goes to the log."""
    if isinstance(error, NanoMetrologIAError):
        return str(error)
    log.error("The job failed.", exc_info=error)
    return f"{job} failed ({type(error).__name__}). Try it again; the server's log has the details."


def start_logging(settings: Settings) -> None:
    def name_subject(record: logging.LogRecord) -> bool:
        record.about = about.get()
        return True

    formatter = logging.Formatter("%(asctime)s %(levelname)s [%(about)s] %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.addFilter(name_subject)
    handler.setFormatter(formatter)
    # Libraries keep to warnings whatever the setting, since they do not know what is secret.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("nanometrologia").setLevel(settings.log_level.upper())
