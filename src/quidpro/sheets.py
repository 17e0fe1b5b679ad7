"""Tables as people save them from spreadsheets: CSV with any separator, or xlsx, under titles and among empty rows."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from quidpro.documents import MOST_BYTES, read_text
from quidpro.errors import InputError, listing, suggest

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*%?")
SUMMARIES = {"total", "totals", "sum", "grand total"}
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 500
_MONEY = r"[$€£¥₹]|[A-Z]{3}\b|US\$|kr\.?|zł"
_AMOUNT = re.compile(rf"(?:({_MONEY})\s*)?([-+]?[\d.,'’\s]*\d[.,]?(?:[eE][-+]?\d+)?)\s*(?:(%)|({_MONEY}))?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    point: re.compile(rf"[-+]?([1-9]\d{{0,2}}([{other}'’\s]\d{{3}})+|\d*)([{point}]\d*)?([eE][-+]?\d+)?")
    for point, other in (".,", ",.")
}

Line = tuple[int, list[str]]
Cells = list[tuple[int, str]]
"""Each with its line."""


class _Stored(str):
    """A cell that the workbook holds as a number, so that no mark in it is in doubt."""


class Sheet(NamedTuple):
    header: list[str]
    lines: list[Line]
    separator: str

    def column(self, name: str) -> Cells:
        place = self.header.index(name)
        return [(line, cells[place]) for line, cells in self.lines]

    def points(self, columns: Iterable[str]) -> str:
        """The marks that may be the decimal point, by what these columns show. Semicolons hint at a comma."""
        return _points(cell for name in columns for _, cell in self.column(name)) or ".," * (self.separator == ";")


def read_sheet(
    path: Path,
    footnote: Callable[[str, bool], object],
    is_header: Callable[[list[str]], bool] | None = None,
    worksheet: str | None = None,
) -> Sheet:
    """The header and the numbered rows under it, without titles, notes, and empty rows and columns.

    `footnote` says whether a lone cell at the end is one, given whether an empty row sets it apart. The header is the
    first row that `is_header`, or else the first that is about as wide as most.
    """
    workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    lines, separator = (_workbook_lines(path, worksheet, is_header), "") if workbook else _text_lines(read_text(path))
    widths = [sum(map(bool, cells)) for _, cells in lines]
    if max(widths, default=0) < 2:
        raise InputError("found no columns" + "; separate them with commas, semicolons or tabs" * (not workbook))
    usual = Counter(width for width in widths if width > 1).most_common(1)[0][0]
    # A header may leave the cell above the rows' labels empty; anything shorter is a title.
    first = next(index for index, width in enumerate(widths) if width >= max(usual - 1, 2))
    first = next((index for index, (_, cells) in enumerate(lines) if is_header and is_header(cells)), first)
    header, end = lines[first][1], max(index for index, width in enumerate(widths) if width > 1) + 1
    while len(lines) > end and footnote("".join(lines[-1][1]), lines[-1][0] - lines[end - 1][0] > len(lines) - end):
        lines.pop()
    lines = [(line, cells) for line, cells in lines[first + 1 :] if cells != header]
    header += [""] * (max(len(cells) for _, cells in lines) - len(header) if workbook and lines else 0)
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise InputError(f"line {line} has {len(cells)} cells, but the header has {len(header)}")
        cells += [""] * (len(header) - len(cells))
    used = [i for i, name in enumerate(header) if name or any(cells[i] for _, cells in lines)]
    if any(NUMBER.fullmatch(header[i]) for i in used):
        raise InputError(f"the first row must name the columns, but it is {listing(header)}")
    names = [header[i] or f"column {i + 1}" for i in used]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}")
    return Sheet(names, [(line, [cells[i] for i in used]) for line, cells in lines], separator)


def _text_lines(text: str) -> tuple[list[Line], str]:
    try:
        start = text[: text.find("\n", 65536) + 1 or None]
        separator = max(";\t|,", key=lambda mark: _evenness(_cells(start, mark)))
        return _cells(text, separator), separator
    except csv.Error as error:
        raise InputError(f"not a CSV table: {error}") from None


def _cells(text: str, separator: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in lines if any(cells) and cells[0].lower() != "sep="]


def _evenness(lines: list[Line]) -> int:
    """How many rows have the commonest width. The true separator makes the most rows alike."""
    return max(Counter(len(cells) for _, cells in lines if len(cells) > 1).values(), default=0)


def _workbook_lines(path: Path, worksheet: str | None, is_header: Callable[[list[str]], bool] | None) -> list[Line]:
    import openpyxl

    found: dict[str, list[Line]] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise InputError(f"the workbook unpacks to more than {MOST_BYTES >> 20} MB")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            titles = [page.title for page in book.worksheets]
            for page in book.worksheets:
                if worksheet is None or page.title.casefold() == worksheet.casefold():
                    page.reset_dimensions()  # which some programs state wrongly
                    rows = enumerate(islice(page.iter_rows(values_only=True), _MOST_ROWS), 1)
                    lines = [(line, list(map(_text, row[:_MOST_COLUMNS]))) for line, row in rows]
                    found[page.title] = [(line, cells) for line, cells in lines if any(cells)]
    except InputError:
        raise
    except Exception as error:  # each layer of the format has its own
        raise InputError(f"can't be read as a workbook: {getattr(error, 'strerror', None) or error}") from None
    if not found:
        raise InputError(f"there is no worksheet {worksheet!r}; {suggest(worksheet, titles)}")
    tables = [title for title, lines in found.items() if any(not is_header or is_header(row) for _, row in lines)]
    if len(tables) > 1:
        raise InputError(f"the worksheets {listing(tables)} could each be meant; name one as `worksheet`")
    return found[next(iter(tables or found))]


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _Stored(repr(value).removesuffix(".0"))
    return "" if value is None else str(value).strip()


def _points(cells: Iterable[str]) -> str:
    """The marks that some cell shows to be the decimal point."""
    found = set[str]()
    for cell in cells:
        if ("," in cell or "." in cell) and not isinstance(cell, _Stored):
            parts = _AMOUNT.fullmatch(cell.replace("−", "-"))
            fitting = [point for point, form in _GROUPED.items() if parts and form.fullmatch(parts[2])]
            found.update(fitting if len(fitting) == 1 else ())
    return "".join(sorted(found))


def is_amount(cell: str) -> bool:
    return bool(_AMOUNT.fullmatch(cell.replace("−", "-")))


def numbers(cells: Cells, points: str = "") -> list[float]:
    """One column, which may have decimal commas, marks between thousands, per cent signs and one currency.

    Whether 1,250 is more than a thousand is told by the column's other cells, or else by `points`.
    """
    points, found, currencies = _points(cell for _, cell in cells) or points, [], dict[str, int]()
    for line, cell in cells:
        if isinstance(cell, _Stored):
            found.append(float(cell))
            continue
        parts = _AMOUNT.fullmatch(cell.replace("−", "-"))
        fitting = [point for point, form in _GROUPED.items() if parts and form.fullmatch(parts[2])]
        if not (parts and fitting):
            raise InputError(f"line {line}: {repr(cell) if cell else 'an empty cell'} is not a number")
        if len(fitting) > 1 and _EITHER.fullmatch(parts[2]) and (points or "," in cell):
            if len(points) != 1:
                mark = "comma" if "," in cell else "point"
                raise InputError(
                    f"line {line}: the {mark} in {cell!r} could mark decimals or thousands; write it without"
                )
            fitting = [points]
        if currency := parts[1] or parts[4]:
            currencies.setdefault(currency, line)
        digits = re.sub(rf"[^-+\deE{fitting[0]}]", "", parts[2]).replace(",", ".")
        found.append(float(digits) / (100 if parts[3] else 1))
    if len(currencies) > 1:
        raise InputError(f"it mixes currencies: {listing(f'{name} on line {at}' for name, at in currencies.items())}")
    return found
