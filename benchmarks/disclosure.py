"""A disclosure study against a plain tournament of its size, and detection on honest agents that did not set it."""

import tempfile
from pathlib import Path

import numpy as np
from common import GENIUS, print_header, print_row, timed

import quidpro
from quidpro.disclosure.effects import alarm_level
from quidpro.disclosure.names import STRATEGIES, find_strategy
from quidpro.disclosure.run import Design, run
from quidpro.disclosure.settings import StudySettings
from quidpro.disclosure.trials import SUSPICION

FOLDERS = (
    "anac2010_ItexvsCypress",
    "anac2010_EnglandZimbabwe",
    "anac2011_Laptop",
    "anac2011_Camera",
    "anac2011_Grocery",
)


def speed() -> None:
    """Every built-in strategy, the best lie's search included. Both sides have the same scenarios and agents."""
    scenarios = [quidpro.load_scenario(GENIUS / folder) for folder in FOLDERS]
    print_header("Agents", "Negotiations", "Tournament", "Study", "Ratio")
    for agent in ("trusting", "sceptical", "boulware"):

        def study(agent=agent):
            return quidpro.disclosure_study(scenarios, "alternating-offers", STRATEGIES, [agent], repeats=358)

        ours, found = timed(study)

        repeats = found.negotiations // (2 * len(scenarios))

        def tournament(agent=agent, repeats=repeats):
            return quidpro.tournament(scenarios, [agent], self_play=True, repeats=repeats, rounds=100, progress=False)

        plain, played = timed(tournament)
        assert played.negotiations == found.negotiations
        print_row(agent, f"{found.negotiations:,}", f"{plain:.2f} s", f"{ours:.2f} s", f"{ours / plain:.1f}×")


def false_alarms() -> None:
    print_header("Honest agent", "False alarms at a stated 5%, on 400 other scenarios")
    for name in ("trusting", "ignoring", "boulware", "conceder", "frequency", "champion", "random"):
        suspicions = []
        for start in (0, 1000):
            scenarios = [quidpro.generate_scenario(opposition=0.7, seed=start + seed) for seed in range(400)]
            terms = (
                ["alternating-offers"],
                [quidpro.entrant(name)],
                [find_strategy("truthful")],
                StudySettings(repeats=1),
            )
            with tempfile.TemporaryDirectory() as folder:
                tables = run(Design(scenarios, *terms), Path(folder), None).tables.values()
            suspicions.append(np.concatenate([table[:, SUSPICION] for table in tables]))
        print_row(name, f"{(suspicions[1] > alarm_level(suspicions[0], 0.05)).mean():.1%}")


if __name__ == "__main__":
    speed()
    false_alarms()
