"""Array loops that are written once and run either interpreted or compiled by numba.

`compile_policy` says which. Arrays of Python objects are always interpreted, which lets one loop serve floats, residues
and exact rationals.

To write a kernel:

- Take arrays, numbers and named tuples of them, by position. Annotate a named tuple with its class, which stands at
  the top level of a module. Return arrays and numbers, alone or in a plain tuple.
- Annotate arrays of positions, be they parameters or fields, as `Unsigned`.
- Let only unsigned integers wrap around: the compiler assumes that signed ones never do.
- Index `plain` arrays in a loop that small models spend much time in.
- If it can take far longer than a few passes over its arrays, call `checkpoint` in an outer loop.
- See that a workload in tests/test_kernels.py runs it.
"""

import _signal as signal  # type: ignore[import-not-found]  # `signal` without its enums, which take 10 µs a kernel call
import functools
import inspect
import itertools
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple, ParamSpec, TypeAlias, TypeVar, cast

import numpy as np
import numpy.typing as npt

from exactssp.core.compile_policy import NOTICEABLE_SECONDS, Account

if TYPE_CHECKING:
    from exactssp.core.machine_code import MachineCode

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])

_LAYOUT_FLAGS = 0x1 | 0x2 | 0x100
"""numpy's bits for C order, Fortran order and alignment."""

Unsigned: TypeAlias = Annotated[npt.NDArray[Any], "never negative"]
"""Positions that a kernel is compiled to take as unsigned. That drops the test which lets one count from the end."""


class _Helper(NamedTuple):
    called: Callable[..., object]
    compiled_body: Callable[..., object]
    manages_memory: bool


_unregistered_helpers: list[_Helper] = []
_helpers: set[Callable[..., object]] = set()
_compiler_lock = threading.Lock()
_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
"""The thread's processor time at which the kernel that is being interpreted gives up."""


def helper(function: F) -> F:
    """Let kernels call `function`. Those of another file import it by its name."""
    _helpers.add(function)
    _unregistered_helpers.append(_Helper(function, function, manages_memory=True))
    return function


def inner_helper(function: F) -> F:
    """A `helper` for inner loops, which creates no array and returns only numbers.

    It is compiled without counting references to its arrays, which can take longer than its work.
    """
    return compiled_as(function)(function)


def compiled_as(body: Callable[..., object]) -> Callable[[F], F]:
    """An `inner_helper` for which compiled code runs `body`. The two must give the same bits."""

    def declare(function: F) -> F:
        _helpers.add(function)
        _unregistered_helpers.append(_Helper(function, body, manages_memory=False))
        return function

    return declare


def _plain(item: Any) -> Any:
    if isinstance(item, tuple):
        return type(item)(*map(_plain, item))
    return item.data if isinstance(item, np.ndarray) and not item.dtype.hasobject else item


def plain(arrays: T) -> T:
    """An array, or a named tuple of them, whose entries the interpreter reads and writes about three times as fast.

    It can only be indexed, sliced and iterated over. Its entries are Python's numbers, so nothing wraps around and a
    division by 0 raises. Compiled code gets the arrays themselves.
    """
    return cast(T, _plain(arrays))


def array_behind(entries: Any) -> npt.NDArray[Any]:
    """The array that was made `plain`. Code that is compiled with `np.asarray` imports scipy as it is loaded."""
    return np.asarray(entries)


for _identity in (plain, array_behind):
    _unregistered_helpers.append(_Helper(_identity, lambda arrays: arrays, manages_memory=True))


def _borrowed_files(function: Callable[..., object]) -> list[str]:
    """The other files whose helpers a kernel can reach. numba's cache watches only the kernel's own."""
    found, waiting = {function.__code__.co_filename}, [function]
    while waiting:
        for item in waiting.pop().__globals__.values():
            if inspect.isfunction(item) and item in _helpers and item.__code__.co_filename not in found:
                found.add(item.__code__.co_filename)
                waiting.append(item)
    return sorted(found - {function.__code__.co_filename, __file__})


@compiled_as(lambda integer: np.int64(integer))
def signed(integer: Any) -> int:
    """An integer that may go below 0. The interpreter gets Python's own, which is its fastest."""
    return int(integer)


class _OutOfTimeError(Exception):
    pass


@compiled_as(lambda: None)
def checkpoint() -> None:
    """Here an interpreted kernel that has taken too long is given up, to be run again as machine code."""
    if time.thread_time() > _deadline.get():
        raise _OutOfTimeError


def kernel(*, writes: tuple[str, ...] = ()) -> Callable[[Callable[P, R]], "Kernel[P, R]"]:
    """Declare a kernel. It may change only the arrays in the parameters that `writes` names."""
    return lambda function: Kernel(function, writes)


@dataclass
class _Variant:
    """A kernel for one list of argument types."""

    account: Account = field(default_factory=Account)
    machine_code: "MachineCode | None" = None
    """None until the cache has been asked."""
    run: Callable[..., Any] | None = None
    seconds_tallied: float = 0.0

    def patience(self, size: int) -> float:
        """For how long a call may be interpreted before the next step towards machine code."""
        if self.machine_code is None:
            return self.account.time_until_loading(size)
        return self.account.time_until_compiling(size)

    def charge(self, seconds: float) -> None:
        """Count time without machine code, and tell later runs what this one has spent."""
        self.account.charge(seconds)
        untallied = self.account.seconds - self.seconds_tallied
        if self.machine_code is not None and untallied >= NOTICEABLE_SECONDS:
            self.seconds_tallied = self.account.seconds
            self.machine_code.add_to_tally(untallied)


class Kernel(Generic[P, R]):
    """A function that chooses, call by call, between the interpreter and compiled code."""

    def __init__(self, function: Callable[P, R], writes: tuple[str, ...]) -> None:
        functools.update_wrapper(self, function)
        self._function: Callable[..., R] = function
        parameters = inspect.signature(function).parameters
        self._annotations = [parameter.annotation for parameter in parameters.values()]
        self._is_written = [name in writes for name in parameters]
        self._variants: dict[Hashable, _Variant] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        variant = self._variant_for(args)
        while variant.run is None:
            arrays = _arrays_in(args)
            if any(array.dtype.hasobject for array in arrays):
                return self._run_interpreted(args)
            if patience := variant.patience(max(array.nbytes for array in arrays)):
                with suppress(_OutOfTimeError):
                    return self._try_interpreted(args, variant, patience)
            _uninterrupted(self._seek_machine_code, args, variant)
        return self._run_machine_code(args, variant.run)

    @contextmanager
    def unless_interpreted(self, example: Sequence[object], size: int) -> Iterator[bool]:
        """Whether a call of `size` bytes, with arguments of the types of `example`, would run machine code.

        If not, the block may reach its end by a method that suits the interpreter better. Its time then counts as this
        kernel's, so that the kernel is still compiled once that pays.
        """
        variant = self._variant_for(example)
        while variant.run is None and not variant.patience(size):
            _uninterrupted(self._seek_machine_code, example, variant)
        began = time.thread_time()
        yield variant.run is not None
        if variant.run is None:
            variant.charge(time.thread_time() - began)

    def _written_arrays(self, arguments: Iterable[object]) -> list[npt.NDArray[Any]]:
        return _arrays_in(itertools.compress(arguments, self._is_written))

    def _variant_for(self, arguments: Sequence[object]) -> _Variant:
        types = _types_of(arguments)
        return self._variants.get(types) or self._variants.setdefault(types, _Variant())

    def _try_interpreted(self, arguments: Sequence[object], variant: _Variant, patience: float) -> R:
        """Interpret a call. If a checkpoint gives it up, its arrays are left as they were."""
        written = self._written_arrays(arguments)
        originals, began = [array.copy() for array in written], time.thread_time()
        token = _deadline.set(began + patience)
        try:
            return self._run_interpreted(arguments)
        except _OutOfTimeError:
            for array, original in zip(written, originals, strict=True):
                array[...] = original
            raise
        finally:
            _deadline.reset(token)
            variant.charge(time.thread_time() - began)

    def _seek_machine_code(self, arguments: Sequence[object], variant: _Variant) -> None:
        """Take the next step: ask the cache, or if that has been done, compile."""
        has_asked = variant.machine_code is not None
        with _compiler_lock:
            from exactssp.core import machine_code

            Account.is_numba_started = True
            if variant.machine_code is None:
                prepared = self._prepare(arguments, is_compiled=True)
                code = machine_code.MachineCode(
                    self._function, self._annotations, prepared, _borrowed_files(self._function)
                )
                variant.account.seconds_elsewhere = code.tally()
                variant.run, variant.machine_code = code.load(), code
            elif has_asked and variant.run is None:
                while _unregistered_helpers:
                    machine_code.register(*_unregistered_helpers.pop())
                variant.run = variant.machine_code.compile()

    def _run_interpreted(self, arguments: Iterable[object]) -> R:
        with np.errstate(all="ignore"):  # as in compiled code: integers wrap and floats overflow quietly
            return self._function(*self._prepare(arguments, is_compiled=False))

    def _run_compiled(self, arguments: Sequence[object]) -> R:
        """Run machine code, whatever the policy says."""
        variant = self._variant_for(arguments)
        while variant.run is None:
            _uninterrupted(self._seek_machine_code, arguments, variant)
        return self._run_machine_code(arguments, variant.run)

    def _run_machine_code(self, arguments: Sequence[object], run: Callable[..., R]) -> R:
        """Machine code reads each array as the type that it was compiled for, so it needs no views."""
        if any(self._is_written) and not all(array.flags.writeable for array in self._written_arrays(arguments)):
            raise ValueError("a kernel cannot write to a read-only array")
        return _uninterrupted(run, *arguments)

    def _prepare(self, arguments: Iterable[object], *, is_compiled: bool) -> list[object]:
        return [
            _prepared(argument, annotation, is_written, is_compiled)
            for argument, annotation, is_written in zip(arguments, self._annotations, self._is_written, strict=True)
        ]


def _arrays_in(arguments: Iterable[object]) -> list[npt.NDArray[Any]]:
    arrays = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            arrays.append(argument)
        elif isinstance(argument, tuple):
            arrays += _arrays_in(argument)
    return arrays


def _types_of(arguments: Iterable[object]) -> tuple[object, ...]:
    """All that machine code takes for granted about its arguments. Whether arrays are read-only is declared."""
    types: list[object] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            types += argument.dtype, argument.ndim, argument.flags.num & _LAYOUT_FLAGS
        else:
            types.append(_types_of(argument) if isinstance(argument, tuple) else type(argument))
    return tuple(types)


def _prepared(argument: object, annotation: Any, is_written: bool, is_compiled: bool) -> object:
    """An argument as the kernel gets it: its arrays are views that are unsigned and read-only as declared."""
    if isinstance(argument, np.ndarray):
        if is_compiled and annotation is Unsigned and argument.dtype == np.int32:
            argument = argument.view(np.uint32)
        # Uniformly read-only inputs also spare numba one compilation for each mix of array flags.
        if not is_written and argument.flags.writeable:
            argument = argument.view()
            argument.setflags(write=False)
    elif isinstance(argument, tuple):
        fields = zip(argument, annotation.__annotations__.values(), strict=True)
        return annotation(*[_prepared(field, kind, is_written, is_compiled) for field, kind in fields])
    return argument


def _uninterrupted(function: Callable[..., R], *arguments: object) -> R:
    """Call `function`, and handle Ctrl-C only after it.

    numba calls back into Python while it compiles and when it returns an array. A `KeyboardInterrupt` that is raised
    there is lost, or comes out as a `SystemError`.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        return function(*arguments)  # Python runs no handler here
    received = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append((number, frame)))
    try:
        return function(*arguments)
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            handler(*received[0])
