"""The compiled simulator."""

import time
from contextlib import nullcontext
from functools import partial
from typing import Any

import nengo
import numpy as np
from nengo.builder import Model, Operator
from nengo.exceptions import SimulatorClosed
from nengo.utils.progress import ProgressBar

from nengo_cerebellum.compiled.kernels import Array, Steps, kernel
from nengo_cerebellum.memory import check_memory
from nengo_cerebellum.simulator.loop import lower
from nengo_cerebellum.simulator.probes import RawData, RecordedData, Recorder
from nengo_cerebellum.simulator.program import Program
from nengo_cerebellum.simulator.progress import (
    compile_notice,
    deferred_interrupt,
    shown_progress,
)
from nengo_cerebellum.simulator.threads import default_threads
from nengo_cerebellum.validation import (
    check_count,
    check_instance,
    check_number,
    check_seed,
)

BATCH_SECONDS = 0.02  # wall time between two looks at Ctrl-C and the progress bar
SHORT_RUN = 20  # steps; such a run is not worth a progress bar or a memory check
MAX_THREADS = 1024
MAX_STEPS = 10**12  # in one run; weeks of work even for a tiny model


class Simulator(nengo.Simulator):
    """Runs any Nengo model like `nengo.Simulator`, but in one compiled loop.

    Operators that have no kernel, such as a Node's Python function, are called from
    that loop; `fallbacks` lists them. With ``optimize``, ensembles whose neuron type is
    in Python share one call.

    A large model runs on up to ``threads`` threads, whose number changes no result.
    The default is ``OMP_NUM_THREADS`` if that is set, and else all cores.
    """

    signals: Any
    _settings: tuple[int | None, bool]

    def __init__(
        self,
        network: nengo.Network | None,
        dt: float = 0.001,
        seed: int | None = None,
        model: Model | None = None,
        progress_bar: Any = True,
        optimize: bool = True,
        threads: int | None = None,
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
        if threads is not None:
            check_count(threads, "threads", 1, MAX_THREADS)
        # Nengo unpickles through this constructor, but with arguments of its own.
        self._settings = getattr(self, "_settings", (threads, bool(optimize)))
        self._program: Any = None
        self._recorders: list[Recorder] = []
        super().__init__(network, dt, seed, model, progress_bar, optimize=False)
        self.optimize = optimize

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "settings": self._settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._settings = state.get("settings", (None, False))
        super().__setstate__(state)

    @property
    def fallbacks(self) -> list[Operator]:
        """The operators that run in Python."""
        if self._program is None:
            return self._last_fallbacks
        return list(self._program.fallbacks)

    @property
    def n_steps(self) -> int:
        """How many steps are done."""
        return int(self._done.item())

    @property
    def time(self) -> float:
        """The time at the end of the last step, in seconds."""
        return float(self.n_steps * self.dt)

    def reset(self, seed: int | None = None) -> None:
        """Go back to the start, with another ``seed`` for the processes if given."""
        if self.closed:
            raise SimulatorClosed("Cannot reset closed Simulator.")
        check_seed(seed)
        if seed is not None:
            self.seed = seed
        self.rng = np.random.RandomState(self.seed)
        with compile_notice() if self._program is None else nullcontext():
            if self._program is None:
                self._prepare()
            self._program.start(self.seed, self.rng, self._ending, self._threads)
        self._probe_step_time()
        self.clear_probes()

    def _prepare(self) -> None:
        threads, merge = self._settings
        self._threads = int(threads or default_threads())
        self._program = Program(
            self.model, self.signals, self.step_order, self.dg, merge
        )
        self.signals = self._program.signals
        self._raw = self._sim_data = self.model.params = RawData(self.model.params)
        self.data = RecordedData(self._raw)
        self._clock = self.signals[self.model.step]
        self._done = self._clock.copy()  # the clock moves at the start of a step
        # Nengo's own `_probe` serves a subclass that extends it, and sparse matrices.
        self._probes_itself = type(self)._probe is not nengo.Simulator._probe or any(
            self.model.sig[probe]["in"].sparse for probe in self.model.probes
        )
        recorded = [] if self._probes_itself else self.model.probes
        self._raw.recorders = {probe: self._new_recorder(probe) for probe in recorded}
        self._recorders = list(self._raw.recorders.values())
        self._room, self._batch = 0, 1
        finish = partial(_finish, self._clock, self._done)
        self._ending = lower(Steps([*(each.step for each in self._recorders), finish]))

    def _new_recorder(self, probe: nengo.Probe) -> Recorder:
        period = 1 if probe.sample_every is None else probe.sample_every / self.dt
        signal = self.signals[self.model.sig[probe]["in"]]
        return Recorder(signal, self._clock, period)

    def _probe_step_time(self) -> None:
        self._done[...] = self._clock

    def clear_probes(self) -> None:
        """Forget all probed data."""
        for probe in self.model.probes:
            recorder = self._raw.recorders.get(probe)
            self._raw[probe] = recorder.new_samples() if recorder else []

    def close(self) -> None:
        """Free the simulation's state. Probed data stay."""
        super().close()
        if self._program is not None:
            self._last_fallbacks = self.fallbacks
        self._program, self._ending = None, []
        while self._recorders:
            self._recorders.pop().close()

    def step(self) -> None:
        """Advance by one ``dt``."""
        self._run_batch(1)

    _own_step = step

    def run(self, time_in_seconds: float, progress_bar: Any = None) -> None:
        check_number(time_in_seconds, "time_in_seconds", 0, MAX_STEPS * self.dt)
        super().run(time_in_seconds, progress_bar)

    def run_steps(self, steps: int, progress_bar: Any = None) -> None:
        """Advance by ``steps``. Ctrl-C stops after a whole step, and keeps the data."""
        check_count(steps, "steps", 1, MAX_STEPS)
        steps = int(steps)
        bar = self.progress_bar if progress_bar is None else progress_bar
        own = self.step == self._own_step
        advance = self._run_batch if own else self._call_step
        if steps <= SHORT_RUN and (bar is None or type(bar) is bool):
            # Ctrl-C cannot cut into a compiled loop.
            compiled = own and self._program and not self._program.loop.needs_python
            with nullcontext(bool) if compiled else deferred_interrupt() as interrupted:
                while steps and not interrupted():
                    steps -= advance(steps if compiled else 1)
            return

        self._check_probe_memory(steps)
        with shown_progress(bar, steps) as report, deferred_interrupt() as interrupted:
            while steps and not interrupted():
                start = time.perf_counter()
                done = advance(min(self._batch, steps))
                pace = done / max(time.perf_counter() - start, 1e-6)
                self._batch = min(int(pace * BATCH_SECONDS) + 1, 4 * self._batch)
                steps -= done
                report(done)

    def _check_probe_memory(self, steps: int) -> None:
        sizes = [recorder.bytes_for(steps) for recorder in self._recorders]
        check_memory(
            sum(sizes) + max(sizes, default=0),  # reading a probe copies its samples
            f"The probes' data of {steps:,} steps",
            "Give the probes a `sample_every`, probe fewer cells, or run in parts "
            "with `clear_probes` between them",
        )

    def _call_step(self, steps: int) -> int:
        """Stands in for `_run_batch` where `step` has been overridden."""
        self.step()
        return 1

    def _run_batch(self, steps: int) -> int:
        """Advance by ``steps``, or as far as the probes have room; says how far."""
        if self.closed:
            raise SimulatorClosed("Simulator cannot run because it is closed.")
        loop = self._program.loop  # held, since a Node may reset or close the simulator
        if self._probes_itself or (self._raw.eager and loop.needs_python):
            steps = 1
        if self._room < steps or self._clock.item() != self._done.item():
            rooms = (recorder.make_room() for recorder in self._recorders)
            self._room = min(rooms, default=MAX_STEPS)
            steps = min(steps, self._room)
        self._room -= steps
        try:
            loop.run(steps)
            if self._probes_itself:
                self._probe()
        finally:
            for recorder in self._raw.eager:
                recorder.flush()
        return steps


@kernel
def _finish(clock: Array, done: Array) -> None:
    done[()] = clock[()]
