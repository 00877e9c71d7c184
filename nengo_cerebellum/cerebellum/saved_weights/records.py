"""The cells, wiring and learned arrays of a circuit or connection, as a record.

A record's entries are checked and loaded where present, as format 1 has only some.
"""

import contextlib
import hashlib
from typing import Any

import nengo
import numpy as np
from nengo.connection import LearningRule
from nengo.dists import Choice
from nengo.ensemble import Neurons
from nengo.params import FrozenObject, iter_params

from nengo_cerebellum.cerebellum import provenance
from nengo_cerebellum.cerebellum.microcomplex import Microcomplex
from nengo_cerebellum.cerebellum.rewiring import Rewiring
from nengo_cerebellum.compiled.process import process_state
from nengo_cerebellum.plasticity.rules import TaughtRule
from nengo_cerebellum.plasticity.weights import check_readable, learned_weights
from nengo_cerebellum.spiking.cells import Cells, rules_of
from nengo_cerebellum.spiking.projection import Projection
from nengo_cerebellum.spiking.transforms import LearnedEncoders, WeightMatrix

Record = dict[str, Any]

# What the cells are, and the parameters that their gains, biases and encoders follow.
READ_ONLY = ("n_neurons", "dimensions", "tau_synapse")
CONSTANTS = ("seed", "radius", "neuron_type")
TUNING = ("encoders", "normalize_encoders", "gain", "bias", "intercepts", "max_rates")


class MismatchError(Exception):
    """A difference between a record and the model."""


def require(name: str, saved: Any, here: Any, tolerance: float = 1e-9) -> None:
    """Refuse a value that is not the saved one."""
    saved, here = describe(saved), describe(here)
    numeric = all(np.asarray(value).dtype.kind == "f" for value in (saved, here))
    comparable = numeric and np.shape(saved) == np.shape(here)
    if not (np.allclose(saved, here, tolerance, 0) if comparable else saved == here):
        raise MismatchError(
            f"{name} is {_show(saved)} in the file and {_show(here)} here"
        )


def describe(value: Any) -> Any:
    """``value`` as JSON holds it, with only a digest of a large array."""
    if isinstance(value, FrozenObject):
        params = {name: getattr(value, name) for name in iter_params(value)}
        return {"type": type(value).__name__} | describe(params)
    if isinstance(value, dict):
        return {name: describe(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.size > 200:
        digest = hashlib.sha256(value.astype(float).tobytes()).hexdigest()
        return f"array {value.shape} #{digest[:16]}"
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    return (
        value if isinstance(value, str | int | float | None) else type(value).__name__
    )


def _show(value: Any) -> str:
    if not (isinstance(value, dict) and "type" in value):
        return str(value)
    params = (f"{k}={_show(item)}" for k, item in value.items() if k != "type")
    return f"{value['type']}({', '.join(params)})"


def owner(end: Any) -> Any:
    """The ensemble, node or connection that the end of a connection is part of."""
    if isinstance(end, Neurons):
        return end.ensemble
    return end.connection if isinstance(end, LearningRule) else end


def _parts(site: Any) -> dict[str, dict[str, Any]]:
    """The objects of a circuit or connection, by their names in its record."""
    if not isinstance(site, Microcomplex):
        ends = {"pre": owner(site.pre_obj), "post": owner(site.post_obj)}
        cells = {
            name: end
            for name, end in ends.items()
            if isinstance(end, nengo.Ensemble) and not isinstance(end, Cells)
        }
        return {"cells": cells, "wiring": {}, "learned": {"connection": site}}
    name = provenance.given_label
    conns = [part for part in site.parts if isinstance(part, nengo.Connection)]
    return {
        "cells": {name(part): part for part in site.parts if isinstance(part, Cells)},
        "wiring": {
            name(conn) or f"{name(owner(conn.pre))} to {name(owner(conn.post))}": conn
            for conn in conns
            if isinstance(conn, Projection | Rewiring)
        },
        "learned": {name(conn): conn for conn in conns if rules_of(conn)},
    }


def record_parts(sim: nengo.Simulator, site: Any) -> Record:
    """What a circuit or connection is in ``sim``, and has learned there."""
    parts = _parts(site)
    check_readable(sim, getattr(site, "parallel_fibres", site))
    record = {
        "cells": {k: _record_cells(sim, cells) for k, cells in parts["cells"].items()},
        "wiring": {k: _record_wiring(sim, c) for k, c in parts["wiring"].items()},
        "learned": {k: _record_learned(sim, c) for k, c in parts["learned"].items()},
    }
    if isinstance(site, Microcomplex):
        values = site.parameters.values | {"physiology": site.physiology.values}
        del values["rule"]
        ranges = {k: v.tolist() for k, v in site.ranges_in(sim).items()}
        record |= {"parameters": describe(values) | ranges, "seed": describe(site.seed)}
        record["calibrations"] = {
            name: {k: process_state(sim, node)[k].copy() for k in node.output.kept}
            for name, node in site.calibrations.items()
        }
    return record


def check_parts(site: Any, record: Record, seeds: dict[nengo.Ensemble, int]) -> None:
    """Refuse a record that `load_parts` cannot load. ``seeds`` collects the cells'."""
    parts = _parts(site)
    require("what learns", sorted(record["learned"]), sorted(parts["learned"]))
    for name, saved in record["learned"].items():
        _check_learned(parts["learned"][name], saved)
    for name, saved in record["cells"].items():
        cells = parts["cells"].get(name)
        if cells is None:
            if isinstance(site, Microcomplex) or "bias" in saved:
                raise MismatchError(f"{name} is an Ensemble in the file, but not here")
            continue  # a circuit's cells, which format 1 lists again
        _check_cells(cells, name, saved)
        if seeds.setdefault(cells, saved["seed"]) != saved["seed"]:
            raise MismatchError(f"{cells} stands for two ensembles of the file")
    for name, saved in record["wiring"].items():
        conn = parts["wiring"][name]
        _try(conn, saved)
        if "sources" in saved:
            sources, (n_post, n_pre) = saved["sources"], conn.transform.shape
            require(f"the shape of {name}", sources.shape, (n_post, conn.fan_in))
            if sources.min() < 0 or sources.max() >= n_pre:
                raise ValueError(f"{name} starts at cells that do not exist")
            if "sources" in provenance.chosen(conn):
                require(name, sources, provenance.unloaded(conn, "sources"))
    for node, saved in _calibrations(site, record):
        fresh = node.output.initial_state(node.size_in, 0.001)
        for name, array in saved.items():
            require(f"the shape of {node.label}.{name}", array.shape, fresh[name].shape)


def _calibrations(site: Any, record: Record) -> list[tuple[nengo.Node, Record]]:
    nodes, saved = getattr(site, "calibrations", {}), record.get("calibrations", {})
    return [(node, saved.get(name, {})) for name, node in nodes.items()]


def load_parts(site: Any, record: Record) -> None:
    """Set what a checked record holds."""
    parts = _parts(site)
    for name, cells in parts["cells"].items():
        if name in record["cells"]:
            provenance.load(cells, _cell_values(cells, record["cells"][name]))
    for name, saved in record["wiring"].items():
        provenance.load(parts["wiring"][name], saved)
    for name, saved in record["learned"].items():
        conn = parts["learned"][name]
        provenance.load(conn, _learned_values(conn, saved))
    for node, saved in _calibrations(site, record):
        node.output.saved = saved


def _try(obj: Any, values: dict[str, Any]) -> None:
    """Have Nengo check the ``values`` without setting them."""
    for name, value in values.items():
        getattr(type(obj), name).coerce(obj, value)


def _record_wiring(sim: nengo.Simulator, conn: Projection | Rewiring) -> Record:
    if isinstance(conn, Projection) and not conn.movable:
        return sim.model.params[conn].solver_info
    name = "spikes" if isinstance(conn, Rewiring) else "sources"
    return {name: sim.signals[sim.model.sig[conn][name]].copy()}


def _record_cells(sim: nengo.Simulator, cells: nengo.Ensemble) -> Record:
    built = sim.model.params[cells]
    record = {
        k: getattr(cells, k) for k in (*READ_ONLY, *CONSTANTS) if hasattr(cells, k)
    }
    record["tuning"] = {name: provenance.unloaded(cells, name) for name in TUNING}
    record = describe(record | {"seed": sim.model.seeds[cells]})
    if isinstance(cells, Cells):  # whose encoders are all 1, and mostly their gains
        gain = {"gain": built.gain} if (built.gain != 1).any() else {}
        return record | gain | {"bias": built.bias}
    return record | {k: getattr(built, k) for k in ("gain", "bias", "encoders")}


def _check_cells(cells: nengo.Ensemble, name: str, saved: Record) -> None:
    described = saved | saved.get("tuning", {})
    fixed = {key: getattr(cells, key, None) for key in READ_ONLY}
    for key, value in (fixed | provenance.chosen(cells)).items():
        if key in described:
            require(f"{name}.{key}", described[key], value)
    _try(cells, _cell_values(cells, saved))


def _cell_values(cells: nengo.Ensemble, saved: Record) -> dict[str, Any]:
    values = {name: saved[name] for name in CONSTANTS if name in saved}
    if "neuron_type" in saved:
        own = provenance.unloaded(cells, "neuron_type")
        values["neuron_type"] = _neuron_type(saved["neuron_type"], own)
    if saved.get("bias") is None:
        return values
    if isinstance(cells, Cells):
        # One bias is drawn as the circuit draws it, so that voltages start the same.
        bias = saved["bias"]
        values |= {"gain": saved["gain"]} if "gain" in saved else {}
        return values | {"bias": bias if np.ptp(bias) else Choice(bias[:1])}
    values |= {name: saved[name] for name in ("gain", "bias", "encoders")}
    unused = {k: getattr(type(cells), k).default for k in ("intercepts", "max_rates")}
    return values | unused | {"normalize_encoders": False}


def _neuron_type(saved: Record, own: Any) -> Any:
    """The model's ``own`` type if it fits, or else Nengo's that was saved."""
    kind = getattr(nengo.neurons, saved["type"], None)
    if describe(own) != saved and kind and issubclass(kind, nengo.neurons.NeuronType):
        with contextlib.suppress(TypeError):  # it takes more than numbers
            own = kind(**{k: v for k, v in saved.items() if isinstance(v, int | float)})
    require("neuron_type", saved, own)
    return own


def _record_learned(sim: nengo.Simulator, conn: nengo.Connection) -> Record:
    record: Record = {"slices": _slices(conn)}
    targets = _targets(conn)
    if "encoders" in targets:
        record["encoders"] = sim.signals[
            sim.model.sig[conn.post_obj]["encoders"]
        ].copy()
    if "weights" in targets:
        record |= {"weights": learned_weights(sim, conn), "bounds": None, "mask": None}
    if isinstance(conn.learning_rule_type, TaughtRule):
        rule = sim.model.params[conn.learning_rule]
        record |= {"bounds": rule.bounds.tolist(), "mask": describe(rule.mask)}
    return record


def _targets(conn: nengo.Connection) -> list[str]:
    modified = {rule.modifies for rule in rules_of(conn)}
    return sorted({"encoders" if m == "encoders" else "weights" for m in modified})


def _slices(conn: nengo.Connection) -> list[str]:
    return [str(conn.pre_slice), str(conn.post_slice)]


def _check_learned(conn: nengo.Connection, saved: Record) -> None:
    targets = [target for target in ("encoders", "weights") if target in saved]
    require("what the rules change", targets, _targets(conn))
    require(
        "the slices of pre and post", saved.get("slices", _slices(conn)), _slices(conn)
    )
    pre, post, rule = conn.pre_obj, conn.post_obj, conn.learning_rule_type
    if "encoders" in saved:
        shape = post.n_neurons, post.dimensions
        require("the encoders' shape", saved["encoders"].shape, shape)
    if "weights" not in saved:
        return
    decoded = isinstance(pre, nengo.Ensemble)
    full = decoded and conn.solver.weights and isinstance(post, nengo.Ensemble)
    shape = (
        post.n_neurons if full else conn.size_out,
        pre.n_neurons if decoded else conn.size_mid,
    )
    taught, bounds = isinstance(rule, TaughtRule), saved["bounds"]
    kinds = "one of Nengo's", "a TaughtRule"
    require("the rule", kinds[bounds is not None], kinds[taught])
    require("the weights' shape", saved["weights"].shape, shape)
    if taught and "mask" in saved:
        require("the rule's mask", saved["mask"], rule.mask)
    if taught and rule.bounds is not None:
        require("the rule's bounds", bounds, rule.bounds, tolerance=1e-6)


def _learned_values(conn: nengo.Connection, saved: Record) -> dict[str, Any]:
    transform, values = provenance.unloaded(conn, "transform"), {}
    if "weights" in saved:
        shape = conn.size_out, conn.size_mid
        transform = WeightMatrix(shape, saved["weights"], saved["bounds"])
        if isinstance(conn.pre_obj, nengo.Ensemble):
            values["solver"] = nengo.solvers.NoSolver(weights=conn.solver.weights)
    if "encoders" in saved:
        transform = LearnedEncoders(transform, conn.post_obj, saved["encoders"])
    return values | {"transform": transform}
