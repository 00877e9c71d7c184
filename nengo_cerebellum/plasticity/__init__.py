"""Learning rules, eligibility kernels and their operators."""

from nengo_cerebellum.plasticity import builder  # noqa: F401  (registers with Nengo)
