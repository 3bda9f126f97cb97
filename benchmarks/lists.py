"""Whether lists stay quick in a large installation.

python -m benchmarks.lists [--database sqlite] [--samples 1000] [--particles 1000]

One sample of made-up particles is stored as an analysis would store it, and its rows are copied, with 100 audit events
for each copy. No headline is stored, so the server computes them in the background while it is timed.
"""

import argparse
import time

import numpy as np
import sqlalchemy as sql
from benchmarks.cluster import DATABASES, Cluster, cluster
from tests.api.bench import noise, publish, tiff
from tests.exports.samples import measured_image

from nanometrologia.lab.tables import Event, Image, Output, Sample

SHAPE = (1536, 2048)
REPEATS = 10


def multiply(installation: Cluster, samples: int) -> None:
    with installation.lab.engine.begin() as connection:
        first = {
            table: dict(
                connection.execute(sql.select(*(one for one in table.__table__.c if one.name != "id")))
                .mappings()
                .first()
            )
            for table in (Sample, Image, Output, Event)
        }

        def copy(table: type, **changes: object) -> int:
            return connection.execute(sql.insert(table), first[table] | changes).inserted_primary_key[0]

        for number in range(2, samples + 1):
            sample_id = copy(Sample, name=f"Lot {number}", search_text=f"lot {number}")
            copy(Output, image_id=copy(Image, sample_id=sample_id))
            connection.execute(sql.insert(Event), [first[Event] | {"sample_id": sample_id}] * 100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", choices=DATABASES, default="sqlite")
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--particles", type=int, default=1000)
    options = parser.parse_args()
    last = options.samples
    requests = {
        "50 samples": "/samples?limit=50",
        "The last 50": f"/samples?limit=50&offset={max(0, last - 50)}",
        "A search": "/samples?limit=50&q=lot+7",
        "A sample's images": f"/samples/{last}/images",
        "A sorted page of its particles": f"/samples/{last // 2}/particles?sort=ecd_nm&limit=25",
        "Its audit trail": f"/samples/{last}/audit?limit=25",
        "The whole trail": "/audit?limit=25",
        "A search of the whole trail": "/audit?limit=25&q=approved",
    }
    with cluster(options.database) as installation:
        installation.start_server("--no-worker")
        installation.new_sample("Lot 1", [("a.tif", tiff(noise(0, SHAPE)))])
        publish(installation.lab, 1, list(measured_image("field", options.particles, SHAPE).particles))
        multiply(installation, options.samples)
        print(f"On {options.database}, with {last:,} samples and {last * options.particles:,} particles.")
        print(f"\n| List | Median of {REPEATS}, ms | Slowest, ms |\n|---|---|---|")
        for what, path in requests.items():
            times = []
            for _ in range(REPEATS):
                started = time.perf_counter()
                installation.api.get(path).raise_for_status()
                times.append(1000 * (time.perf_counter() - started))
            print(f"| {what} | {np.median(times):.0f} | {max(times):.0f} |", flush=True)


if __name__ == "__main__":
    main()
