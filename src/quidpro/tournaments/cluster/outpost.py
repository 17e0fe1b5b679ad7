"""What runs on a Dask worker.

Dask's workers are daemonic, so they can't start the supervised processes that outlast a hung or crashing agent. Each
of their threads therefore starts an ordinary process, an *outpost*, which runs the same pool as a local tournament.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_IDLE = 120.0  # seconds, after which the tournament is taken to be over
_outposts: dict[tuple[str, int], "_Outpost"] = {}
_lock = threading.Lock()


class _Outpost:
    def __init__(self, shipment: bytes) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="quidpro-")  # so that a kill leaves no file behind
        command, environment = [sys.executable, "-m", __name__], os.environ | {"TMPDIR": self._folder.name}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.timer: threading.Timer | None = None
        self._unsent = shipment

    def exchange(self, batches: bytes) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(self._unsent + batches)
        self.process.stdin.flush()
        self._unsent = b""
        return pickle.load(self.process.stdout)

    def close(self) -> None:
        """It ends by itself when its input does, unless it is in the middle of a task."""
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            self.process.communicate(timeout=2)
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


def play(run: str, shipment: bytes, batches: bytes) -> tuple[bytes, float]:
    """Dask's task. Gives the pickled records, or the error that stopped them, and the seconds of play."""
    key = (run, threading.get_ident())
    with _lock:
        outpost = _outposts.get(key) or _outposts.setdefault(key, _Outpost(shipment))
        if outpost.timer:
            outpost.timer.cancel()
    try:
        answer = outpost.exchange(batches)
    except BaseException:
        _close(key)
        raise
    outpost.timer = threading.Timer(_IDLE, _close, [key])
    outpost.timer.daemon = True
    outpost.timer.start()
    return answer


def _close(key: tuple[str, int]) -> None:
    with _lock:
        outpost = _outposts.pop(key, None)
    if outpost:
        outpost.close()


def close_run(run: str) -> None:
    for key in [key for key in list(_outposts) if key[0] == run]:
        _close(key)


def _serve() -> None:
    from quidpro.errors import InputError, WorkerError
    from quidpro.tournaments.pool import Pool

    # Nothing that an agent prints or reads may touch the pipes.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # a worker that held them open would hide this process's end
        os.register_at_fork(after_in_child=answers.close)

    def answer(result: object, seconds: float = 0) -> None:
        pickle.dump((pickle.dumps(result, pickle.HIGHEST_PROTOCOL), seconds), answers)
        answers.flush()

    with (
        tempfile.TemporaryDirectory(prefix="quidpro-") as scratch,
        suppress(EOFError, BrokenPipeError, KeyboardInterrupt),
    ):
        try:
            shipment, batches = pickle.load(requests), pickle.load(requests)
            job, originals = shipment.unpack(Path(scratch))
            with Pool(job, 1) as pool:
                while True:
                    started = time.monotonic()
                    records = [_as_at_home(part, originals) for part in pool.play(batches)]
                    answer(records, time.monotonic() - started)
                    batches = pickle.load(requests)
        except (InputError, WorkerError) as error:
            answer(error)


def _as_at_home(records: Any, originals: dict[str, str]) -> Any:
    """With the user's own paths in tracebacks."""

    def restored(text: str) -> str:
        for copy, original in originals.items():
            text = text.replace(copy, original)
        return text

    faults = {
        id: f._replace(message=restored(f.message), traceback=restored(f.traceback)) for id, f in records.faults.items()
    }
    return records._replace(faults=faults)


if __name__ == "__main__":
    _serve()
