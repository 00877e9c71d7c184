"""Loss of cells."""

import nengo
import numpy as np

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.validation import check_choice, check_number, check_seed

POPULATIONS = ("mossy", "granule", "purkinje", "nuclei", "olive")
SILENCE = -1e6  # an input that no synapse can overcome


def lesion(
    circuit: nengo.Network, population: str, share: float, onset: float, seed: int
) -> Array:
    """Inhibit a random share of a population of ``circuit``, and say which cells."""
    check_choice(population, "population", POPULATIONS)
    check_number(share, "share", 0, 1)
    check_number(onset, "onset", 0, 1e9)
    check_seed(seed)
    cells = getattr(circuit, population)
    inputs = cells[-cells.size_out :] if population == "olive" else cells.neurons
    lost = np.random.default_rng(seed).permutation(inputs.size_in)[
        : round(share * inputs.size_in)
    ]
    inhibition = np.zeros((inputs.size_in, 1))
    inhibition[lost] = SILENCE
    # In a network of its own, the lesion leaves the seeds of the circuit as they were.
    with circuit, nengo.Network(f"{population} lesion"):
        started = nengo.Node(nengo.processes.Piecewise({onset: 1}), label="onset")
        nengo.Connection(started, inputs, transform=inhibition, synapse=None)
    return np.sort(lost)
