"""The one way this package compiles a function.

Numba's disk cache notices edits to a kernel's own file only. So a cached kernel uses nothing from
another file unless it is an `outer_kernel`. A test enforces that.

This is also the only file that uses undocumented parts of Numba. benchmarks/numba_options.py shows
what the options gain, and tests/core/test_kernels.py fails if a release stops honouring any part.
"""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit, types
from numba.core import cgutils, event
from numba.extending import intrinsic

# Modules whose kernels compile in a second or so, which is not worth a word.
_QUICK = (
    "scoring.",
    "pruning.objective",
    "pruning.mean",
    "pruning.methods.greedy",
    "pruning.methods.tabu",
)
LOGGER = logging.getLogger(__name__)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with strict floating-point order.

    A kernel that Python calls returns no tuple with an array in it: Numba would turn a Ctrl-C
    that arrives meanwhile into a SystemError.
    """
    return _cached(function)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile a hot helper that allocates nothing, without reference counts on its arrays.

    Only kernels can call it, and it is cached as part of them.
    """
    return njit(
        error_model="numpy",
        _nrt=False,
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )(function)


def outer_kernel(function: Callable[..., Any]) -> Any:
    """Compile a kernel that allocates nothing, and may use inner kernels from its whole folder."""
    files = sorted(Path(function.__code__.co_filename).parent.glob("[!.]*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"  # Numba names its cache files by it
    return _cached(function, _nrt=False)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile with leave to reorder sums, which vectorised reductions need."""
    return _cached(function, fastmath={"reassoc", "contract"})


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return njit(**options)(function)


@intrinsic
def allow_interrupt(_typing: Any) -> Any:
    """In a kernel, raise KeyboardInterrupt if Ctrl-C was pressed. It briefly takes the GIL."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        python = context.get_python_api(builder)
        signature = cgutils.ir.FunctionType(cgutils.int32_t, [])
        check = cgutils.get_or_insert_function(builder.module, signature, "PyErr_CheckSignals")
        state = python.gil_ensure()
        status = builder.call(check, [])
        python.gil_release(state)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, status)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def never_inline(_typing: Any) -> Any:
    """In an inner kernel, keep it a function, so that its loop has all the registers.

    Inlined into a large kernel, a tight loop can end up reloading its pointers at every turn.
    """

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), generate


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """In a kernel, count the set bits of a word."""
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def trailing_zeros(_context: Any, word: Any) -> Any:
    """In a kernel, count the zeros below the lowest set bit of a word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return word(word), generate


@intrinsic
def add_pair(_context: Any, table: Any, row: Any, first: Any, second: Any) -> Any:
    """In a kernel, add to a row of a C-ordered table of two float64 columns, in one instruction."""
    if table != types.Array(types.float64, 2, "C"):
        return None

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pair = cgutils.ir.VectorType(cgutils.ir.DoubleType(), 2)
        start = context.make_array(table)(context, builder, arguments[0]).data
        place = builder.gep(builder.bitcast(start, pair.as_pointer()), [arguments[1]])
        added = builder.insert_element(pair(None), arguments[2], cgutils.int32_t(0))
        added = builder.insert_element(added, arguments[3], cgutils.int32_t(1))
        builder.store(builder.fadd(builder.load(place, align=8), added), place, align=8)
        return context.get_dummy_value()

    return types.none(table, types.uint64, types.float64, types.float64), generate


class _Notice(event.Listener):
    """Say once that a long compile starts."""

    is_given = False

    def on_start(self, compiling: Any) -> None:
        package, _, module = str(compiling.data["dispatcher"].py_func.__module__).partition(".")
        if package == "boostprune" and not module.startswith(_QUICK) and not self.is_given:
            self.is_given = True
            LOGGER.warning("Compiling kernels. This takes up to a minute, and is done once.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
