"""Puts the service together, and runs it: as `peakline serve`, or privately for one command."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from peakline_client.v1 import clustering_pb2
from peakline_service.ops.credentials import Credentials
from peakline_service.ops.heap import keep_trimmed
from peakline_service.ops.metrics import Metrics
from peakline_service.ops.probes import serving_probes
from peakline_service.rpc.clustering import ClusteringService
from peakline_service.rpc.routes import Routes
from peakline_service.settings import Settings
from peakline_service.workers.admission import Admission
from peakline_service.workers.pool import Pool

if TYPE_CHECKING:
    from peakline_service.scheduling.scheduler import JobScheduler

log = logging.getLogger(__name__)


class StartupError(Exception):
    """The server cannot start. The message says why."""


async def serve_until_signalled(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM."""
    trimming = asyncio.create_task(keep_trimmed())
    serving = asyncio.create_task(_serve_publicly(settings))
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGINT, serving.cancel)  # a second Ctrl-C cuts the drain short
    loop.add_signal_handler(signal.SIGTERM, lambda: serving.cancelling() or serving.cancel())
    with suppress(asyncio.CancelledError):
        await serving
    trimming.cancel()


@contextmanager
def private_server() -> Iterator[str]:
    """The loopback address of a server on a thread of this process, with one worker that compiles on demand."""
    unguarded: dict[str, Any] = dict.fromkeys(("tls_cert", "tls_key", "tls_client_ca", "tokens_file"))
    # A closed client's connection lingers for a moment, and gRPC prints a line if the server cuts it.
    settings = Settings(host="127.0.0.1", port=0, metrics_port=0, workers=1, drain_seconds=5, **unguarded)
    address: Future[str] = Future()
    finished: Future[None] = Future()

    async def serve() -> None:
        try:
            async with _listening(settings, Metrics(), public=False) as bound:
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
    metrics, ready = Metrics(), asyncio.Event()
    with ExitStack() as stack:
        try:
            port = stack.enter_context(serving_probes(settings.host, settings.metrics_port, metrics, ready))
        except OSError as error:
            address = _address(settings.host, settings.metrics_port)
            raise StartupError(
                f"Cannot serve metrics on {address} ({error.strerror}): choose another --metrics-port or --host."
            ) from None
        async with _listening(settings, metrics, public=True) as address:
            ready.set()
            log.info("Ready on %s, with metrics at http://%s/metrics", address, _address(settings.host, port))
            try:
                await asyncio.Future()
            finally:
                ready.clear()
                log.info("Stopping: running calls have %g seconds to finish", settings.drain_seconds)


@asynccontextmanager
async def _listening(settings: Settings, metrics: Metrics, *, public: bool) -> AsyncIterator[str]:
    """A server whose workers are ready. It answers health checks from the start. Only a public one has a store."""
    try:
        credentials = Credentials(settings, metrics)
    except ValueError as error:
        raise StartupError(error) from None
    pool = Pool(settings, metrics, warm=public)
    admission = Admission(settings, metrics, pool)
    server = grpc.aio.server(options=_grpc_options(settings))
    routes = Routes(server, settings, metrics, credentials)
    routes.add(clustering_pb2.DESCRIPTOR.services_by_name["ClusteringService"], ClusteringService(admission))
    scheduler = _add_stored_services(routes, admission) if public else None
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection((*routes.names, health.SERVICE_NAME, reflection.SERVICE_NAME), server)
    try:
        address = _address(settings.host, credentials.listen(server, _address(settings.host, settings.port)))
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on {_address(settings.host, settings.port)}: choose another --port or --host."
        ) from None

    async def set_health(status: int) -> None:
        for name in ("", *routes.names):
            await checks.set(name, status)

    async with pool.open(), AsyncExitStack() as stored_jobs:
        await set_health(health_pb2.HealthCheckResponse.NOT_SERVING)
        await server.start()
        following = asyncio.create_task(credentials.follow())
        try:
            log.info("Listening on %s; warming up, which takes a minute or two the first time", address)
            if not await pool.started():
                raise StartupError("A worker process failed to start; its own error is above.")
            await set_health(health_pb2.HealthCheckResponse.SERVING)
            if scheduler:
                await stored_jobs.enter_async_context(scheduler.open())
            yield address
        finally:
            admission.draining = True
            await checks.enter_graceful_shutdown()
            # Stored jobs are handed over at once, which leaves the workers to the calls that cannot be.
            try:
                await asyncio.gather(server.stop(settings.drain_seconds), stored_jobs.aclose())
            finally:
                following.cancel()
                await server.stop(0)


def _grpc_options(settings: Settings) -> list[tuple[str, int]]:
    return [
        ("grpc.so_reuseport", 0),  # otherwise a second server shares the port in silence
        ("grpc.max_receive_message_length", int(settings.max_message)),
        # A caller that reconnects looks the name up again and finds new replicas. Its calls have unlimited grace.
        ("grpc.max_connection_age_ms", round(settings.connection_seconds * 1000)),
        # Pings find a caller that has vanished, whose job then stops. Callers may ping too, however silent a job is.
        ("grpc.keepalive_time_ms", 60_000),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ]


def _add_stored_services(routes: Routes, admission: Admission) -> "JobScheduler":
    from peakline_service.rpc.stored import add_stored_services  # a private server skips this import

    try:
        return add_stored_services(routes, admission)
    except ValueError as error:
        raise StartupError(f"Cannot use this --store: {error}.") from None


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
