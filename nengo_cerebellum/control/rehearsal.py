"""Offline practice: what was sensed and sent is replayed through the circuit.

Learning in the order of the movements overwrites what came before. Shuffled replay
does not, and needs no plant: a sensed motion and its command are a true pair.
"""

from typing import Any

import nengo
import numpy as np
from nengo.builder import Model
from nengo.exceptions import ValidationError

from nengo_cerebellum.cerebellum.lesion import Electrode
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.cerebellum.saved_weights import learned_state, restore_state
from nengo_cerebellum.compiled import KernelProcess, kernel
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.compiled.process import process_state
from nengo_cerebellum.plasticity.weights import learned_weights, write_weights
from nengo_cerebellum.simulator.simulator import Simulator
from nengo_cerebellum.spiking.cells import rules_of
from nengo_cerebellum.validation import check_number
from nengo_cerebellum.wiring import ports, wire

SAMPLE = 0.02  # s that one row of the memory averages
CAPACITY = 90_000  # rows: half an hour of movement
MOVING = 0.01  # of max_speed
LINGER = 0.5  # s of rest that are kept after a movement

EPISODE = 0.4  # s of replay from one place in the memory
SETTLING = 0.07  # s of that which teach nothing
SPEED_UP = 3.0  # of the movements, as in sleep
ROWS = round(EPISODE * SPEED_UP / SAMPLE) + 1
LAST_SHARE = 0.2  # of the learning rate, to which it falls
MAX_SECONDS = 86_400


class Memory(KernelProcess):
    """Keeps the latest movements.

    Input: sensed positions and velocities; the context and the command of their time;
    for each joint, 1 if it is stalled. A row holds its time, and then their means.
    """

    kept = "rows", "size"

    def __init__(self, max_speed: Array, contexts: int, lag: float):
        super().__init__(4 * max_speed.size + contexts, 1)
        self.max_speed, self.lag = max_speed, lag

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {
            "rows": np.zeros((CAPACITY, size_in + 1), np.float32),
            "size": np.zeros(1, np.int64),
            "counts": np.array([-round(self.lag / dt), 0]),  # steps, rows at rest
            "total": np.zeros(size_in),
        }

    def constants(self, dt: float) -> tuple[Array, int, float]:
        return MOVING * self.max_speed, max(round(SAMPLE / dt), 1), dt

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        rows: Array,
        size: Array,
        counts: Array,
        total: Array,
        moving: Array,
        period: int,
        dt: float,
    ) -> None:
        counts[0] += 1
        out[0] = size[0]
        if counts[0] <= 0:
            return
        for i in range(x.size):
            total[i] += x[i] / period
        if counts[0] % period:
            return
        counts[1] += 1
        for j in range(moving.size):
            counts[1] *= abs(total[moving.size + j]) < moving[j]
        if counts[1] * SAMPLE < LINGER:
            row = rows[size[0] % len(rows)]
            row[0] = counts[0] * dt % 3600  # which single precision resolves
            for i in range(x.size):
                row[1 + i] = total[i]
            size[0] += 1
        for i in range(x.size):
            total[i] = 0


def remembered(sim: nengo.Simulator, memory: nengo.Node) -> Array:
    """The rows of a `Memory`, oldest first."""
    state = process_state(sim, memory)
    return state["rows"][np.arange(state["size"][0])[-CAPACITY:] % CAPACITY]


def remember(sim: nengo.Simulator, memory: nengo.Node, rows: Array) -> None:
    """Make ``rows`` the content of a `Memory`."""
    state = process_state(sim, memory)
    state["rows"][: len(rows)], state["size"][0] = rows, len(rows)


def rehearse(
    sim: nengo.Simulator, circuit: Microcomplex, rows: Array, seconds: float
) -> None:
    """Replay a memory's ``rows`` through a copy of ``circuit``, and keep its weights.

    ``sim`` does not advance, and is as it was if this is interrupted.
    """
    check_number(seconds, "seconds", EPISODE, MAX_SECONDS)
    if any(isinstance(network, Electrode) for network in circuit.networks):
        raise ValidationError("Cannot rehearse with a lesion", "circuit")
    p = circuit.parameters
    examples = _examples(rows, p.size_out)
    rng = np.random.default_rng([sim.model.seeds[circuit], sim.n_steps])
    starts = rng.integers(len(examples), size=int(seconds / EPISODE) + 1)

    # No plant is in this loop, to delay the error or to leave the ranges.
    offline: dict[str, Any] = {"teaching_delay": 0.0, "growing_ranges": False}
    with nengo.Network() as model:
        twin = Microcomplex(
            p.size_in, p.size_out, rule=p.rule, label=circuit.label, **offline
        )
        restore_state(model, *learned_state(sim, circuit))
        examples[:, : p.size_in] = examples[:, : p.size_in].clip(*twin.input_range.T)
        replay = nengo.Node(_Replay(examples, starts, twin.output_scale))
        motion, error = ports(replay, p.size_in, p.size_out)
        wire(twin.output, replay)
        wire(motion, twin.input)
        wire(error, twin.error)
    with Simulator(model, model=Model(), progress_bar=sim.progress_bar) as replaying:
        replaying.run(seconds)
        learned = [learned_weights(replaying, conn) for conn in _plastic(twin)]
    for conn, weights in zip(_plastic(circuit), learned, strict=True):
        write_weights(sim, conn, weights)


def _plastic(circuit: Microcomplex) -> list[nengo.Connection]:
    return [c for c in circuit.connections if c in circuit.parts and rules_of(c)]


def _examples(rows: Array, n: int) -> Array:
    """Rows of the circuit's input, the command, and each joint's weight: 0 or 1."""
    if len(rows) < ROWS:
        raise ValidationError(
            f"Needs at least {ROWS * SAMPLE:.1f} s of movement to replay", "rehearse"
        )
    times, state, rest = np.split(rows.astype(float), [1, 1 + 2 * n], axis=1)
    acceleration = np.gradient(state[:, n:], SAMPLE, axis=0)
    unbroken = np.abs(np.gradient(times, axis=0) - SAMPLE) < SAMPLE / 4
    rest[:, -n:] = (rest[:, -n:] == 0) & unbroken
    return np.hstack([state, acceleration, rest])


class _Replay(KernelProcess):
    """From the circuit's output, its input and its error."""

    def __init__(self, examples: Array, starts: Array, scale: Array):
        super().__init__(scale.size, examples.shape[1] - scale.size)
        self.examples, self.starts, self.scale = examples, starts, scale

    def initial_state(self, size_in: int, dt: float) -> dict[str, Array]:
        return {"ticks": np.zeros(1, np.int64)}

    def constants(self, dt: float) -> tuple[Array, Array, Array, float]:
        return self.examples, self.starts, self.scale, dt

    @staticmethod
    @kernel
    def step(
        x: Array,
        out: Array,
        ticks: Array,
        examples: Array,
        starts: Array,
        scale: Array,
        dt: float,
    ) -> None:
        episode, t = divmod(ticks[0] * dt, EPISODE)
        ticks[0] += 1
        row, part = divmod(starts[int(episode)] + t * SPEED_UP / SAMPLE, 1.0)
        a, b = (
            examples[int(row) % len(examples)],
            examples[int(row + 1) % len(examples)],
        )
        for i in range(out.size):
            out[i] = a[i] + part * (b[i] - a[i])
        pace = (t > SETTLING) * (1 - (1 - LAST_SHARE) * episode / starts.size)
        for j in range(x.size):
            i, k = out.size - x.size + j, out.size + j
            wanted = min(max(out[i], -scale[j]), scale[j])
            out[i] = pace * a[k] * b[k] * (x[j] - wanted)
