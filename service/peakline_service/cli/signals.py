"""Ends a command in good order when it is told to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """A signal unwinds the block, which removes its temporary files, and the exit status is 128 plus its number."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        # A closing terminal sends SIGHUP twice, and the second must not cut the tidying short.
        is_unwinding = bool(received) and sys.exception() is not None
        received.append(number)
        if not is_unwinding:
            raise KeyboardInterrupt

    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]  # nohup still holds
    earlier = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    except BaseException:
        if not received:
            raise
        raise typer.Exit(128 + received[0]) from None  # DuckDB turns the interrupt into an error of its own
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
