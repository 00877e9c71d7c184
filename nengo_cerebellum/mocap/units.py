"""Work out a file's units from what it states and from the size of an arm."""

import numpy as np

from nengo_cerebellum.plants.chain import Chain


def _spellings(units: dict[str, float]) -> dict[str, float]:
    return {name: size for names, size in units.items() for name in names.split()}


LENGTH_UNITS = _spellings(
    {
        "m meter meters metre metres": 1.0,
        "dm": 0.1,
        "cm centimeters centimetres": 0.01,
        "mm millimeters millimetres": 0.001,
        "in inch inches": 0.0254,
        "ft feet": 0.3048,
    }
)
ANGLE_UNITS = _spellings({"deg degs degree degrees °": np.pi / 180, "rad radians": 1.0})
TIME_UNITS = _spellings(
    {
        "s sec secs second seconds": 1.0,
        "min minutes": 60.0,
        "ms msec millis milliseconds": 1e-3,
        "µs μs us usec microseconds": 1e-6,
        "ns nsec nanoseconds": 1e-9,
    }
)

# No two of these units put the same arm within the adult range.
_USUAL_UNITS = {
    "metres": 1.0,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "inches": 0.0254,
    "the CMU database's unit": 0.0254 / 0.45,
}
TYPICAL_ARM = Chain().upper_arm + Chain().forearm
_ADULT_ARM = (0.35, 0.75)  # m, from shoulder to wrist
_ANY_ARM = (0.1, 0.9)


def metres_per_unit(arm_length: float, stated: str) -> tuple[float, list[str]]:
    """The scale that makes ``arm_length`` that of an arm, and notes on any guess."""
    if not arm_length > 0:
        raise ValueError("its shoulder, elbow and wrist are never seen apart.")
    scale = LENGTH_UNITS.get(stated.lower())
    if scale and _ANY_ARM[0] < scale * arm_length < _ANY_ARM[1]:
        return scale, []
    doubt = f"An arm cannot be {arm_length:.3g} {stated} long. " if scale else ""
    for name, scale in _USUAL_UNITS.items():
        if _ADULT_ARM[0] < scale * arm_length < _ADULT_ARM[1]:
            return scale, [f"{doubt}Lengths taken as {name}, from the arm's size."]
        if doubt and name == "millimetres":  # only these three get mixed up
            raise ValueError(
                f"its arm is {arm_length:.3g} {stated} from shoulder to wrist, which "
                "no arm is. Correct the unit, or name the parts with --map PART=NAME."
            )
    return TYPICAL_ARM / arm_length, [
        f"No usual unit fits; the arm is scaled to {TYPICAL_ARM:.2f} m."
    ]


def to_radians(
    angles: dict[str, np.ndarray], stated: dict[str, str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Angles in radians, and a note if their unit had to be told from their size."""
    turns_fully = {name for name, a in angles.items() if (np.abs(a) > 2 * np.pi).any()}
    unstated = {name for name in angles if stated[name] not in ANGLE_UNITS}
    guess = "degrees" if turns_fully & unstated else "radians"
    scales = {
        name: ANGLE_UNITS.get(stated[name], ANGLE_UNITS[guess]) for name in angles
    }
    for name, values in angles.items():
        if (np.abs(values) * scales[name] > 4 * np.pi).any():
            raise ValueError(
                f"{name} reaches {np.nanmax(np.abs(values)):.4g} "
                f"{stated[name] or guess}, over two full turns. Correct the unit, as "
                f"in a column named '{name} (deg)' or a header line 'inDegrees=yes'."
            )
    notes = [f"Angles taken as {guess}, from their size."] if unstated else []
    return {name: values * scales[name] for name, values in angles.items()}, notes
