"""How fast drivers learn against MOMAland, how near each scheme comes to the optimum, and Chicago's memory.

Name any of `steps`, `schemes` and `chicago` to run only those.
"""

import json
import resource
import subprocess
import sys
import time

import numpy as np
from common import GENIUS, print_header, print_row, timed

import quidpro

ROADS = GENIUS.parents[1] / "roads"
BRAESS = ROADS / "net/Braess_1_4200_10_c1.net"


def steps():
    """MOMAland only steps: its resets and actions are off the clock. quidpro's time is all of `tolls`."""
    from momaland.envs.route_choice import moroute_choice_v0

    game, seconds, times = moroute_choice_v0.parallel_env(problem_name=BRAESS.stem, num_agents=4200), [], []
    for picks in np.random.default_rng(0).integers(3, size=(150, 4200)):
        game.reset()
        actions = dict(zip(game.agents, picks.tolist(), strict=True))
        seconds.append(timed(lambda actions=actions: game.step(actions), 1)[0])
        times.append(game.avg_tt)
    theirs = 4200 / np.median(seconds)
    quidpro.tolls(BRAESS, "gtq", seeds=1, episodes=10)
    seconds, result = timed(lambda: quidpro.tolls(BRAESS, "gtq", seeds=1, audit=False), 5)
    ours = 4200 * result.schedule.episodes / seconds
    audited = ours * seconds / timed(lambda: quidpro.tolls(BRAESS, "gtq", seeds=1), 5)[0]
    at_random = quidpro.tolls(BRAESS, "none", seeds=1, episodes=5000, epsilon_decay=1).mean_time
    assert abs(at_random - np.mean(times)) < 0.03, (at_random, np.mean(times))
    print_header("Driver-steps", "A second", "Ratio", "Mean time of random drivers")
    print_row("MOMAland", f"{theirs:,.0f}", "", f"{np.mean(times):.2f}")
    print_row("quidpro", f"{ours:,.0f}", f"{ours / theirs:,.0f}×", f"{at_random:.2f}")
    print_row("quidpro, and its audit", f"{audited:,.0f}", f"{audited / theirs:,.0f}×", "")


def schemes():
    names = ["gtq", "gtq:refund=0.5", "posted", "posted:prices=learned", "none"]
    print_header("Network", "Seeds", *(f"`{name}`" for name in names), "A lie saves under GTQ", "Seconds a run")
    small = [path for path in sorted((ROADS / "net").glob("*.net")) if "Braess" in path.stem or path.stem == "OW"]
    for path, seeds in [*((path, 10) for path in small), (ROADS / "tntp/SiouxFalls", 3), (ROADS / "tntp/Anaheim", 3)]:
        seconds, result = timed(lambda path=path, seeds=seeds: quidpro.tolls(path, names, seeds=seeds), 1)
        assert result["posted"].lying_gain == 0
        cells = (f"{one.efficiency:.4f}{'*' * (not one.converged)}" for one in result.results)
        name, each = " ".join(path.stem.split("_")[:2]), seconds / seeds / len(names)
        print_row(name, seeds, *cells, f"{result['gtq'].lying_gain:.0%}", f"{each:.2f}")


def chicago():
    start, command = (
        time.perf_counter(),
        [sys.executable, "-m", "quidpro", "tolls", ROADS / "tntp/Chicago-Sketch", "--json"],
    )
    (found,) = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["schemes"]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
    print_header("Chicago-Sketch", "Optimum ÷ time", "Seconds", "Peak memory, MB")
    print_row(found["scheme"], f"{found['efficiency']:.4f}", f"{time.perf_counter() - start:.0f}", peak)


if __name__ == "__main__":
    for part in (chicago, steps, schemes):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
