"""Scenarios, strategies for hypothesis, and ways to run the command, which many tests share."""

import json
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import quidpro

import command

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "quidpro"]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(command.LIBRARIES)


def run(*arguments, cwd=ROOT):
    """In a process of its own, which is forked from one that has imported the libraries, but none of quidpro."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("out", "err")]
        process = _FORKS.Process(target=command.run, args=(list(map(str, arguments)), cwd, dict(os.environ), outputs))
        process.start()
        process.join(240)
        process.kill()
        return subprocess.CompletedProcess(arguments, process.exitcode, *(path.read_text() for path in outputs))


def run_json(*arguments, cwd=ROOT):
    done = run(*arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def play(scenarios, agents, out=None, **settings):
    return quidpro.tournament(scenarios, agents, out=out, progress=False, **{"rounds": 20, **settings})


def records(folder):
    """Every stored row about the negotiations."""
    with closing(sqlite3.connect(Path(folder) / "records.sqlite")) as connection:
        tables = ("pairings", "negotiations", "faults", "traces")
        return {table: connection.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall() for table in tables}


def stored_count(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/records.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM negotiations").fetchone()[0]
    return 0


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def pie(parties=2, slices=10, reservation=0.0, discount=1.0):
    """Party 0 gets x of the slices, and each of the others gets the rest."""
    space = quidpro.OutcomeSpace({"x": range(slices + 1)})
    curves = [{0: 0, slices: 1}] + [{0: 1, slices: 0}] * (parties - 1)
    utilities = [quidpro.AdditiveUtility(space, [1], [curve]) for curve in curves]
    return quidpro.Scenario([quidpro.Party(f"p{i}", u, reservation, discount) for i, u in enumerate(utilities)], "pie")


def table(*rows, reservations=None):
    """An outcome for each row of utilities."""
    space = quidpro.OutcomeSpace({"deal": range(len(rows))})
    reservations = reservations or [0] * len(rows[0])
    columns = zip(zip(*rows, strict=True), reservations, strict=True)
    return quidpro.Scenario(
        quidpro.Party(f"p{i}", quidpro.TableUtility(space, c), r) for i, (c, r) in enumerate(columns)
    )


def all_utilities(scenario):
    """By one call per outcome and party, the slow and sure way."""
    return np.array([[utility(outcome) for utility in scenario.utilities] for outcome in scenario.space])


def undominated(points):
    points = np.unique(np.round(points, 9), axis=0)
    return np.array([p for p in points if not ((points >= p).all(axis=1) & (points > p).any(axis=1)).any()])


tenths = st.integers(0, 10).map(lambda number: number / 10)


@st.composite
def small_scenarios(draw, kinds=("additive", "rectangles", "table")):
    """Coarse numbers, so that ties are common."""
    sizes = draw(st.lists(st.integers(1, 4), min_size=1, max_size=3))
    space = quidpro.OutcomeSpace({f"i{i}": range(size) for i, size in enumerate(sizes)})

    def scores(count):
        return draw(st.lists(tenths, min_size=count, max_size=count))

    def rectangle():
        names = draw(st.sets(st.sampled_from(space.names)))
        bounds = {name: tuple(sorted(draw(st.tuples(st.integers(0, 3), st.integers(0, 3))))) for name in sorted(names)}
        return quidpro.Rectangle(draw(tenths), bounds, draw(st.booleans()))

    def utility(kind):
        if kind == "additive":
            cap = draw(st.sampled_from([None, 1]))
            return quidpro.AdditiveUtility(space, scores(len(sizes)), [scores(size) for size in sizes], cap)
        if kind == "rectangles":
            return quidpro.RectangleUtility(space, [rectangle() for _ in range(3)])
        return quidpro.TableUtility(space, scores(space.size))

    return quidpro.Scenario(
        quidpro.Party(f"p{i}", utility(draw(st.sampled_from(kinds))), draw(tenths) / 2, draw(st.sampled_from([1, 0.5])))
        for i in range(draw(st.integers(2, 4)))
    )
