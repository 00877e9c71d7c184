"""Reads format 1, which knows cells and wiring only by their seeds.

So the draws of cells and wiring have to stay as they are under `RELEASED_PHYSIOLOGY`.
"""

from typing import Any

import numpy as np

# A file that lacks a field of `Physiology` gets it from here. Add each new field, with
# the value under which the circuit is as it was before that field existed.
RELEASED_PHYSIOLOGY = {
    "fibres_per_input": 50,
    "tuning_width": 0.35,
    "mossy_rate": 200.0,
    "mossy_lead": 0.03,
    "inputs_per_granule": 4,
    "granule_rate": 5.0,
    "purkinje_rate": 90.0,
    "nuclear_rate": 110.0,
    "olive_rate": 2.0,
    "olive_range": 0.15,
    "ramps_per_input": 0,
    "tau_rc": 0.02,
    "tau_ref": 0.001,
    "tau_inhibition": 0.002,
    "turnover": 0.0,
    "learning_rate": 0.002,
    "memory": 0.0,
    "brush_drive": 6.0,
    "golgi_rate": None,
    "interneuron_rate": None,
    "olive_coupling": None,
    "pause": 0.0,
    "irregularity": 0.0,
    "purkinje_irregularity": 0.0,
    "diversity": 0.15,
    "granule_diversity": 0.0,
    "savings": 0.0,
    "nuclear_swing": 0.7,
    "granule_cells": 0,
    "purkinje_cells": 0,
    "consolidation": 0.0,
    "ltd": 1.0,
    "ltp": 1.0,
    "transmission": 1.0,
    "inhibition": 1.0,
}

PROJECTIONS = {"onto granule": "mossy to granule", "onto nuclei": "purkinje to nuclei"}
PARALLEL, NUCLEAR = "parallel fibres", "nuclear synapses"
FORWARD_SCALE = 0.09, 0.12, 1.1, 1.45  # of a forward model whose horizon was 100 ms


def upgrade(header: dict[str, Any]) -> dict[str, Any]:
    """The header in format 2, less what format 1 does not say."""
    sites: list[dict[str, Any]] = []
    for i, old in enumerate(header["connections"]):
        name, settings = old["name"], dict(old["settings"])
        del settings["shape"]
        learned = {"weights": {"array": f"weights_{i}"}, "bounds": old["bounds"]}
        seeds = {part: {"seed": seed} for part, seed in old["seeds"].items()}
        if settings and name.endswith(NUCLEAR):  # it follows its parallel fibres
            sites[-1]["learned"][NUCLEAR] = learned
            del sites[-1]["parameters"]["consolidation"]
            continue
        if settings and name.endswith(PARALLEL):
            site = _circuit(name, settings, seeds, learned)
        else:
            site = {
                "kind": "Connection",
                "label": None if name == "connection" else name,
                "cells": {end: seeds[end] for end in ("pre", "post") if end in seeds},
                "wiring": {},
                "learned": {"connection": learned},
            }
        rank = sum(other["name"] == name for other in header["connections"][:i])
        sites.append(site | {"place": {"rank": rank}})
    return {"seed": header["seed"], "sites": sites}


def _circuit(
    name: str, settings: dict[str, Any], seeds: dict[str, Any], learned: dict[str, Any]
) -> dict[str, Any]:
    label = name.removesuffix(f" {PARALLEL}")
    physiology = {k: settings.pop(k) for k in RELEASED_PHYSIOLOGY if k in settings}
    settings |= {"consolidation": 0.0, "salience": 1.0, "growing_ranges": False}
    settings["physiology"] = physiology
    new_label, settings["learning_speed"] = _label_and_speed(label, settings)
    return {
        "kind": "Microcomplex",
        "label": new_label,
        "parameters": settings,
        "cells": {k: seeds[k] for k in ("mossy", "granule", "purkinje", "nuclei")},
        "wiring": {new: seeds[old] for old, new in PROJECTIONS.items()},
        "learned": {PARALLEL: learned},
    }


def _label_and_speed(label: str, settings: dict[str, Any]) -> tuple[str | None, float]:
    """Today's label, and the ``learning_speed`` that suits the cells of each loop."""
    sizes, cells = (settings["size_in"], settings["size_out"]), settings["physiology"]
    if (label, sizes) == ("inverse", (6, 2)):
        return label, 0.315
    if (label, sizes) == ("forward", (6, 4)):
        ratio = np.divide(settings["output_scale"], FORWARD_SCALE)
        longer = ratio[2] ** 2
        if not np.allclose(ratio, longer ** np.array([1.5, 1.5, 0.5, 0.5])):
            return None, 2.0  # the user's own scale, which tells nothing of the horizon
        return f"forward over {100 * longer:g} ms", float(2 * min(1 / longer, 1))
    if (label, sizes, cells["tuning_width"]) == ("cerebellum", (3, 3), 0.5):
        return label, 0.5  # pointing
    if (label, cells["olive_range"]) == ("cerebellum", 0.015):
        return label, 0.1  # tracking, whose narrow olive then teaches at today's rate
    return None if label == "Microcomplex" else label, 1.0
