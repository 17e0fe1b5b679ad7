"""What every built-in problem is."""

from abc import abstractmethod
from typing import Self

from quidpro.documents import Document, validate
from quidpro.planning.problem import Problem


class ProblemRecipe(Document):
    """Its fields are the problem's parameters, and its docstring's first line says what the problem is."""

    @abstractmethod
    def build(self, name: str) -> Problem: ...

    def seeded(self, seed: int | None) -> Self:
        """With another seed, if it has one."""
        if seed is None or "seed" not in type(self).model_fields:
            return self
        return validate(dict(self) | {"seed": seed}, type(self))
