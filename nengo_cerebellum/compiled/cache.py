"""Numba's cache, also where neither the package nor the home folder can be written."""

import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba


def cached_njit(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit`, with a cache on disk wherever there is a safe place for one."""
    if Path(function.__code__.co_filename).is_file():
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Numba found no place
            config: Any = numba.config
            usual = config.CACHE_DIR
            try:
                config.CACHE_DIR = _private_folder()
                return numba.njit(cache=True, **options)(function)
            except OSError:
                pass
            finally:
                config.CACHE_DIR = usual
    return numba.njit(**options)(function)


def _private_folder() -> str:
    """Among the temporary files. A cache holds code, so nobody else may write it."""
    folder = Path(tempfile.gettempdir(), f"nengo_cerebellum-{os.getuid()}")
    folder.mkdir(stat.S_IRWXU, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise PermissionError(f"{folder} is not private")
    return str(folder)
