"""Ctrl-C and SIGTERM both stop a build by an exception, so that it cleans up on its way out."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

STOPS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.signal = signal.Signals(number)


@contextmanager
def _handled(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    # Under nohup a hangup is ignored, and must stay so.
    ignored = [s for s in STOPS if s.name == "SIGHUP" and signal.getsignal(s) == signal.SIG_IGN]
    before = {s: signal.signal(s, handler) for s in STOPS if s not in ignored}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def stoppable() -> Iterator[None]:
    def stop(number: int, _: FrameType | None) -> None:
        raise Stopped(number)

    with _handled(stop):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold a stop back until a short step that must not be left half done has ended."""
    held: list[int] = []
    with _handled(lambda number, _: held.append(number)):
        yield
    if held:
        raise Stopped(held[0])
