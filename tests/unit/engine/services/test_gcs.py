import ssl

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from harness.engine.services.stand_ins import HOSTS, GcsEmulator


def test_the_emulator_can_be_dialled_and_its_certificate_names_its_use(tmp_path):
    with GcsEmulator().provide(tmp_path, isolated=True) as provision:
        assert provision.dials.keys() == provision.relays.keys()
        trusting = ssl.create_default_context(cafile=tmp_path / "gcs-ca.pem")
        trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
        with trusting.wrap_socket(provision.dials[443](), server_hostname=HOSTS[0]) as connection:
            certificate = x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))
            connection.sendall(b"GET /storage/v1/b/tf-harness HTTP/1.1\r\nHost: x\r\n\r\n")
            assert connection.recv(12) == b"HTTP/1.1 200"
    uses = certificate.extensions.get_extension_for_class(x509.ExtendedKeyUsage).value
    assert list(uses) == [ExtendedKeyUsageOID.SERVER_AUTH]
