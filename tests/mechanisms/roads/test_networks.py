"""Networks from files, from names and from Python, and what is said about bad ones."""

import numpy as np
import pytest

from quidpro.errors import InputError
from quidpro.mechanisms.roads.assignment import equilibrium, optimum
from quidpro.mechanisms.roads.files import is_network, load_network
from quidpro.mechanisms.roads.network import Network

NET = """# Two ways to town
function Road (f) t*(1+0.15*(f/c)^4)
node home
node bridge
node town
edge a home bridge Road 2 100
dedge b bridge town Road 3 50
dedge c home town Road 7 200
od trip home town 150.5
"""
LINKS = """<NUMBER OF ZONES> 2
<NUMBER OF NODES> 3
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 4
<END OF METADATA>
~ tail head capacity length time b power speed toll type ;
1 7 100 1 2 0.15 4 0 0 1 ;
7 1 100 1 2 0.15 4 0 0 1 ;
7 2 50 1 3 0.15 4 0 0 1 ;
1 2 200 1 7 0.15 4 0 0 1 ;
"""
TRIPS = """<NUMBER OF ZONES> 2
<TOTAL OD FLOW> 150.5
<END OF METADATA>
Origin 1
1 : 0.0; 2 : 150.5;
"""
NODES = "Node X Y ;\n1 0 0 ;\n2 -1.5 2 ;\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t "),
    "upper": str.upper,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n").rstrip(),
    "comments": lambda text: text.replace("\n", " # a note\n"),
    "no semicolons": lambda text: text.replace(";", ""),
    "squeezed": lambda text: text.replace(" : ", ":").replace(" ;", ";"),
}


@pytest.fixture
def tntp(write):
    def tntp(links=LINKS, trips=TRIPS, nodes=NODES):
        write("town/Town_Trips.TNTP", trips), write("town/town_node.tntp", nodes)
        return write("town/town_net.tntp", links).parent

    return tntp


def assert_is_the_town(network):
    assert network.size == "3 nodes, 4 links, 1 pair, 150.5 drivers"
    assert network.delays.free.tolist() == [2, 2, 3, 7] and set(network.delays.power) == {4}
    assert network.delays.scale == pytest.approx(0.15 * network.delays.free / np.array([100, 100, 50, 200.0]) ** 4)


@pytest.mark.parametrize("saved", SAVED)
def test_files_read_the_same_however_they_are_saved(write, tntp, saved):
    assert_is_the_town(load_network(write("town.NET", SAVED[saved](NET))))
    assert_is_the_town(network := load_network(tntp(*map(SAVED[saved], (LINKS, TRIPS, NODES)))))
    assert network.nodes == ("1", "2", "7") and network.through.tolist() == [False, False, True]
    np.testing.assert_array_equal(network.coordinates, [[0, 0], [-1.5, 2], [np.nan, np.nan]])


def test_any_file_of_a_tntp_folder_will_do_even_if_they_are_swapped(tntp):
    for contents in ((LINKS, TRIPS), (TRIPS, LINKS)):
        for source in [folder := tntp(*contents), *folder.iterdir()]:
            assert is_network(source)
            assert_is_the_town(load_network(source))


def test_networks_that_share_a_folder_are_told_apart(tntp, write):
    folder, other = tntp(), write("town/village_net.tntp", LINKS)
    assert_is_the_town(load_network(folder / "town_net.tntp"))
    with pytest.raises(InputError, match="holds several networks"):
        load_network(folder)
    with pytest.raises(InputError, match=r"the trips are missing; put village_trips\.tntp beside it"):
        load_network(other)


def test_the_trips_of_another_network_are_not_borrowed(write):
    write("village_trips.tntp", TRIPS)
    with pytest.raises(InputError, match="the trips are missing"):
        load_network(write("town_net.tntp", LINKS))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7 2 50", "7 2 -50", "town_net.tntp: line 9: the capacity can't be negative, but is -50"),
        ("7 2 50", "7 2 0", "line 9: the capacity can't be 0"),
        ("7 2 50", "7 2 NaN", "line 9: the capacity must be a finite number"),
        ("7 2 50", "7 2 50,5", "line 9: the capacity must be a number, not '50,5'; use a decimal point"),
        ("7 2 50", "7 2 1e-300", "line 9: .* out of range"),
        ("7 2 50", "x 2 50", "line 9: a node must be a whole number"),
        ("50 1 3 0.15", "50 1 -3 0.15", "line 9: the free-flow time can't be negative"),
        ("3 0.15 4 0 0 1", "3", "line 9: a link needs tail, head"),
        ("7 2 50 1 3", "7 2 50 3", "line 9: has 9 columns, but most lines have 10"),
        ("1 2 200 1 7 0.15 4 0 0 1 ;\n", "", "<NUMBER OF LINKS> is 4, but the file holds 3; is it cut short"),
        ("NODES> 3", "NODES> 2", "<NUMBER OF NODES> is 2, but the links join 3"),
        ("2 : 150.5;", "2 : 15", "Trips.TNTP: <TOTAL OD FLOW> is 150.5, but the trips add up to 15;"),
        ("2 : 150.5;", "2 :", "line 5: expected `Origin NODE` or"),
        ("2 : 150.5;", "9 : 150.5;", "line 5: .* no link touches node 9"),
        ("2 : 150.5;", "2 : -150.5;", "line 5: the demand can't be negative"),
        ("2 : 150.5;", "2 : 150; 2 : 0.5", "line 5: the trips from 1 to 2 are given twice"),
        ("Origin 1\n1 : 0.0; 2", "Origin 2\n1", "trips from 2 to 1, but no route leads there"),
        ("ZONES> 2\n<TOTAL", "ZONES> 5\n<TOTAL", "<NUMBER OF ZONES> is 5, but 2 in town_net.tntp"),
        ("-1.5 2", "-1.5", "town_node.tntp: line 3: expected a node, X and Y"),
        (LINKS, TRIPS, "the links are missing"),
        (TRIPS, LINKS, "holds no trips"),
        (TRIPS, "", "the file is empty"),
    ],
)
def test_a_fault_in_tntp_is_named(tntp, old, new, message):
    with pytest.raises(InputError, match=message):
        load_network(tntp(*(text.replace(old, new) for text in (LINKS, TRIPS, NODES))))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("t*(1+0.15*(f/c)^4)", "__import__('os').system('touch ran')", "line 2: a formula can't hold"),
        ("t*(1+0.15*(f/c)^4)", "open('ran', 'w')", "line 2: a formula can't hold"),
        ("t*(1+0.15*(f/c)^4)", "f.__class__", "line 2: a formula can't hold"),
        ("t*(1+0.15*(f/c)^4)", "t+c+9^9^9^9", "line 6: .* is not a finite number"),
        ("t*(1+0.15*(f/c)^4)", "t*c-f", "line 6: .* falls as the flow grows"),
        ("t*(1+0.15*(f/c)^4)", "t+(f>c)", "line 6: .* jumps at a flow of 100"),
        ("(f) t", "t", "line 2: expected `function NAME"),
        ("Road 3 50", "Road 3 -50", "line 7: the constant c can't be negative"),
        ("Road 3 50", "Road -3 50", "line 7: .* is negative at a flow of 0"),
        ("Road 3 50", "Road 3 0", "line 7: .* is not a finite number"),
        ("Road 3 50", "Road 3 nan", "line 7: the constant c must be a finite number"),
        ("Road 3 50", "Road 3", r"line 7: .* takes 2 constants \(t, c\), but the link gives 1"),
        ("Road 3 50", "Rood 3 50", "line 7: there is no function 'Rood'; did you mean 'Road'"),
        ("b bridge town", "b bridge towm", "line 7: there is no node 'towm'; did you mean 'town'"),
        ("dedge b", "dege b", "line 7: a line can't start with 'dege'"),
        ("home town 150.5", "town home 1", "trips from town to home, but no route leads there"),
        ("150.5", "-1", "line 9: the demand can't be negative"),
        ("150.5", "", "line 9: expected `od NAME FROM TO DRIVERS`"),
        ("150.5", "0", "there are no trips"),
        (NET, LINKS, "this is not the .net format"),
    ],
)
def test_a_fault_in_a_net_file_is_named(write, tmp_path, monkeypatch, old, new, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=f"town.net: .*{message}"):
        load_network(write("town.net", NET.replace(old, new)))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("links", "trips", "message"),
    [
        ([], {("a", "b"): 1}, "at least one link"),
        ([("a", "b")], {("a", "b"): 1}, r"a link is \(tail, head, time\)"),
        ([("a", "b", "1 + x")], {("a", "b"): 1}, "link a → b: the formula uses 'x'"),
        ([("a", "b", -1)], {("a", "b"): 1}, "link a → b: the time can't be negative"),
        ([("a", "b", lambda f: f)], {("a", "b"): 1}, "link a → b: a time is a number, or a formula in quotes"),
        ([("a", "b", 1)], {("a", "c"): 1}, "trips from a to c: no link touches the node 'c'"),
        ([("a", "b", 1)], {("b", "a"): 1}, "trips from b to a, but no route"),
        ([("a", "b", 1)], {("a", "b"): float("nan")}, "must be a finite number"),
        ([("a", "b", 1)], [("a", "b", 1)], "trips are a mapping"),
    ],
)
def test_a_fault_in_python_is_named(links, trips, message):
    with pytest.raises(InputError, match=message):
        Network(links, trips)


def test_no_route_passes_through_a_zone():
    links = [("a", "b", 1), ("b", "c", 1)]
    assert equilibrium(Network([*links, ("a", "c", 5)], {("a", "c"): 1}, zones=["b"])).mean_time == 5
    with pytest.raises(InputError, match="no route passes through a zone"):
        Network(links, {("a", "c"): 1}, zones=["b"])


@pytest.mark.parametrize("name", ["pigou", "braess-1", "braess-2", "braess-3", "braess-7"])
def test_built_in_networks_are_the_published_ones(data, name):
    file = "Pigou.net" if name == "pigou" else f"Braess_{name[-1]}_4200_10_c1.net"
    built, read = load_network(name), load_network(data.parent / "roads/net" / file)
    assert (built.nodes, built.size) == (read.nodes, read.size) and np.isfinite(built.coordinates).all()
    for ours, theirs in zip(
        (built.tails, built.heads, *built.delays), (read.tails, read.heads, *read.delays), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10)


def test_a_braess_network_of_high_order():
    network = load_network("Braess-200")
    assert equilibrium(network).mean_time == pytest.approx(2010)
    assert optimum(network).mean_time == pytest.approx(2000 + 10 / 201)


def test_what_is_not_a_network(write, tmp_path):
    for source in (write("sale.yaml", "sale: 1"), write("ethernet.txt", "1"), tmp_path, "bress", "x" * 5000):
        assert not is_network(source)
        with pytest.raises(InputError):
            load_network(source)
    with pytest.raises(InputError, match="the order of a Braess network"):
        load_network("braess-0")
