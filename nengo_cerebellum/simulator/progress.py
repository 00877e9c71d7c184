"""During a long wait: a notice that kernels compile, a bar, and a safe Ctrl-C."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from nengo.utils.progress import Progress, to_progressbar
from numba.core import event

REDRAW = 0.1  # s


class _CompileNotice(event.Listener):
    """Speaks once, when Numba finds a kernel missing from its cache."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not _CompileNotice.said:
            _CompileNotice.said = True
            print("Compiling kernels; later runs load them from disk.", file=sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


def compile_notice() -> AbstractContextManager[Any]:
    """Tell the user if anything inside this block has to be compiled."""
    return event.install_listener("numba:compile", _CompileNotice())


@contextmanager
def shown_progress(bar: Any, steps: int) -> Iterator[Callable[[int], None]]:
    """Yields the function to tell of steps done.

    Nengo's tracker draws from a thread, and each run would wait 0.1 s for it to end.
    """
    bar, progress = to_progressbar(bar), Progress("Simulating", "Simulation", steps)
    drawn = -REDRAW

    def report(done: int) -> None:
        nonlocal drawn
        progress.step(done)
        if time.monotonic() > drawn + REDRAW:
            drawn = time.monotonic()
            bar.update(progress)

    try:
        with progress:
            report(0)
            yield report
    finally:
        bar.update(progress)
        bar.close()


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold back Ctrl-C until the block ends; yields a test of whether one is waiting.

    A second Ctrl-C goes through at once, in case a user's function hangs.
    """
    waiting = threading.Event()
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield waiting.is_set
        return

    def hold(*_: Any) -> None:
        waiting.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, hold)
    try:
        yield waiting.is_set
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if waiting.is_set():
        raise KeyboardInterrupt
