import os
import ssl
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from balcao.net.dialer import default_tls_context
from balcao.net.transport import NotSent, Request
from tests.net.support import OK, Internet, answering, raw_server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    """A file with a key and a self-signed certificate for shop.test."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=shop.test"), datetime.now(UTC)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("shop.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    path = tmp_path_factory.mktemp("tls") / "shop.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + signed.public_bytes(pem))
    return path


@pytest.fixture
def internet(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    def talk(connection):
        with context.wrap_socket(connection, server_side=True) as secure:
            while secure.recv(65536):
                secure.sendall(OK)

    with raw_server(talk) as server:
        yield Internet(server)


@pytest.fixture
def trusting(internet, certificate):
    return internet.transport(tls_context=lambda: ssl.create_default_context(cafile=certificate))


def test_a_secure_connection_is_verified_and_reused(internet, trusting):
    assert [trusting.send(Request("GET", "https://shop.test/")).body for _ in range(3)] == [b"ok"] * 3
    assert [port for _, port in internet.dialed] == [443]


def test_a_certificate_for_another_name_is_not_sent_to(trusting):
    with pytest.raises(NotSent, match=r"the certificate of other\.test is not valid"):
        trusting.send(Request("POST", "https://other.test/"))


def test_a_certificate_from_an_unknown_authority_is_not_sent_to(internet):
    with pytest.raises(NotSent, match="certificate"):
        internet.transport().send(Request("POST", "https://shop.test/"))


@pytest.mark.parametrize("talk", [answering(OK), answering(b""), lambda _: time.sleep(5)])
def test_a_failed_handshake_is_not_sent(talk):
    with raw_server(talk) as server, pytest.raises(NotSent):
        Internet(server).transport().send(Request("POST", "https://shop.test/", timeout=0.3))


def test_the_default_context_is_built_once_and_checks_names():
    assert default_tls_context() is default_tls_context()
    assert default_tls_context().check_hostname


def test_a_machine_without_certificates_still_has_authorities(tmp_path):
    code = "from balcao.net.dialer import *; print(default_tls_context().cert_store_stats()['x509_ca'])"
    bare = {**os.environ, "SSL_CERT_FILE": str(tmp_path / "none"), "SSL_CERT_DIR": str(tmp_path)}
    assert int(subprocess.check_output([sys.executable, "-c", code], env=bare)) > 50
