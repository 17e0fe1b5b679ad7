"""The messages of protocol version 1. Their docstrings and descriptions go into the published JSON Schema."""

import json
import logging
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import BaseModel, ConfigDict, Field

from quidpro.negotiation.agent import Action
from quidpro.negotiation.protocols import DEFAULT
from quidpro.negotiation.referee import ACCEPT, REJECT, WALK_AWAY

MOST_REPLY_BYTES = 2**20
MOST_PROFILE_BYTES = 60 * 2**20
MOST_CAPACITY = 1000

log = logging.getLogger("quidpro.mqtt")

Value = str | bool | int | float
Offer = tuple[Value, ...]
Move = Annotated[
    Literal["accept", "walk-away", "reject"] | Offer, Field(description="A word, or an offer: a value per issue.")
]
Identifier = Annotated[str, Field(min_length=1, max_length=64)]
_ACTIONS = {"accept": ACCEPT, "walk-away": WALK_AWAY, "reject": REJECT}
_WORDS: dict[Action, str] = {action: word for word, action in _ACTIONS.items()}


def move_of(action: Action) -> Any:
    return action if type(action) is tuple else _WORDS[action]


def action_of(move: Any) -> Action:
    return move if type(move) is tuple else _ACTIONS[move]


class Message(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Issue(Message):
    """A discrete issue has `values`. The others have bounds, both included."""

    name: str
    kind: Literal["discrete", "integer", "real"]
    values: list[Value] | None = None
    low: float | None = None
    high: float | None = None


class Additive(Message):
    """min(cap, the sum over the issues of weight times score)."""

    kind: Literal["additive"] = "additive"
    weights: list[float]
    points: list[list[tuple[float, float]]]
    """For each issue, pairs of a code and its score, by ascending code. Straight lines join them; the ends are flat."""
    cap: float | None = None


class Box(Message):
    """It pays when all its bounds hold or, if `outside`, when any fails."""

    utility: float
    outside: bool
    bounds: list[tuple[int, float, float]]
    """An issue's position, and its lowest and highest code."""


class Rectangles(Message):
    """min(cap, the sum of what the rectangles pay, over scale)."""

    kind: Literal["rectangles"] = "rectangles"
    rectangles: list[Box]
    scale: float
    cap: float | None = None


class Table(Message):
    """A utility for each of `outcomes` or, without those, for each combination, the last issue changing fastest."""

    kind: Literal["table"] = "table"
    utilities: list[float]


class Preferences(Message):
    utility: Additive | Rectangles | Table = Field(discriminator="kind")
    reservation: float
    discount: float


class Plan(Message):
    """The outcomes are policies: a label, and then the expected return in each objective. The last is no deal."""

    directions: list[Literal["max", "min"]]
    returns: list[list[tuple[float, list[float]]]] | None = None
    """For a private party under ESR: each policy's possible returns, as pairs of a probability and a vector."""


class Declared(Message):
    """What a party says of its preferences. Every part is optional."""

    utility: Annotated[Additive | Rectangles | Table, Field(discriminator="kind")] | None = None
    reservation: float | None = None
    weights: dict[str, float] = {}
    order: list[str] = []
    """Issues, from the most important down."""
    comparisons: list[tuple[Offer, Offer]] = []
    """Pairs of a better and a worse outcome."""
    noise: float = 0
    public: bool = True
    verified: bool = False


Announced = Annotated[
    list[tuple[int, int, Declared]],
    Field(description="The seat, round and content of the others' public declarations that the agent has yet to hear."),
]


class Numbered(Message):
    seq: int
    """A request's number, which no other request of its session has. A reply repeats it."""


class Ping(Numbered):
    """Answer with `hello`."""

    type: Literal["ping"] = "ping"


class Profile(Numbered):
    """One party's view of a scenario. Keep it under this request's `seq`, and answer with `ok`."""

    type: Literal["profile"] = "profile"
    scenario: str
    party: str
    issues: list[Issue]
    outcomes: list[Offer] | None = None
    """If given, only these combinations of values are outcomes."""
    preferences: Preferences | None = None
    """Null for an agent that brings its own."""
    plan: Plan | None = None


class Drop(Numbered):
    """No more negotiations will use this profile. Answer with `ok`."""

    type: Literal["drop"] = "drop"
    profile: int


class Start(Numbered):
    """A negotiation begins, and goes by this request's `seq`. Answer with `ok`."""

    type: Literal["start"] = "start"
    profile: int
    seat: int
    parties: int
    first: int
    """The seat that opens."""
    rounds: int | None
    seconds: float | None
    move_limit: float | None
    time_limit: float | None
    seed: str
    """A whole number below 2^63, in digits, since some languages read JSON's numbers as doubles."""
    protocol: str = DEFAULT
    """One of those in the agent's `hello`."""
    declarations: Announced = []


class Context(Message):
    """What the protocols other than alternating offers add to a turn."""

    asked: Literal["move", "offer", "vote", "sign"]
    standing: list[Offer | None]
    """By seat, the last offer that this party has seen from it."""
    text: Offer | None
    thread: int | None
    news: list[tuple[int, int, Move]]
    """The round, seat and move of the offers and acceptances since the last turn, the agent's own included."""
    votes: list[tuple[int, int, Literal["vote", "sign"], Offer, bool]]
    """The round, seat, question, offer and answer of the votes since the last turn."""


class Turn(Numbered):
    """It is this agent's move. Answer with `move`."""

    type: Literal["turn"] = "turn"
    negotiation: int
    round: int
    time: float
    offer: Offer | None
    """The standing offer."""
    proposer: int | None
    moves: list[Move]
    """The others' moves since this agent's last, in order. It is empty if there is a `context`."""
    context: Context | None = None
    declarations: Announced = []


class End(Numbered):
    """The negotiation is over. Answer with `ok`, also if it is unknown."""

    type: Literal["end"] = "end"
    negotiation: int
    ending: Literal["agreement", "walk-away", "rounds", "seconds", "fault", "stalemate", "cancelled"]
    agreement: Offer | None
    time: float
    news: list[tuple[int, int, Move]] = []
    """The round, seat and move of the offers and acceptances that the agent's history still lacks."""


class Hello(Numbered):
    model_config = ConfigDict(frozen=True)

    type: Literal["hello"] = "hello"
    name: str | None = Field(None, max_length=1000)
    """The strategy's name. Seeds come from it, so it plays as it would in the host's own process."""
    fingerprint: str = Field("", max_length=1000)
    """Changes whenever the strategy does. A host doesn't mix the records of different ones."""
    private: bool = False
    """Whether it brings its own utility."""
    capacity: int = Field(100, ge=1)
    """How many requests may await its answer at once."""
    concurrent: bool = False
    """Whether it works on them all at once, so that each one's time starts when it is sent."""
    protocols: tuple[Identifier, ...] = Field((DEFAULT,), max_length=100)
    """Those that it can play. A host starts no other."""


class Ok(Numbered):
    type: Literal["ok"] = "ok"
    declarations: list[Declared] = []
    """In answer to `start`, what the agent declares before the first move."""


class Moved(Numbered):
    type: Literal["move"] = "move"
    move: Move
    declarations: list[Declared] = []


class Failed(Numbered):
    """In place of any other answer. It is charged to the agent, but a private one's for a profile stops the host."""

    type: Literal["fault"] = "fault"
    kind: Literal["exception", "illegal-move", "exit"] = "exception"
    message: str = ""
    traceback: str = ""


Request = Annotated[Ping | Profile | Drop | Start | Turn | End, Field(discriminator="type")]
Reply = Annotated[Hello | Ok | Moved | Failed, Field(discriminator="type")]


class Requests(Message):
    """The payload on an agent's inbox."""

    version: Literal[1]
    session: Identifier
    """Drawn at random by each run of a host."""
    messages: list[Request]


class Replies(Message):
    """The payload on an agent's outbox."""

    version: Literal[1]
    instance: Identifier
    """Drawn at random when the agent's process starts."""
    session: Identifier | None
    """That of the requests. Null, with no messages, says that the agent is leaving."""
    messages: list[Reply]


Payload = TypeVar("Payload", Requests, Replies)


def encoded(message: Message) -> bytes:
    return message.__pydantic_serializer__.to_json(message)


def envelope(messages: list[bytes], **fields: str | None) -> bytes:
    return b'%b,"messages":[%b]}' % (json.dumps({"version": 1, **fields})[:-1].encode(), b",".join(messages))


def decoded(payload: bytes, model: type[Payload], sender: str) -> Payload | None:
    """Without the messages that are malformed, or None if it is malformed as a whole."""
    try:
        return model.model_validate_json(payload)
    except pydantic.ValidationError as failure:
        errors = failure.errors(include_url=False, include_input=False)
    place = ".".join(map(str, errors[0]["loc"]))[:100]
    log.warning("Ignored a malformed message from %s: %s: %s", sender, place or "payload", errors[0]["msg"][:200])
    if any(len(error["loc"]) < 2 for error in errors):
        return None
    data, bad = json.loads(payload), {error["loc"][1] for error in errors}
    data["messages"] = [message for index, message in enumerate(data["messages"]) if index not in bad]
    try:
        return model.model_validate_json(json.dumps(data))
    except pydantic.ValidationError:
        return None


def schema() -> dict[str, Any]:
    _, found = pydantic.json_schema.models_json_schema([(Requests, "validation"), (Replies, "validation")])
    for definition in found["$defs"].values():  # a tag has a default here, but must be sent
        tags = [name for name, field in definition["properties"].items() if "const" in field]
        definition["required"] = sorted({*definition.get("required", ()), *tags})
    either = [{"$ref": f"#/$defs/{model.__name__}"} for model in (Requests, Replies)]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "quidpro protocol 1",
        "anyOf": either,
        **found,
    }
