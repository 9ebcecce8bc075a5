"""All that touches numba: loading a kernel from its cache, and compiling one. Importing this takes a while."""

import linecache
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numba.extending
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from exactssp.core import progress
from exactssp.core.double_words import multiply_add

_SECONDS_PER_MARK = 0.01


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_without_compiler(self, signature: tuple[object, ...]) -> Any:
        """`load_overload` starts the whole compiler first, which takes twice as long as importing numba."""
        with global_compiler_lock:
            rtsys.initialize(cpu_target.target_context)
            return self._load_overload(signature, cpu_target.target_context)


class MachineCode:
    """The machine code of a function for arguments of one list of types, whether it exists yet or not.

    Beside numba's cache is a *tally* of the time that all runs have spent without it. Each byte of that file stands
    for a hundredth of a second, so processes can add to it at once, and no content is invalid.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        annotations: Iterable[object],
        arguments: Sequence[object],
        borrowed_files: Iterable[str] = (),
    ) -> None:
        # The cache is a file named after the function, which refers to tuple classes by name and to fields by
        # position. So each layout gets its own file: an older one would fail to load, or mix up the fields.
        # So does each version of the helpers that it borrows.
        texts = [*_tuple_layouts(annotations), *(text for file in borrowed_files for text in linecache.getlines(file))]
        function.__qualname__ = f"{function.__name__}_{_digest(texts)}"
        self._function, self._signature = function, tuple(map(numba.typeof, arguments))
        self._owner: object = None  # the code lives as long as this does
        self._cache: _Cache | None = None
        with suppress(RuntimeError):  # no folder is writable
            self._cache = _Cache(function)
        name = f"{function.__qualname__}-{_digest(map(str, self._signature))}.tally"
        self._tally = Path(self._cache.cache_path, name) if self._cache else None

    def load(self) -> Callable[..., Any] | None:
        """The code, if the cache has it. It does not check the types of its arguments."""
        found = self._owner = self._cache and self._cache.load_without_compiler(self._signature)
        return found.entry_point if found else None

    def compile(self) -> Callable[..., Any]:
        """Make the code, and keep it in the cache."""
        dispatcher = self._owner = numba.njit(self._function, nogil=True, error_model="numpy")
        if self._cache:
            progress.report("compiling (later runs will not have to)")
            dispatcher.enable_caching()
        else:
            progress.report("compiling (no folder is writable, so the result cannot be kept)")
        code: Callable[..., Any] = dispatcher.compile(self._signature)
        return code

    def tally(self) -> float:
        """The seconds that have been spent without the code."""
        with suppress(OSError):
            if self._tally:
                return self._tally.stat().st_size * _SECONDS_PER_MARK
        return 0.0

    def add_to_tally(self, seconds: float) -> None:
        if self._tally:
            with suppress(OSError), self._tally.open("ab") as file:
                file.write(b"." * round(seconds / _SECONDS_PER_MARK))


def register(called: Callable[..., object], body: Callable[..., object], manages_memory: bool) -> None:
    """Let compiled code run `body` where it calls `called`."""
    options = {"error_model": "numpy", "forceinline": True, "_nrt": manages_memory}
    numba.extending.overload(called, jit_options=options, strict=False)(lambda *_: body)


@numba.extending.type_callable(multiply_add)  # type: ignore[untyped-decorator]
def _type_of_multiply_add(_: object) -> Callable[..., object]:
    return lambda high, low, left, right: numba.types.UniTuple(numba.int64, 2)


@numba.extending.lower_builtin(multiply_add, *[numba.types.Integer] * 4)  # type: ignore[untyped-decorator]
def _build_multiply_add(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> Any:
    word = context.get_value_type(numba.int64)
    double = type(word)(128)
    high, low, left, right = (
        context.cast(builder, argument, kind, numba.int64)
        for argument, kind in zip(arguments, signature.args, strict=True)
    )
    total = builder.or_(builder.shl(builder.zext(high, double), double(64)), builder.zext(low, double))
    total = builder.add(total, builder.mul(builder.sext(left, double), builder.sext(right, double)))
    halves = [builder.trunc(builder.lshr(total, double(64)), word), builder.trunc(total, word)]
    return context.make_tuple(builder, signature.return_type, halves)


def _digest(texts: Iterable[str]) -> str:
    return f"{zlib.crc32(' '.join(texts).encode()):08x}"


def _tuple_layouts(annotations: Iterable[Any]) -> Iterator[str]:
    """The full name and the fields of each named tuple among `annotations`, and of those inside it."""
    for annotation in annotations:
        if hasattr(annotation, "_fields"):
            yield f"{annotation.__module__}.{annotation.__qualname__}{annotation._fields}"
            yield from _tuple_layouts(annotation.__annotations__.values())
