"""Private indexes, served on loopback."""

import base64
import hashlib
import http.server
import io
import threading
import zipfile

import pytest

from tests.driver import harness, harness_json
from tests.integration.misbehaving import QUICKEST

PASSWORD = "s3cr3t-word"
FILES = {
    "team_tools-1.0-py3-none-any.whl": "team-tools",
    "tensorflow_cpu-2.16.99-cp311-cp311-manylinux2014_x86_64.whl": "tensorflow-cpu",
    "tensorflow-2.16.99-cp311-cp311-manylinux2014_aarch64.whl": "tensorflow",
}


def wheel():
    files = {
        "team_tools.py": "",
        "team_tools-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: team-tools\n"
        "Version: 1.0\n",
        "team_tools-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "team_tools-1.0.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


class Private(http.server.BaseHTTPRequestHandler):
    """It wants a password, and gives no upload dates."""

    def do_GET(self):
        links = [
            f'<a href="/{name}#sha256={hashlib.sha256(wheel()).hexdigest()}">{name}</a>'
            for name, project in FILES.items()
            if self.path == f"/simple/{project}/"
        ]
        body = wheel() if self.path.endswith(".whl") else "".join(links).encode()
        is_known = (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        )
        self.send_response((200 if body else 404) if is_known else 401)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def index():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Private) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:{PASSWORD}@127.0.0.1:{server.server_port}/simple"
        server.shutdown()


def test_pips_extra_index_serves_a_package_and_its_password_goes_nowhere(tmp_path, index, local):
    (tmp_path / "needs.txt").write_text("team-tools\n")
    (tmp_path / "use.py").write_text("import team_tools\n")
    run = ["run", "use.py", "-r", "needs.txt", "--tf", QUICKEST, "--backend", "local"]
    done = harness_json(*run, cwd=tmp_path, PIP_EXTRA_INDEX_URL=index)
    assert done.only["outcome"] == "pass", done
    assert "has no upload dates" in done.err
    assert PASSWORD not in f"{done.json}{done}"


@pytest.mark.parametrize(
    ("password", "message"), [(PASSWORD, "--deps latest"), ("wrong-word", "HTTP 401")]
)
def test_an_index_that_cannot_serve_a_release_says_why(tmp_path, index, password, message):
    variables = {
        "UV_DEFAULT_INDEX": index.replace(PASSWORD, password),
        "TF_HARNESS_CACHE": str(tmp_path),
    }
    done = harness(
        "run", "unknown-rank/reshape", "--tf", "2.16.99", "--backend", "local", **variables
    )
    assert done.code == 3 and message in done.out, done
    assert password not in repr(done)
