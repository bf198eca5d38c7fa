"""The one way in which hot loops are compiled."""

import re
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba

_PACKAGES = Path(__file__).parents[2]


@cache
def _fingerprint(file: Path) -> int:
    """Of a module's source, and of the engine's modules that it imports from."""
    source = file.read_bytes()
    names = re.findall(rb"^from (peakline_engine\S*) import", source, re.MULTILINE)
    imported = (_PACKAGES / (name.decode().replace(".", "/") + ".py") for name in names)
    return zlib.crc32(source + repr([_fingerprint(other) for other in imported if other.exists()]).encode())


def _compile(function: Callable[..., Any], **flags: Any) -> Callable[..., Any]:
    # numba's cache watches only the kernel's own file, and would keep old constants and kernels of the others.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename)):x}"
    compiler = partial(numba.njit, function, nogil=True, error_model="numpy", **flags)
    try:
        return compiler(cache=True)
    except RuntimeError:  # a read-only install with no home has nowhere to cache
        return compiler()


kernel = partial(_compile, fastmath=False)  # stated, or it would inherit fastmath from its first caller
"""Compiled without the interpreter lock, so that blocks run on threads."""

summing_kernel = partial(_compile, fastmath={"reassoc", "contract"})
"""A kernel whose sums may be reordered into SIMD steps. NaN and infinity keep their meaning."""

inlined = partial(_compile, inline="always")
"""A small part of other kernels, where a call would cost more than the work."""
