"""Runs `nanometrologia` in a new process, for the benchmarks that time it."""

import compileall
import resource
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
    """Through a small process: a child's peak memory starts at its parent's, and a benchmark's is large."""
    return Cost(*map(float, subprocess.check_output([sys.executable, "-P", __file__, program(), *arguments]).split()))


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
