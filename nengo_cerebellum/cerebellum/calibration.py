"""The biases and fixed weights that give the set rates and the output's scale."""

import math

from nengo_cerebellum.cerebellum import mossy
from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.cerebellum.zones import Zones
from nengo_cerebellum.compiled.kernels import Array

TAU_RC = 0.02  # s, of Purkinje and nuclear cells
TAU_REF = 0.001  # s
PURKINJE_SWING = 0.5  # change of rate at full output, as a share of the resting rate
NUCLEAR_SWING = 0.7
HEADROOM = 4.0  # outputs that the parallel fibre weights span, either way
MOSSY_SHARE = 0.3  # of the nuclei's resting input
SPREAD = 0.15  # of the biases, so that the cells do not fire in step


def current_for(rate: float) -> float:
    """The steady input at which a Purkinje or nuclear cell fires at ``rate``."""
    return -1 / math.expm1((TAU_REF - 1 / rate) / TAU_RC)


def _swing(rate: float, share: float) -> float:
    return (current_for(rate * (1 + share)) - current_for(rate * (1 - share))) / 2


def _biases(rate: float, zones: Zones) -> Array:
    """Alike in all zones, so that the output starts at 0."""
    return 1 + (current_for(rate) - 1) * (1 + SPREAD * zones.places)


class Calibration:
    """Each weight is the sum over all of a cell's synapses of that kind."""

    def __init__(
        self, physiology: Physiology, purkinje_zones: Zones, nuclear_zones: Zones
    ):
        purkinje, nuclear = physiology.purkinje_rate, physiology.nuclear_rate
        self.purkinje_swing = _swing(purkinje, PURKINJE_SWING)
        self.parallel_fibres = HEADROOM * self.purkinje_swing / physiology.granule_rate
        self.purkinje_bias = _biases(purkinje, purkinje_zones)

        inhibition = _swing(nuclear, NUCLEAR_SWING) / PURKINJE_SWING
        excitation = MOSSY_SHARE * current_for(nuclear)
        self.purkinje_to_nuclei = -inhibition / purkinje
        self.mossy_to_nuclei = excitation / mossy.central_rates(physiology).mean()
        self.nuclear_bias = _biases(nuclear, nuclear_zones) + inhibition - excitation
        self.output_per_hz = 1 / (2 * NUCLEAR_SWING * nuclear)
