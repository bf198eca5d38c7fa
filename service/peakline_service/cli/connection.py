"""The options with which a command reaches a server."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from peakline_client import Client, InvalidArgument
from peakline_client.clients import DEFAULT_ADDRESS
from peakline_service.cli.options import Command, option, option_group

RETRY_SECONDS = 15.0


@dataclass(frozen=True)
class Connection:
    address: str | None = None
    token_file: Path | None = None
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    tls: bool | None = None
    server_name: str | None = None
    retry_seconds: float = RETRY_SECONDS

    def client(self) -> Client:
        return Client(
            self.address or DEFAULT_ADDRESS,
            token=self._token(),
            ca=self.ca,
            cert=self.cert,
            key=self.key,
            tls=self.tls,
            server_name=self.server_name,
            retry_seconds=self.retry_seconds,
        )

    def _token(self) -> str | None:
        """No option takes the token itself, since other users can list a command's arguments."""
        if self.token_file is None:
            return os.environ.get("PEAKLINE_TOKEN") or None
        try:
            return self.token_file.read_text("utf-8-sig", "replace")
        except OSError as error:  # the "path" may be a token, so it is not quoted
            raise InvalidArgument("INVALID_CREDENTIALS", f"Cannot read --token-file: {error.strerror}.") from None


def _file(name: str, description: str) -> object:
    return option(Path, description, metavar="FILE", envvar=f"PEAKLINE_{name}")


def connection_options(without_address: str) -> Callable[[Command], Command]:
    options = {
        "address": option(str, f"The server. [{without_address}]", metavar="HOST:PORT", envvar="PEAKLINE_ADDRESS"),
        "token_file": _file("TOKEN_FILE", "A file that holds your token. Or set PEAKLINE_TOKEN to the token."),
        "ca": _file("CA", "The authority that signed the server's certificate."),
        "cert": _file("CERT", "Your certificate, for mutual TLS."),
        "key": _file("KEY", "The private key of that certificate."),
        "tls": option(bool, "By default on with --ca or --cert, or with a token for another machine."),
        "server_name": option(str, "The name in the server's certificate, if not the host.", metavar="NAME"),
        "retry_seconds": option(float, f"How long to retry while it is busy or away. [{RETRY_SECONDS:g}]", min=0),
    }
    return option_group("connection", options, Connection)
