"""The reports of experiments, sweeps and fits."""
