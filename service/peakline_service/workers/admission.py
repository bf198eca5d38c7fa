"""The one way to a worker: every task is held to the same queues, memory limit and time limit."""

import asyncio
from collections.abc import Callable

from peakline_client.errors import DeadlineExceeded
from peakline_engine import Method, estimate_memory, parse_options
from peakline_service.ops.metrics import Metrics
from peakline_service.settings import Settings
from peakline_service.workers.limits import Limits
from peakline_service.workers.pool import Pool, Queue, Ticket
from peakline_service.workers.protocol import Order
from peakline_service.workers.spool import RowShape
from peakline_service.workers.tasks import Answer, Task

OnProgress = Callable[[str, float], None]


class Admission:
    def __init__(self, settings: Settings, metrics: Metrics, pool: Pool) -> None:
        self.settings = settings
        self.metrics = metrics
        self.pool = pool
        self.limits = Limits(settings, metrics)
        self.draining = False

    def estimate(self, method: Method, shape: RowShape) -> int:
        """The peak memory of fitting such rows."""
        return estimate_memory(shape.rows, shape.columns, shape.itemsize, method, self.pool.threads, shape.encoded)

    def estimate_search(self, metric: str, shape: RowShape) -> int:
        """The peak memory of indexing such rows, or of assigning them. A method's own plays no part there."""
        return self.estimate(parse_options({"metric": metric}), shape)

    def require_room(self, method: Method, shape: RowShape) -> None:
        """Refuses a job that could never run."""
        self.limits.require_shape(shape.rows, max(shape.columns, shape.encoded))
        self.limits.require_memory(shape.rows, self.estimate(method, shape))
        self.limits.require_spool(shape.rows, shape.bytes_on_disk)

    def require_place(self, queue: Queue) -> None:
        """Call it once for each request, before its first task."""
        self.limits.require_place(self.pool.waiting(queue), queue)

    async def run(
        self,
        task: Task[Answer],
        queue: Queue,
        memory: int,
        on_progress: OnProgress | None = None,
        *,
        trims_heap: bool = False,
    ) -> Answer:
        """Cancelling this stops the task. One whose `memory` is over the limit runs alone."""
        report = on_progress or (lambda stage, share: None)
        time_limit, allowed = asyncio.timeout(None), self.settings.job_seconds

        def leave_queue() -> None:
            time_limit.reschedule(asyncio.get_running_loop().time() + allowed)
            report("queue", 1.0)

        order = Order(task, on_progress is not None, trims_heap)
        ticket = Ticket(order, queue, min(memory, self.settings.memory_limit), leave_queue, report)
        report("queue", 0.0)
        try:
            async with time_limit:
                return await self.pool.run(ticket)
        except TimeoutError:
            raise DeadlineExceeded(
                "JOB_TOO_SLOW",
                f"The job ran for over {allowed:g} seconds. Send fewer rows, or raise the server's --job-seconds.",
            ) from None
