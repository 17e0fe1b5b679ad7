"""A tender's bids, from a sheet or from records, under the headings that buyers use."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quidpro.documents import typed_number, validate
from quidpro.errors import InputError, listing, located, suggest
from quidpro.frozen import Floats
from quidpro.mechanisms.priors import Prior, Types
from quidpro.preferences.issues import LARGEST, finite
from quidpro.sheets import SUMMARIES, is_amount, numbers, read_sheet

_HEADINGS = {
    "supplier": ("supplier", "supplier name", "bidder", "vendor", "tenderer", "contractor", "company", "name"),
    "lot": ("lot", "lot name", "lot no", "lot number", "item"),
    "configuration": ("configuration", "config", "option", "variant", "model"),
    "price": ("price", "unit price", "price per unit", "bid price", "cost", "unit cost", "bid"),
    "capacity": ("capacity", "max quantity", "maximum quantity", "max units"),
}
_ANSWERS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


class Offers(NamedTuple):
    """An entry for each bid."""

    suppliers: list[str]
    lots: list[str]
    configurations: list[str]
    capacities: Floats
    types: Types
    """The price, and then the attributes."""
    places: list[str]
    notes: tuple[str, ...] = ()


def read_offers(given: Any, attributes: Sequence[str], ignore: Sequence[str], worksheet: str | None) -> Offers:
    """From the path of a sheet, a data frame, or a list of mappings."""
    if isinstance(given, str | os.PathLike):
        with located(given):
            offers = _from_sheet(Path(given), attributes, ignore, worksheet)
        return offers._replace(places=[f"{given}: {place}" for place in offers.places])
    records = given.to_dict("records") if hasattr(given, "to_dict") else given
    if not isinstance(records, Sequence) or not all(isinstance(record, Mapping) for record in records):
        raise InputError("`bids` must name a sheet, or be a list of bids such as {supplier: Acme, price: 100}")
    places, columns = [f"bid {number}" for number in range(1, len(records) + 1)], dict[str, list[Any]]()
    roles: dict[tuple[str, ...], dict[str, str]] = {}
    for row, record in enumerate(records):
        if (keys := tuple(record)) not in roles:
            with located(places[row]):
                roles[keys] = _roles(keys, attributes, ignore)
                for key in (key for key in keys if key not in roles[keys] and _gist(key) not in map(_gist, ignore)):
                    raise _unknown(key, attributes)
        for key, role in roles[keys].items():
            if record[key] == record[key]:  # a frame's empty cell is NaN
                columns.setdefault(role, [None] * len(records))[row] = record[key]
    return _offers(columns, attributes, places)


def _from_sheet(path: Path, attributes: Sequence[str], ignore: Sequence[str], worksheet: str | None) -> Offers:
    if path.suffix.lower() not in _SHEETS:
        raise InputError(f"a sheet of bids is a file that ends in {listing(_SHEETS)}")

    def is_header(cells: list[str]) -> bool:
        gists = {gist for cell in cells for gist in _gists(cell)}
        return all(gists.intersection(_HEADINGS[role]) for role in ("supplier", "price"))

    # A lone name right under the bids is a bid with no price, and must not pass for a note.
    sheet = read_sheet(
        path, lambda text, apart: apart or re.search(r"^[#*]|:|\w+( \S+){4}", text), is_header, worksheet
    )
    roles = _roles(sheet.header, attributes, ignore)
    for role in ("supplier", "price", *attributes):
        if role not in roles.values():
            raise InputError(f"there is no column for {role!r}; the columns are {listing(sheet.header)}")
    skipped = [name for name in sheet.header if name not in roles and _gist(name) not in map(_gist, ignore)]
    for name in skipped:
        filled = [cell for _, cell in sheet.column(name) if cell]
        near = difflib.get_close_matches(_gist(name), ["lot", "capacity"], cutoff=0.8)
        if near or 2 * sum(map(is_amount, filled)) > len(filled):
            raise _unknown(name, attributes)
    numeric = [name for name, role in roles.items() if role not in ("supplier", "lot", "configuration")]
    points, columns = sheet.points(numeric), dict[str, list[Any]]()
    for name, role in roles.items():
        cells = sheet.column(name)
        if name in numeric:
            answers = _ANSWERS if role in attributes else {}
            with located(f"column {name!r}"):
                read = iter(numbers([(at, answers.get(cell.lower(), cell)) for at, cell in cells if cell], points))
            columns[role] = [next(read) if cell else None for _, cell in cells]
        else:
            columns[role] = [cell for _, cell in cells]
    places = [f"line {line}" for line, _ in sheet.lines]
    if places and columns["supplier"][-1].casefold().rstrip(":") in {*SUMMARIES, "average", "mean"}:
        raise InputError(f"{places[-1]} looks like a total; delete it, or move it up if it is a bid")
    notes = (f"Columns of text that were not used: {listing(skipped)}.",) * bool(skipped)
    return _offers(columns, attributes, places)._replace(notes=notes)


def _gist(heading: object) -> str:
    return " ".join(re.findall(r"[^\W_]+", str(heading).casefold()))


def _gists(heading: object) -> tuple[str, str]:
    """As it stands, and without a unit such as `(days)`, `in EUR` or `€`."""
    return _gist(heading), _gist(re.sub(r"[(\[].*|[ _](in )?(EUR|USD|GBP|CHF|JPY)\W*$", "", str(heading), flags=re.I))


def _roles(headings: Iterable[str], attributes: Sequence[str], ignore: Sequence[str]) -> dict[str, str]:
    """What each heading that is understood stands for. The plainest name for a role takes it."""
    free, roles = [name for name in headings if _gist(name) not in map(_gist, ignore)], {}
    for role, names in {**{name: (_gist(name),) for name in attributes}, **_HEADINGS}.items():
        matches = ([h for h in free if _gists(h)[form] == name] for name in names for form in (0, 1))
        if len(found := next(filter(None, matches), [])) > 1:
            raise InputError(f"{listing(map(repr, found))} could each be the {role}; list the others under `ignore`")
        for heading in found:
            roles[heading] = role
            free.remove(heading)
    return roles


def _unknown(heading: str, attributes: Sequence[str]) -> InputError:
    hint = suggest(heading, [*_HEADINGS, *attributes]).removesuffix("?")
    return InputError(
        f"unknown attribute {heading!r} ({hint}); declare it under `attributes`, or list it under `ignore`"
    )


def _offers(columns: dict[str, list[Any]], attributes: Sequence[str], places: list[str]) -> Offers:
    blank = [None] * len(places)
    suppliers, lots, configurations = (
        _names(columns.get(role, blank)) for role in ("supplier", "lot", "configuration")
    )
    if "" in suppliers:
        raise InputError(f"{places[suppliers.index('')]}: the supplier is missing")
    fields, priors = ("price", *attributes, "capacity"), dict[tuple[int, int], Prior]()
    table = np.zeros((len(places), len(fields)))
    for column, name in enumerate(fields):
        for row, cell in enumerate(columns.get(name, blank)):
            if isinstance(cell, float) and 0 <= cell <= LARGEST and (name != "capacity" or cell.is_integer()):
                table[row, column] = cell
                continue
            with located(f"{places[row]} ({suppliers[row]})"):
                if isinstance(cell, Mapping | Prior) and name != "capacity":
                    priors[row, column] = validate(cell, Prior, within=[name])
                else:
                    table[row, column] = _number(cell, name)
    return Offers(suppliers, lots, configurations, table[:, -1], Types(table[:, :-1], priors), places)


def _number(cell: Any, name: str) -> float:
    if cell is None or cell == "":
        if name == "capacity":
            return np.inf
        raise InputError(f"the {name} is missing")
    cell = int(_ANSWERS[str(cell).lower()]) if str(cell).lower() in _ANSWERS and name != "price" else cell
    number = finite(cell if isinstance(cell, bool) else typed_number(cell), f"the {name}")
    if name in ("price", "capacity") and number < 0:
        raise InputError(f"the {name} is negative: {number:g}")
    if name == "capacity" and not number.is_integer():
        raise InputError(f"the capacity must be a whole number, not {number:g}")
    return number


def _names(cells: Iterable[Any]) -> list[str]:
    """Spellings that differ only in case or spacing are one name: a supplier must not be its own rival."""
    spellings: dict[str, str] = {}
    texts = ("" if cell is None else " ".join(str(cell).split()) for cell in cells)
    return [spellings.setdefault(text.casefold(), text) for text in texts]
