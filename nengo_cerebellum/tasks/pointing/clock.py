"""The course of one pointing trial."""

import math
from typing import Any

import nengo
import numpy as np

from nengo_cerebellum.compiled import kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.ports import Port
from nengo_cerebellum.mocap.movements import REACH_STEPS
from nengo_cerebellum.synergies.processes import Clocked

# The parts of a trial, in seconds. Each is rounded up to the controller's steps.
NOTICE = 0.15  # the cerebellum answers to the new target
PREPARE = 0.3  # its answer is averaged
SETTLE = 0.15  # after the movement
LOOK = 0.3  # the tip is seen
CREDIT = 0.15  # the target stays after the last error has arrived


class Clock(nengo.Node):
    """Runs trial after trial, but starts none while its input is 1.

    Each port is 1 during its part of the trial. ``arrival`` is the time within a trial
    at which the tip comes into view, and ``period`` the length of a trial.
    """

    prepare, go, look = Port(0), Port(1), Port(2)

    arrival = nengo.params.NumberParam("arrival")
    period = nengo.params.NumberParam("period")

    def __init__(self, step_duration: float, delay: float):
        notice, prepare, settle, look, credit = (
            math.ceil(round(seconds / step_duration, 6))
            for seconds in (NOTICE, PREPARE, SETTLE, LOOK, delay + CREDIT)
        )
        onset = notice + prepare
        arrival = onset + REACH_STEPS + settle
        leaving = arrival + look
        # The hand goes home while the next reach is prepared.
        period = leaving + max(credit, REACH_STEPS - onset)
        spans = np.array([(notice, onset), (onset, leaving), (arrival, leaving)])
        super().__init__(_Cycle(spans, period, step_duration), label="clock")
        self.arrival, self.period = arrival * step_duration, period * step_duration


class _Cycle(Clocked):
    def __init__(self, spans: Array, length: int, step_duration: float):
        super().__init__(1, len(spans), step_duration)
        self.spans, self.length = spans, length

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return super().initial_state(size_in, dt) | {"now": np.zeros(1, np.int64)}

    def constants(self, dt: float) -> tuple[Any, ...]:
        return *super().constants(dt), self.spans, self.length

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        ticks: Array,
        held: Array,
        now: Array,
        period: int,
        spans: Array,
        length: int,
    ) -> None:
        if ticks[0] % period == 0:
            for i in range(len(held)):
                held[i] = spans[i, 0] <= now[0] < spans[i, 1]
            if now[0] or x[0] < 0.5:
                now[0] = (now[0] + 1) % length
        for i in range(len(out)):
            out[i] = held[i]
        ticks[0] += 1
