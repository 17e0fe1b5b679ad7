"""A long tournament on a two-worker Dask cluster on loopback, against two local workers. Both are whole commands."""

import hashlib
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import distributed
from common import GENIUS, print_header, print_row, timed

HERE = Path(__file__).parent
RUNS = {
    "Built in": ("boulware,linear,conceder,frequency", 40_000),
    "Plain Python": (",".join(f"{HERE / 'plain_agents.py'}:{name}" for name in ("Late", "Even", "Early")), 6000),
}


def play(agents: str, repeats: int, *options: str) -> tuple[float, int, str]:
    """Gives the seconds, the count of records and their hash."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "quidpro", "tournament", "--agents", agents, "--repeats", str(repeats)]
        for name in ("anac2011_Laptop", "anac2011_Camera"):
            command += ["--scenarios", str(GENIUS / name)]
        seconds, _ = timed(
            lambda: subprocess.run([*command, "--out", folder, *options], check=True, capture_output=True), 1
        )
        hashed, count = hashlib.sha256(), 0
        with closing(sqlite3.connect(Path(folder) / "records.sqlite")) as connection:
            for count, row in enumerate(connection.execute("SELECT * FROM negotiations ORDER BY id"), 1):  # noqa: B007
                hashed.update(repr(row).encode())
        return seconds, count, hashed.hexdigest()


def main() -> None:
    print_header("Agents", "Negotiations", "Local", "Cluster", "Cluster's rate", "Same records")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for label, (agents, repeats) in RUNS.items():
            play(agents, 1)  # fills Numba's cache
            near, far = (
                play(agents, repeats, "--workers", "2"),
                play(agents, repeats, "--cluster", cluster.scheduler_address),
            )
            print_row(
                label,
                f"{near[1]:,}",
                f"{near[0]:.1f} s",
                f"{far[0]:.1f} s",
                f"**{near[0] / far[0]:.0%}**",
                near[1:] == far[1:],
            )


if __name__ == "__main__":
    main()
