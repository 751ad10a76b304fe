"""Encrypted connections, to a real Dask scheduler on loopback."""

import dask.config
import distributed
import pytest

from harness.engine.config.options import Options
from harness.engine.config.sources import Indexes
from harness.engine.environments.scratch import open_scratch
from harness.engine.sites.cluster import open_cluster
from harness.errors import UsageError


def settings_of(security):
    return {
        "tls.ca-file": security.tls_ca_file,
        "tls.client.cert": security.tls_client_cert,
        "tls.client.key": security.tls_client_key,
    }


def seats_at(address, settings):
    named = {f"distributed.comm.{name}": value for name, value in settings.items()}
    with (
        dask.config.set(named),
        open_scratch() as scratch,
        open_cluster(address, Options(), scratch, print, Indexes()) as cluster,
    ):
        return cluster.seats


@pytest.mark.parametrize(
    ("address", "settings", "words"),
    [
        ("tls://127.0.0.1:1", {}, "needs certificates. Set ca-file"),
        ("tls://127.0.0.1:1", {"tls.ca-file": "absent", "tls.client.cert": "x"}, "cannot be used"),
        ("tls://127.0.0.1:1", {"tls.ca-file": __file__, "tls.client.cert": "x"}, "cannot be used"),
        ("tcp://127.0.0.1:1", {"require-encryption": True}, "Write it as tls://"),
        ("absent.json", {}, r"absent\.json.*(No such file|does not exist)"),
    ],
)
def test_settings_that_cannot_work_are_a_usage_error(address, settings, words):
    with pytest.raises(UsageError, match=words):
        seats_at(address, settings)


def test_only_the_certificates_of_the_cluster_connect():
    own, other = distributed.Security.temporary(), distributed.Security.temporary()
    where = {"host": "127.0.0.1", "protocol": "tls://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, security=own, **where) as cluster:
        assert seats_at(cluster.scheduler_address, settings_of(own)) == 0
        with pytest.raises(UsageError, match="handshake"):
            seats_at(cluster.scheduler_address, settings_of(other))
