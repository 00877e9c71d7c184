"""Geometry on arrays of 3-vectors, through which NaN passes."""

import numpy as np

X, Y, Z = np.eye(3)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors scaled to length 1, or NaN if they have none."""
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 1e-12, length, np.nan)


def across(vectors: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The part of the vectors that is at right angles to ``axis``."""
    axis = unit(axis)
    return vectors - np.vecdot(vectors, axis)[..., None] * axis


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In radians."""
    return np.arccos(np.vecdot(unit(a), unit(b)).clip(-1, 1))


def swung(front: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A bone's ``front`` once it has swung, with no roll, between two unit vectors."""
    share = np.vecdot(front, end) / (1 + np.vecdot(start, end)).clip(min=1e-12)
    return front - share[..., None] * (start + end)


def nearest_axis(vector: np.ndarray) -> np.ndarray:
    """The one of ±x, ±y and ±z that is nearest."""
    axis = np.abs(vector).argmax()
    return np.eye(3)[axis] * np.copysign(1, vector[axis])


def typical(vectors: np.ndarray) -> np.ndarray:
    """The mean over the frames that are seen; NaN if there are none."""
    seen = vectors[np.isfinite(vectors).all(axis=1)]
    return seen.mean(axis=0) if len(seen) else np.full(vectors.shape[1], np.nan)


def is_steady(values: np.ndarray) -> bool:
    """Whether vectors, or lengths of shape (frames, 1), stay within 2 % of the mean."""
    mean = typical(values)
    stray = typical(np.linalg.norm(values - mean, axis=1, keepdims=True))
    return bool(stray[0] < 0.02 * np.linalg.norm(mean))
