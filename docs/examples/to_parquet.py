"""Turns a folder of captures into Parquet, partitioned by rank, on Dask's workers.

Usage: to_parquet.py CAPTURES OUT [SCHEDULER]

A worker streams one capture at a time, so none holds a whole one. Both folders must be on a file
system that the workers share. With no scheduler's address, the workers run on this machine.
"""

import sys
from pathlib import Path

import pyarrow
import pyarrow.dataset
import swimlane
from distributed import Client, LocalCluster


def convert(capture: Path, out: Path) -> None:
    pyarrow.dataset.write_dataset(
        pyarrow.RecordBatchReader.from_stream(swimlane.read(capture).spans()),
        out,
        format="parquet",
        partitioning=["rank"],
        partitioning_flavor="hive",
        basename_template=capture.stem + "-{i}.parquet",
        existing_data_behavior="overwrite_or_ignore",
    )


def main(captures: str, out: str, scheduler: str | None = None) -> None:
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        paths = sorted(Path(captures).resolve().glob("*.swl"))
        client.gather(client.map(convert, paths, out=Path(out).resolve()))


if __name__ == "__main__":
    main(*sys.argv[1:])
