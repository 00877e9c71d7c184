"""How well the arm learns to reach. Errors are in mm, and cuts in %."""

from dataclasses import replace

import nengo
import numpy as np
from figures import main
from scipy.signal import find_peaks

import nengo_cerebellum as nc
from nengo_cerebellum.plasticity.weights import share_at_bounds

PERTURBED_AT = 0.25  # s after movement onset
USUAL = nc.Body()
SHORT = nc.Body(nc.Link(0.9, 0.22, 0.11, 0.004), nc.Link(0.7, 0.24, 0.13, 0.005))
SENSES_GAINS = [(0, 0)] + [(p, v) for p in (8, 16, 32) for v in (1, 2, 4)]


def run(trials, seed, inspect=None, **options):
    task = nc.ReachingTask(trials, seed, **options)
    with nc.Simulator(task, progress_bar=False) as sim:
        movements = task.run(sim)
        return (movements, inspect(sim, task)) if inspect else movements


def error(movements):
    return 1e3 * movements.error.mean()


def cut(last, seed, **load):
    """How far ``last`` is below the error without a cerebellum."""
    unaided = run(nc.centre_out(8, seed, **load), seed, models="none")
    return 100 * (1 - error(last) / error(unaided))


def frozen(trials):
    return [replace(reach, frozen=True) for reach in trials]


def tested(practice, tests, seed, body=USUAL, **options):
    """The inverse model's cut on frozen ``tests``, after ``practice``."""
    learned = run(
        practice + frozen(tests),
        seed,
        models="inverse",
        plant=nc.PlanarArm(body),
        **options,
    )
    unaided = run(tests, seed, models="none", plant=nc.PlanarArm(body), **options)
    return 100 * (1 - error(learned[len(practice) :]) / error(unaided))


def scattered(count, seed):
    """Reaches of 5 to 30 cm, anywhere in a workspace of 60 × 30 cm."""
    rng, reaches = np.random.default_rng(seed), []
    while len(reaches) < count:
        start, target = rng.uniform((-0.3, 0.25), (0.3, 0.55), (2, 2))
        if 0.05 <= np.linalg.norm(target - start) <= 0.3:
            reaches.append(nc.Reach(tuple(start), tuple(target), nc.curl_field(13)))
    return reaches


def workspace(seed):
    reaches = scattered(1060, seed)
    return {"cut, new reaches": tested(reaches[:1000], reaches[1000:], seed)}


def fast(seed):
    """Reaches of 0.3 s, after 1,000 of them."""
    reaches = nc.centre_out(1016, seed)
    return {"cut": tested(reaches[:1000], reaches[1000:], seed, duration=0.3)}


def other_tasks(seed):
    """Another field and posture, body or duration, after 320 reaches."""

    def measure(duration=0.5, body=USUAL, **task):
        reaches = nc.centre_out(336, seed, body=body, **task)
        return tested(reaches[:320], reaches[320:], seed, body, duration=duration)

    return {
        "cut, 1994 field at (15°, 85°)": measure(
            field=nc.FIELD_1994, posture=np.radians([15, 85])
        ),
        "cut, short arm": measure(body=SHORT),
        "cut, 0.8 s": measure(duration=0.8),
    }


def steering_alone(seed):
    """With both circuits wholly lesioned, the steering still lowers the error."""
    trials = [nc.Lesion("inverse"), nc.Lesion("forward"), *nc.centre_out(32, seed)]
    return {"error": error(run(trials, seed)[-16:])}


def catch_trials(seed):
    return frozen(nc.centre_out(8, seed, nc.NO_FIELD))


def speed_peaks(movements):
    """The most peaks of speed in any reach that stand out by 2 % of its top speed."""
    speeds = np.linalg.norm(movements.velocity[:, movements.moving], axis=2)
    return max(len(find_peaks(v, prominence=0.02 * v.max())[0]) for v in speeds)


def standard(seed, **options):
    options = {"models": "inverse", **options}
    movements = run(nc.centre_out(320, seed) + catch_trials(seed), seed, **options)
    first, last, caught = movements[:8], movements[304:320], movements[320:]
    figures = {
        "error": error(last),
        "cut": cut(last, seed),
        "least velocity correlation": last.velocity_correlation.min(),
        "most speed peaks": speed_peaks(last),
        "least after-effect, against the first bend": min(
            -np.sign(first.bend.mean()) * 1e3 * caught.bend
        ),
    }
    if options["models"] == "both":
        ratio = last.prediction_error.mean() / last.extrapolation_error.mean()
        figures["prediction error"] = 1e3 * last.prediction_error.mean()
        figures["prediction over constant velocity"] = ratio
    return figures


def both_models(seed):
    return standard(seed, models="both")


def no_delay(seed):
    return standard(seed, delay=0) | {
        f"both: {k}": v for k, v in standard(seed, models="both", delay=0).items()
    }


def other_loads(seed, **options):
    loads = {
        "reversed field": {"field": nc.curl_field(-13)},
        "20 N s/m": {"field": nc.curl_field(20)},
        "2 kg payload": {"field": nc.NO_FIELD, "payload": 2},
    }
    options = {"models": "inverse", **options}
    return {
        f"cut, {name}": cut(
            run(nc.centre_out(320, seed, **load), seed, **options)[-16:], seed, **load
        )
        for name, load in loads.items()
    }


def other_loads_no_delay(seed):
    return other_loads(seed, delay=0)


def other_loads_both_models(seed):
    return other_loads(seed, models="both")


def long_delay(seed):
    trials = nc.centre_out(320, seed)
    return {
        f"cut, {models}": cut(run(trials, seed, models=models, delay=0.2)[-16:], seed)
        for models in ("inverse", "both")
    }


def controls(seed):
    """Without plasticity, without an error, and with LTD 200 ms off its time."""
    trials = nc.centre_out(160, seed)
    mistimed = {"rule": nc.LTPLTD(kernel=nc.AlphaKernel(0.025))}

    deaf = nc.ReachingTask(trials, seed, models="inverse")
    for network in deaf.all_networks:
        error_node = deaf.loop.circuit("inverse").error
        network.connections[:] = [
            c for c in network.connections if c.post_obj is not error_node
        ]
    with nc.Simulator(deaf, progress_bar=False) as sim:
        without_error = deaf.run(sim)

    return {
        "cut, frozen": cut(run(frozen(trials), seed, models="inverse")[-16:], seed),
        "cut, no error": cut(without_error[-16:], seed),
        "cut, mistimed": cut(
            run(trials, seed, models="inverse", delay=0.2, inverse=mistimed)[-16:], seed
        ),
    }


def first_80(seed):
    trials = nc.centre_out(80, seed)
    errors = {
        m: error(run(trials, seed, models=m))
        for m in ("none", "forward", "inverse", "both")
    }
    best_alone = min(errors["forward"], errors["inverse"])
    return errors | {
        "cut of both, from the better alone": 100 * (1 - errors["both"] / best_alone)
    }


def perturbed(seed):
    """16 sideways jumps of 4 cm, then 16 sideways pushes of 10 N for 50 ms."""
    trials = []
    sides = np.random.default_rng(seed).choice([-1, 1], 32)
    for i, (reach, side) in enumerate(
        zip(nc.centre_out(32, seed + 1), sides, strict=True)
    ):
        dx, dy = np.subtract(reach.target, reach.start)
        across = side * np.array([-dy, dx]) / np.hypot(dx, dy)
        jump = nc.Jump(PERTURBED_AT, tuple(reach.target + 0.04 * across))
        push = nc.Push(PERTURBED_AT, tuple(10 * across))
        trials.append(
            replace(reach, frozen=True, **{"jump": jump} if i < 16 else {"push": push})
        )
    return trials


def remaining(seed, **options):
    """After 320 reaches, the distance from the target 300 ms after jumps and pushes."""
    probes = perturbed(seed)
    movements = run(nc.centre_out(320, seed) + probes, seed, **options)[320:]
    hand = movements.hand[:, np.argmin(abs(movements.t - PERTURBED_AT - 0.3))]
    targets = np.array([(reach.jump or reach).target for reach in probes])
    return 1e3 * np.linalg.norm(hand - targets, axis=1).reshape(2, -1).mean(axis=1)


def perturbations(seed):
    def on_senses(gain):
        try:
            return remaining(
                seed, models="inverse", steering_gain=gain, inverse={"n_granule": 1500}
            )
        except nengo.exceptions.SimulationError:  # unstable at this gain
            return [np.inf, np.inf]

    predicting = remaining(seed)
    best = np.min([on_senses(gain) for gain in SENSES_GAINS], axis=0)
    return {
        f"{kind}, {name}": value[i]
        for i, kind in enumerate(("jump", "push"))
        for name, value in (
            ("predicting", predicting),
            ("senses at best gain", best),
            ("ratio", predicting / best),
        )
    }


def rehearsal(seed):
    """How far 48 imagined reaches after the first 40 lower the error of the next 8."""
    trials = nc.centre_out(48, seed)
    imagined = [replace(r, imagined=True) for r in nc.centre_out(48, seed + 1)]

    def gain(**options):
        without = run(trials, seed, **options)[-8:]
        rehearsed = run(trials[:40] + imagined + trials[40:], seed, **options)[-8:]
        return 100 * (1 - error(rehearsed) / error(without))

    slow = {"learning_speed": 0.2}
    return {
        "cut": gain(),
        "cut, slow learner": gain(inverse=slow),
        "cut, slow learner with an untrained forward model": gain(
            inverse=slow, forward={"learning_speed": 0}
        ),
    }


def most_at_bounds(sim, task):
    """In %, for the internal model that has most there."""
    shares = []
    for circuit in task.loop.circuits.values():
        weights = nc.learned_weights(sim, circuit.parallel_fibres)
        low, high = circuit.parallel_fibres.learning_rule_type.bounds
        shares.append(100 * share_at_bounds(weights, low, high))
    return max(shares)


def lasting(seed, reaches=5000):
    movements, at_bounds = run(nc.centre_out(reaches, seed), seed, most_at_bounds)
    early, late = error(movements[304:320]), error(movements[-16:])
    return {
        "at 320": early,
        f"at {reaches:,}": late,
        "ratio": late / early,
        "% at bounds": at_bounds,
    }


def rest(seed, minutes=60):
    trials = nc.centre_out(336, seed)
    movements = run([*trials[:320], nc.Rest(60 * minutes), *trials[320:]], seed)
    return {
        "before": error(movements[304:320]),
        f"after {minutes} min": error(movements[320:]),
    }


def lesions(seed):
    trials, figures = nc.centre_out(480, seed), {}
    for cells in ("granule", "purkinje"):
        losses = [nc.Lesion(model, cells, 0.1) for model in ("inverse", "forward")]
        movements = run(trials[:320] + losses + trials[320:], seed)
        figures["before"] = error(movements[304:320])
        figures[f"{cells}, next 8"] = error(movements[320:328])
        figures[f"{cells}, last 16 of 160"] = error(movements[-16:])
    return figures


MEASURES = [
    standard,
    both_models,
    steering_alone,
    workspace,
    fast,
    other_tasks,
    no_delay,
    other_loads,
    other_loads_no_delay,
    other_loads_both_models,
    long_delay,
    controls,
    first_80,
    perturbations,
    rehearsal,
    lasting,
    rest,
    lesions,
]

if __name__ == "__main__":
    main(MEASURES, seeds=5)
