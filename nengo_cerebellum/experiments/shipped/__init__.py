"""The protocol files of the experiments that come with the package."""

from pathlib import Path

SHIPPED, ANIMALS = (
    {path.stem: path for path in sorted(Path(__file__).parent.glob(pattern))}
    for pattern in ("*.toml", "animals/*.toml")
)
