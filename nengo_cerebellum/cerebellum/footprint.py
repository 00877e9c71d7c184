"""The memory that microcomplexes take, known before anything is allocated."""

import nengo

from nengo_cerebellum.compiled.signals import padded
from nengo_cerebellum.compiled.simd import LANES
from nengo_cerebellum.memory import check_memory

# Bytes, with what building needs for a while.
PER_SYNAPSE = 4
PER_PES_WEIGHT = 40
PER_GRANULE = 200
PER_GRANULE_AND_INPUT = 16  # to draw the dendrites
PER_NUCLEAR_SYNAPSE = 48


def checked_footprint(
    size_in: int, size_out: int, n_granule: int, n_purkinje: int, rule: object
) -> int:
    """A new microcomplex's bytes, if they fit beside those in the open network."""
    weights = PER_SYNAPSE * padded(n_purkinje, LANES)
    if isinstance(rule, nengo.PES):
        weights = PER_PES_WEIGHT * size_out
    cell = PER_GRANULE + max(weights, PER_GRANULE_AND_INPUT * size_in)
    nuclear = PER_NUCLEAR_SYNAPSE * int(n_purkinje) ** 2 // (4 * int(size_out))
    own = int(n_granule) * int(cell) + nuclear

    around = nengo.Network.context[0].all_networks if nengo.Network.context else []
    others = [network.footprint for network in around if hasattr(network, "footprint")]
    subject = f"A Microcomplex of {n_granule:,} granule × {n_purkinje:,} Purkinje cells"
    if others:
        subject += f", with the {len(others)} before it in the model,"
    check_memory(own + sum(others), subject, "Use fewer granule or Purkinje cells")
    return own
