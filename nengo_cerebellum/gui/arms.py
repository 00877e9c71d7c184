"""Live pictures of the arms."""

from collections import deque
from typing import Any, ClassVar

import nengo
import numpy as np

from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.control.pointing import PointingLoop
from nengo_cerebellum.control.reaching import ReachingLoop
from nengo_cerebellum.gui.svg import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    legend,
    line,
    picture,
    text,
)
from nengo_cerebellum.gui.view import View
from nengo_cerebellum.plants.two_link import Body, hand_at, segments
from nengo_cerebellum.synergies.arm import SynergyArm
from nengo_cerebellum.validation import check_instance

Shape = tuple[Any, str, float]  # points in metres, colour and width


def reaching_view(loop: ReachingLoop) -> nengo.Node:
    """Draws the arm, its target, plan and prediction, and first and latest paths."""
    check_instance(loop, ReachingLoop, "loop")
    signals = (
        loop.arm.angles,
        loop.predicted[:2],
        loop.planner.hand,
        loop.target,
        loop.hold,
    )
    return _Reaching(loop.effector.body, "forward" in loop.circuits).node(
        "arm", *signals
    )


class _Reaching(View):
    """The whole arm, and beside it the hand's paths, enlarged."""

    PATHS, REACH = 8, 105  # how many are kept; px from the start to the farthest target

    def __init__(self, body: Body, predicts: bool):
        super().__init__()
        self.body, self.predicts = body, predicts

    def start(self) -> None:
        self.path: list[Array] = []
        self.first: list[Array] = []
        self.latest: deque[Array] = deque(maxlen=self.PATHS)
        self.home: Array | None = None
        self.reach, self.earlier = 0.1, ""  # m

    def enlarged(self, points: Any) -> Array:
        scale = np.array([1, -1]) * self.REACH / self.reach
        return np.clip((points - self.home) * scale + [370, 150], (215, 28), (519, 269))

    def draw(self, t: float, x: Array) -> str:
        upper, fore = np.array(segments(self.body, (x[0], x[1])))
        hand, plan, target, resting = upper + fore, x[4:6], x[6:8], x[8] > 0.5
        if self.home is None:
            self.home = plan.copy()
        self.reach = max(self.reach, float(np.linalg.norm(target - self.home)))
        if resting:
            self._end_path()
        else:
            self.path = [*self.path[-60:], hand]
        dots = {"target": (target, RED, 18), "plan": (plan, GREEN, 12)}
        if self.predicts:
            dots["prediction"] = np.array(hand_at(self.body, x[2:4])), ORANGE, 7
        scale = 200 / np.linalg.norm([upper, fore], axis=1).sum()
        arm = np.array([(0, 0), upper, hand, target]) * [scale, -scale] + [90, 245]
        colours = {name: colour for name, (_, colour, _) in dots.items()}
        ruler = 0.05 * self.REACH / self.reach
        return picture(
            self.size,
            line(arm[:3], GREY, 9) + line(arm[3], RED, 8),
            line([(460, 268), (460 + ruler, 268)], "#666") + text(460, 260, "5 cm"),
            self.earlier + line(self.enlarged([*self.path, hand]), BLUE, 3),
            *(
                line(self.enlarged(at), colour, size)
                for at, colour, size in dots.values()
            ),
            legend(4, 16, colours | {"first paths": "#888", "latest paths": BLUE}),
        )

    def _end_path(self) -> None:
        if self.path:
            self.latest.append(np.array(self.path))
            self.first, self.path = [*self.first, self.latest[-1]][: self.PATHS], []
            self.earlier = "".join(
                line(self.enlarged(path), colour, 2)
                for paths, colour in ((self.first, GREY), (self.latest, BLUE))
                for path in paths
            )


def synergy_view(arm: SynergyArm) -> nengo.Node:
    """Draws the 10-DoF arm, its target and its recent path from two sides."""
    check_instance(arm, SynergyArm, "arm")
    return _Synergy().node("arm", arm.arm, arm.target)


def pointing_view(loop: PointingLoop) -> nengo.Node:
    """Draws the arm with its tool, and the target where it is and where it is seen."""
    check_instance(loop, PointingLoop, "loop")
    signals = loop.arm.arm, loop.target, loop.tip, loop.seen_target
    return _Pointing().node("arm", *signals)


class _Synergy(View):
    SIDES = (("from behind", [0, 2], 95), ("from the right", [1, 2], 345))
    SCALE, NECK = 175, 150  # px per m; the collarbone's height
    NAMES: ClassVar = {"target": RED, "hand's path": BLUE}

    def start(self) -> None:
        self.path: deque[Array] = deque(maxlen=25)

    def draw(self, t: float, x: Array) -> str:
        shapes, parts = self.shapes(x.reshape(-1, 3)), [legend(4, 16, self.NAMES)]
        for title, axes, spine in self.SIDES:
            neck = np.array([spine, self.NECK])
            parts += [
                text(spine + 60, 270, title, "#666"),
                line([neck - [0, 20], neck + np.array([0, 100])], GREY, 10),
                line(neck - [0, 35], GREY, 32),
            ]
            edges = (spine - 85, 30), (spine + 160, 266)  # what is beyond stays at them
            for points, colour, width in shapes:
                pixels = (
                    np.asarray(points)[..., axes] * [self.SCALE, -self.SCALE] + neck
                )
                parts.append(line(np.clip(pixels, *edges), colour, width))
        return picture(self.size, *parts)

    def shapes(self, points: Array, end: int = 3) -> list[Shape]:
        """From the four joints, the target and so on; ``end`` leaves the trail."""
        self.path.append(points[end].copy())
        arm = np.vstack([np.zeros(3), points[:4]])
        return [(points[4], RED, 14), (arm, "#666", 6), (self.path, BLUE, 2)]


class _Pointing(_Synergy):
    SCALE = 230
    NAMES: ClassVar = _Synergy.NAMES | {"target as seen": ORANGE, "tool": GREEN}

    def shapes(self, points: Array, end: int = 5) -> list[Shape]:
        seen, tool = (points[6], ORANGE, 12), (points[[3, 5]], GREEN, 4)
        return [seen, *super().shapes(points, end), tool]
