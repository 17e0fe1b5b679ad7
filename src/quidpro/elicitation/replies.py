"""What someone can say to a question, in the ways that people type it."""

import re
import unicodedata
from collections.abc import Callable
from enum import StrEnum

from quidpro.errors import InputError
from quidpro.preferences.comparisons import Preference
from quidpro.preferences.space import Outcome

User = Callable[[Outcome, Outcome], str]
"""Given options A and B, it says `a`, `b`, `equal`, `skip`, `undo` or `stop`."""


class Reply(StrEnum):
    A = "a"
    B = "b"
    EQUAL = "equal"
    SKIP = "skip"
    UNDO = "undo"
    STOP = "stop"

    def about(self, first: Outcome, second: Outcome) -> Preference | None:
        if self not in (Reply.A, Reply.B, Reply.EQUAL):
            return None
        return Preference(second, first) if self is Reply.B else Preference(first, second, self is Reply.EQUAL)


_SPELLINGS = {
    Reply.A: "a|1|first|1st|left|former|a>b|b<a|aoverb|athanb",
    Reply.B: "b|2|second|2nd|right|latter|b>a|a<b|bovera|bthana",
    Reply.EQUAL: "=|==|~|0|e|eq|equal|equally|same|tie|tied|both|either|indifferent|a=b|b=a|nopreference|dontcare",
    Reply.SKIP: "skip|pass|next|unsure|notsure|dontknow|dunno|idk|noidea",
    Reply.UNDO: "u|undo|back|goback|oops",
    Reply.STOP: "q|quit|stop|exit|done|end|enough|finish",
}
_MEANINGS = {word: reply for reply, words in _SPELLINGS.items() for word in words.split("|")}
_FILLERS = r"\b(i|id|im|prefer|choose|pick|take|option|the|one|is|are|they|theyre|about|good|better|please)\b"


def reply_of(text: object) -> Reply:
    """
    >>> [str(reply_of(text)) for text in (" B.", "I prefer the first", "a = b", "Quit")]
    ['b', 'a', 'equal', 'stop']
    """
    words = re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold()) if isinstance(text, str) else ""
    if (reply := _MEANINGS.get(re.sub(r"[\s.,;:!\"()\[\]\ufeff]", "", re.sub(_FILLERS, "", words)))) is None:
        raise InputError(f"{text!r} is no answer; say a, b, equal, skip, undo or stop")
    return reply
