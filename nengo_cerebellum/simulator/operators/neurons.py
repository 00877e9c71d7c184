"""Kernels for Nengo's neuron types."""

from functools import partial
from typing import Any

import nengo
import numpy as np

from nengo_cerebellum.compiled.kernels import Array, Step, Steps, inline, kernel
from nengo_cerebellum.simulator.operators.divergence import DivergenceError
from nengo_cerebellum.simulator.operators.elementary import (
    SMALL,
    exp,
    expm1,
    log,
    small_expm1,
    small_log_ratio,
)
from nengo_cerebellum.simulator.registry import register_kernel


def _numbers(cell: nengo.neurons.NeuronType, names: str) -> list[float]:
    return [float(getattr(cell, name)) for name in names.split()]


@register_kernel(nengo.LIF)
def lif(
    cell: Any,
    dt: float,
    J: Array,
    output: Array,
    voltage: Array,
    refractory_time: Array,
) -> Step:
    constants = *_numbers(cell, "tau_rc tau_ref min_voltage amplitude"), dt
    return partial(_lif, J, output, voltage, refractory_time, constants)


@kernel
def _lif(
    J: Array, output: Array, voltage: Array, wait: Array, constants: tuple[float, ...]
) -> None:
    above = 0  # only a user puts a voltage above the threshold
    for i in range(voltage.size):
        above += voltage[i] > 1
    if constants[-1] <= SMALL * constants[0] and not above:
        _integrate_and_fire(J, output, voltage, wait, constants, True)
        return
    for i in range(voltage.size if above else 0):
        if voltage[i] > J[i] >= 1:
            raise DivergenceError(
                "A LIF neuron's voltage was set above its threshold and its input, "
                "so its spike has no time. Give it more input instead."
            )
    _integrate_and_fire(J, output, voltage, wait, constants, False)


@inline
def _integrate_and_fire(
    J: Array,
    output: Array,
    voltage: Array,
    refractory_time: Array,
    constants: tuple[float, ...],
    brief: bool,
) -> None:
    tau_rc, tau_ref, floor, amplitude, dt = constants
    decay, height = -1 / tau_rc, amplitude / dt
    for i in range(voltage.size):
        wait, v, inflow = refractory_time[i] - dt, voltage[i], J[i]
        awake = dt - wait
        awake = dt if awake > dt else awake
        x = (awake if awake > 0 else 0.0) * decay
        v -= (inflow - v) * (small_expm1(x) if brief else expm1(x))
        left, whole = inflow - v, inflow - 1
        late = small_log_ratio(left, whole) if brief else log(left / whole)
        fired = v > 1
        refractory_time[i] = tau_ref + dt + tau_rc * late if fired else wait
        output[i] = height if fired else 0.0
        v = floor if v < floor else v
        voltage[i] = 0.0 if fired else v


@register_kernel(nengo.LIFRate)
def lif_rate(cell: Any, dt: float, J: Array, output: Array) -> Step:
    return partial(_lif_rate, J, output, *_numbers(cell, "tau_rc tau_ref amplitude"))


@kernel
def _lif_rate(
    J: Array, output: Array, tau_rc: float, tau_ref: float, amplitude: float
) -> None:
    for i in range(output.size):
        inflow = np.float64(J[i])
        rate = amplitude / (tau_ref + tau_rc * log(inflow / (inflow - 1)))
        output[i] = rate if inflow > 1 else 0.0


def _adaptive(
    plain: Any,
    cell: Any,
    dt: float,
    J: Array,
    output: Array,
    adaptation: Array,
    **state: Array,
) -> Step:
    net = np.empty_like(J)
    return Steps(
        [
            partial(_subtract, J, adaptation, net),
            plain(cell, dt, net, output, **state),
            partial(_adapt, output, adaptation, dt / cell.tau_n, float(cell.inc_n)),
        ]
    )


register_kernel(nengo.AdaptiveLIF)(partial(_adaptive, lif))
register_kernel(nengo.AdaptiveLIFRate)(partial(_adaptive, lif_rate))


@kernel
def _subtract(J: Array, adaptation: Array, net: Array) -> None:
    for i in range(J.size):
        net[i] = J[i] - adaptation[i]


@kernel
def _adapt(output: Array, adaptation: Array, share: float, increment: float) -> None:
    for i in range(output.size):
        adaptation[i] += share * (increment * output[i] - adaptation[i])


@register_kernel(nengo.Izhikevich)
def izhikevich(
    cell: Any, dt: float, J: Array, output: Array, voltage: Array, recovery: Array
) -> Step:
    constants = _numbers(cell, "tau_recovery coupling reset_voltage reset_recovery")
    return partial(_izhikevich, J, output, voltage, recovery, (*constants, dt))


@kernel
def _izhikevich(
    J: Array,
    output: Array,
    voltage: Array,
    recovery: Array,
    constants: tuple[float, ...],
) -> None:
    a, b, c, d, dt = constants  # Izhikevich (2003), whose time is in ms
    ms, height = 1000 * dt, 1 / dt
    for i in range(output.size):
        v, u, inflow = voltage[i], recovery[i], J[i] if J[i] > -30 else -30.0
        v += ms * (0.04 * v * v + 5 * v + 140 - u + inflow)
        fired = v >= 30
        v = c if fired else v
        voltage[i] = v
        recovery[i] = u + ms * a * (b * v - u) + (d if fired else 0.0)
        output[i] = height if fired else 0.0


@register_kernel(nengo.RectifiedLinear)
def rectified(cell: Any, dt: float, J: Array, output: Array) -> Step:
    return partial(_rectified, J, output, float(cell.amplitude))


@kernel
def _rectified(J: Array, output: Array, amplitude: float) -> None:
    for i in range(output.size):
        output[i] = amplitude * J[i] if J[i] > 0 else 0.0


@register_kernel(nengo.Sigmoid)
def sigmoid(cell: Any, dt: float, J: Array, output: Array) -> Step:
    return partial(_sigmoid, J, output, 1 / float(cell.tau_ref))


@kernel
def _sigmoid(J: Array, output: Array, peak: float) -> None:
    for i in range(output.size):
        output[i] = peak / (1 + exp(-np.float64(J[i])))


@register_kernel(nengo.Tanh)
def tanh(cell: Any, dt: float, J: Array, output: Array) -> Step:
    return partial(_tanh, J, output, 1 / float(cell.tau_ref))


@kernel
def _tanh(J: Array, output: Array, peak: float) -> None:
    for i in range(output.size):
        rise = expm1(2.0 * J[i])
        output[i] = peak * (rise / (rise + 2))


@register_kernel(nengo.SpikingRectifiedLinear)
@register_kernel(nengo.RegularSpiking)
def regular(cell: Any, dt: float, J: Array, output: Array, voltage: Array) -> Step:
    floor = -np.inf if isinstance(cell, nengo.RegularSpiking) else 0.0
    return partial(_regular, J, output, voltage, floor, cell.amplitude / dt, dt)


@kernel
def _regular(
    rate: Array, output: Array, voltage: Array, floor: float, height: float, dt: float
) -> None:
    for i in range(output.size):
        v = voltage[i] + (rate[i] if rate[i] > floor else floor) * dt
        spikes = np.floor(v)
        output[i] = height * spikes
        voltage[i] = v - spikes


@register_kernel(nengo.StochasticSpiking)
@register_kernel(nengo.PoissonSpiking)
def random_spikes(cell: Any, dt: float, J: Array, output: Array, rng: Any) -> Step:
    """They draw from Nengo's own generator, and so fire the very same spikes."""
    step = _poisson if isinstance(cell, nengo.PoissonSpiking) else _stochastic
    return partial(step, J, output, np.random.default_rng(rng), cell.amplitude / dt, dt)


@kernel
def _poisson(rate: Array, output: Array, rng: Any, height: float, dt: float) -> None:
    """Below a mean of 10, NumPy multiplies draws until they fall under exp(-mean)."""
    for i in range(output.size):
        output[i] = exp(-abs(rate[i]) * dt)
    for i in range(output.size):
        mean, spikes = abs(rate[i]) * dt, 0
        if mean >= 10:
            spikes = rng.poisson(mean)
        elif mean > 0:
            product = rng.random()
            while product > output[i]:
                product *= rng.random()
                spikes += 1
        output[i] = (height if rate[i] > 0 else -height) * spikes


@kernel
def _stochastic(rate: Array, output: Array, rng: Any, height: float, dt: float) -> None:
    for i in range(output.size):
        mean = abs(rate[i]) * dt
        spikes = np.floor(mean) + (rng.random() < mean - np.floor(mean))
        output[i] = (height if rate[i] > 0 else -height) * spikes
