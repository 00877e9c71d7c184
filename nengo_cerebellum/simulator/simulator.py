"""The compiled simulator."""

import time
from typing import Any

import nengo
import numpy as np
from nengo.builder import Model, Operator
from nengo.builder.probe import SimProbe
from nengo.exceptions import SimulatorClosed
from nengo.utils.progress import Progress, ProgressBar, ProgressTracker

from nengo_cerebellum.memory import check_memory
from nengo_cerebellum.simulator.courtesy import compile_notice, deferred_interrupt
from nengo_cerebellum.simulator.loop import is_compiled, link
from nengo_cerebellum.simulator.operators import make_step
from nengo_cerebellum.simulator.recording import RecordedData, Samples
from nengo_cerebellum.validation import (
    check_count,
    check_instance,
    check_number,
    check_seed,
)

BATCH_SECONDS = 0.02  # wall time between two looks at Ctrl-C and the progress bar
MAX_STEPS = 10**12  # in one run; weeks of work even for a tiny model


class Simulator(nengo.Simulator):
    """Runs any Nengo model like `nengo.Simulator`, but in one compiled loop.

    Operators that have no kernel, such as a Node's Python function, are called from
    Python between the compiled ones; `fallbacks` lists them. ``optimize`` is accepted
    and has no effect, since merging operators only saves Python calls.
    """

    fallbacks: list[Operator]

    def __init__(
        self,
        network: nengo.Network | None,
        dt: float = 0.001,
        seed: int | None = None,
        model: Model | None = None,
        progress_bar: Any = True,
        optimize: bool = True,
    ):
        self.closed = True  # for Nengo's __del__, should an argument be refused
        if model is None:
            check_instance(network, nengo.Network, "network")
        else:
            check_instance(model, Model, "model")
        check_number(dt, "dt", 1e-9, 1e9)
        check_seed(seed)
        if not isinstance(progress_bar, bool | None):
            check_instance(progress_bar, ProgressBar, "progress_bar")
        self._samples: list[Samples] = []
        super().__init__(network, dt, seed, model, progress_bar, optimize=False)
        self.optimize = optimize

    def reset(self, seed: int | None = None) -> None:
        """Go back to the start, with another ``seed`` for the processes if given."""
        if self.closed:
            raise SimulatorClosed("Cannot reset closed Simulator.")
        check_seed(seed)
        if seed is not None:
            self.seed = seed
        for signal in self.signals:
            self.signals.reset(signal)
        self.rng = np.random.RandomState(self.seed)
        self._probe_step_time()

        operators = [op for op in self.step_order if type(op) is not SimProbe]
        steps = [make_step(op, self.signals, self.dt, self.rng) for op in operators]
        self.fallbacks = [
            op
            for op, step in zip(operators, steps, strict=True)
            if not is_compiled(step)
        ]
        self._samples = [self._new_samples(probe) for probe in self.model.probes]
        self._sim_data.update(zip(self.model.probes, self._samples, strict=True))
        self.data = RecordedData(self._sim_data)
        with compile_notice():
            self._stretches = link(steps + [s.record for s in self._samples])
        self._batch = 1

    def _new_samples(self, probe: nengo.Probe) -> Samples:
        period = 1 if probe.sample_every is None else probe.sample_every / self.dt
        signal = self.signals[self.model.sig[probe]["in"]]
        return Samples(signal, self.signals[self.model.step], period)

    def clear_probes(self) -> None:
        """Forget all probed data."""
        for samples in self._samples:
            del samples[:]

    def close(self) -> None:
        """Free the simulation's state. Probed data stay."""
        super().close()
        self._stretches = []
        for samples in self._samples:
            samples.close()

    def step(self) -> None:
        """Advance by one ``dt``."""
        self._run_batch(1)

    def run(self, time_in_seconds: float, progress_bar: Any = None) -> None:
        check_number(time_in_seconds, "time_in_seconds", 0, MAX_STEPS * self.dt)
        super().run(time_in_seconds, progress_bar)

    def run_steps(self, steps: int, progress_bar: Any = None) -> None:
        """Advance by ``steps``. Ctrl-C stops after a whole step, and keeps the data."""
        check_count(steps, "steps", 1, MAX_STEPS)
        sizes = [samples.bytes_for(steps) for samples in self._samples]
        check_memory(
            sum(sizes) + max(sizes, default=0),  # reading a probe copies its samples
            f"The probes' data of {steps:,} steps",
            "Give the probes a `sample_every`, probe fewer cells, or run in parts "
            "with `clear_probes` between them",
        )
        progress = Progress("Simulating", "Simulation", steps)
        bar = self.progress_bar if progress_bar is None else progress_bar
        with ProgressTracker(bar, progress), deferred_interrupt() as interrupted:
            while progress.n_steps < steps and not interrupted():
                start = time.perf_counter()
                done = self._run_batch(min(self._batch, steps - progress.n_steps))
                progress.step(done)
                pace = done / max(time.perf_counter() - start, 1e-6)
                self._batch = min(int(pace * BATCH_SECONDS) + 1, 4 * self._batch)

    def _run_batch(self, steps: int) -> int:
        """Advance by ``steps``, or as far as the probes have room; says how far."""
        if self.closed:
            raise SimulatorClosed("Simulator cannot run because it is closed.")
        steps = min([steps, *(samples.make_room() for samples in self._samples)])
        if self.fallbacks or len(self._stretches) > 1:
            with np.errstate(invalid="raise", divide="ignore"):
                for _ in range(steps):
                    for stretch in self._stretches:
                        stretch()
                    self._probe_step_time()
        else:
            self._run_loop(steps)
        return steps

    def _run_loop(self, steps: int) -> None:
        (loop,) = self._stretches
        try:
            loop(steps)
        except Exception:
            # The step that failed has moved the clock, but recorded nothing.
            self._n_steps = self.signals[self.model.step].item() - 1
            self._time = self._n_steps * self.dt
            raise
        self._probe_step_time()
