"""The one way into every call of the contract: it is authenticated, handled, given a status and counted."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from peakline_client.errors import InvalidArgument
from peakline_service.ops.credentials import Credentials
from peakline_service.ops.metrics import Metrics
from peakline_service.rpc.call import Call
from peakline_service.rpc.status import public_error, set_status
from peakline_service.settings import Settings

DEADLINE_SLACK_SECONDS = 0.05  # a caller's deadline passes a little before the server's copy of it


class Routes:
    def __init__(self, server: grpc.aio.Server, settings: Settings, metrics: Metrics, credentials: Credentials) -> None:
        self.names: list[str] = []
        self._server = server
        self._settings = settings
        self._metrics = metrics
        self._credentials = credentials

    def add(self, service: ServiceDescriptor, handlers: object) -> None:
        """`handlers` has a method for each call, which takes the request, unless requests are a stream, and a `Call`.

        gRPC is told that all requests are streams of bytes, which is the same on the wire. Left to itself it would
        read a request before the token is checked, wait for it without limit, and call a malformed one UNKNOWN.
        """
        routes: dict[str, grpc.RpcMethodHandler] = {}
        for method in service.methods:
            route = grpc.stream_stream_rpc_method_handler
            if not method.server_streaming:
                route = grpc.stream_unary_rpc_method_handler
            routes[method.name] = route(partial(self._answer, method, getattr(handlers, method.name)))
            self._metrics.calls.labels(method.name, "OK")  # so that rates exist from the start
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, routes)])
        self.names.append(service.full_name)

    async def _answer(
        self, method: MethodDescriptor, handler: Callable[..., Awaitable[Any]], _requests: object, context: Any
    ) -> bytes | None:
        started = time.perf_counter()
        code = grpc.StatusCode.OK
        try:
            call = Call(context, GetMessageClass(method.input_type), self._settings, self._credentials)
            if method.client_streaming:
                reply = await handler(call)
            elif (request := await call.read()) is not None:
                reply = await handler(request, call)
            else:
                raise InvalidArgument("NO_REQUEST", f"The call ended without a {method.input_type.name}: send one.")
            return None if reply is None else reply.SerializeToString()
        except (asyncio.CancelledError, grpc.aio.BaseError):  # the caller left, perhaps during a read or write
            remaining = context.time_remaining()
            expired = remaining is not None and remaining < DEADLINE_SLACK_SECONDS
            code = grpc.StatusCode.DEADLINE_EXCEEDED if expired else grpc.StatusCode.CANCELLED
            raise asyncio.CancelledError from None
        except Exception as cause:
            error = public_error(cause)
            code = error.code
            set_status(context, error)
            self._metrics.errors.labels(error.reason).inc()
            return None
        finally:
            self._metrics.calls.labels(method.name, code.name).inc()
            self._metrics.call_seconds.labels(method.name).observe(time.perf_counter() - started)
