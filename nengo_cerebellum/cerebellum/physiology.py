"""How the circuit's cells are tuned, and how fast they fire."""

from typing import Any, Self

from nengo_cerebellum.validation import (
    CheckedParam,
    Description,
    check_count,
    check_number,
    check_positive,
)

DENDRITES = 4  # mossy fibres per granule cell

IN_VIVO = {
    "tuning_width": 0.5,
    "granule_rate": 0.8,
    "purkinje_rate": 85.0,
    "nuclear_rate": 58.0,
    "nuclear_swing": 0.95,
    "olive_rate": 1.0,
    "olive_range": 0.07,
    "learning_rate": 0.0004,
    "memory": 1.2,
    "brush_drive": 1.3,
    "golgi_rate": 10.0,
    "interneuron_rate": 20.0,
    "olive_coupling": 30.0,
    "pause": 0.002,
    "irregularity": 0.3,
    "purkinje_irregularity": 0.12,
    "diversity": 0.3,
    "granule_diversity": 0.2,
    "savings": 1.0,
    "granule_cells": 12_000,
    "purkinje_cells": 400,
    "consolidation": 0.02,
}


class Physiology(Description):
    """How a `Microcomplex` codes its signals, and which layers it has. Rates are in Hz.

    The defaults are tuned together, and serve every task. So are those of `in_vivo`.

    Attributes
    ----------
    fibres_per_input, ramps_per_input
        Mossy fibres with Gaussian tuning, and pairs whose rates rise and fall with the
        input. Only a circuit of more than three inputs has ramps.
    tuning_width
        Standard deviation of a fibre's tuning, where the input's range is ±1.
    mossy_rate
        A fibre's rate at its preferred value.
    mossy_lead
        Seconds by which fibres anticipate their input, against the circuit's lag.
    inputs_per_granule
        How many inputs a cell's four fibres come from. Fewer generalise further.
    granule_rate
        The mean rate at which Golgi inhibition holds the granule cells.
    purkinje_rate
        The rate of a Purkinje cell that has learned nothing.
    nuclear_rate
        The rate of the nuclear cells at an output of 0.
    olive_rate
        An olive cell's rate at an error of 0. It ranges from 0 to twice this.
    olive_range
        The error at which the olive saturates, as a share of ``output_scale``.
    tau_rc, tau_ref
        Membrane and refractory time of Purkinje and nuclear cells, in seconds. The
        nearer they are to perfect integrators, the less slow noise they add.
    tau_inhibition
        Seconds in which a Purkinje cell's inhibition of the nuclei decays.
    turnover
        The share of granule cells that draw new fibres in each second of large error.
        Only a circuit of more than eight inputs rewires, and only without ``salience``
        and ``memory``.
    learning_rate
        The rule's α, before ``learning_speed`` and ``teaching_delay`` change it.
    memory
        Seconds for which brush cells tell the time since an input changed; 0 for none.
    brush_drive
        The most that a brush cell adds to a granule cell's input, in thresholds. It
        falls as (3 / inputs)² where there are more than three.
    golgi_rate, interneuron_rate
        The resting rates of spiking Golgi cells and molecular-layer interneurons. With
        None, each is one graded pool.
    olive_coupling
        The rate, per second, at which gap junctions pull the olive's cells into step.
        With None they fire by a schedule, and free of noise.
    pause
        Seconds in which the current decays that silences a Purkinje cell after a
        complex spike. The cell is held for about four times that; 0 for no pause.
    irregularity, purkinje_irregularity
        The CV of the intervals that a cell's own noise gives: to nuclear cells, Golgi
        cells and interneurons, and to Purkinje cells. Spiking interneurons add to that.
    diversity
        The share by which those cells' resting rates differ from their mean, at most.
    granule_diversity
        Standard deviation of the granule cells' biases, in thresholds.
    savings
        The share by which the nuclei's answer to the cortex grows with use.
    nuclear_swing
        The share by which the nuclear cells' rate changes at full output.
    granule_cells, purkinje_cells, consolidation
        The least that a circuit has where it does not state its own: granule cells per
        root of its inputs, Purkinje cells per output, and the rate of consolidation.
    ltd, ltp, transmission, inhibition
        For knock-outs, the share that is left: of the parallel fibres' LTD, LTP and
        strength, and of the Purkinje cells' inhibition, for which weaker fibres make up
        from birth.
    """

    # A new field needs its released value in `format_1.RELEASED_PHYSIOLOGY`.
    fibres_per_input = CheckedParam(check_count, 1, 10_000, default=50)
    tuning_width = CheckedParam(check_positive, 2, default=0.35)
    mossy_rate = CheckedParam(check_positive, 500, default=250.0)
    mossy_lead = CheckedParam(check_positive, 1, default=0.034)
    inputs_per_granule = CheckedParam(check_count, 1, DENDRITES, default=DENDRITES)
    granule_rate = CheckedParam(check_positive, 100, default=8.0)
    purkinje_rate = CheckedParam(check_positive, 200, default=90.0)
    nuclear_rate = CheckedParam(check_positive, 200, default=110.0)
    olive_rate = CheckedParam(check_positive, 50, default=5.0)
    olive_range = CheckedParam(check_positive, 100, default=0.15)
    ramps_per_input = CheckedParam(check_count, 0, 10_000, default=8)
    tau_rc = CheckedParam(check_number, 0.01, 1, default=0.2)
    tau_ref = CheckedParam(check_number, 0, 0.002, default=0.0)
    tau_inhibition = CheckedParam(check_number, 0.001, 0.02, default=0.005)
    turnover = CheckedParam(check_number, 0, 0.25, default=0.05)
    learning_rate = CheckedParam(check_positive, 0.01, default=0.002)
    memory = CheckedParam(check_number, 0, 10, default=0.0)
    brush_drive = CheckedParam(check_positive, 10, default=6.0)
    golgi_rate = CheckedParam(check_number, 1, 100, default=None)
    interneuron_rate = CheckedParam(check_number, 1, 100, default=None)
    olive_coupling = CheckedParam(check_number, 0, 100, default=None)
    pause = CheckedParam(check_number, 0, 0.05, default=0.0)
    irregularity = CheckedParam(check_number, 0, 1, default=0.0)
    purkinje_irregularity = CheckedParam(check_number, 0, 1, default=0.0)
    diversity = CheckedParam(check_number, 0, 0.9, default=0.15)
    granule_diversity = CheckedParam(check_number, 0, 1, default=0.0)
    savings = CheckedParam(check_number, 0, 5, default=0.0)
    nuclear_swing = CheckedParam(check_number, 0.1, 0.95, default=0.7)
    granule_cells = CheckedParam(check_count, 0, 10**7, default=0)
    purkinje_cells = CheckedParam(check_count, 0, 1000, default=0)
    consolidation = CheckedParam(check_number, 0, 1, default=0.0)
    ltd = CheckedParam(check_number, 0, 1, default=1.0)
    ltp = CheckedParam(check_number, 0, 1, default=1.0)
    transmission = CheckedParam(check_number, 0.01, 1, default=1.0)
    inhibition = CheckedParam(check_number, 0, 1, default=1.0)

    @classmethod
    def in_vivo(cls, **changes: Any) -> Self:
        """Cells that fire as those of an awake mouse do, with any fields changed.

        All layers spike, the granular layer keeps time, and the nuclei consolidate.
        """
        return cls(**IN_VIVO | changes)
