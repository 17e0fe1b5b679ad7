"""Each run is a process of its own, as it is for a user who edits a file and runs the command again."""

import pytest

from support import ROOT, run

AGENT = """\
import dataclasses, functools, random
import numpy as np
import quidpro
import beside

LEVELS = {"start": 0.9, "kinds": {"a", "b", "c"}}
CURVE = np.array([1.0, 0.5])

@dataclasses.dataclass
class Plan:
    patience: float = 0.25

@functools.cache
def demand(time):
    import lazily
    return LEVELS["start"] - time * beside.SLOPE * CURVE[1] * Plan().patience * lazily.FACTOR

class Base(quidpro.Agent):
    margin = 0.01

class Mine(Base):
    def act(self, turn):
        return self.worst_above(demand(turn.time) + self.margin * random.random())
"""
FILES = {"mine.py": AGENT, "beside.py": "SLOPE = 0.5\n", "lazily.py": "FACTOR = 1.5\n"}


def test_changed_code_is_refused_and_harmless_edits_are_not(write, tmp_path):
    def attempt(name, old, new):
        for file, text in FILES.items():
            write(file, text.replace(old, new) if file == name else text)
        scenario = ROOT / "scenarios/holiday.csv"
        return run(
            "tournament", "--scenarios", scenario, "--agents", "mine.py:Mine,linear", "--rounds", 5, cwd=tmp_path
        )

    assert attempt("", "", "").returncode == 0
    harmless = attempt("mine.py", "class Mine", "class Other(Base):\n    pass\n\n# A comment.\nclass Mine")
    assert "leaves 0 to play" in harmless.stderr
    for edit in [
        ("mine.py", ") + self.margin", ") - self.margin"),
        ("mine.py", "0.01", "0.02"),
        ("mine.py", "0.9", "0.8"),
        ("mine.py", "1.0, 0.5", "1.0, 0.4"),
        ("mine.py", "0.25", "0.3"),
        ("mine.py", "- time", "+ time"),
        ("beside.py", "0.5", "0.55"),
        ("lazily.py", "1.5", "1.55"),
    ]:
        if "agent 'mine.py:Mine' have changed" not in attempt(*edit).stderr:
            pytest.fail(f"{edit} went unnoticed")
