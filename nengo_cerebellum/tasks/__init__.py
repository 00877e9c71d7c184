"""Whole closed-loop models, and the protocols that drive them."""
