"""Live pictures and a way to keep weights, for models in the Nengo GUI."""

from nengo_cerebellum.gui.keeping import keep_weights
from nengo_cerebellum.gui.repairs import repair
from nengo_cerebellum.gui.views import (
    learning_curve,
    pointing_view,
    reaching_view,
    synergy_view,
)

__all__ = [
    "keep_weights",
    "learning_curve",
    "pointing_view",
    "reaching_view",
    "repair",
    "synergy_view",
]
