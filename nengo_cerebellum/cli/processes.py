"""Sets up a command's process, and the workers that joblib starts for it."""

import os
import signal
import threading

import joblib
import psutil


def set_up_processes() -> joblib.parallel_config:
    """Within this block, workers end with this process, even if it is killed."""
    _skip_decoder_cache()
    return joblib.parallel_config("loky", initializer=_follow, initargs=(os.getpid(),))


def _skip_decoder_cache() -> None:
    """It needs a writable home and a lock, and our models solve next to no decoders."""
    import nengo

    nengo.rc["decoder_cache"]["enabled"] = "False"


def _follow(pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command stops them on Ctrl-C
    command = psutil.Process(pid)

    def end_with_it() -> None:
        command.wait()
        os._exit(1)

    threading.Thread(target=end_with_it, daemon=True).start()
    _skip_decoder_cache()
