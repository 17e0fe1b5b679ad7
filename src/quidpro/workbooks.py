"""The cells of an xlsx workbook as text, with what their layout and formats say about them."""

import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from quidpro.documents import MOST_BYTES
from quidpro.errors import InputError

_MOST_COLUMNS = 500

Line = tuple[int, list[str]]


class Stored(str):
    """A cell that the workbook holds as a number, so that no mark in it is in doubt."""

    display = ""
    """Its number format, which may show a currency or a per cent sign."""


class Page(NamedTuple):
    lines: list[Line]
    hidden: set[int]


def read_workbook(path: Path) -> dict[str, Page]:
    """The visible worksheets. A formula gives its saved result or, if it has none, its own text."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
                raise InputError(f"the workbook unpacks to more than {MOST_BYTES >> 20} MB")
        book = openpyxl.load_workbook(path)
        computes = any(cell.data_type == "f" for page in book.worksheets for cell in page._cells.values())
        results = openpyxl.load_workbook(path, data_only=True) if computes else book
    except InputError:
        raise
    except Exception as error:  # each layer of the format has its own
        raise InputError(f"can't be read as a workbook: {getattr(error, 'strerror', None) or error}") from None
    return {page.title: _page(page, results[page.title]) for page in book.worksheets if page.sheet_state == "visible"}


def _page(page: Any, results: Any) -> Page:
    rows: dict[int, dict[int, str]] = {}
    # Only the cells that exist, for one stray format can stretch a sheet's rectangle over a million rows.
    for (row, column), cell in page._cells.items():
        if cell.value is not None and column <= _MOST_COLUMNS:
            result = results.cell(row, column) if cell.data_type == "f" else cell
            unsaved = result.value is None and result.data_type == "n"
            rows.setdefault(row, {})[column] = _text(cell if unsaved else result)
    for merged in page.merged_cells.ranges:  # a cell that spans rows holds for each
        if text := rows.get(merged.min_row, {}).get(merged.min_col):
            for row in rows.keys() & range(merged.min_row, merged.max_row + 1):
                rows[row][merged.min_col] = text
    lines = [(row, [cells.get(at, "") for at in range(1, max(cells) + 1)]) for row, cells in sorted(rows.items())]
    hidden = {row for row, shape in page.row_dimensions.items() if shape.hidden}
    return Page([(row, cells) for row, cells in lines if any(cells)], hidden)


def _text(cell: Any) -> str:
    if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
        text = Stored(repr(cell.value).removesuffix(".0"))
        text.display = re.sub(r"\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|_.", r" \1 ", cell.number_format)
        return text
    return "" if cell.value is None else str(cell.value).strip()
