"""The reports of experiments and of sweeps."""
