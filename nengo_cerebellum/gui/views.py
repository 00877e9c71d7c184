"""Nodes that draw themselves in the GUI."""

import html
from collections import deque
from typing import Any

import nengo
import numpy as np

from nengo_cerebellum.arms.two_link import Body, hand_at, segments
from nengo_cerebellum.compiled.kernels import Array
from nengo_cerebellum.gui.svg import line, picture, text
from nengo_cerebellum.tasks.pointing.loop import PointingLoop
from nengo_cerebellum.tasks.reaching.loop import ReachingLoop
from nengo_cerebellum.tasks.synergy_arm import SynergyArm
from nengo_cerebellum.tasks.wiring import wire

FRAME = 0.04  # s of simulated time between two drawings
BLUE, ORANGE, GREEN, RED, GREY = "#17b", "#f71", "#2a2", "#d22", "#bbb"

Shape = tuple[Any, str, float]  # points in metres, colour and width


class _View:
    """A Node's function. It forgets what it has seen when time starts again."""

    def __init__(self) -> None:
        self._nengo_html_, self.drawn_at = "", np.inf

    def __call__(self, t: float, x: Array) -> None:
        if t < self.drawn_at:
            self.drawn_at = -np.inf
            self.start()
        if t - self.drawn_at >= FRAME:
            self._nengo_html_, self.drawn_at = self.draw(t, x), t

    def start(self) -> None:
        """Clear the view's memory."""

    def draw(self, t: float, x: Array) -> str:
        raise NotImplementedError

    def node(self, label: str, *sources: Any) -> nengo.Node:
        """Add the Node, with ``sources`` side by side as its input."""
        ends = np.cumsum([source.size_out for source in sources]).tolist()
        node = nengo.Node(self, size_in=ends[-1], size_out=0, label=label)
        for source, end in zip(sources, ends, strict=True):
            wire(source, node[end - source.size_out : end])
        return node


def learning_curve(
    error: Any,
    period: float,
    unit: str = "",
    scale: float = 1.0,
    label: str = "learning curve",
    when: Any = None,
) -> nengo.Node:
    """Draws ``scale`` times the RMS length of ``error``, for each ``period`` so far.

    Given a signal ``when``, only the moments at which it is 1 count.
    """
    sources = [error] if when is None else [error, when]
    curve = _Curve(period, html.escape(unit), scale, error.size_out)
    return curve.node(label, *sources)


class _Curve(_View):
    POINTS = 50

    def __init__(self, period: float, unit: str, scale: float, size: int):
        super().__init__()
        self.period, self.unit, self.scale, self.size = period, unit, scale, size

    def start(self) -> None:
        self.errors: list[float] = []
        self.squares: list[float] = []
        self.due = self.period
        self.image = picture(300, 150, text(45, 146, "error: measuring"))

    def draw(self, t: float, x: Array) -> str:
        error, when = np.split(x, [self.size])
        if (when > 0.5).all():
            self.squares.append(float(error @ error))
        if t >= self.due and self.squares:
            self.due = (t // self.period + 1) * self.period
            self.errors.append(self.scale * np.sqrt(np.mean(self.squares)))
            self.squares = []
            bins = np.array_split(self.errors, min(len(self.errors), self.POINTS))
            means = np.array([part.mean() for part in bins])
            top = max(means.max(), 1e-9)
            points = np.column_stack(
                [np.linspace(40, 295, means.size), 130 - 105 * means / top]
            )
            self.image = picture(
                300,
                150,
                line([(40, 25), (40, 130), (295, 130)], GREY),
                line(points, BLUE, 2),
                text(2, 30, f"{top:.3g}")
                + text(28, 134, "0")
                + text(260, 146, f"{t:.0f} s"),
                text(45, 146, f"error: {self.errors[-1]:.3g} {self.unit}"),
            )
        return self.image


def reaching_view(loop: ReachingLoop) -> nengo.Node:
    """Draws the arm with its target, plan, prediction and fading earlier paths."""
    signals = (
        loop.arm.angles,
        loop.predicted[:2],
        loop.planner.hand,
        loop.target,
        loop.hold,
    )
    return _Reaching("forward" in loop.circuits).node("arm", *signals)


class _Reaching(_View):
    def __init__(self, predicts: bool):
        super().__init__()
        self.predicts = predicts

    def start(self) -> None:
        self.path: list[Array] = []
        self.earlier: deque[list[Array]] = deque(maxlen=8)
        self.faded = ""

    @staticmethod
    def pixels(point: Any) -> Array:
        return np.multiply(point, [650, -650]) + np.array([110, 410])

    def draw(self, t: float, x: Array) -> str:
        upper, fore = np.array(segments(Body(), (x[0], x[1])))
        shoulder, elbow, hand = self.pixels([(0, 0), upper, upper + fore])
        if x[8] < 0.5:
            if not self.path or np.abs(hand - self.path[-1]).max() > 5:
                self.path.append(hand)
        elif self.path:
            self.earlier.appendleft(self.path[:30])
            self.faded = "".join(
                line(p, BLUE, 2, 0.9 - i / 10) for i, p in enumerate(self.earlier)
            )
            self.path = []
        dots: dict[str, Any] = {
            "target": (x[6:8], RED, 16),
            "plan": (x[4:6], GREEN, 10),
        }
        if self.predicts:
            dots["prediction"] = hand_at(Body(), x[2:4]), ORANGE, 6
        return picture(
            290,
            425,
            line([shoulder, elbow, hand], GREY, 12),
            self.faded + line([*self.path[-30:], hand], BLUE, 3),
            *(
                line(self.pixels(point), colour, size)
                + text(5, 350 + 16 * i, name, colour)
                for i, (name, (point, colour, size)) in enumerate(dots.items())
            ),
        )


def synergy_view(arm: SynergyArm) -> nengo.Node:
    """Draws the 10-DoF arm, its target and its recent path from two sides."""
    return _Synergy().node("arm", arm.arm, arm.target)


def pointing_view(loop: PointingLoop) -> nengo.Node:
    """Draws the arm with its tool, and the target where it is and where it is seen."""
    signals = loop.arm.arm, loop.target, loop.tip, loop.seen_target
    return _Pointing().node("arm", *signals)


class _Synergy(_View):
    SIDES = (("from behind", [0, 2], 70), ("from the right", [1, 2], 330))

    def start(self) -> None:
        self.path: deque[Array] = deque(maxlen=25)

    def draw(self, t: float, x: Array) -> str:
        shapes, parts = self.shapes(x.reshape(-1, 3)), []
        for title, axes, left in self.SIDES:
            parts += [
                text(left - 30, 14, title),
                line([(left, 120), (left, 290)], GREY, 14),
                line([left, 100], GREY, 44),
            ]
            for points, colour, width in shapes:
                pixels = np.asarray(points)[..., axes] * [250, -250] + [left, 150]
                parts.append(line(pixels, colour, width))
        return picture(540, 310, *parts, self.legend())

    def shapes(self, points: Array, end: int = 3) -> list[Shape]:
        """From the four joints, the target and so on; ``end`` leaves the trail."""
        self.path.append(points[end].copy())
        arm = np.vstack([np.zeros(3), points[:4]])
        return [(points[4], RED, 16), (arm, "#666", 8), (self.path, BLUE, 2)]

    def legend(self) -> str:
        return ""


class _Pointing(_Synergy):
    def shapes(self, points: Array, end: int = 5) -> list[Shape]:
        seen, tool = (points[6], ORANGE, 12), (points[[3, 5]], GREEN, 4)
        return [seen, *super().shapes(points, end), tool]

    def legend(self) -> str:
        names = {"target": RED, "as seen": ORANGE, "tool": GREEN}
        return "".join(
            text(5, 260 + 16 * i, *entry) for i, entry in enumerate(names.items())
        )
