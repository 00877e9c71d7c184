"""Read users' files as recordings of one arm."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from nengo.utils.numpy import is_number

from nengo_cerebellum.files import FileError, PathLike
from nengo_cerebellum.mocap import angles, markers, skeletons
from nengo_cerebellum.mocap.bvh import read_bvh
from nengo_cerebellum.mocap.c3d import read_c3d
from nengo_cerebellum.mocap.captures import Angles, Capture, Points, Pose
from nengo_cerebellum.mocap.conventions import CONVENTIONS, FOREARM_ALIASES
from nengo_cerebellum.mocap.names import SIDES, MissingPartError
from nengo_cerebellum.mocap.recording import Recording
from nengo_cerebellum.mocap.tables import read_table
from nengo_cerebellum.mocap.units import metres_per_unit
from nengo_cerebellum.validation import check_choice, check_instance

MAX_BYTES = 100_000_000
USUAL_RATE = 100.0  # Hz, for files with no clock
_RATES = (1, 10_000)  # Hz

_READERS: dict[str, Callable[[Path], Capture]] = {".bvh": read_bvh, ".c3d": read_c3d}
_READERS |= dict.fromkeys([".trc", ".mot", ".sto", ".csv", ".tsv", ".txt"], read_table)
_PARTS = {*markers.ARM, *markers.TRUNK, *skeletons.ARM, *skeletons.TRUNK}
_PARTS |= {*angles.OWN_NAMES, *FOREARM_ALIASES}
_PARTS |= {part for convention in CONVENTIONS for part in convention.aliases}


def read_recordings(
    paths: PathLike | Iterable[PathLike],
    *,
    side: str | None = None,
    names: Mapping[str, str] | None = None,
    rate: float | None = None,
) -> list[Recording]:
    """Read BVH, C3D, TRC, MOT, STO or CSV files of one subject.

    Parameters
    ----------
    paths
        Each file is one recording, except that CSV files with one segment's pose each
        form one recording per folder.
    side
        "right" or "left". By default the arm whose hand moves more over all files.
    names
        The file's name for each part that is not recognised: ``{"elbow": "M7"}``.
    rate
        Frames per second, for files that have no time column.
    """
    names = {} if names is None else names
    check_instance(names, Mapping, "names")
    check_choice(side, "side", (None, *SIDES))
    if rate is not None and not (is_number(rate) and _RATES[0] <= rate <= _RATES[1]):
        raise ValueError(
            f"The rate is {rate!r}; give frames per second, from 1 to 10,000."
        )
    if unknown := names.keys() - _PARTS:
        raise ValueError(
            f"{min(unknown)!r} is no part of the arm. The parts are: "
            f"{', '.join(sorted(_PARTS))}."
        )
    files = (
        [paths] if isinstance(paths, str) or not isinstance(paths, Iterable) else paths
    )
    arms = []
    for path, capture in _captures([Path(file) for file in files]):
        with _naming(path):
            arms.append(
                _arms(path.name, capture, [side] if side else SIDES, names, rate)
            )
    if not arms:
        raise ValueError("No files were given.")
    travel: Counter = Counter()
    for pair in arms:
        travel.update({s: np.nanstd(arm.hand, axis=0).sum() for s, arm in pair.items()})
    # Round, so that names without a side, which serve as both, mean the right arm.
    active = max(SIDES, key=lambda s: round(travel[s], 6))
    return [pair.get(active) or next(iter(pair.values())) for pair in arms]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise FileError(f"Cannot use {path}: {error}") from error


def _captures(paths: list[Path]) -> Iterator[tuple[Path, Points | Angles]]:
    segments: dict[Path, dict[str, Pose]] = defaultdict(dict)
    for path in paths:
        with _naming(path):
            if path.is_dir():
                raise ValueError("it is a folder. Name the files in it.")
            if not path.is_file():
                raise ValueError("there is no such file.")
            if path.suffix.lower() not in _READERS:
                raise ValueError(f"its name must end in one of {', '.join(_READERS)}.")
            if (size := path.stat().st_size) > MAX_BYTES:
                raise ValueError(
                    f"it has {size / 1e6:,.0f} MB, and the limit is "
                    f"{MAX_BYTES / 1e6:.0f} MB. Export a shorter stretch."
                )
            capture = _READERS[path.suffix.lower()](path)
        if isinstance(capture, Pose):
            segments[path.resolve().parent][path.stem] = capture
        else:
            yield path, capture
    for folder, poses in segments.items():
        with _naming(folder):
            skeleton = skeletons.join_poses(poses)
        yield folder, skeleton


def _arms(
    name: str,
    capture: Points | Angles,
    sides: Iterable[str],
    names: Mapping[str, str],
    rate: float | None,
) -> dict[str, Recording]:
    """Each of these arms that the capture holds whole."""
    time, notes = _clock(capture, rate)
    arms, errors = {}, []
    for side in sides:
        try:
            arm = _arm(capture, time, side, names)
        except MissingPartError as error:
            errors.append(error)
        else:
            arm.name, arm.side, arm.notes = name, side, notes + arm.notes
            arms[side] = arm
    if not arms:
        raise min(errors, key=lambda error: len(str(error)))  # the most complete arm
    return arms


def _arm(
    capture: Points | Angles, time: np.ndarray, side: str, names: Mapping[str, str]
) -> Recording:
    if isinstance(capture, Angles):
        arm = angles.arm_from_angles(capture, time, side, names)
    elif capture.rotations:
        arm = skeletons.arm_from_skeleton(capture, time, side, names)
    else:
        arm = markers.arm_from_markers(capture, time, side, names)
    hidden = ~np.isfinite(arm.points).all(axis=(1, 2))
    if hidden.all():
        raise MissingPartError("no frame shows the whole arm and its trunk.")
    if hidden.any():
        arm.points[hidden] = np.nan
        arm.notes.append(
            f"Gaps too long to bridge cover {hidden.mean():.0%} of a file."
        )
    if isinstance(capture, Points):
        scale, notes = metres_per_unit(arm.lengths[1:3].sum(), capture.unit)
        arm.points *= scale
        arm.notes += notes
    return arm


def _clock(
    capture: Points | Angles, rate: float | None
) -> tuple[np.ndarray, list[str]]:
    if capture.time is None:
        series = capture.positions if isinstance(capture, Points) else capture.columns
        frames = np.arange(len(next(iter(series.values()), ())))
        guess = f"No time column: taken as {USUAL_RATE:.0f} Hz (see --rate)."
        return frames / (rate or USUAL_RATE), [] if rate else [guess]
    steps = np.diff(capture.time)
    if not len(steps):
        raise ValueError("it has only one frame.")
    if not (steps > 0).all():
        frame = np.argmin(steps > 0)
        raise ValueError(
            f"its time must rise, but goes from {capture.time[frame]:g} to "
            f"{capture.time[frame + 1]:g} at frame {frame + 2}. Mend that row, or give "
            "each trial a file of its own."
        )
    if not _RATES[0] < 1 / np.median(steps) <= _RATES[1]:
        raise ValueError(
            f"its frames are {np.median(steps):g} s apart. Give time in seconds, or "
            "name the column 'time (ms)'."
        )
    return capture.time, []
