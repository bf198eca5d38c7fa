"""How a connection is made: encryption, identity, keepalive and spreading calls over replicas."""

import os
from pathlib import Path

import grpc

from peakline_client.addresses import is_local
from peakline_client.errors import InvalidArgument
from peakline_client.wire.ids import TOKEN

Pem = str | os.PathLike[str] | bytes
"""A PEM file's path, or its contents as bytes."""

_OPTIONS = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    # gRPC's own pauses grow to two minutes, by when a restarted server has long been ready.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # Pings keep a silent, long job's connection open through load balancers, and notice a server that has vanished.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def open_channel(
    address: str,
    *,
    has_token: bool,
    ca: Pem | None,
    cert: Pem | None,
    key: Pem | None,
    tls: bool | None,
    server_name: str | None,
) -> grpc.Channel:
    if (cert is None) != (key is None):
        raise _unusable("Give cert and key together.")
    has_files, is_remote = ca is not None or cert is not None, not is_local(address)
    if tls is False and has_files:
        raise _unusable("Certificates need TLS: leave them out, or leave TLS on.")
    # gRPC would send even loopback calls to the proxy named in http_proxy.
    options = [("grpc.enable_http_proxy", int(is_remote)), *_OPTIONS]
    if server_name:
        options.append(("grpc.default_authority", server_name))
    if tls is None:
        tls = has_files or (has_token and is_remote)  # by default a token never leaves this machine unencrypted
    if tls:
        credentials = grpc.ssl_channel_credentials(_pem(ca, "ca"), _pem(key, "key"), _pem(cert, "cert"))
        return grpc.secure_channel(address, credentials, options)
    return grpc.insecure_channel(address, options)


def headers_for(token: str | None) -> tuple[tuple[str, str], ...]:
    if token is None:
        return ()
    if not TOKEN.fullmatch(token := token.strip()):  # gRPC's own complaint would quote it
        raise _unusable("A token is one word of visible ASCII characters, without the tenant's name.")
    return (("authorization", f"Bearer {token}"),)


def _pem(source: Pem | None, name: str) -> bytes | None:
    try:
        contents = source if source is None or isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:  # the "path" may be a key's text, so it is not quoted
        raise _unusable(f"Cannot read the {name} file: {error.strerror}.") from None
    if contents is not None and b"-----BEGIN" not in contents:
        raise _unusable(f"The {name} is not in PEM format.")
    return contents


def _unusable(message: str) -> InvalidArgument:
    return InvalidArgument("INVALID_CREDENTIALS", message)
