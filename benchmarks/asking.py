"""What an owner nets when its agent asks by the value of information, against asking a fixed number at the start."""

import numpy as np
from common import print_header, print_row
from threadpoolctl import threadpool_limits

import quidpro

SCENARIOS = [quidpro.generate_scenario(issues=4, values=4, seed=seed) for seed in range(100)]
COSTS, BUDGETS = (0.002, 0.005, 0.02, 0.1), (0, 5, 10, 20)


def played(**settings) -> np.ndarray:
    """The mean number of questions, and the mean utility before their cost."""
    results = [quidpro.delegate(scenario, owner="simulated", rounds=60, **settings) for scenario in SCENARIOS]
    return np.mean([(result.questions, result.negotiation.utilities[0]) for result in results], axis=0)


if __name__ == "__main__":
    threadpool_limits(1)
    fixed = [played(cost=0, questions=budget) for budget in BUDGETS]
    print_header("Cost", "Questions", "Net utility", *(f"With {budget} questions" for budget in BUDGETS))
    for cost in COSTS:
        rows = [played(cost=cost), *fixed]
        print_row(f"{cost:g}", f"{rows[0][0]:.1f}", *(f"{utility - cost * asked:.3f}" for asked, utility in rows))
    informed = [quidpro.negotiate(scenario, "boulware,boulware", rounds=60).utilities[0] for scenario in SCENARIOS]
    print(f"\nA boulware agent that knows the utility gets {np.mean(informed):.3f}.")
