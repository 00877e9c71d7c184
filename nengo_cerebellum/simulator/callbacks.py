"""Calls Python from inside the compiled loop."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numba import types
from numba.core import cgutils

from nengo_cerebellum.compiled.kernels import Array, Step, intrinsic, kernel

ALWAYS = np.ones(1, np.int64)


class Callback(int):
    """The address of a function without arguments, which it keeps alive.

    Its kernel calls it at every step while the flag ``when`` is set.
    """

    function: Callable[[], Any]
    when: Array

    def __new__(cls, function: Callable[[], Any], when: Array = ALWAYS) -> Self:
        address = super().__new__(cls, id(function))
        address.function, address.when = function, when
        return address


def in_python(step: Step, when: Array = ALWAYS) -> Step:
    """A kernel that calls ``step``, while the flag ``when`` is set."""
    return partial(_call_when, when, Callback(step, when))


@intrinsic
def call_python(_: Any, callback: Any) -> Any:
    """Call a `Callback`. What it raises passes through the kernel."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        function = builder.inttoptr(args[0], python.pyobj)
        result = python.call_function_objargs(function, [])
        python.decref(result)
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)

    return types.none(types.intp), emit


@kernel
def _call_when(when: Array, callback: int) -> None:
    if when[0]:
        call_python(callback)
