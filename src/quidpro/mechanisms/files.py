"""A market's file, which may also name its mechanisms and settings."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from quidpro.documents import Document, Number, validate
from quidpro.errors import InputError, listing, located
from quidpro.mechanisms.bundles.bundles import Bundles, BundlesTerms
from quidpro.mechanisms.choices.choice import Choice, ChoiceTerms
from quidpro.mechanisms.divisions.division import Division, DivisionTerms
from quidpro.mechanisms.market import Market
from quidpro.mechanisms.sales.sale import Sale, SaleTerms
from quidpro.mechanisms.tenders.tender import Tender
from quidpro.mechanisms.tenders.terms import TenderTerms
from quidpro.mechanisms.trades.trade import Trade, TradeTerms

MARKETS: dict[str, Any] = {kind.kind: kind for kind in (Sale, Tender, Bundles, Choice, Division, Trade)}
Entry = str | dict[str, Any]


class AuctionSettings(Document):
    auctions: int | None = Field(None, ge=2, le=10**10)
    tries: int | None = Field(None, ge=100, le=10**11)
    seconds: Number = Field(60.0, gt=0)
    seed: int = 0


class MarketFile(AuctionSettings):
    format: Literal[1] = 1
    name: str | None = None
    description: str | None = None
    mechanism: Entry | None = None
    mechanisms: list[Entry] | None = None
    bidding: Entry | list[Entry] | None = None
    sale: SaleTerms | None = None
    tender: TenderTerms | None = None
    bundles: BundlesTerms | None = None
    choice: ChoiceTerms | None = None
    division: DivisionTerms | None = None
    trade: TradeTerms | None = None


def read_market(path: Path, data: Any, bids: Any = None) -> tuple[MarketFile, Market]:
    """`data` is the file's content, and `bids` replace those of its tender."""
    with located(path):
        file = validate(data, MarketFile, path)
        if len(kinds := [kind for kind in MARKETS if getattr(file, kind) is not None]) != 1:
            raise InputError(f"describe the market under one of {listing(MARKETS)}; found {listing(kinds) or 'none'}")
        if file.mechanism and file.mechanisms:
            raise InputError("give either `mechanism` or `mechanisms`")
        terms = dict(getattr(file, kinds[0]))
        if bids is not None and not file.tender:
            raise InputError(f"a sheet of bids goes with a tender, not with a {kinds[0]}")
        if bids is not None:
            terms["bids"] = bids
        elif file.tender and isinstance(file.tender.bids, str):
            terms["bids"] = path.parent / Path(file.tender.bids).expanduser()
        return file, MARKETS[kinds[0]](name=file.name or path.stem, **terms)
