"""Problems on a grid. A cell is (row, column), from the top left, and a move into a wall stays where it is."""

import math
from typing import Any, Literal

from pydantic import Field

from quidpro.documents import Number
from quidpro.errors import InputError
from quidpro.planning.catalogue.recipe import ProblemRecipe
from quidpro.planning.mdps.mdp import MDP, Timing

Cell = tuple[int, int]
_MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

_DEPTHS = (1, 2, 3, 4, 4, 4, 7, 7, 9, 10)
_TREASURES = {
    "concave": (1, 2, 3, 5, 8, 16, 24, 50, 74, 124),
    "convex": (0.7, 8.2, 11.5, 14.0, 15.1, 16.1, 19.6, 20.3, 22.4, 23.7),
}


def _moved(cell: Cell, move: Cell, rows: int, columns: int) -> Cell:
    row, column = cell[0] + move[0], cell[1] + move[1]
    return (row, column) if 0 <= row < rows and 0 <= column < columns else cell


class DeepSeaTreasure(Timing, ProblemRecipe):
    """A submarine trades the worth of the treasure that it reaches against the time that takes.

    The `concave` treasures are those of Vamplew et al. (2011), and the `convex` ones those of Yang et al. (2019). As
    there, each step gives −1 in `time`, so more is better in both objectives.
    """

    treasures: Literal["concave", "convex"] = "concave"

    def build(self, name: str) -> MDP:
        floor = dict(enumerate(_DEPTHS))
        chests = {(depth, column): _TREASURES[self.treasures][column] for column, depth in floor.items()}

        def rules(cell: Cell) -> dict[str, Any]:
            choices = {}
            for action, move in () if cell in chests else _MOVES.items():
                target = _moved(cell, move, 11, 11)
                target = cell if target[0] > floor.get(target[1], math.inf) else target
                choices[action] = [(1, target, (chests.get(target, 0), -1))]
            return choices

        timing = {"discount": self.discount, "horizon": self.horizon}
        return MDP.explore((0, 0), rules, objectives=["treasure", "time"], name=name, **timing)


class ResourceGathering(Timing, ProblemRecipe):
    """An agent fetches gold and a gem, on short paths past enemies or on long safe ones.

    After Barrett and Narayanan (2008). Entering an enemy's cell ends the episode with probability `danger`, for −1 in
    `killed`. Entering the home cell ends it, and pays for what is carried.
    """

    discount: Number = Field(0.9, ge=0, le=1)
    danger: Number = Field(0.1, ge=0, le=1)

    def build(self, name: str) -> MDP:
        home, gold, gem, enemies = (4, 2), (0, 2), (1, 4), ((1, 2), (0, 3))

        def rules(state: tuple[int, ...]) -> dict[str, Any]:
            choices: dict[str, Any] = {}
            for action, move in _MOVES.items():
                cell = _moved((state[0], state[1]), move, 5, 5)
                carried, danger = (state[2] | (cell == gold), state[3] | (cell == gem)), self.danger * (cell in enemies)
                onward = (None, (0, *carried)) if cell == home else ((*cell, *carried), (0, 0, 0))
                choices[action] = [(1 - danger, *onward), (danger, None, (-1, 0, 0))]
            return choices

        timing = {"discount": self.discount, "horizon": self.horizon}
        return MDP.explore((*home, 0, 0), rules, objectives=["killed", "gold", "gem"], name=name, **timing)


class SocialRobot(Timing, ProblemRecipe):
    """A robot crosses a room, and trades time to its goal against entering a person's space.

    It goes from the middle of the left wall to the middle of the right one. A step that ends at distance d from the
    person intrudes by (1 − d / `space`)², if d is less than `space`. With probability `slip`, a move goes to one side.
    """

    rows: int = Field(9, ge=1, le=1000)
    columns: int = Field(11, ge=2, le=1000)
    person: tuple[Number, Number] | None = None
    """By default, in the middle of the room."""
    space: Number | None = Field(None, gt=0)
    """By default, a little under half the rows."""
    slip: Number = Field(0.0, ge=0, le=0.5)

    def build(self, name: str) -> MDP:
        person, space = self.person or (self.rows // 2, self.columns // 2), self.space or 0.45 * self.rows
        if not (0 <= person[0] <= self.rows - 1 and 0 <= person[1] <= self.columns - 1):
            raise InputError(
                f"the person must be in the room: rows 0 to {self.rows - 1}, columns 0 to {self.columns - 1}"
            )

        def result(chance: float, cell: Cell, move: Cell) -> tuple[float, Cell, tuple[float, float]]:
            target = _moved(cell, move, self.rows, self.columns)
            return chance, target, (1, max(1 - math.dist(target, person) / space, 0) ** 2)

        def rules(cell: Cell) -> dict[str, Any]:
            if cell == (self.rows // 2, self.columns - 1):
                return {}
            choices = {action: [result(1 - self.slip, cell, move)] for action, move in _MOVES.items()}
            for action, (down, right) in _MOVES.items() if self.slip else ():
                choices[action] += [result(self.slip / 2, cell, (side * right, side * down)) for side in (-1, 1)]
            return choices

        timing = {"discount": self.discount, "horizon": self.horizon}
        return MDP.explore(
            (self.rows // 2, 0), rules, objectives={"time": "min", "intrusion": "min"}, name=name, **timing
        )
