"""What drivers are charged."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from quidpro.documents import Document, Number, parse_yaml, plain_key, validate
from quidpro.errors import InputError, located, suggest
from quidpro.frozen import Floats
from quidpro.mechanisms.roads.delays import evaluate
from quidpro.mechanisms.tolls.prices import LEAST_ETA, SLACK, posted_prices
from quidpro.mechanisms.tolls.setting import Setting

FIXED, EXTERNAL, DIFFERENCE, DELAY, FEEDBACK = range(5)
_GAIN, _LEAK = 0.2, 0.01
"""Of learned prices, in each episode: the share of a link's excess delay that is added, and the share that is lost."""
TRUTH = 0.0
"""Among reports, it stands for the driver's own η."""


class Pricing(NamedTuple):
    """How each link's price follows from the flows. A route's price is the sum over its links."""

    rule: int
    prices: Floats
    """At the start."""
    anchors: Floats
    """The free-flow times under DELAY, and the flows that are aimed for under FEEDBACK."""
    gains: Floats
    rate: float = 1.0
    """Of smoothing under DELAY and of the leak under FEEDBACK. Under DIFFERENCE, the vehicles that are taken away."""


class Scheme(Document):
    kind: ClassVar[str]
    charges_prices: ClassVar[bool] = True
    """Whether a route's toll is simply the sum of its links' prices."""

    def pricing(self, setting: Setting) -> Pricing:
        nothing = np.zeros(len(setting.network.tails))
        return Pricing(FIXED, nothing, nothing, nothing)

    def prepared(self, setting: Setting) -> tuple[Setting, Pricing]:
        """With the setting in which drivers learn under it."""
        return setting, self.pricing(setting)

    @property
    def reports(self) -> tuple[float, ...]:
        """Those among which a driver learns to choose."""
        return (TRUTH,)

    def tolls(self, times: Floats, prices: Floats, reports: Floats) -> Floats:
        """What a driver pays, from its route's time and price and the η that it reports."""
        return prices

    def costs(self, report: float) -> tuple[float, float, float]:
        """(a, b, c) such that a learner feels time + a × price + η × (b × price + c × time)."""
        return 0, 1, -1

    @property
    def name(self) -> str:
        changed = self.model_dump(exclude_defaults=True).items()
        shown = [
            f"{key}={f'{v:g}' if isinstance(v, float) else v if isinstance(v, str) else 'given'}" for key, v in changed
        ]
        return ":".join([self.kind, *shown])


class NoToll(Scheme):
    """Nobody pays."""

    kind: ClassVar[str] = "none"


class Marginal(Scheme):
    """A driver pays the time that it costs the others. That gives the optimum only if every η is 1/2."""

    kind: ClassVar[str] = "marginal"

    def pricing(self, setting: Setting) -> Pricing:
        return super().pricing(setting)._replace(rule=EXTERNAL)


class Delta(Scheme):
    """Δ-tolling: a link's toll moves towards `beta` times its delay (Sharon et al. 2017)."""

    kind: ClassVar[str] = "delta"
    beta: Number | None = Field(None, ge=0)
    """By default, what makes its revenue at the optimum that of the marginal toll: 4 on the usual BPR links."""
    rate: Number = Field(0.05, gt=0, le=1)

    def pricing(self, setting: Setting) -> Pricing:
        best, nothing = setting.optimum, np.zeros(len(setting.network.tails))
        free = evaluate(setting.network.delays, nothing)[0]
        usual = best.flows @ setting.external_costs / (best.flows @ (best.times - free) or 1)
        return Pricing(DELAY, nothing, free, nothing + (usual if self.beta is None else self.beta), self.rate)


class Difference(Scheme):
    """No money: a learner is told how much less all travel would take without it (Wolpert and Tumer 2001)."""

    kind: ClassVar[str] = "difference"
    charges_prices: ClassVar[bool] = False

    def pricing(self, setting: Setting) -> Pricing:
        return super().pricing(setting)._replace(rule=DIFFERENCE)

    def tolls(self, times: Floats, prices: Floats, reports: Floats) -> Floats:
        return 0 * prices

    def costs(self, report: float) -> tuple[float, float, float]:
        return 1, 0, 0


class GTQ(Marginal):
    """The external cost over the reported η, plus the time (Ramos, Rădulescu, Nowé and Tavares 2020). It rewards lies.

    An honest driver then feels its time plus the external cost, whatever its η.
    """

    kind: ClassVar[str] = "gtq"
    charges_prices: ClassVar[bool] = False
    refund: Number = Field(0.0, ge=0, le=1)
    """The share δ of the revenue that is handed back."""
    report: Literal["truth", "learn"] | Annotated[Number, Field(gt=0, le=1)] = "truth"

    def pricing(self, setting: Setting) -> Pricing:
        if setting.population.has_zero and self.report in ("truth", "learn"):
            raise InputError("its toll is divided by the reported η, so a driver with η = 0 would pay without limit")
        return super().pricing(setting)

    @property
    def reports(self) -> tuple[float, ...]:
        return {"truth": (TRUTH,), "learn": (TRUTH, 0.5, 0.75, 1.0)}.get(str(self.report)) or (float(self.report),)

    def tolls(self, times: Floats, prices: Floats, reports: Floats) -> Floats:
        return prices / reports + times

    def costs(self, report: float) -> tuple[float, float, float]:
        return (1, 0, 0) if report == TRUTH else (0, 1 / report, 0)


class Posted(Scheme):
    """One price for each link, the same for everyone, with no report to lie in."""

    kind: ClassVar[str] = "posted"
    prices: Literal["computed", "learned"] | list[Annotated[Number, Field(ge=0)]] = "computed"
    """From the population's spread of η; or from the flows that are seen, with no knowledge of η; or given by link."""
    least_eta: Number = Field(LEAST_ETA, ge=1e-6, le=1)
    slack: Number = Field(SLACK, ge=1e-6, le=1)

    def prepared(self, setting: Setting) -> tuple[Setting, Pricing]:
        if self.prices != "computed":
            return super().prepared(setting)
        if setting.population.quantile(np.zeros(1)) == 1:
            raise InputError("drivers with η = 1 all ignore time, so no prices can spread them over routes")
        prices, grown = posted_prices(setting, self.least_eta, self.slack)
        return grown, self.pricing(setting)._replace(prices=prices)

    def pricing(self, setting: Setting) -> Pricing:
        blank = super().pricing(setting)
        if self.prices == "learned":
            flows = setting.optimum.flows
            slopes = evaluate(setting.network.delays, np.maximum(flows, 1e-3 * flows.max()))[1]
            usual = setting.external_costs.mean() / flows.mean() if flows.any() else 0.0
            return Pricing(FEEDBACK, setting.external_costs, flows, _GAIN * (slopes + usual), _LEAK)
        prices = blank.prices if self.prices == "computed" else np.array(self.prices, float)
        if prices.shape != blank.prices.shape:
            raise InputError(f"there are {len(prices)} prices for {len(blank.prices)} links")
        return blank._replace(prices=prices)


SCHEMES: dict[str, type[Scheme]] = {kind.kind: kind for kind in (Posted, NoToll, Marginal, Delta, Difference, GTQ)}
SchemeLike = str | Mapping[str, Any] | Scheme


def scheme_of(given: SchemeLike) -> Scheme:
    """From `gtq`, `gtq:refund=0.5:report=learn`, or a mapping with its `kind` and parameters."""
    if isinstance(given, Scheme):
        return given
    with located(f"scheme {given!r}"):
        if isinstance(given, Mapping):
            parameters = dict(given)
        else:
            kind, *changes = re.split(r"\s*:\s*", str(given).strip())
            if not all("=" in change for change in changes):
                raise InputError("give its parameters as in gtq:refund=0.5")
            parameters = {"kind": kind} | {
                key: parse_yaml(value) for key, _, value in (c.partition("=") for c in changes)
            }
        if (name := plain_key(parameters.pop("kind", ""))) not in SCHEMES:
            raise InputError(f"is unknown; {suggest(name, SCHEMES)}")
        return validate(parameters, SCHEMES[name])
