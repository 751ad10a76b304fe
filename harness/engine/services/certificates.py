"""A throwaway certificate authority for the storage emulator.

Windows accepts a certificate only after fetching its revocation list, so there is one, empty.
Apple's systems accept a server's only if it names serving as its use.
"""

import datetime
import functools
import ssl
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

_PEM = serialization.Encoding.PEM
_MARGIN = datetime.timedelta(days=30)


@dataclass(frozen=True)
class Certificates:
    authority: bytes
    revocation_list: bytes
    server: ssl.SSLContext


@functools.cache
def issue(hosts: tuple[str, ...]) -> Certificates:
    authority_key, server_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    authority_name = x509.Name.from_rfc4514_string("CN=tf-harness storage emulator")
    now = datetime.datetime.now(datetime.UTC)
    list_url = x509.UniformResourceIdentifier(f"http://{hosts[0]}/revoked.crl")
    list_place = x509.CRLDistributionPoints([x509.DistributionPoint([list_url], None, None, None)])

    def signed(name: x509.Name, key: rsa.RSAPrivateKey, purpose: x509.ExtensionType) -> bytes:
        serial = x509.random_serial_number() >> 100
        builder = x509.CertificateBuilder(
            authority_name, name, key.public_key(), serial, now - _MARGIN, now + _MARGIN
        )
        builder = builder.add_extension(purpose, key is authority_key).add_extension(
            list_place, False
        )
        serving = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        builder = builder.add_extension(serving, False)
        return builder.sign(authority_key, hashes.SHA256()).public_bytes(_PEM)

    names = x509.SubjectAlternativeName([x509.DNSName(host) for host in hosts])
    server = signed(x509.Name.from_rfc4514_string(f"CN={hosts[0]}"), server_key, names)
    revoked = x509.CertificateRevocationListBuilder(authority_name, now - _MARGIN, now + _MARGIN)
    return Certificates(
        signed(authority_name, authority_key, x509.BasicConstraints(ca=True, path_length=0)),
        revoked.sign(authority_key, hashes.SHA256()).public_bytes(serialization.Encoding.DER),
        _context(server, server_key),
    )


def _context(certificate: bytes, key: rsa.RSAPrivateKey) -> ssl.SSLContext:
    secret = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "server.pem")).write_bytes(secret + certificate)
        context.load_cert_chain(file)
    return context
