"""Plain HTTP on the metrics port: `/metrics`, `/livez` and `/readyz`."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import MetricsHandler, disable_created_metrics

from peakline_service.ops.metrics import Metrics

STUCK_SECONDS = 5.0


@contextmanager
def serving_probes(host: str, port: int, metrics: Metrics, ready: asyncio.Event) -> Iterator[int]:
    """Yields the port. Threads answer, so that they can tell when the event loop does not."""
    loop = asyncio.get_running_loop()

    def is_live() -> bool:
        answered = threading.Event()
        loop.call_soon_threadsafe(answered.set)
        return answered.wait(STUCK_SECONDS)

    checks = {"/livez": is_live, "/readyz": ready.is_set}

    class Handler(MetricsHandler):
        registry = metrics.registry
        timeout = 10  # for a caller that connects and says nothing

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                return super().do_GET()
            status = HTTPStatus.NOT_FOUND
            if check := checks.get(path):
                status = HTTPStatus.OK if check() else HTTPStatus.SERVICE_UNAVAILABLE
            self.send_response(status)
            self.end_headers()
            self.wfile.write(f"{status.phrase}\n".encode())

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True
        request_queue_size = 128

        def handle_error(self, *_: Any) -> None:
            """A caller who hangs up is not worth a line in the log."""

    disable_created_metrics()
    with Server((host, port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
