"""How many cores the process may use, and who may use them."""

import threading
from functools import cache

from joblib import cpu_count
from threadpoolctl import ThreadpoolController


@cache
def granted_cores() -> int:
    """The cores that affinity and the container's quota allow, rounded up."""
    return cpu_count()


class _OneBlasThread:
    """Holds BLAS to one thread. More would compete with the runner's, and round differently as their number changes.

    The limit holds for the whole process, so the last job to end lifts it.
    """

    _controller = staticmethod(cache(ThreadpoolController))

    def __init__(self) -> None:
        self._lock, self._jobs = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                self._limit = self._controller().limit(limits=1, user_api="blas")
            self._jobs += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
