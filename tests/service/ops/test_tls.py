"""TLS and mutual TLS, from both clients and the command line, and what the server refuses to start with."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from typer.testing import CliRunner

from peakline_client import AsyncClient, Client, InvalidArgument, Unavailable
from peakline_service.cli import app
from peakline_service.settings import Settings
from tests.servers import eventually, failed_start, running_server
from tests.service.guards import SERVER_NAME, TOKENS, Guards
from tests.service.rows import blobs

TLS = ["tls_cert", "tls_key"]
KEYS = {
    "Ed25519": ed25519.Ed25519PrivateKey.generate(),
    "RSA": rsa.generate_private_key(65537, 2048),
    "P-521": ec.generate_private_key(ec.SECP521R1()),
    "P-384": ec.generate_private_key(ec.SECP384R1()),
    "Ed448": ed448.Ed448PrivateKey.generate(),
    "P-256": ec.generate_private_key(ec.SECP256R1()),
    "secp256k1": ec.generate_private_key(ec.SECP256K1()),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return Guards(tmp_path_factory.mktemp("mutual"))


@pytest.fixture(scope="module")
def mutual(files):
    with running_server(tls_cert=files.cert, tls_key=files.key, tls_client_ca=files.ca) as server:
        yield server


def identity(authority):
    issued = authority.issue_cert("caller.test")
    return {"cert": issued.cert_chain_pems[0].bytes(), "key": issued.private_key_pem.bytes()}


def write_self_signed(files, kind):
    key, name, now = KEYS[kind], x509.Name.from_rfc4514_string(f"CN={SERVER_NAME}"), datetime.now(UTC)
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = unsigned.sign(key, None if kind.startswith("Ed") else hashes.SHA256())
    pem = serialization.Encoding.PEM
    files.cert.write_bytes(certificate.public_bytes(pem))
    files.key.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))


def is_admitted(server, **credentials):
    with Client(server.address, retry_seconds=0, **credentials) as client:
        try:
            return len(client.cluster(blobs()).sizes) == 3
        except Unavailable:
            return False


def test_a_caller_must_use_tls_and_trust_the_server(guards, guarded):
    token = TOKENS["shop"]
    assert is_admitted(guarded, token=token, ca=guards.ca)
    assert not is_admitted(guarded, token=token)
    assert not is_admitted(guarded, token=token, tls=True)
    assert not is_admitted(guarded, token=token, ca=trustme.CA().cert_pem.bytes())


def test_a_list_of_replicas_is_checked_against_a_given_name(guards, guarded):
    listed = replace(guarded, address=f"ipv4:{guarded.address},{guarded.address}")
    assert is_admitted(listed, token=TOKENS["shop"], ca=guards.ca, server_name=SERVER_NAME)
    assert not is_admitted(guarded, token=TOKENS["shop"], ca=guards.ca, server_name="other.test")


def test_the_async_client_takes_the_same_credentials(guards, guarded):
    async def both_kinds_of_call():
        async with AsyncClient(guarded.address, token=TOKENS["shop"], ca=guards.ca) as client:
            return await client.cluster(blobs()), await client.cluster([blobs()])

    assert [len(result.sizes) for result in asyncio.run(both_kinds_of_call())] == [3, 3]


def test_mutual_tls_admits_only_certificates_of_its_authority(files, mutual):
    assert is_admitted(mutual, ca=files.ca, **identity(files.authority))
    assert not is_admitted(mutual, ca=files.ca)
    assert not is_admitted(mutual, ca=files.ca, **identity(trustme.CA()))


def test_the_command_line_takes_tokens_and_certificates(guards, guarded, files, mutual, tmp_path):
    def run(server, *arguments, **variables):
        return CliRunner().invoke(app, [*map(str, arguments), "--address", server.address], env=variables)

    np.save(rows := tmp_path / "rows.npy", blobs())
    (tmp_path / "token").write_text(TOKENS["shop"] + "\n")
    for name, contents in identity(files.authority).items():
        (tmp_path / name).write_bytes(contents)
    own = ["--cert", tmp_path / "cert", "--key", tmp_path / "key"]
    assert "3 clusters" in run(guarded, "cluster", rows, "--ca", guards.ca, "--token-file", tmp_path / "token").stdout
    assert "3 clusters" in run(mutual, "cluster", rows, "--ca", files.ca, *own).stdout
    assert run(guarded, "dataset", "list", "--ca", guards.ca, PEAKLINE_TOKEN=TOKENS["shop"]).exit_code == 0
    assert "needs a token" in run(guarded, "dataset", "list", "--ca", guards.ca).stderr


def test_certificates_follow_their_files_and_open_connections_go_on(files, mutual):
    old, new = files.authority, trustme.CA()
    with Client(mutual.address, ca=files.ca, retry_seconds=0, **identity(old)) as connected:
        connected.list_jobs()
        files.key.write_bytes(identity(old)["key"])  # a renewal that is half done
        eventually(lambda: mutual.metric("peakline_stale_credentials") == 1)
        assert is_admitted(mutual, ca=files.ca, **identity(old))

        files.write_certificate(new)
        new.cert_pem.write_to_path(files.ca)
        files.authority = new
        eventually(lambda: is_admitted(mutual, ca=files.ca, **identity(new)))
        assert not is_admitted(mutual, ca=files.ca, **identity(old))
        assert not is_admitted(mutual, ca=old.cert_pem.bytes(), **identity(new))
        assert mutual.metric("peakline_stale_credentials") == 0
        assert connected.list_jobs() == []


def test_a_renewal_is_taken_up_only_if_grpc_can_use_its_key(tmp_path):
    files = Guards(tmp_path)
    trusted = files.ca.read_bytes()
    with running_server(tls_cert=files.cert, tls_key=files.key) as server:
        for kind in KEYS:
            write_self_signed(files, kind)
            if kind in ("RSA", "P-256", "P-384"):
                trusted = files.cert.read_bytes()
                eventually(lambda: server.metric("peakline_stale_credentials") == 0)
            else:
                eventually(lambda: server.metric("peakline_stale_credentials") == 1, 20)
            assert is_admitted(server, ca=trusted, server_name=SERVER_NAME), kind
        assert "must be RSA, or ECDSA on P-256 or P-384" in server.log.read_text()


def test_keys_that_grpc_cannot_use_stop_the_start(guards, tmp_path):
    files = Guards(tmp_path)
    write_self_signed(files, "Ed25519")
    assert "must be RSA, or ECDSA" in failed_start(f"--tls-cert={files.cert}", f"--tls-key={files.key}")
    write_self_signed(files, "Ed448")
    usable = f"--tls-cert={guards.cert}", f"--tls-key={guards.key}"
    assert "needs an authority whose key" in failed_start(*usable, f"--tls-client-ca={files.cert}")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "peakline.test"])
def test_beyond_loopback_the_settings_need_tls_and_authentication_or_a_mesh(guards, host):
    def settings(*names, **more):
        return Settings(host=host, **dict.fromkeys(names, guards.cert), **more)

    for too_few in ([], TLS, ["tokens_file"]):
        with pytest.raises(ValueError, match=r"not loopback.*--behind-mesh"):
            settings(*too_few)
    enough = settings(*TLS, "tokens_file"), settings(*TLS, "tls_client_ca"), settings(behind_mesh=True)
    assert {each.host for each in enough} == {host}


def test_unusable_credentials_stop_the_start_and_are_not_quoted(guards, tmp_path):
    key = guards.key.read_text()
    (tmp_path / "key").write_bytes(identity(guards.authority)["key"])
    (tmp_path / "shared").write_text("shop secret\nbank secret\n")
    assert "needs both --tls-cert and --tls-key" in failed_start(f"--tls-cert={guards.cert}")
    assert "its own unencrypted key" in failed_start(f"--tls-cert={guards.cert}", f"--tls-key={tmp_path / 'key'}")
    assert "line 2 already belongs" in (said := failed_start(f"--tokens-file={tmp_path / 'shared'}"))
    assert "secret" not in said
    assert key.splitlines()[1][-20:] not in failed_start(f"--tls-cert={guards.cert}", PEAKLINE_TLS_KEY=key)


@pytest.mark.parametrize(
    ("credentials", "words"),
    [
        ({"token": "shop secret"}, "one word"),
        ({"token": "secret\r\nother: header"}, "one word"),
        ({"cert": b"-----BEGIN secret"}, "together"),
        ({"ca": b"secret"}, "not in PEM"),
        ({"ca": "no-such-secret.pem"}, "Cannot read the ca file"),
        ({"ca": b"-----BEGIN secret", "tls": False}, "need TLS"),
    ],
)
def test_the_client_refuses_unusable_credentials_without_quoting_them(guarded, credentials, words):
    with pytest.raises(InvalidArgument, match=words) as caught:
        Client(guarded.address, **credentials)
    assert "secret" not in str(caught.value)
