"""Times `workload.py` in turn with the peers' scripts, on one thread.

A peer is skipped where its script or its package is missing.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = {
    "ANNarchy": "bench_annarchy.py",
    "brian2": "bench_brian2.py",
    "nengo": "bench_nengo_pes.py",
}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ONE_THREAD.pop("VIRTUAL_ENV", None)  # or ANNarchy's CMake builds for our Python


def commands(args):
    ours = [sys.executable, HERE / "workload.py"]
    yield ours
    if "nengo" in args.peers:
        yield [*ours, "--simulator", "nengo"]
    for package in args.peers:
        script = args.folder / PEERS[package]
        found = subprocess.run(
            [args.python, "-c", f"import {package}"], capture_output=True
        )
        if script.exists() and found.returncode == 0:
            yield [args.python, "-B", script]
        else:
            print(
                f"Skipping {package}: not installed, or no {script}.", file=sys.stderr
            )


def measure(command, granule, seconds):
    options = ["--granule", str(granule), "--seconds", str(seconds)]
    done = subprocess.run(
        [*command, *options], env=ONE_THREAD, capture_output=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the peers' scripts are")
    parser.add_argument("--python", default=sys.executable, help="the peers' Python")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=PEERS)
    parser.add_argument(
        "--granule", type=int, nargs="+", default=[2000, 10_000, 100_000]
    )
    parser.add_argument("--seconds", type=float, default=8.0)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    contenders = list(commands(args))
    for granule in args.granule:
        rounds = [
            [measure(c, granule, args.seconds) for c in contenders]
            for _ in range(args.rounds)
        ]
        print(f"{granule:,} granule cells")
        ours = None
        for runs in zip(*rounds, strict=True):
            step = 1e3 * statistics.median(run["cpu_s_per_sim_s"] for run in runs)
            ours, last = ours or step, runs[-1]
            print(
                f"  {last['peer']:15}{step:9.1f} µs a step {step / ours:7.1f} × ours "
                f"{last['peak_mb']:5} MB {last['build_s']:6.1f} s to build  "
                f"weights moved {last['mean_abs_dw']}  {last['rates_hz']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
