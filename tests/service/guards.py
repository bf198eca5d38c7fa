"""Certificates and tokens for a server, in a folder."""

from dataclasses import dataclass, field
from pathlib import Path

import grpc
import trustme

from peakline_client import Client

SERVER_NAME = "peakline.test"
TOKENS = {"shop": "shop-3f9c1d7e5b", "bank": "bank-8a2e6c4d0f", "junk": "junk-1b7d9f3a5c"}


@dataclass
class Guards:
    folder: Path
    authority: trustme.CA = field(default_factory=trustme.CA)

    def __post_init__(self):
        self.ca, self.cert, self.key, self.tokens = (self.folder / name for name in ("ca", "cert", "key", "tokens"))
        self.authority.cert_pem.write_to_path(self.ca)
        self.write_certificate(self.authority)
        self.write_tokens(TOKENS)

    def write_certificate(self, authority):
        issued = authority.issue_cert("127.0.0.1", SERVER_NAME)
        issued.cert_chain_pems[0].write_to_path(self.cert)
        issued.private_key_pem.write_to_path(self.key)

    def write_tokens(self, tokens):
        self.tokens.write_text("# tenant token\n\n" + "".join(f"{name} {token}\n" for name, token in tokens.items()))

    def client(self, server, tenant="shop", **changes):
        return Client(server.address, **{"token": TOKENS[tenant], "ca": self.ca, "retry_seconds": 0} | changes)


def tls_channel(server, ca):
    credentials = grpc.ssl_channel_credentials(ca.read_bytes())
    return grpc.secure_channel(server.address, credentials, [("grpc.enable_http_proxy", 0)])


def bearer(tenant):
    return f"Bearer {TOKENS[tenant]}"
