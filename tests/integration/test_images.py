"""Base images, pulls and builds on the real engine. Registries and helpers are made up."""

import http.server
import json
import shutil
import threading
import uuid

import pytest

from harness.engine.backends import images
from harness.engine.backends.containers import create_container, output_of
from harness.engine.backends.docker import Docker
from harness.errors import Fault, Unavailable
from tests.driver import x86_only
from tests.folders import write

ABSENT_HELPER = {"credsStore": "made-up"}


@pytest.fixture
def configured(tmp_path, monkeypatch):
    def configure(settings):
        logged_out = "#!/bin/sh\necho 'please log in'; exit 1\n"
        write(tmp_path, {"config.json": json.dumps(settings), "docker-credential-out": logged_out})
        (tmp_path / "docker-credential-out").chmod(0o755)
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    return configure


@pytest.fixture
def refusing_registry():
    class Refusal(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = b'{"errors": [{"code": "DENIED", "message": "the quota is spent"}]}'
            self.send_response(200 if self.path == "/v2/" else 403)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("settings", [ABSENT_HELPER, {"credHelpers": {"a.invalid": "out"}}])
def test_a_build_asks_no_credential_helper_and_a_failed_one_keeps_its_log(
    engine, configured, settings, tmp_path, monkeypatch
):
    base = Docker(print).images.get("linux", None)
    configured(settings)
    failing = "ARG BASE\nFROM ${BASE}\nRUN echo first; echo no such package; false\n"
    write(tmp_path, {"linux/Dockerfile": failing})
    monkeypatch.setattr(images.places, "shipped", lambda _: tmp_path)
    monkeypatch.setenv("TF_HARNESS_CACHE", str(tmp_path / "cache"))
    with pytest.raises(Fault, match=r"no such package \(the log is in"):
        Docker(print).images.get("linux", base)
    (log,) = (tmp_path / "cache").glob("*.log")
    assert "\nfirst\n" in log.read_text()


def test_a_failed_pull_gives_the_registrys_reason(
    engine, configured, refusing_registry, monkeypatch
):
    configured({"credHelpers": {refusing_registry: "out"}})
    monkeypatch.delenv("TF_HARNESS_NO_PULL", raising=False)
    with pytest.raises(Fault, match=r"without the credentials .* the quota is spent"):
        Docker(print).images.base(f"{refusing_registry}/base:1", debian=False)


@x86_only
def test_with_no_registry_and_no_mmdebstrap_the_base_comes_from_conda_forge(engine, monkeypatch):
    """Under other names, so that the bases which the engine has are not found."""
    own = f"tf-harness-test-{uuid.uuid4().hex[:8]}"
    for name in ("PINNED", "_TAGGED", "_BOOTSTRAPPED"):
        monkeypatch.setattr(images, name, f"{own}:absent")
    monkeypatch.setattr(images, "REPOSITORY", own)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setenv("TF_HARNESS_NO_PULL", "1")
    monkeypatch.delenv("TF_HARNESS_BASE_IMAGE", raising=False)
    found = Docker(print).images
    name = found.base(None, debian=False)
    try:
        look = "ls /usr/lib64/libstdc++.so.6 && id -un && printf é | LANG=C.UTF-8 wc -m"
        container = create_container(engine, name, ["sh", "-c", look], read_only={}, user="65534")
        assert output_of(container) == (b"/usr/lib64/libstdc++.so.6\nnobody\n1\n", "")
        assert "install mmdebstrap" in found.without_debian()
        with pytest.raises(Unavailable, match="built on Debian"):
            found.base(None, debian=True)
    finally:
        engine.images.remove(name, force=True)


def test_an_engine_that_gives_no_gpu_is_found_out_by_trying(engine, monkeypatch):
    monkeypatch.setattr("harness.engine.backends.docker.host_gpus", lambda: ["GPU-made-up"])
    assert "NVIDIA Container Toolkit" in Docker(print).why_no_gpu
