"""Puts the service together, and runs it: as `peakline serve`, or privately for one command."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from peakline_client.v1 import clustering_pb2, clustering_pb2_grpc
from peakline_service.jobs.job import Jobs
from peakline_service.jobs.pool import Pool
from peakline_service.metrics import Metrics
from peakline_service.rpc.clustering import ClusteringService
from peakline_service.settings import Settings

if TYPE_CHECKING:
    from peakline_service.rpc.stored import StoredServices

log = logging.getLogger(__name__)

SERVICE_NAME = clustering_pb2.DESCRIPTOR.services_by_name["ClusteringService"].full_name
GRACE_SECONDS = 5.0
GRPC_OPTIONS = (
    ("grpc.so_reuseport", 0),  # otherwise a second server shares the port in silence
    ("grpc.max_receive_message_length", 16 * 2**20),
)


class StartupError(Exception):
    """The server cannot start. The message says why."""


async def serve_until_signalled(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM."""
    serving = asyncio.create_task(_serve_publicly(settings))
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving


@contextmanager
def private_server() -> Iterator[str]:
    """The loopback address of a server on a thread of this process, with one worker that compiles on demand."""
    settings = Settings(host="127.0.0.1", port=0, metrics_port=0, workers=1)
    address: Future[str] = Future()
    finished: Future[None] = Future()

    async def serve() -> None:
        try:
            async with _listening(settings, Metrics(), public=False, grace=0) as bound:
                address.set_result(bound)
                await asyncio.wrap_future(finished)
        except Exception as error:
            if address.done():
                raise
            address.set_exception(error)

    with ThreadPoolExecutor(1) as thread:
        serving = thread.submit(asyncio.run, serve())
        try:
            yield address.result()
        finally:
            finished.set_result(None)
    serving.result()


async def _serve_publicly(settings: Settings) -> None:
    metrics = Metrics()
    with _metrics_endpoint(settings, metrics) as url:
        async with _listening(settings, metrics, public=True, grace=GRACE_SECONDS) as address:
            log.info("Ready on %s, with metrics at %s", address, url)
            await asyncio.Future()


@asynccontextmanager
async def _listening(settings: Settings, metrics: Metrics, *, public: bool, grace: float) -> AsyncIterator[str]:
    """A server whose workers are ready. It answers health checks from the start. Only a public one has a store."""
    pool = Pool(settings, metrics, warm=public)
    jobs = Jobs(settings, metrics, pool)
    checks = health.aio.HealthServicer()
    server = grpc.aio.server(options=GRPC_OPTIONS)
    clustering_pb2_grpc.add_ClusteringServiceServicer_to_server(ClusteringService(jobs), server)
    stored = _stored_services(server, jobs) if public else None
    names = (SERVICE_NAME, *(stored.names if stored else ()))
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection((*names, health.SERVICE_NAME, reflection.SERVICE_NAME), server)
    try:
        address = _address(settings.host, server.add_insecure_port(_address(settings.host, settings.port)))
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on {_address(settings.host, settings.port)}: choose another --port or --host."
        ) from None

    async def set_health(status: int) -> None:
        for name in ("", *names):
            await checks.set(name, status)

    async with pool.open():
        await set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        await server.start()
        try:
            log.info("Listening on %s; warming up, which takes a minute or two the first time", address)
            if not await pool.started():
                raise StartupError("A worker process failed to start; its own error is above.")
            await set_health(health_pb2.HealthCheckResponse.SERVING)
            async with stored.scheduler.open() if stored else nullcontext():
                yield address
        finally:
            await checks.enter_graceful_shutdown()
            await server.stop(grace)


def _stored_services(server: grpc.aio.Server, jobs: Jobs) -> "StoredServices":
    from peakline_service.rpc.stored import StoredServices  # a private server skips this import

    try:
        return StoredServices(server, jobs)
    except ValueError as error:
        raise StartupError(f"Cannot use this --store: {error}.") from None


@contextmanager
def _metrics_endpoint(settings: Settings, metrics: Metrics) -> Iterator[str]:
    prometheus_client.disable_created_metrics()
    try:
        endpoint, _ = prometheus_client.start_http_server(settings.metrics_port, settings.host, metrics.registry)
    except OSError as error:
        address = _address(settings.host, settings.metrics_port)
        raise StartupError(
            f"Cannot serve metrics on {address} ({error.strerror}): choose another --metrics-port or --host."
        ) from None
    with endpoint:
        try:
            yield f"http://{_address(settings.host, endpoint.server_port)}/metrics"
        finally:
            endpoint.shutdown()


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
