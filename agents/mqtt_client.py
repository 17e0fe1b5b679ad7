"""A client of docs/mqtt.md that needs only paho-mqtt 2: python agents/mqtt_client.py broker/alice.toml

It concedes late, from the best outcome that it knows towards its reservation value. Change `move` to play otherwise.
"""

import bisect
import contextlib
import itertools
import json
import math
import random
import secrets
import socket
import ssl
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt

Json = dict[str, Any]
SAMPLE = 2000  # the most outcomes that a negotiation ranks
# In a vote, "accept" is yes and an offer is no, so one `move` serves them all.
PROTOCOLS = ["alternating-offers", "monotonic-concession", "single-text", "multiple-offers", "tau", "one-to-many"]


def values(issue: Json) -> Any:
    return issue["values"] or range(int(issue["low"]), int(issue["high"]) + 1)


def score(points: list[list[float]], code: float) -> float:
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        if x0 <= code < x1:
            return y0 + (y1 - y0) * (code - x0) / (x1 - x0)
    return points[0 if code < points[0][0] else -1][1]


def utility(profile: Json, offer: list[Any]) -> float:
    issues, spec = profile["issues"], profile["preferences"]["utility"]
    codes = [i["values"].index(v) if i["kind"] == "discrete" else v for i, v in zip(issues, offer, strict=True)]
    if spec["kind"] == "additive":
        total = sum(w * score(p, c) for w, p, c in zip(spec["weights"], spec["points"], codes, strict=True))
    elif spec["kind"] == "rectangles":
        paying = (r for r in spec["rectangles"] if all(a <= codes[i] <= b for i, a, b in r["bounds"]) != r["outside"])
        total = sum(r["utility"] for r in paying) / spec["scale"]
    elif profile["outcomes"] is not None:
        total = spec["utilities"][profile["outcomes"].index(offer)]
    else:
        position = 0
        for issue, value in zip(issues, offer, strict=True):
            position = position * len(values(issue)) + values(issue).index(value)
        total = spec["utilities"][position]
    return total if spec.get("cap") is None else min(total, spec["cap"])


def candidates(profile: Json, rng: random.Random) -> list[list[Any]]:
    """Every outcome if there are few, and otherwise a sample."""
    issues, listed = profile["issues"], profile["outcomes"]
    if listed is not None:
        return rng.sample(listed, min(len(listed), SAMPLE))
    if all(i["kind"] != "real" for i in issues) and math.prod(len(values(i)) for i in issues) <= SAMPLE:
        return [list(outcome) for outcome in itertools.product(*map(values, issues))]
    return [
        [rng.uniform(i["low"], i["high"]) if i["kind"] == "real" else rng.choice(values(i)) for i in issues]
        for _ in range(SAMPLE)
    ]


class Negotiation:
    def __init__(self, profile: Json, seed: int) -> None:
        self.profile, self.reservation = profile, profile["preferences"]["reservation"]
        self.ranked = sorted((utility(profile, offer), offer) for offer in candidates(profile, random.Random(seed)))
        self.seq, self.answer = -1, {}  # of the latest turn

    def move(self, turn: Json) -> str | list[Any]:
        best = self.ranked[-1][0]
        target = max(self.reservation, best - (best - self.reservation) * turn["time"] ** 4)
        if turn["offer"] is not None and utility(self.profile, turn["offer"]) >= target:
            return "accept"
        if best < self.reservation:
            return "walk-away"
        return self.ranked[bisect.bisect_left(self.ranked, target, key=lambda pair: pair[0])][1]


def answer(kept: dict[int, Any], request: Json) -> Json | None:
    """Answer a request, or ignore it. `kept` has the session's profiles and negotiations by their seq."""
    kind, seq = request["type"], request["seq"]
    if kind == "ping":
        return {"type": "hello", "name": "mqtt_client", "protocols": PROTOCOLS}
    if kind == "turn":
        game = kept.get(request["negotiation"])
        if game is None or seq < game.seq:
            return None
        if seq > game.seq:
            game.seq, game.answer = seq, {"type": "move", "move": game.move(request)}
        return game.answer
    if kind == "profile":
        kept.setdefault(seq, request)
    elif kind == "start" and seq not in kept and request["profile"] in kept:  # a late copy may outlive its profile
        kept[seq] = Negotiation(kept[request["profile"]], int(request["seed"]))
    elif kind in ("end", "drop"):
        kept.pop(request["negotiation" if kind == "end" else "profile"], None)
    return {"type": "ok"}


def serve(join: Json) -> None:
    topic, instance = f"{join.get('prefix', 'quidpro')}/{join['name']}", secrets.token_hex(8)
    sessions: dict[str, tuple[float, dict[int, Any]]] = {}  # when each last spoke, and what is kept for it

    def payload(session: str | None, *messages: Json) -> str:
        return json.dumps({"version": 1, "instance": instance, "session": session, "messages": messages})

    def on_connect(client: mqtt.Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            sys.exit(f"The broker refused the connection: {reason}")
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(f"{topic}/inbox", qos=1)

    def on_message(client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        if message.retain or (body := json.loads(message.payload))["version"] != 1:
            return
        session, now = body["session"], time.monotonic()
        for silent in [key for key, (heard, _) in sessions.items() if now - heard > 1800]:
            del sessions[silent]
        _, kept = sessions[session] = now, sessions.get(session, (now, {}))[1]
        for request in body["messages"]:
            try:
                reply = answer(kept, request)
            except Exception as error:
                reply = {"type": "fault", "message": repr(error)}
            if reply is not None:
                client.publish(f"{topic}/outbox", payload(session, {**reply, "seq": request["seq"]}), qos=1)

    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id=secrets.token_hex(11), clean_session=True)
    client.on_connect, client.on_message = on_connect, on_message
    client.suppress_exceptions = True  # a malformed payload is logged and skipped
    client.enable_logger()
    client.username_pw_set(join.get("username", join["name"]), join["password"])
    client.will_set(f"{topic}/outbox", payload(None), qos=1)
    client.reconnect_delay_set(1, 2)
    if join.get("tls", join["address"] not in ("127.0.0.1", "::1", "localhost")):
        client.tls_set_context(ssl.create_default_context(cadata=join.get("certificate")))
    client.connect(join["address"], join["port"])
    with contextlib.suppress(KeyboardInterrupt):
        client.loop_forever()  # reconnects by itself
    client.publish(f"{topic}/outbox", payload(None), qos=1)
    client.disconnect()


if __name__ == "__main__":
    serve(tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8")))
