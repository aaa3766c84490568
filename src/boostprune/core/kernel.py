"""The one way this package compiles a function.

Numba's disk cache notices edits to a kernel's own file only. So a kernel never calls a kernel
from another file, and a test enforces that.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with strict floating-point order."""
    return njit(cache=True, nogil=True, error_model="numpy")(function)


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile a hot helper that allocates nothing, without reference counts on its arrays."""
    return njit(cache=True, error_model="numpy", _nrt=False, forceinline=True)(function)


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile with leave to reorder sums, which vectorised reductions need."""
    return njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
