"""Runs `muster optimize` over a Dask cluster, one shard to a task.

Every worker must see the program, the input and the output under the same paths.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster

Report = dict[str, Any]

# The lists of a report whose items add up, by the field that identifies an item.
SUMMED_LISTS = {"reasons": "id", "copied": "reason"}


def run_shard(command: Sequence[str], shard: int, shards: int) -> Report:
    """A broken tile is in the report. Only a run that gives none is worth retrying, and it resumes where it died."""
    arguments = [*command, "--shard", f"{shard}/{shards}", "--json"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if not result.stdout.startswith("{"):
        raise RuntimeError(f"shard {shard}/{shards} ended with {result.returncode}: {result.stderr.strip()}")
    report: Report = json.loads(result.stdout)
    report["exitCodes"] = [result.returncode]
    return report


def join(first: Any, second: Any, key: str = "") -> Any:
    """Adds two reports, or two values from the same place in them."""
    if key == "properties":
        matched = sorted({*first["matchedRows"], *second["matchedRows"]})
        objects = first["unmatchedObjects"] + second["unmatchedObjects"]
        return first | {
            "matchedRows": matched,
            "unmatchedRows": first["rows"] - len(matched),
            "unmatchedObjects": objects,
        }
    if isinstance(first, dict):
        return first | {
            name: join(first[name], value, name) if name in first else value for name, value in second.items()
        }
    if key in SUMMED_LISTS:
        items = {item[SUMMED_LISTS[key]]: item for item in first}
        for item in second:
            name = item[SUMMED_LISTS[key]]
            items[name] = join(items[name], item) if name in items else item
        return sorted(items.values(), key=lambda item: -item.get("draws", 0))
    if isinstance(first, list):
        united = first + [item for item in second if item not in first]
        return sorted(united)[:3] if key == "examples" else united
    return first + second if isinstance(first, int | float) else first


def optimize(client: Client, command: Sequence[str], shards: int) -> tuple[Report, int]:
    """Returns the joined report, and the worst exit code."""
    tasks = [client.submit(run_shard, command, shard, shards, retries=3, pure=False) for shard in range(1, shards + 1)]
    report: Report = reduce(join, client.gather(tasks))
    return report, max(report.pop("exitCodes"))


def local_client(workers: int) -> Client:
    cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    return Client(cluster)


def main() -> int:
    built = Path(__file__).resolve().parent.parent / "build/bin/muster"
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to muster optimize.", allow_abbrev=False
    )
    parser.add_argument("input", type=Path, help="a tileset.json or a folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    parser.add_argument("--scheduler", help="the address of a running cluster (default: start one on loopback)")
    parser.add_argument("--workers", type=int, default=2, help="of that local cluster (default: 2)")
    parser.add_argument("--shards", type=int, default=16, help="(default: 16)")
    parser.add_argument("--muster", default=shutil.which("muster") or str(built), help="the program")
    options, rest = parser.parse_known_args()
    if options.shards < 1 or options.workers < 1:
        parser.error("--shards and --workers must be at least 1")
    command = [options.muster, "optimize", str(options.input.resolve()), "-o", str(options.output.resolve()), *rest]
    with Client(options.scheduler) if options.scheduler else local_client(options.workers) as client:
        try:
            report, code = optimize(client, command, options.shards)
        except (RuntimeError, OSError) as error:
            report, code = {"error": {"cause": str(error)}}, 2
        if client.cluster is not None:
            client.shutdown()
    print(json.dumps(report))
    for failure in [*report.get("failures", []), *([report["error"]] if "error" in report else [])]:
        print("muster: " + ": ".join(filter(None, failure.values())), file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
