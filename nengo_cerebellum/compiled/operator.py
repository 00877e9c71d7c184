"""A Nengo operator whose step is one call of a kernel."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from nengo.builder import Operator, Signal
from nengo.builder.signal import SignalDict

from nengo_cerebellum.compiled.cache import refresh
from nengo_cerebellum.compiled.kernels import Kernel, Parts, Step
from nengo_cerebellum.compiled.seeding import seeded
from nengo_cerebellum.compiled.signals import aligned_copy
from nengo_cerebellum.memory import check_memory


class Use(NamedTuple):
    """A signal, and what a kernel does to it: the name of an operator's list."""

    role: str
    signal: Signal


# Within a step, Nengo sets a signal, then increments, reads and last updates it.
Sets = partial(Use, "sets")
Incs = partial(Use, "incs")
Reads = partial(Use, "reads")
Updates = partial(Use, "updates")


class _Slot(NamedTuple):
    """Where an operator keeps a signal, which Nengo's optimiser may replace."""

    role: str
    position: int


class KernelOperator(Operator):
    """Calls ``kernel(*arguments)`` at every step.

    Signals are marked as `Sets`, `Incs`, `Reads` or `Updates`, and arrive as arrays.
    The other arguments are constants. The kernel's random numbers follow ``seed``, or
    else the simulator's. With ``parts``, it is called so many times, perhaps at once
    on several threads, with the number of the part as its last argument.
    """

    sets: list[Signal]
    incs: list[Signal]
    reads: list[Signal]
    updates: list[Signal]

    def __init__(
        self,
        kernel: Kernel,
        *arguments: Any,
        tag: str | None = None,
        seed: int | None = None,
        parts: int | None = None,
    ):
        super().__init__(tag=tag)
        self.kernel, self.seed, self.parts = kernel, seed, parts
        source = refresh(kernel)
        self.random, self.calls_python = source.random, source.calls_python
        self.sets, self.incs, self.reads, self.updates = [], [], [], []
        self.arguments = [self._file(a) if isinstance(a, Use) else a for a in arguments]

    def _file(self, use: Use) -> _Slot:
        signals = getattr(self, use.role)
        signals.append(use.signal)
        return _Slot(use.role, len(signals) - 1)

    @property
    def _descstr(self) -> str:
        return self.kernel.__name__

    def init_signals(self, signals: SignalDict) -> None:
        """Start what the kernel writes on a cache line, for its vector loops."""
        new = [s for s in self.all_signals if s not in signals and not s.is_view]
        check_memory(
            sum(s.initial_value.nbytes for s in new if not s.readonly),
            f"The state of {self}",
            "Use fewer cells, a shorter delay or eligibility kernel, or a longer dt",
        )
        for signal in self.sets + self.incs + self.updates:
            if signal in new:
                dict.__setitem__(signals, signal, aligned_copy(signal.initial_value))
        super().init_signals(signals)

    def make_step(
        self, signals: SignalDict, dt: float, rng: np.random.RandomState
    ) -> Step:
        values = (
            signals[getattr(self, a.role)[a.position]] if isinstance(a, _Slot) else a
            for a in self.arguments
        )
        whole = partial(self.kernel, *values)
        steps: list[Step] = [partial(whole, k) for k in range(self.parts or 0)]
        steps = steps or [whole]
        if self.random:
            rng = rng if self.seed is None else np.random.RandomState(self.seed)
            steps = [seeded(step, rng) for step in steps]
        return Parts(steps) if len(steps) > 1 else steps[0]
