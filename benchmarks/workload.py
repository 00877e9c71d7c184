"""Our Microcomplex on the peers' workload. Prints one JSON line, as they do.

400 mossy fibres (10 Hz), N granule cells (4 Hz), 200 Purkinje (50 Hz), 200 olive
(2 Hz) and 100 nuclear cells (36 Hz), with an alpha kernel that peaks at 100 ms.

The peers' olive is Poisson. Ours fires evenly, so that the weights diffuse less.
``--poisson`` teaches as they do, to show that the rule is the same.
"""

import argparse
import json
import resource
import time

import nengo
import numpy as np

import nengo_cerebellum as nc

PERIOD = 4.0  # s
WARM_UP = 1.0  # s
PHYSIOLOGY = {
    "fibres_per_input": 100,
    "tuning_width": 0.155,
    "ramps_per_input": 0,
    "mossy_rate": 63,
    "mossy_lead": 0.03,
    "granule_rate": 4,
    "purkinje_rate": 50,
    "nuclear_rate": 36,
    "olive_rate": 2,
    "tau_rc": 0.02,
    "tau_ref": 0.001,
    "tau_inhibition": 0.002,
}


def network(n_granule):
    k = np.arange(4)
    sines = np.sin(2 * np.pi * np.outer(np.arange(0, 1, 0.001 / PERIOD), k + 1) + k)
    # α is 0.2 % of the first weight, which is half of the upper bound.
    rule = nc.LTPLTD(learning_rate=0.001, kernel=nc.AlphaKernel(peak=0.1))
    with nengo.Network(seed=1) as model:
        cb = nc.Microcomplex(
            4, 1, n_granule, 200, rule=rule, physiology=nc.Physiology(**PHYSIOLOGY)
        )
        drive = nengo.Node(nengo.processes.PresentInput(sines, 0.001))
        nengo.Connection(drive, cb.input, synapse=None)
    return model, cb


def teach_at_random(cb, seconds):
    """Put Poisson spikes in the place of the olive's."""
    shape = round(seconds / 0.001), cb.purkinje.n_neurons
    spikes = np.random.default_rng(1).random(shape) < 0.001 * PHYSIOLOGY["olive_rate"]
    [teaching] = (c for c in cb.connections if c.pre is cb.olive)
    cb.connections.remove(teaching)
    with cb:
        olive = nengo.Node(nengo.processes.PresentInput(spikes / 0.001, 0.001))
        nengo.Connection(olive, teaching.post, synapse=None)


def rates(sim, cb):
    """Counted over one more period, so that counting is not timed."""
    cells = {
        "mossy": cb.mossy,
        "granule": cb.granule,
        "purkinje": cb.purkinje,
        "olive": cb.olive,
        "dcn": cb.nuclei,
    }
    outputs = {name: sim.signals[sim.model.sig[c]["out"]] for name, c in cells.items()}
    steps, total = round(PERIOD / sim.dt), dict.fromkeys(cells, 0.0)
    for _ in range(steps):
        sim.step()
        for name, output in outputs.items():
            total[name] += output.mean() / steps
    return {name: round(rate, 2) for name, rate in total.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--granule", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=8.0)
    parser.add_argument(
        "--simulator", choices=["compiled", "nengo"], default="compiled"
    )
    parser.add_argument("--poisson", action="store_true")
    args = parser.parse_args()
    simulator = nc.Simulator if args.simulator == "compiled" else nengo.Simulator

    model, cb = network(args.granule)
    if args.poisson:
        teach_at_random(cb, WARM_UP + args.seconds)
    with simulator(model, progress_bar=False) as sim:
        sim.step()
        ready = time.process_time()
        sim.run(WARM_UP)
        start = time.process_time()
        sim.run(args.seconds)
        cpu = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        sample = nc.learned_weights(sim, cb.parallel_fibres)[:, :10_000]
        change = sample / cb.parallel_fibres.transform.init[0, 0] - 1
        line = {
            "peer": f"ours, {args.simulator}",
            "granule": args.granule,
            "build_s": round(ready, 2),  # from the start of Python to the first step
            "cpu_s_per_sim_s": round(cpu / args.seconds, 5),
            "peak_mb": round(peak),
            "mean_abs_dw": round(float(abs(change).mean()), 5),
            "rates_hz": rates(sim, cb),
        }
    print(json.dumps(line))


if __name__ == "__main__":
    main()
