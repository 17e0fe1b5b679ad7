"""An agent or a part with its parameters on one line, as in `boulware(exponent=8)`."""

import re
from collections.abc import Mapping
from typing import Any

from quidpro.documents import parse_yaml
from quidpro.errors import InputError


def call(text: str) -> tuple[str, Any]:
    """A name, and what follows it in brackets: parameters by name, or one bare value."""
    if not (parts := re.fullmatch(r"([^()]+)\(([^()]*)\)", text.strip())):
        if ":" not in text and ("(" in text or ")" in text):
            raise InputError(
                f"the brackets in {text!r} don't fit; write name(a=1 b=2), since in a YAML list a comma ends a value"
            )
        return text.strip(), {}
    name, words = parts[1].strip(), re.sub(r"\s*=\s*", "=", parts[2]).replace(",", " ").split()
    if len(words) == 1 and "=" not in words[0]:
        return name, parse_yaml(words[0])
    entries = [word.partition("=") for word in words]
    if not all(key and value for key, _, value in entries) or len({key for key, *_ in entries}) < len(entries):
        raise InputError(f"write each parameter of {text!r} once, as parameter=value")
    return name, {key: parse_yaml(value) for key, _, value in entries}


def called(name: str, parameters: Mapping[str, Any]) -> str:
    """The inverse of `call`."""
    words = [
        f"{key}={str(value).removesuffix('.0') if isinstance(value, float) else value}"
        for key, value in parameters.items()
    ]
    return name + (f"({' '.join(words)})" if words else "")
