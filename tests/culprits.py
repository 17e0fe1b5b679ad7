"""Agents that go wrong in round 2, or in their constructor, in every way that is a fault."""

import ctypes
import itertools
import os
import signal
import sys
import time

import quidpro


def raises():
    raise ZeroDivisionError("no luck")


def loops():
    while True:
        pass


def swallows():
    while True:
        try:  # noqa: SIM105
            time.sleep(100)
        except BaseException:
            pass


MISDEEDS = {
    "raises": (raises, "exception"),
    "recurses": (lambda: MISDEEDS["recurses"][0](), "exception"),
    "quits": (sys.exit, "exit"),
    "loops": (loops, "move-limit"),
    "sleeps": (lambda: time.sleep(100), "move-limit"),
    "exits": (lambda: os._exit(0), "exit"),
    "crashes": (lambda: ctypes.string_at(0), "exit"),
    "is killed": (lambda: os.kill(os.getpid(), signal.SIGKILL), "exit"),
    "loops in C": (lambda: sum(itertools.repeat(0)), "move-limit"),
    "swallows": (swallows, "move-limit"),
}
CAUGHT_IN_PROCESS = list(MISDEEDS)[:5]


class Culprit(quidpro.Agent):
    def __init__(self, misdeed, round=2):
        self.misdeed, self.round = MISDEEDS[misdeed][0], round
        if round < 0:
            self.misdeed()

    def act(self, turn):
        if turn.round == self.round:
            self.misdeed()
        return self.best


class Compiled(quidpro.CompiledAgent):
    def __init__(self, misdeed):
        self.misdeed = ["raises", "overreaches", "loops"].index(misdeed)

    def memory(self):
        return [self.misdeed]

    @staticmethod
    def strategy(seat, round, time, offered):
        if round < 2:
            return 0
        while seat.memory[0] >= 2:
            seat.memory[0] += seat.memory[0] % 1
        return len(seat.utilities) if seat.memory[0] else int(seat.memory[5])
