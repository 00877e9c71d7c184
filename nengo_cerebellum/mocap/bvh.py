"""Read a BVH file as a skeleton."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pybvh
from scipy.spatial.transform import Rotation

from nengo_cerebellum.mocap.captures import Points
from nengo_cerebellum.text import numbers, read_lines

_FRAME_TIME = re.compile(r"\s*frame\s+time\s*:\s*(\S+)\s*", re.IGNORECASE)


def read_bvh(path: Path) -> Points:
    """Every joint's position and rotation. The rows count, not the `Frames:` line."""
    lines = read_lines(path)
    for end, line in enumerate(lines):  # noqa: B007
        if match := _FRAME_TIME.fullmatch(line):
            break
    else:
        raise ValueError("it has no 'Frame Time:' line: it is cut off, or not BVH.")
    joints, channels = _hierarchy(lines[:end])
    width = sum(map(len, channels))
    rows = [(n, row) for n, row in enumerate(lines[end + 1 :], end + 2) if row.strip()]
    values = numbers(rows, " ", list(range(width)), width)
    if len(values) < 2 or np.isnan(values).any():
        raise ValueError("it needs at least two frames, with a number in each channel.")

    skeleton = Points(np.arange(len(values)) * float(match[1].replace(",", ".")), {})
    columns = iter(values.T)
    for joint, names in zip(joints, channels, strict=True):
        position = np.tile(np.asarray(joint.offset, dtype=float), (len(values), 1))
        order, angles = "", []
        for name, column in zip(names, columns, strict=False):
            if name.endswith("POSITION"):
                position[:, "XYZ".index(name[0])] = column
            else:
                order += name[0]
                angles.append(column)
        rotation = Rotation.identity(len(values))
        if order:
            rotation = Rotation.from_euler(order, np.transpose(angles), degrees=True)
        if joint.parent is not None:
            parent = skeleton.parents[joint.name] = joint.parent.name
            carrier = skeleton.rotations[parent]
            position = skeleton.positions[parent] + carrier.apply(position)
            rotation = carrier * rotation
        skeleton.positions[joint.name] = position
        skeleton.rotations[joint.name] = rotation
    return skeleton


def _hierarchy(lines: list[str]) -> tuple[list, list[list[str]]]:
    """The joints, and each one's channels.

    pybvh refuses a wrong frame count and all but the usual channels, which are both
    common. It is therefore given the hierarchy alone, with one still frame.
    """
    channels: list[list[str]] = []
    still = []
    for line in lines:
        words = line.split()
        if words[:1] == ["CHANNELS"]:
            root = "3" if channels else "6 Xposition Yposition Zposition"
            still.append(f"CHANNELS {root} Xrotation Yrotation Zrotation")
            channels.append([word.upper() for word in words[2:]])
        elif words[:1] in (["ROOT"], ["JOINT"]):
            still.append(f"{words[0]} {'_'.join(words[1:])}")
        elif words[:1] != ["Frames:"]:
            still.append(line)
    still += ["Frames: 1", "Frame Time: 1", "0 " * (3 + 3 * len(channels))]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "hierarchy.bvh")
        copy.write_text("\n".join(still), errors="replace")
        try:
            nodes = pybvh.read_bvh_file(copy, world_up="+y").nodes
        except ValueError as error:
            reason = str(error).replace(f" in file {copy}", "").replace(str(copy), "it")
            raise ValueError(f"its hierarchy is malformed ({reason}).") from None
    return [node for node in nodes if not node.is_end_site()], channels
