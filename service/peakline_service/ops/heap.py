"""Gives freed memory back to the system. Left to itself, glibc keeps each thread's share of the last burst."""

import asyncio
import ctypes
import platform

TRIM_SECONDS = 5.0
_M_ARENA_MAX = -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def trim() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)


async def keep_trimmed() -> None:
    """Start it before the server's threads, which would otherwise each get a heap that cannot be trimmed fully."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
    while True:
        await asyncio.sleep(TRIM_SECONDS)
        await asyncio.to_thread(trim)
