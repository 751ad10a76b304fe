import struct
import zipfile

from harness.engine.environments.cuda import Kernels, read_kernels


def fat_binary(size, *entries):
    body = b"".join(
        struct.pack("<H2xIQ12xI32x", kind, 64, size, capability) + bytes(size)
        for kind, capability in entries
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def wheel_with(folder, library):
    with zipfile.ZipFile(file := folder / "own.whl", "w") as archive:
        archive.writestr("tensorflow/libtensorflow_cc.so.2", library)
    return file


def test_the_bulk_of_the_code_counts_and_not_the_many_small_kernels(tmp_path):
    small = fat_binary(8, (2, 70), (1, 80)) * 20
    library = b"ELF" + small + fat_binary(4096, (2, 70), (2, 80), (1, 80))
    assert read_kernels(wheel_with(tmp_path, library)) == Kernels((70, 80), (80,))


def test_bytes_that_only_begin_like_a_fat_binary_are_no_kernels(tmp_path):
    assert read_kernels(wheel_with(tmp_path, fat_binary(4096, (2, 70))[:-9])) is None
