"""The one way this package compiles a function.

Numba's disk cache notices edits to a kernel's own file only. So a cached kernel uses nothing from
another file unless it is an `outer_kernel`. A test enforces that.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile with strict floating-point order."""
    return njit(cache=True, nogil=True, error_model="numpy")(function)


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
    return njit(cache=True, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)(
        function
    )


def vector_kernel(function: Callable[..., Any]) -> Any:
    """Compile with leave to reorder sums, which vectorised reductions need."""
    return njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(
        function
    )
