"""Gives a circuit the parameters of its record, in place."""

from typing import Any

import nengo
from nengo.base import NengoObject, ObjView
from nengo.connection import LearningRule
from nengo.ensemble import Neurons
from nengo.exceptions import ValidationError

from nengo_cerebellum.cerebellum import provenance
from nengo_cerebellum.cerebellum.lesion import ALL_POPULATIONS, Electrode
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.cerebellum.parameters import Parameters
from nengo_cerebellum.cerebellum.physiology import Physiology
from nengo_cerebellum.cerebellum.saved_weights.format_1 import RELEASED_PHYSIOLOGY
from nengo_cerebellum.cerebellum.saved_weights.records import (
    MismatchError,
    Record,
    owner,
    require,
)
from nengo_cerebellum.plasticity.rules import TaughtRule

# These only shape further learning, so a user may state other values than were saved.
ADJUSTABLE = (
    "teaching_delay",
    "learning_speed",
    "consolidation",
    "forgetting",
    "growing_ranges",
    "ltd",
    "ltp",
)

# A range that a search has found differs so much with the processor's rounding.
ROUNDING = 1e-4


def saved_parameters(cb: Microcomplex, record: Record) -> dict[str, Any]:
    """The circuit's arguments: those stated, then those saved, then its defaults."""
    saved, stated = dict(record["parameters"]), dict(cb.stated)
    saved["physiology"] = Physiology(**RELEASED_PHYSIOLOGY | saved["physiology"])
    physiology = stated.pop("physiology", Physiology())
    for name in physiology.stated:
        value = getattr(physiology, name)
        if name in ADJUSTABLE:
            saved["physiology"] = saved["physiology"].replace(**{name: value})
        require(name, getattr(saved["physiology"], name), value)
    if saved.get("growing_ranges"):  # then a stated range was only its start
        stated.pop("input_range", None)
        stated.pop("output_scale", None)
    for name in stated:
        if name in saved and name not in ADJUSTABLE:
            require(name, saved[name], getattr(cb.parameters, name), ROUNDING)
    if None not in (record.get("seed"), cb.seed):
        require("seed", record["seed"], cb.seed)
    if "teaching_delay" in cb.defaults:  # a fact of the loop that it is in now
        saved.pop("teaching_delay", None)
    if not cb.parameters.taught:
        saved.pop("forgetting", None)
    return cb.defaults | saved | stated


class Rebuild:
    """A ``twin`` of a circuit, made from a record, to replace the circuit's parts.

    The parts that the circuit has as attributes stay the same objects, so all that
    refers to them stays valid. Making a `Rebuild` changes nothing, and refuses what
    `carry_out` could not keep. If the parameters agree, the twin is the circuit.
    """

    def __init__(self, cb: Microcomplex, record: Record, model: nengo.Network):
        self.cb = self.twin = cb
        values = saved_parameters(cb, record)
        if Parameters(**values) == cb.parameters:
            return
        self.twin = twin = Microcomplex(
            values["size_in"],
            values["size_out"],
            defaults=values,
            label=cb.label,
            add_to_container=False,
        )
        self.lesions = [net for net in cb.networks if isinstance(net, Electrode)]
        for lesion in self.lesions:
            if lesion.treatment.population not in twin.populations:
                self._refuse(f"its {lesion.label} needs those cells")
        self.successors: dict[Any, Any] = {
            old: new
            for name, old in vars(cb).items()
            if isinstance(old, NengoObject)
            and type(new := getattr(twin, name, None)) is type(old)
        }
        ours = {*cb.parts, *(obj for net in self.lesions for obj in net.all_objects)}
        self.users = [
            user
            for user in model.all_connections + model.all_probes
            if user not in ours
        ]
        self.edits = {part: provenance.chosen(part) for part in cb.parts}
        for part, edits in self.edits.items():
            self._carry_over(part, edits)
        for user in self.users:
            for side, end in _ends(user).items():
                if not self._fits(
                    end, "size_in" if side == "post" else "size_out", user
                ):
                    self._refuse(f"{user} depends on it")

    def _refuse(self, reason: str) -> None:
        saved, here = (
            cb.parameters.values | cb.physiology.values for cb in (self.twin, self.cb)
        )
        try:
            for name in saved:
                if name not in ("physiology", "rule"):
                    require(name, saved[name], here[name], tolerance=0)
        except MismatchError as error:
            raise MismatchError(f"{error}, and {reason}") from None

    def _carry_over(self, part: NengoObject, edits: dict[str, Any]) -> None:
        """Set on the twin what the user set on a part."""
        for name, value in edits.items():
            try:
                setattr(self.successors[part], name, value)
            except (KeyError, ValidationError):
                self._refuse(f"the {name} that was set for {part} would be lost")

    def _fits(self, end: Any, size: str, user: NengoObject) -> bool:
        """Whether an ``end`` that is in the circuit is as large in the twin."""
        whole = end.obj if isinstance(end, ObjView) else end
        if owner(whole) not in self.successors:
            return owner(whole) not in self.cb.parts
        if isinstance(user, nengo.Probe) and not isinstance(end, ObjView):
            return True
        try:
            return getattr(_moved(end, self.successors), size) == getattr(end, size)
        except IndexError:
            return False

    def carry_out(self) -> None:
        cb, twin = self.cb, self.twin
        if twin is cb:
            return
        kept = {new: old for old, new in self.successors.items()}
        for new, old in kept.items():
            for name in old.params:
                _force(old, name, getattr(new, name))
        parts = [kept.get(part, part) for part in twin.parts]
        conns = [part for part in parts if isinstance(part, nengo.Connection)]
        for conn in conns:
            rule = conn.learning_rule_type
            if isinstance(rule, TaughtRule) and rule.freeze in kept:
                conn.learning_rule_type = rule.replace(freeze=kept[rule.freeze])
        moves = kept | {part: part for part in parts}
        for user in conns + self.users:  # a `learning_rule` stands for its type too
            for side, end in _ends(user).items():
                _force(user, side, _moved(end, moves))

        for kind, objects in cb.objects.items():
            others = [obj for obj in objects if obj not in cb.parts + self.lesions]
            objects[:] = [kept.get(obj, obj) for obj in twin.objects[kind]] + others
        for name, part in vars(twin).items():
            if isinstance(part, NengoObject) or name in ALL_POPULATIONS:
                setattr(cb, name, kept.get(part, part))
        of_loop = {
            k: node for k, node in cb.calibrations.items() if node not in cb.parts
        }
        cb.calibrations = of_loop | twin.calibrations
        cb.parameters, cb.parts = twin.parameters, parts
        for part in parts:
            provenance.mark(part, chosen=self.edits.get(part, {}))
        for lesion in self.lesions:
            with cb:
                Electrode(cb, lesion.treatment)


def _ends(user: NengoObject) -> dict[str, Any]:
    names = ("target",) if isinstance(user, nengo.Probe) else ("pre", "post")
    return {name: getattr(user, name) for name in names}


def _moved(end: Any, moves: dict[Any, Any]) -> Any:
    """The same part of the object that ``moves`` puts in the place of its owner."""
    if isinstance(end, ObjView):
        return _moved(end.obj, moves)[end.slice] if owner(end.obj) in moves else end
    if owner(end) not in moves:
        return end
    if isinstance(end, Neurons):
        return moves[end.ensemble].neurons
    return (
        moves[end.connection].learning_rule
        if isinstance(end, LearningRule)
        else moves[end]
    )


def _force(obj: NengoObject, name: str, value: Any) -> None:
    """Set a parameter, even one that Nengo keeps read-only."""
    getattr(type(obj), name).data[obj] = value
