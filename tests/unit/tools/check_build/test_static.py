"""Archives that no one publishes. Real wheels are read in the integration tests."""

import struct
import zipfile

import pytest

from harness.engine.config.options import Options
from harness.errors import UsageError
from harness.files import MEGABYTE
from harness.tools.check_build import contents
from harness.tools.check_build.answer import SWITCH
from harness.tools.check_build.check import BuildQuestion, check_build
from harness.tools.check_build.native import scan

FRAMEWORK = "tensorflow/libtensorflow_framework.so.2"
BINDING = "tensorflow/python/_pywrap_tensorflow_internal.so"
GFILE = "tensorflow/python/lib/io/_pywrap_file_io.so"
ELF = b"\x7fELF\0"
WITHOUT = ELF + b"FileSystemRegistryImpl\0gs://\0"
WITH = WITHOUT + b"RetryingGcsFileSystem\0" + SWITCH.encode()


@pytest.fixture
def pack(tmp_path, monkeypatch):
    monkeypatch.delenv(SWITCH, raising=False)

    def pack(files, method=zipfile.ZIP_DEFLATED):
        path = tmp_path / "tensorflow-2.16.1-cp311-cp311-linux_x86_64.whl"
        with zipfile.ZipFile(path, "w", method) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path

    return pack


def check(path, **variables):
    env = [f"{name}={value}" for name, value in variables.items()]
    return check_build(
        BuildQuestion(str(path), static=True, options=Options(env=tuple(env))), print
    )


def mach_o(symbol, kind):
    header = b"\xcf\xfa\xed\xfe" + struct.pack("<12xI12x", 1)
    table = struct.pack("<6I", 2, 24, 56, 2, 88, 0)
    return header + table + struct.pack("<IB11xIB11x", 0, 1, 3, kind) + b"_a\0" + symbol + b"\0"


@pytest.mark.parametrize(
    ("status", "files"),
    [
        ("yes", {FRAMEWORK: WITH}),
        ("no", {FRAMEWORK: WITHOUT}),
        ("no", {FRAMEWORK: WITHOUT, "tensorflow/python/_pywrap_side.so": WITH}),
        ("no", {FRAMEWORK: WITHOUT, "tensorflow/include/gcs.h": WITH}),
        ("unknown", {FRAMEWORK: ELF}),
        ("unknown", {FRAMEWORK: b"text: " + WITH}),
        ("unknown", {FRAMEWORK: ELF + b"RetryingGcsFileSystem"}),
        ("unknown", {FRAMEWORK: WITHOUT + b"GcsFileSystem"}),
        ("unknown", {FRAMEWORK: WITH, GFILE: ELF + b"_ZN3tsl3Env7DefaultEv"}),
        ("unknown", {FRAMEWORK: WITH, "tensorflow/python/lib/io/file_io.py": "_pywrap_file_io"}),
        ("yes", {FRAMEWORK: WITH, GFILE: mach_o(b"__ZN3tsl3Env7DefaultEv", 0x01)}),
        ("unknown", {FRAMEWORK: WITH, GFILE: mach_o(b"__ZN3tsl3Env7DefaultEv", 0x0F)}),
    ],
)
def test_only_a_class_in_a_main_library_counts(pack, status, files):
    assert check(pack({BINDING: ELF} | files)).capabilities["gs"].status == status


def test_the_switch_counts_only_in_a_build_that_reads_it(pack):
    def status(files):
        return check(pack({BINDING: ELF} | files), **{SWITCH: "1"}).capabilities["gs"].status

    assert status({FRAMEWORK: WITH}) == "no"
    assert status({FRAMEWORK: WITH, "tensorflow/__init__.py": SWITCH}) == "unknown"
    assert status({FRAMEWORK: WITH.removesuffix(SWITCH.encode())}) == "yes"


def test_a_name_is_found_wherever_the_chunks_divide():
    data = WITH + b"\0v2.2.0-rc3-8-gaad398b5e9\0"
    for cut in range(len(ELF), len(data)):
        library = scan("library", iter([data[:cut], data[cut:]]))
        assert {"RetryingGcsFileSystem", SWITCH} <= library.words
        assert library.revision == "v2.2.0-rc3-8-gaad398b5e9"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("is_cuda_build = True\ncuda_version_number = '10.2'", ("10.2", None)),
        (
            "build_info = collections.OrderedDict([('is_cuda_build', True), "
            "('cuda_version', '12.3'), ('cuda_compute_capabilities', ['sm_80'])])",
            ("12.3", ("sm_80",)),
        ),
        ("build_info = dict(exit())", (None, None)),
    ],
)
def test_cuda_is_read_from_build_info_without_running_it(pack, source, expected):
    build = check(pack({BINDING: WITH, "tensorflow/python/platform/build_info.py": source})).build
    assert (build.cuda, build.compute_capabilities) == expected


def test_a_package_that_only_requires_tensorflow_is_no_stub(pack):
    metadata = "Name: tensorflow-addons\nRequires-Dist: tensorflow\n"
    with pytest.raises(UsageError, match=r"not a build of TensorFlow.*tensorflow-addons"):
        check(pack({"addons-1.dist-info/METADATA": metadata}))


@pytest.mark.parametrize("name", ["../out", "a/../../out", "/out", "C:/out", "a\\..\\..\\out"])
def test_a_path_that_leads_out_is_refused(pack, name):
    with pytest.raises(UsageError, match="leads out of the archive"):
        check(pack({BINDING: WITH, name: ""}))


def test_an_archive_that_expands_too_far_is_refused(pack, monkeypatch):
    with pytest.raises(UsageError, match="limit of 100 times"):
        check(pack({BINDING: bytes(20 * MEGABYTE)}))
    with pytest.raises(UsageError, match="cannot be bounded"):
        check(pack({BINDING: WITH}, zipfile.ZIP_BZIP2))
    monkeypatch.setattr(contents, "MOST_BYTES", len(WITH) - 1)
    with pytest.raises(UsageError, match="expands past the limit"):
        check(pack({BINDING: WITH}))


def test_no_cut_or_changed_wheel_is_a_yes(pack):
    path = pack({BINDING: WITH}, zipfile.ZIP_STORED)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"gs://", b"gz://"))
    with pytest.raises(UsageError, match="is damaged"):
        check(path)
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(UsageError, match="not a whole wheel"):
            check(path)


def test_any_damaged_byte_gives_an_answer_or_a_message(pack):
    path = pack({BINDING: WITHOUT, "t-1.dist-info/WHEEL": "Tag: py3-none-any\n"})
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        try:
            assert check(path).capabilities["gs"].status != "yes"
        except UsageError as error:
            assert str(path) in str(error)
