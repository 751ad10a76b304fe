import docker
import pytest

from harness.engine.backends.containers import connect
from harness.errors import Fault


@pytest.mark.parametrize(
    ("said", "why"),
    [
        ("PermissionError(13, 'Permission denied')", "this user may not"),
        ("SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED]')", "REQUESTS_CA_BUNDLE"),
        ("Install paramiko package to enable ssh:// support", "behind SSH"),
        ("FileNotFoundError(2, 'No such file or directory')", "no Docker engine answers"),
    ],
)
def test_an_engine_that_cannot_be_reached_says_why(monkeypatch, said, why):
    def refuse(**_):
        raise docker.errors.DockerException(said)

    monkeypatch.setattr(docker, "from_env", refuse)
    with pytest.raises(Fault, match=why):
        connect()
