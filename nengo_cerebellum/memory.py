"""Refuses what will not fit in memory, before the system kills the process for it."""

import psutil
from rich.filesize import decimal

NEGLIGIBLE = 10**7  # bytes; not worth asking the system about


def check_memory(size: float, subject: str, cure: str) -> None:
    """Raise a `MemoryError` unless ``size`` more bytes are free for ``subject``."""
    if size > NEGLIGIBLE and size > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"{subject} would need {decimal(int(size))} of memory, but "
            f"{decimal(free)} is free. {cure}."
        )
