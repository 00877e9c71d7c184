"""Synapses that lose part of what they have learned, between one trial and the next."""

import math

import nengo
import numpy as np
from nengo.builder import Builder, Model, Signal
from nengo.builder.connection import BuiltConnection

from nengo_cerebellum.compiled import Incs, KernelOperator, Reads, Updates, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.signals import FilledSignal
from nengo_cerebellum.spiking.spike_lists import spike_list
from nengo_cerebellum.validation import check_flag, check_number, check_positive


class Fading(nengo.Connection):
    """Makes each weight of a `TaughtRule` a sum of three parts: w = v + l + s.

    Learning changes the volatile part v. It decays with the constant ``time`` (s), and
    the share ``lasting`` of what it loses goes to the lasting part l. That loses the
    share ``wear`` in each trial in which its presynaptic cell fires. The settled part
    s stays. It is the weight at the start if that is ``practised``, and else the middle
    of the bounds.

    ``pre`` has three values. The weights change when the first rises, as a trial
    begins. Time and spikes count while the second is 1. The third is the seconds since
    the last trial began, if that is more than was simulated: so a wait costs nothing.
    """

    def __init__(
        self,
        pre: nengo.Node,
        fibres: nengo.Connection,
        time: float,
        lasting: float = 0.0,
        wear: float = 0.0,
        practised: bool = False,
    ):
        check_positive(time, "time", 1e9)
        check_number(lasting, "lasting", 0, 1)
        check_number(wear, "wear", 0, 1)
        check_flag(practised, "practised")
        # One value of each end, which still fits if saved weights resize the cells.
        super().__init__(pre[0], fibres.learning_rule[0], synapse=None)
        # Past Nengo's `__setattr__`, which warns of each new attribute.
        self.__dict__["constants"] = float(time), float(lasting), float(wear)
        self.__dict__["practised"] = practised


@Builder.register(Fading)
def build_fading(model: Model, conn: Fading) -> None:
    """Add one operator, which works on the rule's own weights."""
    rule = conn.post_obj
    stored, middle = model.sig[rule]["stored"], model.params[rule].bounds.mean()
    settled = stored.initial_value if conn.practised else middle
    activity = model.sig[rule.connection.pre_obj]["out"]
    model.add_op(
        KernelOperator(
            _fade,
            Reads(model.sig[conn.pre_obj]["out"]),
            Reads(spike_list(model, activity)),
            Incs(stored),
            Updates(FilledSignal(0, stored.shape, np.float32, "lasting")),
            Reads(FilledSignal(settled, stored.shape, np.float32, "settled")),
            Updates(Signal(np.zeros(stored.shape[0]), name="fired")),
            Updates(Signal(np.zeros(2), name="seconds, and the last cue")),
            *conn.constants,
            model.dt,
        )
    )
    model.params[conn] = BuiltConnection(None, None, None, conn.transform)


@kernel
def _fade(
    x: Array,
    spikes: Array,
    stored: Array,
    lasting: Array,
    settled: Array,
    fired: Array,
    clock: Array,
    time: float,
    share: float,
    wear: float,
    dt: float,
) -> None:
    if x[0] > clock[1]:
        faded = np.float32(-math.expm1(-max(clock[0], x[2]) / time))
        for i in range(len(stored)):
            worn, fired[i] = np.float32(wear * fired[i]), 0
            for j in range(stored.shape[1]):
                lost = faded * (stored[i, j] - lasting[i, j] - settled[i, j])
                gained = np.float32(share) * lost - worn * lasting[i, j]
                lasting[i, j] += gained
                stored[i, j] += gained - lost
        clock[0] = 0
    clock[1] = x[0]
    if x[1]:
        clock[0] += dt
        for k in range(1, spikes[0] + 1):
            fired[spikes[k]] = 1
