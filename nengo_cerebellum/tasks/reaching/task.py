"""A list of trials, run on the closed loop."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import nengo
import numpy as np
from nengo.exceptions import ValidationError

from nengo_cerebellum.arms.dynamics import Arm
from nengo_cerebellum.arms.two_link import Body, hand_positions
from nengo_cerebellum.cerebellum.activity import Activity, watch
from nengo_cerebellum.tasks.reaching.loop import ReachingLoop
from nengo_cerebellum.tasks.reaching.results import Movements
from nengo_cerebellum.tasks.reaching.schedule import DWELL, READY, Schedule
from nengo_cerebellum.tasks.reaching.trials import Lesion, Reach, Trial
from nengo_cerebellum.tasks.wiring import wire

STRIDE = 20_000  # steps of a long wait between two clearings of the probes


class ReachingTask(nengo.Network):
    """A `ReachingLoop`, made with ``options``, that is put through ``trials``."""

    def __init__(
        self, trials: Sequence[Trial], seed: int | None = None, **options: Any
    ):
        super().__init__("reaching", seed)
        self.trials = list(trials)
        self.activity: dict[int, Activity] = {}
        with self:
            self.loop = loop = ReachingLoop(**options)
            self.schedule = Schedule(self.trials, loop.duration, loop.horizon)
            for name in (
                "target",
                "field",
                "payload",
                "push",
                "hold",
                "freeze",
                "imagine",
            ):
                wire(getattr(self.schedule, name), getattr(loop, name))
            signals = loop.arm, loop.torque, loop.learned_torque, loop.predicted[:2]
            self._recorded = [nengo.Probe(signal, synapse=None) for signal in signals]

        for i, trial in enumerate(self.trials):
            if isinstance(trial, Lesion):
                onset, lesion_seed = self.schedule.onsets[i], (seed or 0) + i
                circuit = loop.circuit(trial.model)
                circuit.lesion(trial.population, trial.share, onset, lesion_seed)
            elif isinstance(trial, Reach) and trial.imagined and len(loop.circuits) < 2:
                raise ValidationError('Imagined reaches need models="both"', "trials")

    def run(
        self,
        sim: nengo.Simulator,
        watched: Collection[int] = (),
        on_reach: Callable[[], Any] = lambda: None,
    ) -> Movements:
        """Run all trials on a new simulator of this network; returns every `Reach`.

        For the reaches whose numbers are in ``watched``, `activity` then holds the
        cells of the first internal model. ``on_reach`` is called after each reach.
        """
        if sim.n_steps:
            raise ValidationError("Has already run. Call its `reset` first", "sim")
        loop, dt = self.loop, sim.dt
        timed = zip(self.trials, self.schedule.onsets, strict=True)
        reaches = [
            (trial, round(time / dt))
            for trial, time in timed
            if isinstance(trial, Reach)
        ]
        window = np.arange(-round(READY / dt), round((loop.duration + DWELL) / dt))
        signals = [
            np.empty((len(reaches), window.size, p.size_in)) for p in self._recorded
        ]
        self.activity = {}

        for number, (_, onset) in enumerate(reaches):
            self._wait_until(sim, onset + window[0] - 1)
            if number in watched and loop.first_circuit is not None:
                sim.run_steps(onset - sim.n_steps, progress_bar=False)
                self.activity[number] = watch(
                    sim, loop.first_circuit, round(loop.duration / dt)
                )
            sim.run_steps(onset + window[-1] - sim.n_steps, progress_bar=False)
            for signal, probe in zip(signals, self._recorded, strict=True):
                signal[number] = sim.data.raw[probe]
            on_reach()
        self._wait_until(sim, round(self.schedule.end / dt))

        arm, torque, learned_torque, predicted = signals
        predicted = hand_positions(Body(), predicted.reshape(-1, 2)).reshape(
            torque.shape
        )
        if "forward" not in loop.circuits:
            predicted[:] = np.nan
        return Movements(
            t=dt * window,
            duration=loop.duration,
            horizon=loop.horizon,
            start=np.array([reach.start for reach, _ in reaches]),
            target=np.array([reach.target for reach, _ in reaches]),
            hand=arm[..., Arm.hand],
            velocity=arm[..., Arm.velocity],
            angles=arm[..., Arm.angles],
            torque=torque,
            learned_torque=learned_torque,
            predicted=predicted,
        )

    def _wait_until(self, sim: nengo.Simulator, step: int) -> None:
        """Run up to ``step``, and keep nothing of it."""
        while sim.n_steps < step:
            sim.run_steps(min(step - sim.n_steps, STRIDE), progress_bar=False)
            for probe in self._recorded:
                del sim.data.raw[probe][:]
