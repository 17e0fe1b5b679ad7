"""MiCRO: minimal concession in reply to new offers (de Jonge 2022)."""

import numpy as np
from numba.extending import register_jitable

from quidpro.agents.bidding import accept_or_offer, lean
from quidpro.frozen import Floats
from quidpro.negotiation.compiled_agent import KEY, CompiledAgent, Seat
from quidpro.negotiation.protocols import MONOTONIC_CONCESSION, PROTOCOLS, TAU
from quidpro.preferences.chance import mix, uniform


class Micro(CompiledAgent):
    """Steps down its ladder one rung at a time, but only while the others have shown as many outcomes as it has."""

    def memory(self) -> Floats:
        """Its count of rungs offered; then for each opponent a count, and a hash set of the outcomes it backed.

        Where an offer may be void, it ends with how many of its own the others have seen, and the key of the last.
        """
        # An opponent that has shown more outcomes than there are rungs can't hold it back any more.
        most = min(self._briefing.rules.most_rounds, len(self.ladder)) + 1
        shown = [0, -1] if PROTOCOLS[self.protocol].number in (MONOTONIC_CONCESSION, TAU) else []
        return np.append(np.zeros(1 + (self.parties - 1) * (1 + (1 << (2 * most - 1).bit_length()))), shown)

    @staticmethod
    @lean
    def strategy(seat: Seat, round: int, time: float, offered: float) -> int:
        own, theirs = int(seat.memory[0]), np.inf
        shown, size = own, len(seat.memory)
        if seat.protocol == MONOTONIC_CONCESSION or seat.protocol == TAU:
            size -= 2
            seat.memory[size] += seat.own != seat.memory[size + 1]
            shown, seat.memory[size + 1] = int(seat.memory[size]), seat.own
        stride = (size - 1) // len(seat.stances)
        for other in range(len(seat.stances)):
            theirs = min(theirs, _count(seat.memory, 1 + other * stride, stride - 1, seat.stances[other, KEY]))
        if shown <= theirs and own < len(seat.utilities) and (own == 0 or seat.utilities[own] >= seat.reservation):
            move = accept_or_offer(seat, offered, seat.utilities[own], own)
            seat.memory[0] += move >= 0
            return move
        return accept_or_offer(seat, offered, seat.utilities[own - 1], int(uniform(seat.seed, round) * own))


@register_jitable
def _count(memory: Floats, start: int, slots: int, key: float) -> float:
    """Add `key` to the set that follows `memory[start]`, unless it is half full, and give the set's size."""
    if key >= 0 and 2 * memory[start] < slots:
        slot = mix(int(key), 0) & (slots - 1)
        while memory[start + 1 + slot] != 0 and memory[start + 1 + slot] != key + 1:
            slot = (slot + 1) & (slots - 1)
        if memory[start + 1 + slot] == 0:
            memory[start + 1 + slot] = key + 1
            memory[start] += 1
    return memory[start]
