"""`tolls`, which takes a network by name or by file too."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

from quidpro.documents import validate
from quidpro.errors import InputError
from quidpro.mechanisms.roads.files import load_network
from quidpro.mechanisms.roads.network import Network
from quidpro.mechanisms.tolls.results import Tolls
from quidpro.mechanisms.tolls.schemes import Scheme, SchemeLike, scheme_of
from quidpro.mechanisms.tolls.study import TollSettings, studied


def tolls(
    network: Network | str | os.PathLike[str],
    schemes: Sequence[SchemeLike] | SchemeLike = "posted",
    *,
    progress: Callable[[str], None] | None = None,
    **settings: Any,
) -> Tolls:
    """Let drivers learn their routes under each scheme, and compare them with the equilibrium and the optimum.

    A scheme is `posted`, `none`, `marginal`, `delta`, `difference` or `gtq`, with any parameters as in
    `gtq:refund=0.5`. `settings` are `eta`, `episodes`, `seeds`, `seed`, `vehicles`, `routes`, `alpha_decay`,
    `epsilon_decay`, `gap` and `audit`. With `episodes=0` it gives the two references alone.

    >>> round(tolls("braess", episodes=0).price_of_anarchy, 3)
    1.333
    """
    given = validate(settings, TollSettings)
    chosen = [scheme_of(one) for one in ([schemes] if isinstance(schemes, str | Mapping | Scheme) else schemes)]
    if not chosen or any(chosen.count(scheme) > 1 for scheme in chosen):
        raise InputError("give at least one scheme, and none twice")
    if not isinstance(network, Network | str | os.PathLike):
        raise InputError(f"give a network, its file or its name, not {type(network).__name__}")
    with threadpool_limits(1):  # the runs have threads of their own
        return studied(network if isinstance(network, Network) else load_network(network), chosen, given, progress)
