"""The one way in which hot loops are compiled.

numba's cache notices edits to a kernel's own file only. After editing a kernel that another file's kernel
calls, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def _compile(function: Callable[..., Any], **flags: Any) -> Callable[..., Any]:
    compiler = partial(numba.njit, function, nogil=True, error_model="numpy", **flags)
    try:
        return compiler(cache=True)
    except RuntimeError:  # a read-only install with no home has nowhere to cache
        return compiler()


kernel = _compile
"""Compiled without the interpreter lock, so that blocks run on threads."""

summing_kernel = partial(_compile, fastmath={"reassoc", "contract"})
"""A kernel whose sums may be reordered into vector lanes. NaN and infinity keep their meaning."""

inlined = partial(_compile, inline="always")
"""A small part of other kernels, where a call would cost more than the work."""
