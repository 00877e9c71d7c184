"""Control of the 10-DoF arm through three synergies, after Bockemühl and Dürr."""

from nengo_cerebellum.synergies.controller import Controller
from nengo_cerebellum.synergies.networks import (
    ControllerNetwork,
    ScoreIntegrator,
    SynergyNetwork,
)
from nengo_cerebellum.synergies.paper import Elman, FeedForward
from nengo_cerebellum.synergies.pca import Synergies
from nengo_cerebellum.synergies.stable import OutOfRangeWarning, Stable
from nengo_cerebellum.synergies.storage import load_controller, save_controller
from nengo_cerebellum.synergies.training import train_controller
from nengo_cerebellum.synergies.working_range import WorkingRange, find_working_range

__all__ = [
    "Controller",
    "ControllerNetwork",
    "Elman",
    "FeedForward",
    "OutOfRangeWarning",
    "ScoreIntegrator",
    "Stable",
    "Synergies",
    "SynergyNetwork",
    "WorkingRange",
    "find_working_range",
    "load_controller",
    "save_controller",
    "train_controller",
]
