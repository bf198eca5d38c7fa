"""The server's certificates and tokens, which follow their files."""

import asyncio
import base64
import hashlib
import logging
import re
import ssl
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import grpc

from peakline_client.errors import Unauthenticated
from peakline_client.wire.ids import TOKEN
from peakline_service.ops.metrics import Metrics
from peakline_service.settings import Settings

log = logging.getLogger(__name__)

Value = TypeVar("Value")

DEFAULT_TENANT = "default"
TENANT_BYTES = 100
POLL_SECONDS = 0.5

# How a certificate names the algorithm of its key, in DER (RFC 3279, 5480 and 8410).
_RSA = bytes.fromhex("06092a864886f70d010101")
_P256, _P384, _P521 = (
    bytes.fromhex(f"06072a8648ce3d0201{curve}")
    for curve in ("06082a8648ce3d030107", "06052b81040022", "06052b81040023")
)
_ED25519 = bytes.fromhex("302a300506032b6570")
_HANDSHAKE_KEYS = (_RSA, _P256, _P384)  # gRPC accepts no other signature in a handshake
_AUTHORITY_KEYS = (*_HANDSHAKE_KEYS, _P521, _ED25519)


class Credentials:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        """Raises `ValueError` if a file cannot be used."""
        self._settings = settings
        self._tokens = _Followed([settings.tokens_file], _tenants_by_digest) if settings.tokens_file else None
        paths = [path for path in (settings.tls_cert, settings.tls_key, settings.tls_client_ca) if path]
        self._tls = _Followed(paths, lambda *contents: _certificates(paths, *contents)) if paths else None
        if self._tokens and not self._tokens.value:
            raise ValueError(f"Cannot use {settings.tokens_file}: it has no line of the form TENANT TOKEN.")
        self._followed: list[_Followed] = [files for files in (self._tokens, self._tls) if files]
        metrics.stale_credentials.set_function(lambda: sum(files.stale for files in self._followed))

    def listen(self, server: grpc.aio.Server, address: str) -> int:
        """Returns the port. gRPC asks for the current certificates at each new connection."""
        if not (tls := self._tls):
            return server.add_insecure_port(address)
        mutual = self._settings.tls_client_ca is not None
        news: Any = tls.news  # gRPC takes None for no change, though its type stubs do not
        return server.add_secure_port(address, grpc.dynamic_ssl_server_credentials(tls.value, news, mutual))

    def tenant(self, authorization: str) -> str:
        """Whose token a call's `authorization` header holds."""
        if not self._tokens:
            return DEFAULT_TENANT
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("NO_TOKEN", "This server needs a token: send 'authorization: Bearer TOKEN'.")
        if (tenant := self._tokens.value.get(_digest(token.strip()))) is None:
            raise Unauthenticated("UNKNOWN_TOKEN", "The server does not know this token: ask its operator for one.")
        return tenant

    async def follow(self) -> None:
        while self._followed:
            await asyncio.sleep(POLL_SECONDS)
            for files in self._followed:
                await asyncio.to_thread(files.refresh)


class _Followed(Generic[Value]):
    """What `parse` makes of some files. Contents are compared, since a swapped symlink need change no time."""

    def __init__(self, paths: Sequence[Path], parse: Callable[..., Value]) -> None:
        self.stale = False
        self._paths = paths
        self._parse = parse
        self._seen = self._tried = self._read()
        self.value = self._told = self._parsed(self._seen)

    def refresh(self) -> None:
        """Contents count once they are read twice in a row, so that files caught half-written do not."""
        earlier, self._seen = self._seen, self._read()
        if self._seen != earlier or self._seen == self._tried:
            return
        self._tried = self._seen
        try:
            self.value, self.stale = self._parsed(self._seen), False
            log.info("Reloaded %s", self._names)
        except ValueError as error:
            self.stale = True
            log.error("%s The earlier contents stay in force.", error)

    def news(self) -> Value | None:
        """The value, unless it is the one that this last gave."""
        told, self._told = self._told, self.value
        return None if told is self._told else self._told

    @property
    def _names(self) -> str:
        return ", ".join(map(str, self._paths))

    def _read(self) -> list[bytes] | str:
        """The contents, or why there are none."""
        try:
            return [path.read_bytes() for path in self._paths]
        except OSError as error:
            return f"{error.filename}: {error.strerror}"

    def _parsed(self, contents: list[bytes] | str) -> Value:
        if isinstance(contents, str):
            raise ValueError(f"Cannot read {contents}.")
        try:
            return self._parse(*contents)
        except ValueError as error:
            raise ValueError(f"Cannot use {self._names}: {error}.") from None


def _tenants_by_digest(contents: bytes) -> dict[bytes, str]:
    """Errors name lines and never quote them."""
    tenants: dict[bytes, str] = {}
    for number, line in enumerate(contents.decode("utf-8-sig", "surrogateescape").split("\n"), 1):
        if not (words := line.split()) or words[0].startswith("#"):
            continue
        if len(words) != 2 or not TOKEN.fullmatch(words[1]):
            raise ValueError(f"line {number} is not TENANT TOKEN, with a token of visible ASCII characters")
        tenant, token = words
        if not tenant.isprintable() or len(tenant.encode()) > TENANT_BYTES:
            raise ValueError(f"the tenant on line {number} is not printable text of at most {TENANT_BYTES} bytes")
        if tenants.setdefault(_digest(token), tenant) != tenant:
            raise ValueError(f"the token on line {number} already belongs to another tenant")
    return tenants


def _digest(token: str) -> bytes:
    """Tokens are looked up by digest, so the time that it takes tells nothing of them."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _certificates(
    paths: Sequence[Path], cert: bytes, key: bytes, client_ca: bytes | None = None
) -> grpc.ServerCertificateConfiguration:
    """gRPC does not say what is wrong with certificates, so they are checked first, mostly by Python's own TLS."""
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        trial.load_cert_chain(paths[0], paths[1], password="")
    except OSError:
        raise ValueError("--tls-cert and --tls-key must be a PEM certificate and its own unencrypted key") from None
    try:
        if client_ca is not None:
            trial.load_verify_locations(paths[2])
    except OSError:
        raise ValueError("--tls-client-ca must hold PEM certificates") from None
    if not _any_has_key(_decoded(cert)[:1], _HANDSHAKE_KEYS):
        raise ValueError("the key of --tls-cert must be RSA, or ECDSA on P-256 or P-384, since gRPC takes no other")
    if client_ca is not None and not _any_has_key(_decoded(client_ca), _AUTHORITY_KEYS):
        raise ValueError("--tls-client-ca needs an authority whose key is RSA, P-256, P-384, P-521 or Ed25519")
    return grpc.ssl_server_certificate_configuration([(key, cert)], client_ca)


def _decoded(pem: bytes) -> list[bytes]:
    return [base64.b64decode(body) for body in re.findall(rb"-----BEGIN [A-Z0-9 ]*CERTIFICATE-----([^-]*)", pem)]


def _any_has_key(certificates: Sequence[bytes], algorithms: Sequence[bytes]) -> bool:
    return any(algorithm in certificate for certificate in certificates for algorithm in algorithms)
