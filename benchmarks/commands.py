"""Runs `nanometrologia` in a new process, for the benchmarks that time it."""

import compileall
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import nanometrologia


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


@cache
def program():
    """With its bytecode, as an installed copy has."""
    compileall.compile_dir(Path(nanometrologia.__file__).parent, quiet=1)
    return Path(sys.executable).with_name("nanometrologia")


def cost_of(*arguments):
    command, start = [program(), *arguments], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed")
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
