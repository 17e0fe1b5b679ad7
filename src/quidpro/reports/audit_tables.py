"""An audit as lines and tables of text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quidpro.errors import counted, listing
from quidpro.reports.auction_tables import Part, amount, estimate
from quidpro.reports.tables import Table

if TYPE_CHECKING:
    from quidpro.mechanisms.audits.audit import Audit
    from quidpro.mechanisms.audits.lie import Lie

KINDS = {
    "after_the_fact": "Alone, knowing the other bids",
    "in_expectation": "Alone, in expectation",
    "collusion": "Two in collusion",
    "false_names": "With a false name",
}
_MOST_CHANGES = 20


def parts(audit: Audit) -> list[Part]:
    market, claims = audit.market, audit.claims
    baseline = "" if audit.bidding == "truthful" else f" A lie is any departure from the bidding `{audit.bidding}`."
    lies = [
        [
            *(
                KINDS[kind],
                _liars(kind, one.liars, len(market.bidders)),
                f"{one.tries:,}",
                estimate(one.mean_gain) if one.mean_gain else "–",
            ),
            one.verdict + ", before the time ran out" * one.stopped,
        ]
        for kind, one in audit.findings.items()
    ]
    rows = [[name, claims.get(name, "not claimed"), one.verdict] for name, one in audit.properties.items()]
    rows = [[name, claims[name], ""] for name in claims if name not in audit.properties] + rows
    found: list[Part] = [
        f"{market.name}: {market.size}. Mechanism: {audit.mechanism.name}.{baseline}",
        Table(["Lie", "Liars", "Tries", "Mean gain", "Best"], lies, "lrrrl"),
        *[Table(["Property", "Claim", "Seen"], rows, "lll")] * bool(rows),
    ]
    for kind, one in audit.findings.items():
        found += lie_parts(kind, one.lie) if one.lie else []
        if one.lie and one.among_types == 0:
            found.append("No type gains by posing as another: this lie is a report that no type would make.")
    verdict = f"The greatest gain found for one bidder under its own name: {amount(audit.max_gain)}."
    if (tried := audit.findings["after_the_fact"].liars) < len(market.bidders):
        verdict += (
            f" Only {tried:,} of {len(market.bidders):,} bidders were searched; allow more --tries and --seconds."
        )
    return [*found, verdict + f" Refuted: {listing(audit.refuted)}." * bool(audit.refuted), *market.notes]


def _liars(kind: str, count: int, bidders: int) -> str:
    if kind == "false_names":
        return counted(count, "disguise")
    return f"{count:,} of {counted(bidders * (bidders - 1) // 2, 'pair') if kind == 'collusion' else f'{bidders:,}'}"


def lie_parts(kind: str, lie: Lie) -> list[Part]:
    honest, lying = lie.utilities
    outcome = f"{amount(lying)} in place of {amount(honest)}" if lying == lying else "a refusal"
    line = f"{KINDS.get(kind, kind)}: {' and '.join(lie.bidders)} get{'s' * (len(lie.bidders) == 1)} {outcome}"
    market = lie.liar.game.market
    if lie.bids is not None and market.types.priors and len(market.fields) == 1 and len(lie.bids) <= 12:
        line += f", when the bids would have been {listing(map(amount, lie.bids[:, 0].tolist()))}"
    if lie.types.size == 1 and market.types.priors:
        line += f". Its true type is {amount(lie.types.item())}"
    rows = [[c.bid, c.field, "–" if c.honest is None else f"{c.honest:.9g}", f"{c.told:z.12g}"] for c in lie.changes]
    more = [f"and {len(rows) - _MOST_CHANGES:,} more changes."] * (len(rows) > _MOST_CHANGES)
    return [f"{line}.", Table(["Bid", "Field", "Usual", "Lie"], rows[:_MOST_CHANGES], "llrr"), *more]
