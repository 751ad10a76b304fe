"""One library by itself. Real ones are read in the integration tests."""

import pytest

from harness.engine.config.options import Options
from harness.errors import UsageError
from harness.tools.check_build.answer import SWITCH
from harness.tools.check_build.check import BuildQuestion, check_build

ELF, PE, MACH_O = b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe"
REGISTRY, CLIENT = b"\0FileSystemRegistryImpl", b"\0RetryingGcsFileSystem"
SWIG = b"\0BufferedInputStream_swigregister"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.delenv(SWITCH, raising=False)

    def check(name, content, **variables):
        (tmp_path / name).write_bytes(content)
        env = [f"{key}={value}" for key, value in variables.items()]
        asked = BuildQuestion(str(tmp_path / name), options=Options(env=tuple(env)))
        return check_build(asked, print).capabilities["gs"].status

    return check


@pytest.mark.parametrize(
    ("status", "name", "content"),
    [
        ("yes", "libtensorflow_framework.so.2", ELF + REGISTRY + CLIENT),
        ("yes", "libtensorflow_framework.2.16.1.dylib", MACH_O + REGISTRY + CLIENT),
        ("yes", "tensorflow.dll", PE + REGISTRY + CLIENT),
        ("yes", "_pywrap_tensorflow_internal.so", ELF + REGISTRY + CLIENT + SWIG),
        ("no", "libtensorflow_framework.so.1", ELF + REGISTRY),
        ("unknown", "libtensorflow_framework.so", ELF + REGISTRY),
        ("unknown", "libtensorflow_cc.so.2", ELF + REGISTRY + b"libtensorflow_framework.so.2"),
        ("no", "_pywrap_tensorflow_internal.pyd", PE + REGISTRY),
        ("unknown", "_pywrap_tensorflow_internal.pyd", PE + REGISTRY + CLIENT),
        ("unknown", "_pywrap_profiler.so", ELF + REGISTRY + CLIENT),
        ("unknown", "_pywrap_file_io.pyd", PE + REGISTRY),
        ("unknown", "libtensorflow_cc.so", ELF + CLIENT),
        ("unknown", "libz.so.1", ELF),
    ],
)
def test_a_library_is_judged_only_as_far_as_it_decides(check, status, name, content):
    assert check(name, content) == status


@pytest.mark.parametrize(("binding", "status"), [(ELF + CLIENT, "yes"), (ELF, "no")])
def test_an_old_framework_is_read_with_the_binding_beside_it(check, tmp_path, binding, status):
    (tmp_path / "tensorflow/python").mkdir(parents=True)
    (tmp_path / "tensorflow/python/_pywrap_tensorflow_internal.so").write_bytes(binding)
    assert check("tensorflow/libtensorflow_framework.so", ELF + REGISTRY) == status


def test_the_switch_takes_a_yes_away(check):
    content = ELF + REGISTRY + CLIENT + SWITCH.encode()
    assert check("libtensorflow.so", content, **{SWITCH: "1"}) == "unknown"


@pytest.mark.parametrize("content", [b"", b"INPUT(libtensorflow.so.2)" + REGISTRY + CLIENT])
def test_a_file_that_is_only_named_like_a_library_is_refused(check, content):
    with pytest.raises(UsageError, match="not a native library"):
        check("libtensorflow.so", content)
