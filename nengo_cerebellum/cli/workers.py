"""Ties joblib's worker processes to the life of the command that started them."""

import os
import threading

import joblib
import psutil


def tied_workers() -> joblib.parallel_config:
    """Within this block, workers end with this process, even if it is killed."""
    return joblib.parallel_config("loky", initializer=_follow, initargs=(os.getpid(),))


def _follow(pid: int) -> None:
    command = psutil.Process(pid)

    def end_with_it() -> None:
        command.wait()
        os._exit(1)

    threading.Thread(target=end_with_it, daemon=True).start()
