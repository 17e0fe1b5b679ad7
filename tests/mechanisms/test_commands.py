"""The shipped files, the commands, their reports, and bad input."""

import json

import pytest
from playwright.sync_api import sync_playwright

import quidpro
from quidpro import InputError

from support import ROOT, run, run_json

SALE = "sale: {bidders: {a: 3, b: 5}}\n"


def test_the_shipped_files_are_auctioned_and_audited():
    tender = run_json("auction", "mechanisms/vcg_procurement.yaml")
    assert (tender["welfare"], tender["revenue"], tender["winners"]) == (46920, -107850, ["Northwind", "Eastgate"])
    found = run_json("audit", "mechanisms/vcg_procurement.yaml")
    assert found["max_gain"] == 0 < found["findings"]["collusion"]["max_gain"]
    sale = run_json("auction", "mechanisms/first_price.yaml", "--seed", -1)
    assert (sale["welfare"], sale["revenue"]) == pytest.approx((2 / 3, 1 / 3), abs=0.003)


@pytest.mark.parametrize("path", sorted((ROOT / "mechanisms").glob("*.yaml")), ids=lambda path: path.name)
def test_a_shipped_file_runs_and_reports(path, tmp_path):
    several = "\nmechanisms:" in path.read_text()
    results = (
        [quidpro.compare(path, tries=2000)] if several else [quidpro.auction(path), quidpro.audit(path, tries=2000)]
    )
    for result in results:
        assert path.stem in quidpro.write_report(result, tmp_path).read_text()
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["name"] == path.stem
        assert len(result.to_frame())
        assert result.plot().axes


def test_a_lie_is_replayed_from_its_file(tmp_path):
    found = run_json("audit", "mechanisms/first_price.yaml", "--out", tmp_path, "--tries", 200_000)
    again = run_json("audit", "mechanisms/first_price.yaml", "--replay", tmp_path / "lies.json")["lies"]
    assert again == {kind: finding["lie"] for kind, finding in found["findings"].items()}
    assert found["max_gain"] == again["after_the_fact"]["gain"] > 0.5
    elsewhere = quidpro.load_lies(tmp_path / "lies.json", ROOT / "mechanisms/first_price.yaml", "second-price")
    assert elsewhere["after_the_fact"].gain <= 0
    with pytest.raises(InputError, match="other bids"):
        quidpro.load_lies(tmp_path / "lies.json", quidpro.Sale(3, value=1))


def test_lies_of_format_1_keep_opening(write):
    lie = {"bidders": ["b"], "alias": None, "report": [4], "luck": None, "chances": [1]}
    lie |= dict.fromkeys(("types", "table"), [[[[3], [5]]]])  # noqa: RUF024
    path = write("lies.json", json.dumps({"format": 1, "lies": {"after_the_fact": lie}}))
    assert quidpro.load_lies(path, write("sale.yaml", SALE), "first-price")["after_the_fact"].replay() == (0, 1)


def test_options_override_the_file(write):
    path = write("sale.yaml", "mechanism: first-price\n" + SALE)
    assert run_json("auction", path, "--mechanism", "Second Price", "--with", "reserve=4")["revenue"] == 4
    assert (
        quidpro.auction(path, bidding="shade=0.2").revenue
        == quidpro.auction(path, bidding={"shade": "20%"}).revenue
        == 4
    )
    assert quidpro.auction(path, bidding=lambda honest: honest - 1).utilities == {"a": 0, "b": 1}


def test_check_mechanism_sets_the_exit_code(write):
    assert run("check-mechanism", "mechanisms/all_pay.py:AllPay").returncode == 0
    source = (ROOT / "mechanisms/all_pay.py").read_text().replace('"efficient"', '"truthful"')
    done = run("check-mechanism", f"{write('mine.py', source)}:AllPay")
    assert (done.returncode, "not truthful with three bidders" in done.stdout) == (1, True)


def test_names_stay_text_in_a_report(write, tmp_path, chromium):
    name = "<img src=x onerror=alert(1)> $a^$"
    sale = quidpro.Sale({name: 5, "b": 3}, name=name)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for result in (quidpro.auction(sale), quidpro.audit(sale, "first-price", tries=2000)):
            page.goto(quidpro.write_report(result, tmp_path).as_uri())
            assert (page.locator("img").count(), page.locator("svg").count()) == (0, 1)
            assert name in page.locator("td").all_inner_texts()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mechanism: vcg\n", "describe the market under one of sale, tender"),
        ("mechanism: secnd-price\n" + SALE, "did you mean 'second-price'"),
        ("mechanism: first-score\n" + SALE, "kind `tender`, not `sale`"),
        ("mechanism: {kind: english, step: 0}\n" + SALE, "step: must be greater than 0"),
        ("mechanism: {kind: vcg, reserv: 1}\n" + SALE, "did you mean 'reserve'"),
        ("mechanism: {reserve: 1}\n" + SALE, "under `kind`"),
        ("mechanism: myerson\n" + SALE, "there is none for a, b"),
        ("mechanism: none.py:Mine\n" + SALE, "there is no file"),
        ("mechanisms: [vcg, english]\n" + SALE, "several mechanisms"),
        ("bidding: bluff\n" + SALE, "'bluff' is unknown"),
        ("bidding: shade 20\n" + SALE, "from 0 to 1"),
        ("sale:\n  bidders: 2\n  value: {uniform: [1, 0]}\n", "line 3: sale.value: `uniform` takes the least"),
        ("sale:\n  bidders: 2\n  value: {unifrom: [0, 1]}\n", "line 3: .*did you mean 'uniform'"),
        ("sale:\n  bidders: 2\n  value: {choice: [0, 1], chances: [1, 1]}\n", "sum to 2"),
        ("sale:\n  bidders: 2\n", "and their `value`"),
        ("sale:\n  bidders: 20000000\n  value: 1\n", "line 2: .*less than or equal to 1000000"),
        ("sale:\n  bidders: {a: .nan}\n", "line 2: .*finite"),
        ("tender:\n  bids: [{supplier: a}]\n", r"bid 1 \(a\): the price is missing"),
        ("tender:\n  bids: [{supplier: a, price: 1, colour: 3}]\n", "bid 1: unknown attribute 'colour'"),
        (
            "tender:\n  demand: 5\n  bids: [{supplier: a, price: 1, capacity: 2}]\n",
            "demand of 5 units .* is infeasible",
        ),
        ("tender:\n  bids: nowhere.csv\n", "nowhere.csv: can't be read"),
        ("tender:\n  attributes: {days: min}\n", "say how days count"),
        ("tender:\n  attributes: {days: min}\n  score: -price\n  reserve: 5\n", "give the whole offer"),
        ("tender:\n  suppliers: 2\n", "needs `suppliers` and their `cost`"),
        ("bundles:\n  goods: [a]\n  bidders: {x: {goods: [b], price: 1}}\n", "x: there is no good 'b'"),
        ("choice:\n  outcomes: [a, b]\n  bidders: {x: [1]}\n", "x: 1 numbers for 2 outcomes"),
        ("choice:\n  outcomes: [a, b]\n  bidders: {x: {c: 1}}\n", "x: there is no outcome 'c'"),
        ("division:\n  items: [a]\n  parties: {x: [1]}\n", "two parties"),
        ("tender:\n  demand: 1.000\n", "line 2: tender.demand: must be a whole number"),
        ("tender:\n  reserve: {price: 1,500}\n", "line 2: .*a comma ends a value"),
        ("tender:\n  bids: [{supplier: a, price: 1,500}]\n", "bid 1: .*a comma ends a value"),
        ("tender:\n  attributes: {days: min}\n  score: {weights: {price: 60%, days: 40%}}\n", "need `scales`"),
        ("tender:\n  attributes: {days: min}\n  score: {weights: {price: 1}}\n", "days has no weight"),
        ("tender:\n  bids: [{name: a, price: 1, lot: Desk}, {name: b, price: 1, lot: Desks}]\n", "two lots"),
        ("format: 2\n" + SALE, "format"),
    ],
)
def test_a_bad_market_file_is_named_with_its_cause(write, text, message):
    with pytest.raises(InputError, match=f"bad.yaml: .*{message}"):
        quidpro.auction(write("bad.yaml", text))


def test_bad_input_exits_with_2_and_one_line(write):
    done = run("audit", write("bad.yaml", "sale: {bidders: []}\n"))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
