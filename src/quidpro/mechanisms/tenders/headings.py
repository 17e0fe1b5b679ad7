"""What the columns of a tender's bids stand for, by the headings that buyers use."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from quidpro.errors import InputError, listing, suggest
from quidpro.mechanisms.tenders.amounts import CURRENCY

_NAMES = {
    "supplier": ("supplier", "supplier name", "bidder", "vendor", "tenderer", "contractor", "company", "name"),
    "lot": ("lot", "lot name", "lot no", "lot number", "item"),
    "configuration": ("configuration", "config", "option", "variant", "model"),
    "price": ("price", "unit price", "price per unit", "bid price", "cost", "unit cost", "bid"),
    "capacity": ("capacity", "max quantity", "max qty", "maximum quantity", "max units"),
}


def gist(heading: object) -> str:
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(heading)).casefold()))


def _gists(heading: object) -> tuple[str, str]:
    """As it stands, and without a unit such as `(days)`, `in EUR` or `excl. VAT`."""
    tail = rf"[(\[（].*|[ _,](in )?({CURRENCY})\W*$|[ _,](ex|in)cl\w*\.? .*"
    return gist(heading), gist(re.sub(tail, "", str(heading), flags=re.I))


class Headings:
    """`columns` gives the role of a heading that is none of the usual ones."""

    def __init__(self, attributes: Sequence[str], columns: Mapping[str, str], ignore: Sequence[str]) -> None:
        self.attributes, self._ignored = attributes, set(map(gist, ignore))
        self._names = {name: (gist(name),) for name in attributes} | _NAMES
        roles = {gist(role): role for role in self._names}
        for heading, role in columns.items():
            if gist(role) not in roles:
                raise InputError(f"columns: {heading!r} can't stand for {role!r}; {suggest(role, self._names)}")
            self._names[roles[gist(role)]] = (gist(heading),)

    def is_header(self, cells: Sequence[str]) -> bool:
        found = {one for cell in cells for one in _gists(cell)}
        return all(found.intersection(self._names[role]) for role in ("supplier", "price"))

    def roles(self, headings: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        """What each heading stands for, and those that are left over. The plainest name for a role takes it."""
        free, roles = [name for name in headings if self._ignored.isdisjoint(_gists(name))], {}
        for role, names in self._names.items():
            matches = ([h for h in free if _gists(h)[form] == name] for name in names for form in (0, 1))
            if len(found := next(filter(None, matches), [])) > 1:
                raise InputError(f"{listing(map(repr, found))} could each be the {role}; list the rest under `ignore`")
            for heading in found:
                roles[heading] = role
                free.remove(heading)
        return roles, free

    def require_known(self, unknown: Sequence[str]) -> None:
        if unknown:
            hint = suggest(unknown[0], self._names).removesuffix("?")
            raise InputError(
                f"unknown attribute {listing(map(repr, unknown))} ({hint}); declare it under `attributes`, give its "
                "role under `columns`, or list it under `ignore`"
            )
