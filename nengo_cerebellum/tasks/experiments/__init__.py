"""Adaptation experiments on groups of model subjects, and sweeps of them."""
