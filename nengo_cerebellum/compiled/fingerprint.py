"""A digest of all that goes into a kernel's machine code.

Numba freezes into it the globals, closure values and module attributes that the kernel
reads, and the code of all that it calls.
"""

import enum
import functools
import hashlib
import opcode
import random
import sys
import sysconfig
from collections.abc import Hashable
from inspect import CO_VARARGS, CO_VARKEYWORDS, ismodule
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite.ir
import numba
import numpy as np
from numba import types
from numba.core.datamodel import default_manager
from numba.core.extending import _Intrinsic
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted

PACKAGE = __name__.partition(".")[0]
# What these define is known by its name and their versions.
LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
VERSIONS = sys.version, llvmlite.__version__, numba.__version__, np.__version__

_LITERALS = {type(None), type(...), bool, int, float, complex, str, bytes, slice}
_PLAIN_TYPES = types.Number, types.Boolean, types.NoneType, types.UnicodeType
_TUPLE_TYPE: Any = types.BaseTuple
_LOAD_GLOBAL = opcode.opmap["LOAD_GLOBAL"]


class Fingerprint:
    """Follows ``values`` to all that they depend on.

    ``digest`` changes with any of it. It is ``complete`` unless it met something whose
    effect on the code cannot be told. ``kernels`` are those met, callees first;
    ``random`` says whether any may draw random numbers, and ``calls_python`` likewise.
    """

    def __init__(self, *values: Any):
        self.complete, self.random = True, False
        self.kernels: list[Any] = []
        self._parts: list[Any] = [VERSIONS]
        self._seen: dict[Any, int] = {}
        self._modules: list[ModuleType] = []
        self._names: set[str] = set()
        self._add(values)
        self._add_module_attributes()
        self.random |= "random" in self._names and np in self._seen
        self.calls_python = "objmode" in self._names
        self.digest = hashlib.sha256(repr(self._parts).encode()).hexdigest()

    def _add(self, value: Any) -> None:
        note = self._parts.append
        if type(value) in _LITERALS:
            note(value)
        elif isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            note((type(value), value.dtype, value.shape, value.strides))
            note(hashlib.sha256(value.tobytes()).digest())
        elif isinstance(value, tuple):
            self._add(type(value))
            note(len(value))
            for item in value:
                self._add(item)
        elif isinstance(value, enum.Enum):
            self._add((type(value), value.name))
        elif isinstance(value, np.dtype | llvmlite.ir.Type):
            note(str(value))
        elif isinstance(value, types.Type):
            self._add_type(value)
        elif not ((callable(value) or ismodule(value)) and isinstance(value, Hashable)):
            self.complete = False
        elif value in self._seen:
            note(("again", self._seen[value]))
        else:
            self._seen[value] = len(self._seen)
            self._add_definition(value)

    def _add_definition(self, value: Any) -> None:
        name = getattr(value, "__name__", None)
        home = name if ismodule(value) else _home(value)
        owner = getattr(value, "__self__", None)
        self._parts.append((home, name))
        if is_jitted(value):
            self._add_kernel(value)
        elif isinstance(value, _Intrinsic):
            self._add(value._defn)
        elif value in (random, np.random) or isinstance(
            owner, random.Random | np.random.RandomState
        ):
            self.random = True
        elif _is_library(home) and (
            ismodule(value)
            or getattr(sys.modules.get(str(home)), str(name), None) is value
        ):
            return
        elif ismodule(value):
            self._modules.append(value)
        elif isinstance(value, FunctionType):
            # Numba keeps its own copy of an overload, which may be of earlier globals.
            self.complete &= value not in _extensions().functions
            self._add_function(value)
        elif isinstance(value, type):
            self._add_class(value)
        else:
            self.complete = False

    def _add_kernel(self, kernel: Any) -> None:
        options = {
            name: sorted(value) if isinstance(value, set) else value
            for name, value in kernel.targetoptions.items()
        }
        self._parts.append((sorted(options.items()), kernel.locals))
        self._add_function(kernel.py_func)
        if hasattr(kernel._cache, "compiled_from"):
            self.kernels.append(kernel)
        else:  # a plain `numba.njit`, which may hold code of earlier globals
            self.complete = False
        if _package(kernel.__module__) != PACKAGE:
            self.complete &= not _extensions().implicit

    def _add_function(self, function: FunctionType) -> None:
        digest, names, global_names = _read(function.__code__)
        self._parts.append(digest)
        self._names |= names
        self._add(function.__defaults__)
        self._add(tuple((function.__kwdefaults__ or {}).items()))
        self._add(tuple(cell.cell_contents for cell in function.__closure__ or ()))
        for name in global_names:
            if name in function.__globals__:
                self._parts.append(name)
                self._add(function.__globals__[name])

    def _add_class(self, kind: type) -> None:
        # Code refers to a class by name, or else holds a copy that is another class.
        importable = kind.__module__ != "__main__" and "<" not in kind.__qualname__
        self.complete &= importable
        if issubclass(kind, enum.Enum):
            self._add(tuple((member.name, member.value) for member in kind))
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            self._add((kind._fields, kind.__new__.__defaults__))
        elif not issubclass(kind, BaseException):
            self.complete = False

    def _add_type(self, kind: Any) -> None:
        self._parts.append(str(kind))
        if isinstance(kind, _TUPLE_TYPE):
            self._add((getattr(kind, "instance_class", None), *kind.types))
        elif isinstance(kind, types.Omitted):
            self._add(kind.value)
        elif _package(type(kind).__module__) == PACKAGE:
            self._add(default_manager.lookup(kind).get_value_type())
            self._add(tuple(_extensions().ours))
        elif not isinstance(kind, (types.Array, types.StringLiteral, *_PLAIN_TYPES)):
            self.complete = False

    def _add_module_attributes(self) -> None:
        """A module can be passed around, so any name in any code may be read of it."""
        done: set[tuple[int, str]] = set()
        while new := {
            (i, name) for i in range(len(self._modules)) for name in self._names
        }.difference(done):
            done |= new
            for i, name in sorted(new):
                if hasattr(self._modules[i], name):
                    self._parts.append((i, name))
                    self._add(getattr(self._modules[i], name))


def _home(value: Any) -> Any:
    return getattr(value, "__module__", None)


def _package(module: str | None) -> str:
    return str(module).partition(".")[0]


def _is_library(module: str | None) -> bool:
    return _package(module) in LIBRARIES and not _shadows_library(_package(module))


@functools.cache
def _shadows_library(package: str) -> bool:
    """Whether this is a user's file with a standard name, such as ``profile.py``."""
    standard = sysconfig.get_path("stdlib")
    file = getattr(sys.modules.get(package), "__file__", None) or standard
    return package in sys.stdlib_module_names and not file.startswith(standard)


@functools.cache
def _read(code: CodeType) -> tuple[bytes, frozenset[str], tuple[str, ...]]:
    """Its digest, wherever it stands in its file; its names; and those of globals."""
    names = set(code.co_names)
    global_names = set(names)
    if len(names) < 128:  # each index fits one byte; `dis` would slow every start
        pairs = zip(code.co_code[::2], code.co_code[1::2], strict=True)
        global_names = {code.co_names[i >> 1] for op, i in pairs if op == _LOAD_GLOBAL}
    parts: list[Any] = [code.co_code, code.co_exceptiontable, code.co_names]
    parts += [code.co_varnames, code.co_argcount, code.co_kwonlyargcount]
    parts += [code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)]  # profiling changes others
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant, inner_names, inner_globals = _read(constant)
            names |= inner_names
            global_names.update(inner_globals)
        elif isinstance(constant, frozenset):
            constant = sorted(map(repr, constant))
        parts.append(constant)
    digest = hashlib.sha256(repr(parts).encode()).digest()
    return digest, frozenset(names), tuple(sorted(global_names))


class _Extensions:
    """What has been taught to Numba from outside.

    ``functions`` are the Python functions that it can compile, and ``ours`` this
    package's overloads. ``implicit`` says whether others overload what a kernel can
    use unnamed: an operator, a method or a library's function.
    """

    def __init__(self, *_: int):
        registry = builtin_registry
        self.functions = {f for f, _ in registry.globals if type(f) is FunctionType}
        self.ours, self.implicit = [], False
        for template in registry.functions + registry.attributes:
            overload = getattr(template, "_overload_func", None)
            author = _package(getattr(overload, "__globals__", {}).get("__name__"))
            if author == PACKAGE:
                self.ours += [template.key, overload]
            elif overload and author not in ("numba", "nengo_extras"):  # its `np.clip`
                key = template.key
                self.implicit |= type(key) is not FunctionType or _is_library(
                    _home(key)
                )


_extensions_at = functools.lru_cache(1)(_Extensions)


def _extensions() -> _Extensions:
    registry = builtin_registry  # it only grows
    return _extensions_at(len(registry.functions), len(registry.attributes))
