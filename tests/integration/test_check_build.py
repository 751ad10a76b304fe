"""`check-build` on published builds. The slow tests download 2.4 GB of wheels."""

import json
import os
import shutil
import sys
import tarfile
import venv
import zipfile

import pytest

from harness.engine.backends.docker import Docker
from harness.engine.backends.local import LocalGuest
from harness.engine.backends.protocol import GUEST
from harness.engine.environments.scratch import open_scratch
from harness.engine.planning.jobs import GUEST_FOLDER
from harness.engine.services.stand_ins import GcsEmulator
from harness.tools.check_build.answer import SWITCH
from tests.driver import COMMAND, environment, harness, harness_json, x86_only
from tests.folders import write
from tests.integration import published
from tests.unit.tools.check_build.trees import miniature

SMALLEST = "tensorflow-1.2.1-cp36-cp36m-manylinux1_x86_64.whl"
STUB = "tensorflow_cpu-2.10.0-cp39-cp39-win_amd64.whl"
ARM = "manylinux_2_17_aarch64.manylinux2014_aarch64"


@pytest.fixture
def scratch():
    with open_scratch() as opened:
        yield opened


def check(*arguments, **options):
    return harness_json("check-build", *arguments, **options)


def statuses(done):
    return {name: each["status"] for name, each in done.json["capabilities"].items()}


def gs(done):
    return done.json["capabilities"]["gs"]


@pytest.mark.parametrize(
    ("name", "status"),
    [
        (SMALLEST, "yes"),
        ("tensorflow-1.2.1-cp36-cp36m-win_amd64.whl", "no"),
        *(
            pytest.param(name, status, marks=pytest.mark.slow)
            for name, status in {
                "tensorflow-1.15.0-cp37-cp37m-macosx_10_11_x86_64.whl": "yes",
                "tensorflow-2.16.1-cp311-cp311-macosx_12_0_arm64.whl": "yes",
                f"tensorflow-2.16.1-cp311-cp311-{ARM}.whl": "yes",
                "tensorflow_cpu-2.2.0-cp38-cp38-win_amd64.whl": "no",
                "tensorflow_cpu-2.3.0-cp38-cp38-win_amd64.whl": "partial",
                "tensorflow_intel-2.16.1-cp311-cp311-win_amd64.whl": "partial",
                "tensorflow-2.19.0-cp311-cp311-win_amd64.whl": "partial",
                "tensorflow-2.20.0-cp311-cp311-win_amd64.whl": "yes",
                "tensorflow_cpu-2.22.0-cp311-cp311-win_amd64.whl": "yes",
            }.items()
        ),
    ],
)
def test_a_wheel_is_read_whatever_it_is_called(name, status, tmp_path):
    renamed = tmp_path / "tensorflow-9.9.9-py3-none-any.whl"
    renamed.symlink_to(published.wheel(name))
    done = check(renamed, "--static", "--require", "gs")
    assert (gs(done)["status"], gs(done)["method"]) == (status, "read")
    assert done.code == (0 if status == "yes" else 1)
    assert done.json["build"]["version"] == name.split("-")[1]


@x86_only
def test_a_windows_gfile_module_is_seen_to_have_its_own_registry(scratch, tmp_path):
    """2.2 has such a module and no client. Beside a library with one, it is the partial state."""
    real = published.environment(scratch, "2.2.0", "windows-x86_64")
    assert gs(check(real))["status"] == "no"
    package = "Lib/site-packages/tensorflow/python"
    library = "MZ\0FileSystemRegistryImpl\0RetryingGcsFileSystem\0"
    write(tmp_path, {"python.exe": "", f"{package}/_pywrap_tensorflow_internal.pyd": library})
    (tmp_path / package / "_pywrap_file_io.pyd").symlink_to(real / package / "_pywrap_file_io.pyd")
    assert gs(check(tmp_path))["status"] == "partial"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "status"), [(SMALLEST, "yes"), ("tensorflow-1.2.1-cp36-cp36m-win_amd64.whl", "no")]
)
def test_a_library_by_itself_gets_the_answer_of_its_wheel(name, status, tmp_path):
    with zipfile.ZipFile(published.wheel(name)) as wheel:
        inside = wheel.namelist()
        (member,) = (each for each in inside if "/_pywrap_tensorflow_internal." in each)
        done = check(wheel.extract(member, tmp_path))
    assert (done.json["kind"], gs(done)["status"]) == ("library", status)


def test_a_stub_names_the_wheel_that_holds_the_code():
    done = check(published.wheel(STUB))
    assert (done.code, gs(done)["status"]) == (3, "unknown")
    assert gs(done)["advice"] == "Check the wheel of tensorflow-intel==2.10.0 instead."


@x86_only
def test_a_wheel_is_installed_and_run_and_agrees_with_its_reading(engine):
    done = check(published.wheel(SMALLEST), "--backend", "docker")
    assert statuses(done) == {"gs": "yes", "s3": "no", "hdfs": "yes"}
    assert all(each["read"] == each["status"] for each in done.json["capabilities"].values())
    assert sum("gave the same bytes back" in line for line in gs(done)["evidence"]) == 2
    assert "not your access" in done.out


@x86_only
def test_a_wheel_is_a_release_like_any_other(local, tmp_path):
    (tmp_path / SMALLEST).symlink_to(published.wheel(SMALLEST))
    script = "import tensorflow as tf\nassert tf.__version__ == '1.2.1'\n"
    write(tmp_path, {"own/script.py": script, "m.yaml": f"matrix:\n- tensorflow: ./{SMALLEST}\n"})
    run = ("run", "own/script.py", "--backend", local, "--reuse")
    by_flag = harness_json(*run, "--tf", f"./{SMALLEST}", cwd=tmp_path)
    by_matrix = harness_json(*run, "--matrix", "m.yaml", cwd=tmp_path)
    assert by_flag.only["outcome"] == by_matrix.only["outcome"] == "pass"
    assert "-wheel-" in by_flag.only["environment"]
    assert by_flag.only["environment"] == by_matrix.only["environment"]


def test_an_environment_gives_the_same_answer_read_and_run(local, scratch):
    folder = published.environment(scratch, "2.16.1")
    read, ran = check(folder, "--static"), check(folder, "--require", "gs")
    assert statuses(read) == statuses(ran) == {"gs": "yes", "s3": "no", "hdfs": "no"}
    assert (ran.code, gs(ran)["method"], ran.json["emulation"]) == (0, "run", ["gcs-emulator"])
    assert (ran.json["build"]["version"], ran.json["build"]["cuda_build"]) == ("2.16.1", False)
    (plugin,) = ran.json["plugins"]
    assert (plugin["name"], plugin["loads"]) == ("tensorflow-io-gcs-filesystem", False)
    assert "gs already registered" in plugin["detail"]


@x86_only
@pytest.mark.parametrize("flags", [[], ["--static"]])
def test_the_switch_in_the_shell_turns_the_client_off(local, scratch, flags):
    done = check(published.environment(scratch, "2.6.0"), "--require=gs", *flags, **{SWITCH: "1"})
    assert (done.code, gs(done)["status"]) == (1, "no")
    assert gs(done)["advice"].startswith(f"Unset {SWITCH}")


def test_an_import_that_the_switch_breaks_is_blamed_on_it(local, scratch):
    done = check(published.environment(scratch, "2.22.0") / "bin/python", "--env", f"{SWITCH}=1")
    assert (gs(done)["status"], gs(done)["advice"]) == ("no", f"Unset {SWITCH}.")
    assert "`import tensorflow` fails" in gs(done)["evidence"][0]


@pytest.fixture
def smallest_installed(local, scratch):
    return published.environment(scratch, published.wheel(SMALLEST))


@x86_only
@pytest.mark.parametrize(
    ("kind", "path", "status", "code"),
    [("environment", "", "yes", 0), ("environment", "/absent", "no", 1), ("wheel", "", "yes", 0)],
)
def test_the_users_bucket_is_read_with_their_own_settings(
    smallest_installed, scratch, kind, path, status, code
):
    """The whole command runs where the only network leads to an emulator."""
    target = published.wheel(SMALLEST) if kind == "wheel" else smallest_installed
    inputs = scratch.new_folder("in")
    shutil.copytree(GUEST_FOLDER, inputs / GUEST)
    with GcsEmulator().provide(inputs, isolated=True) as provision:
        paths = {name: str(inputs / file) for name, file in provision.path_variables.items()}
        options = ["--isolate", *(f"--relay={port}={to}" for port, to in provision.relays.items())]
        options += [f"--overlay={at}={name}" for at, name in provision.overlays.items()]
        command = [*COMMAND, "check-build", str(target), "--json=-", "--backend=local"]
        command += [f"--bucket=gs://tf-harness{path}"]
        guest = LocalGuest(
            [sys.executable, "-m", GUEST, "entry", *options, "--", *command],
            environment(**provision.variables, **paths),
            inputs,
        )
        answer = b"".join(guest.messages())
        said = guest.close()
    assert json.loads(answer)["capabilities"]["bucket"]["status"] == status, said
    assert ("ended with status 1" in said) == bool(code)


@pytest.fixture
def image(engine, smallest_installed, tmp_path):
    """It is kept for the next run, under a name that `tf-harness clean` removes."""
    name = f"tf-harness:probed-{smallest_installed.name}"
    if not engine.images.list(name):
        with tarfile.open(tmp_path / "env.tar", "w") as archive:
            archive.add(smallest_installed, "env")
        container = engine.containers.create(Docker(print).images.get("linux", None), ["true"])
        try:
            with (tmp_path / "env.tar").open("rb") as archive:
                container.put_archive("/", archive)
            container.commit(*name.split(":"), changes=["ENV PATH=/env/bin:/usr/bin:/bin"])
        finally:
            container.remove(v=True)
            (tmp_path / "env.tar").unlink()
    return name


@pytest.mark.slow
@x86_only
def test_an_image_is_run_with_its_own_python(image):
    done = check(f"docker:{image}", "--require", "gs")
    assert (done.code, done.json["kind"], done.json["build"]["version"]) == (0, "image", "1.2.1")
    assert done.json["emulation"] == ["gcs-emulator"]


@pytest.mark.slow
@x86_only
def test_an_image_is_run_as_its_own_user_without_its_entrypoint(engine, image):
    """Many keep their Python in /root, which no other user may read."""
    private = f"{image}-private"
    container = engine.containers.create(image, ["chmod", "700", "/env"], user="0")
    try:
        container.start()
        container.wait()
        container.commit(*private.split(":"), changes=["USER root", 'ENTRYPOINT ["false"]'])
    finally:
        container.remove(v=True)
    try:
        assert gs(check(f"docker:{private}"))["status"] == "yes"
    finally:
        engine.images.remove(private)


def test_an_image_without_python_and_an_absent_image_are_refused(engine):
    bare = harness("check-build", f"docker:{Docker(print).images.get('linux', None)}")
    assert (bare.code, "no python3 or python" in bare.err) == (2, True), bare
    absent = harness("check-build", "docker:tf-harness:absent")
    assert (absent.code, "is absent" in absent.err) == (2, True), absent


@pytest.fixture
def empty(local, tmp_path):
    venv.create(tmp_path / "my venv", symlinks=True)
    return tmp_path / "my venv"


def test_a_python_without_tensorflow_is_told_so(empty):
    (next(empty.glob("lib/*/site-packages")) / "tensorflow").mkdir()
    done = harness("check-build", empty)
    assert (done.code, "TensorFlow is not installed" in done.err) == (2, True), done


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("raise ImportError('libcuda.so.1 is missing')", "ImportError: libcuda.so.1 is missing"),
        ("import os; os.kill(os.getpid(), 4)", "Illegal instruction"),
        ("import os; os._exit(0)", "Python stopped"),
        ("import time; time.sleep(600)", "ran past 3 s"),
    ],
)
def test_an_import_that_fails_is_unknown_with_its_cause(empty, source, said):
    write(next(empty.glob("lib/*/site-packages")), {"tensorflow/__init__.py": source})
    done = check(empty, "--require=gs", f"--timeout={3 if 'sleep' in source else 300}")
    assert (done.code, gs(done)["status"]) == (3, "unknown")
    assert said in done.out


SAYS_WHAT_IT_SEES = """import os
names = ("MODULE_ROOT", "GOOGLE_APPLICATION_CREDENTIALS", "MY_TOKEN")
raise ImportError("sees " + " and ".join(name for name in names if name in os.environ) + ".")
"""


def test_a_python_gets_the_shells_variables_but_no_credentials(empty, tmp_path):
    """As on a cluster, where a module puts TensorFlow on the path with no metadata."""
    write(tmp_path, {"module/tensorflow/__init__.py": SAYS_WHAT_IT_SEES})
    path = os.pathsep.join(filter(None, (str(tmp_path / "module"), os.getenv("PYTHONPATH"))))
    shell = {"MODULE_ROOT": "/m", "GOOGLE_APPLICATION_CREDENTIALS": "/k", "MY_TOKEN": "sesame-1234"}
    done = check(empty, PYTHONPATH=path, **shell)
    assert gs(done)["evidence"][0].endswith("ImportError: sees MODULE_ROOT.")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_python_starts_with_the_shells_library_path(empty):
    """The supervisor is that Python too, and may find its libpython only there."""
    parents = "open(f'/proc/{os.getppid()}/environ').read()"
    source = f"import os\nraise ImportError('=/own/lib' in {parents})"
    write(next(empty.glob("lib/*/site-packages")), {"tensorflow/__init__.py": source})
    assert gs(check(empty, LD_LIBRARY_PATH="/own/lib"))["evidence"][0].endswith("ImportError: True")


def test_a_check_stores_no_run_and_reads_no_matrix(empty, tmp_path):
    write(next(empty.glob("lib/*/site-packages")), {"tensorflow/__init__.py": ""})
    write(tmp_path, {"matrix.yaml": "matrix: ["})
    done = check(empty, cwd=tmp_path, TF_HARNESS_STORE=str(tmp_path / "results.db"))
    assert gs(done)["evidence"][0].startswith("`import tensorflow` fails"), done
    assert not (tmp_path / "results.db").exists()


def test_a_tree_is_checked_with_the_planned_flags(tmp_path):
    tree = miniature(tmp_path)
    off = check(tree, "--config", "nogcp", "--require", "gs")
    on = check(tree, "--config", "nogcp", "--define", "no_gcp_support=false", "--require", "gs")
    assert (off.code, gs(off)["status"], on.code, gs(on)["status"]) == (1, "no", 0, "yes")
    assert "Remove --config=nogcp from the command line" in off.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["cut.whl"], "not a whole wheel"),
        (["folder"], "not a TensorFlow source tree"),
        (["folder/notes.txt"], "neither a wheel nor a Python"),
        (["absent"], "does not exist"),
        (["docker:"], "name the image"),
        (["cut.whl", "--require", "gcs"], "Did you mean 'gs'?"),
        (["cut.whl", "--config", "nogcp"], "only to a source tree"),
        (["cut.whl", "--bucket", "s3://b"], "gs://BUCKET"),
    ],
)
def test_a_wrong_target_or_flag_gets_one_line(tmp_path, arguments, said):
    write(tmp_path, {"folder/notes.txt": ""})
    (tmp_path / "cut.whl").write_bytes(published.wheel(STUB).read_bytes()[:1000])
    done = harness("check-build", *arguments, cwd=tmp_path)
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert said in done.err
