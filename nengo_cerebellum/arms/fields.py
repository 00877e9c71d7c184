"""Viscous force fields: the force on the hand is ``field @ velocity``, in N s/m."""

from nengo_cerebellum.arms.two_link import Pair

Field = tuple[Pair, Pair]

NO_FIELD: Field = ((0.0, 0.0), (0.0, 0.0))
FIELD_1994: Field = ((-10.1, -11.2), (-11.2, 11.1))  # Shadmehr and Mussa-Ivaldi


def curl_field(strength: float) -> Field:
    """A force across the hand's motion; clockwise for a positive ``strength``."""
    return (0.0, strength), (-strength, 0.0)
