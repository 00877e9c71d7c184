"""Learning rules, eligibility kernels and their operators."""

# Importing the builders registers them with Nengo.
from nengo_cerebellum.plasticity import build_ltp_ltd, build_taught_rule  # noqa: F401
