"""User equilibrium to a relative gap of 1e-6 against AequilibraE's bi-conjugate Frank-Wolfe, and on to 1e-10.

Both define the gap as the share of total time that drivers would save on their fastest routes. AequilibraE runs with
whichever heap, number of cores and conjugacy rule is fastest on each network, and quidpro on one core. Reading and
compiling are not timed. AequilibraE refuses free-flow times of 0, so it gets 1e-12 for them.
"""

import logging
import os
from functools import partial
from itertools import product

os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"

import numpy as np
import pandas as pd
from aequilibrae.matrix import AequilibraeMatrix
from aequilibrae.routing.network import Network
from aequilibrae.traffic import TrafficAssignment, TrafficClass
from aequilibrae.traffic.traffic_class import available_heaps
from aequilibrae.traffic.vdf import bpr
from common import GENIUS, print_header, print_row, timed

from quidpro.mechanisms.roads.assignment import equilibrium
from quidpro.mechanisms.roads.delays import evaluate
from quidpro.mechanisms.roads.files import load_network

TNTP, GAP = GENIUS.parents[1] / "roads/tntp", 1e-6


def translated(network):
    free, delays = np.maximum(network.delays.free, 1e-12), network.delays
    links = {"link_id": np.arange(len(free)) + 1, "a_node": network.tails + 1, "b_node": network.heads + 1}
    links |= {"direction": 1, "modes": "c", "time": free, "capacity": 1000.0, "power": delays.power}
    links["b"] = delays.scale * 1000.0**delays.power / free
    zones = np.arange(max(network.origins.max(), network.destinations.max()) + 1) + 1
    trips, demand = np.zeros((len(zones), len(zones))), AequilibraeMatrix(index=zones)
    trips[network.origins, network.destinations] = network.demands
    demand["trips"] = trips
    return Network(pd.DataFrame(links), centroids=zones), demand, not network.through.all()


def frank_wolfe(roads, demand, blocked, heap, cores, conjugacy, iterations=100_000):
    cars = TrafficClass(
        mode="c", cost="time", demand=demand, graph_options={"block_centroid_flows": blocked}, heap=heap
    )
    fields = {"time_field": "time", "capacity_field": "capacity", "name_mapping": {"alpha": "b", "beta": "power"}}
    assignment = TrafficAssignment(network=roads, classes=[cars], vdf=bpr, algorithm="bfw", **fields)
    table = assignment.execute(
        max_iterations=iterations, rgap=GAP, cores=cores, bfw_conjugacy=conjugacy, log_specification=False
    )
    return table.sort_index()["trips_tot"].to_numpy(copy=True), assignment.assignment


def fastest(problem):
    """Heap and cores set the cost of an iteration, so a short run picks them. Conjugacy sets how many are needed."""
    logging.disable(logging.ERROR)  # a short run doesn't reach the gap
    heap, cores = min(
        product(available_heaps(), {1, len(os.sched_getaffinity(0))}),
        key=lambda choice: timed(partial(frank_wolfe, *problem, *choice, "approximate", 15))[0],
    )
    logging.disable(logging.NOTSET)
    runs = {rule: timed(partial(frank_wolfe, *problem, heap, cores, rule), 1) for rule in ("approximate", "exact")}
    rule = min(runs, key=lambda rule: runs[rule][0])
    again, result = timed(partial(frank_wolfe, *problem, heap, cores, rule), 1)
    return min(again, runs[rule][0]), result, f"{heap}, {cores}, {rule}"


def compare(name):
    network = load_network(TNTP / name)
    equilibrium(network, 0.1)
    ours, found = timed(partial(equilibrium, network, GAP))
    longer, exact = timed(partial(equilibrium, network, 1e-10))
    theirs, (flows, run), settings = fastest(translated(network))
    assert max(run.rgap, found.gap) <= GAP and exact.gap <= 1e-10
    means = flows @ evaluate(network.delays, flows)[0] / network.drivers, found.mean_time
    errors = [abs(mean / exact.mean_time - 1) for mean in means]
    assert max(errors) < 1e-4, errors
    print_row(
        name,
        f"{theirs:.2f} ({run.iter})",
        settings,
        f"{ours:.4f} ({found.iterations})",
        f"{theirs / ours:.0f}",
        f"{longer:.4f} ({exact.iterations})",
        ", ".join(f"{error:.0e}" for error in errors),
    )


if __name__ == "__main__":
    print_header(
        "Network",
        "AequilibraE, s (iterations)",
        "Its heap, cores, conjugacy",
        "quidpro, s (iterations)",
        "Ratio",
        "quidpro to 1e-10, s",
        "Error of mean time: theirs, ours",
    )
    for name in ("SiouxFalls", "Anaheim", "Chicago-Sketch"):
        compare(name)
