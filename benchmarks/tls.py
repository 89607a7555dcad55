"""TLS on loopback. On Lambda every request uses it, and loading certificates is part of a cold start."""

import datetime
import ssl
from ipaddress import ip_address
from pathlib import Path

import botocore
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from balcao.local.server import Application, LoopbackServer


class LoopbackTls:
    def __init__(self, folder: Path) -> None:
        certificate, key = _self_signed()
        identity = folder / "server.pem"
        identity.write_bytes(key + certificate)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._context.load_cert_chain(identity)
        # The public authorities stay in, so that loading the bundle costs what it does in production.
        self.bundle = folder / "authorities.pem"
        self.bundle.write_bytes(Path(botocore.__file__).with_name("cacert.pem").read_bytes() + certificate)

    def server(self, application: Application) -> LoopbackServer:
        server = LoopbackServer(application)
        # The handshake is left to each connection's own thread.
        server.socket = self._context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.url = server.url.replace("http:", "https:")
        return server

    def client_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.bundle)


def _self_signed() -> tuple[bytes, bytes]:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=benchmark")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return (
        certificate.public_bytes(Encoding.PEM),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    )
