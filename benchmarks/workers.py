"""How much faster two single-threaded workers are than one.

python -m benchmarks.workers [--database postgresql] [--images 12] [--width 1024]

The workers are warm, and are paused until every image is queued.
"""

import argparse
import time

from benchmarks.cluster import DATABASES, cluster, image_file
from tests.served import TIMEOUT_S, children, wait_until


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=DATABASES, default="postgresql")
    parser.add_argument("--images", type=int, default=12)
    parser.add_argument("--width", type=int, default=1024)
    options, rates, analysing = parser.parse_args(), [], []
    files = [image_file(number, options.width) for number in range(options.images)]

    def seconds(files: list[tuple[str, bytes]], workers: list) -> float:
        for process in analysing:
            process.suspend()
        sample, started = installation.new_sample("Timed", files), time.monotonic()
        for process in workers:
            process.resume()
        while not installation.is_done(sample):
            assert time.monotonic() - started < TIMEOUT_S
            time.sleep(0.1)
        taken = time.monotonic() - started
        assert {image["status"] for image in installation.api.get(f"{sample}/images").json()} == {"done"}
        return taken

    print(
        f"| Workers, on {options.database} | Seconds for {len(files)} images | Rate over one worker's |\n|---|---|---|"
    )
    with cluster(options.database, threads=1, log_level="info") as installation:
        installation.start_server("--no-worker")
        for count in (1, 2):
            worker = installation.start("worker")
            wait_until(lambda count=count: installation.log.read_text().count("is taking jobs") == count)
            analysing += children(worker)
            seconds([image_file(0, 320)], analysing[-1:])
            rates.append(1 / seconds(files, analysing))
            print(f"| {count} | {1 / rates[-1]:.1f} | {rates[-1] / rates[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
