import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from quidpro import InputError, Integer, OutcomeSpace, Real

SPACE = OutcomeSpace({"brand": ["Dell", "HP ", 7], "years": range(1, 4), "price": Real(0, 1)})


def test_outcomes_are_numbered_with_the_last_issue_fastest():
    space = OutcomeSpace({"a": ["x", "y"], "b": range(-1, 2)})
    assert list(space) == [("x", -1), ("x", 0), ("x", 1), ("y", -1), ("y", 0), ("y", 1)]
    assert space.numbers(space.rows(np.arange(6))).tolist() == list(range(6))
    assert space[-1] == ("y", 1)


def test_sizes_are_exact_however_large():
    assert OutcomeSpace({f"i{i}": range(10) for i in range(50)}).size == 10**50
    assert SPACE.size == math.inf
    with pytest.raises(InputError, match="can't be listed"):
        list(SPACE)


@pytest.mark.parametrize(
    "outcome",
    [("HP ", 2, 0.5), ["HP", 2.0, 0.5], {"price": 0.5, "brand": "HP ", "years": np.int64(2)}],
)
def test_an_outcome_may_be_spelt_in_several_ways(outcome):
    assert SPACE.decode(SPACE.encode(outcome)) == ("HP ", 2, 0.5)


@pytest.mark.parametrize(
    "outcome",
    [
        *(("Acer", 2, 0.5), ("Dell", 4, 0.5), ("Dell", 1.5, 0.5), ("Dell", "2", 0.5), ("Dell", 2, 1.0001)),
        *(("Dell", 2, math.nan), ("Dell", 2), ("Dell", 2, 0.5, 1), "abc", None, 3, (["Dell"], 2, 0.5)),
        ("Dell", 10**400, 0.5),
    ],
)
def test_anything_else_is_outside(outcome):
    assert outcome not in SPACE


@pytest.mark.parametrize("one", [True, np.True_, 1.0, np.float32(1), Decimal(1), Fraction(1)])
def test_whatever_equals_a_value_is_that_value(one):
    assert SPACE.encode(("Dell", one, one)) == (0, 1, 1)


def test_a_list_of_outcomes_allows_only_those():
    space = OutcomeSpace({"a": ["x", "y"], "b": [1, 2]}, [("y", 1), ("x", 2)])
    assert list(space) == [("y", 1), ("x", 2)]
    assert ("x", 1) not in space


def test_samples_stay_inside_and_reach_both_ends():
    rows = SPACE.sample(500, np.random.default_rng(0))
    assert all(SPACE.decode(row) in SPACE for row in rows)
    assert set(rows[:, 1]) == {1, 2, 3}


@pytest.mark.parametrize(
    ("issue", "cause"), [([], "no values"), (["a", "a"], "twice"), ("abc", "list of values"), ([math.nan], "finite")]
)
def test_bad_issues_are_refused_by_name(issue, cause):
    with pytest.raises(InputError, match=f"issue 'bad'.*{cause}"):
        OutcomeSpace({"bad": issue})


def test_bounds_must_be_in_order():
    with pytest.raises(InputError, match="above its upper bound"):
        Integer(3, 1)


def test_a_space_stays_read_only_through_a_pickle():
    space = pickle.loads(pickle.dumps(SPACE))
    with pytest.raises(AttributeError):
        space.names = ()
    with pytest.raises(ValueError, match="WRITEABLE"):
        space.low.setflags(write=True)
