"""Both ends of play over MQTT: seating agents that are named `mqtt:NAME`, and serving one."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quidpro.agents.human import Human
from quidpro.agents.names import AgentLike, resolve
from quidpro.documents import plain_key, read_data
from quidpro.errors import InputError, listing, located
from quidpro.negotiation import background
from quidpro.negotiation.entrant import Entrant
from quidpro.negotiation.mqtt.join import Join, JoinLike, read_join
from quidpro.negotiation.protocols import PROTOCOLS
from quidpro.preferences.utility import PrivateUtility
from quidpro.scenarios.files import PathLike, load_scenario
from quidpro.scenarios.formats.native import describes_problem
from quidpro.scenarios.scenario import Party, Scenario
from quidpro.tournaments.fingerprint import fingerprint

if TYPE_CHECKING:
    from quidpro.negotiation.mqtt.messages import Hello
    from quidpro.negotiation.mqtt.server import Ending
    from quidpro.scenarios.shared_problem import SharedProblem


@asynccontextmanager
async def joined(entrants: Sequence[Entrant], broker: JoinLike | None) -> AsyncIterator[list[Entrant]]:
    """The entrants, once those that play over MQTT have said who they are. The connection stays open inside."""
    if not (absent := [entrant for entrant in entrants if entrant.stands_in]):
        yield list(entrants)
        return
    if broker is None:
        raise InputError(f"{absent[0].name} plays over MQTT; give the host's join file as `--broker DIR/host.toml`")
    from quidpro.negotiation.mqtt.host import acquire, release

    host = await acquire(join := read_join(broker))
    try:
        hellos = await host.roll_call(entrant.parameters["name"] for entrant in absent)
        yield [_bound(e, join, hellos[e.parameters["name"]]) if e.stands_in else e for e in entrants]
    finally:
        await release(join)


@lru_cache(maxsize=256)
def _bound(entrant: Entrant, join: Join, hello: "Hello") -> Entrant:
    parameters = {"name": entrant.parameters["name"], "join": join, "hello": hello}
    code = f"mqtt {hello.fingerprint}"
    return replace(entrant, parameters=parameters, seed_name=hello.name, code=code, private=hello.private)


@contextmanager
def waited_for(entrants: Sequence[Entrant], broker: JoinLike | None) -> Iterator[list[Entrant]]:
    """`joined`, for code that blocks."""
    if not any(entrant.stands_in for entrant in entrants):
        yield list(entrants)
        return
    context = joined(entrants, broker)
    found = background.wait_for(context.__aenter__())
    try:
        yield found
    finally:
        background.wait_for(context.__aexit__(None, None, None))


def as_known(scenario: Scenario, entrants: Sequence[Entrant]) -> Scenario:
    """Without the host's own idea of the utility of a party whose agent brings one."""
    seats = tuple(seat for seat, entrant in enumerate(entrants[: len(scenario.parties)]) if entrant.private)
    return _hidden(scenario, seats) if any(not scenario.parties[seat].private for seat in seats) else scenario


@lru_cache(maxsize=16)
def _hidden(scenario: Scenario, seats: tuple[int, ...]) -> Scenario:
    parties = [
        Party(p.name, PrivateUtility(scenario.space)) if at in seats else p for at, p in enumerate(scenario.parties)
    ]
    return Scenario(parties, scenario.name, scenario.notes, scenario.planned)


async def serve(
    agent: AgentLike,
    join: JoinLike,
    *,
    utility: "Party | Scenario | SharedProblem | PathLike | None" = None,
    profiles: Sequence[str] | None = None,
    on_ready: Callable[[], object] | None = None,
    on_end: "Callable[[Ending], object] | None" = None,
) -> None:
    """Play an agent for any host on the broker of the join file, until this is cancelled.

    With a `utility` the agent is private: it plays by that, and sends nothing but its moves. It is a `Party`, or a
    scenario, a shared problem or the file of one. Of several parties, it plays the one with the name of its seat.
    `on_ready` is called once it is connected, and `on_end` with each negotiation's `Ending`.
    """
    from quidpro.negotiation.mqtt.messages import MOST_CAPACITY, Hello
    from quidpro.negotiation.mqtt.profiles import dealt_party, own_party
    from quidpro.negotiation.mqtt.server import Server

    entrant, login = resolve(agent), read_join(join)
    if entrant.stands_in:
        raise InputError(f"{entrant.name} is a seat for an agent elsewhere; serve a built-in agent or file.py:Class")
    if profiles and utility is None:
        raise InputError("`profiles` go with `utility`")
    # A private agent's name and hash could tell of its parameters.
    public: dict[str, Any] = (
        {"name": entrant.name[:1000], "fingerprint": fingerprint(entrant)} if utility is None else {}
    )
    capacity = 1 if entrant.kind is Human else MOST_CAPACITY // 2
    hello = Hello(
        seq=0,
        private=utility is not None,
        capacity=capacity,
        concurrent=entrant.asynchronous,
        protocols=tuple(PROTOCOLS),
        **public,
    )
    party_of = dealt_party if utility is None else own_party(_own_parties(utility, profiles))
    await Server(entrant, login, hello, party_of, on_end).run(on_ready)


def _own_parties(given: Any, profiles: Sequence[str] | None) -> dict[str, Any]:
    from quidpro.negotiation.mqtt.profiles import Stake
    from quidpro.scenarios.formats.shared import read_shared
    from quidpro.scenarios.shared_problem import SharedProblem

    if not isinstance(given, Party | Scenario | SharedProblem):
        path = Path(given).expanduser()
        with located(path):
            data = read_data(path) if path.is_file() and path.suffix.lower() in (".yaml", ".yml", ".json") else None
        keys = {plain_key(key): key for key in data} if isinstance(data, dict) else {}
        if data and "objectives" in keys and not describes_problem(data):  # a party needn't know the problem
            data = data | {"options": [[0] * len(data[keys["objectives"]])]}
        if describes_problem(data):
            file, problem = read_shared(path, data=data)
            with located(path):
                given = file.shared(problem)
        else:
            given, profiles = load_scenario(path, profiles), None
    if isinstance(given, SharedProblem):
        stakes = zip(given.parties.items(), given.reservations, strict=True)
        own: dict[str, Any] = {name: Stake(u, worth) for (name, u), worth in stakes if name not in given.private}
    else:
        own = {
            party.name: party for party in ([given] if isinstance(given, Party) else given.parties) if not party.private
        }
    if not (own := {name: party for name, party in own.items() if not profiles or name in profiles}):
        raise InputError(f"the agent's own file has no utility for {listing(profiles or ['any party'])}")
    return own
