"""Search a native library for the classes that it holds, and a module for what it imports."""

import io
import itertools
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from harness.tools.check_build.answer import SWITCH

REGISTRY = "FileSystemRegistryImpl"
CLIENTS = {"gs": "RetryingGcsFileSystem", "s3": "S3FileSystem", "hdfs": "HadoopFileSystem"}
GCS_BASE = "GcsFileSystem"

_CLASSES = (REGISTRY, GCS_BASE, *CLIENTS.values())
_STEM = b"FileSystem"  # Of every class above, so that one search passes over most of a file.
_OVERLAP = 128
_REVISION_END = re.compile(rb"-g[0-9a-f]{7,40}\0")
_REVISION = re.compile(rb"v\d+\.\d+\.\d+[-\w.]{0,40}-g[0-9a-f]+(?=\0\Z)")
_EXECUTABLE_SECTION = 0x20000000
_DEFAULT_ENV = re.compile(
    r"\?Default@Env@(tsl|tensorflow)@@.*|_?_ZN(3tsl|10tensorflow)3Env7DefaultEv"
)
_COMPILERS = (rb"clang version \d[\d.]*", rb"GCC: \([^\0)]{0,60}\) \d[\d.]*")
_SYMBOL_TABLE = 0x2
_UNDEFINED_EXTERNAL = 0x01
_ELF, _PE, _MACH_O = (b"\x7fELF",), (b"MZ",), (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


@dataclass(frozen=True)
class Library:
    name: str
    is_native: bool
    is_for_windows: bool
    words: frozenset[str]
    revision: str | None


def scan(name: str, chunks: Iterator[bytes]) -> Library:
    first = next(chunks, b"")
    is_native, is_for_windows = first.startswith(_ELF + _PE + _MACH_O), first.startswith(_PE)
    code = _machine_code(first) if is_for_windows else range(0)
    words: set[str] = set()
    revision = None
    position, tail = 0, b""
    for chunk in itertools.chain([first], chunks):
        if position not in code or position + len(chunk) not in code:
            window = tail + chunk
            if _STEM in window:
                words.update(word for word in _CLASSES if word.encode() in window)
            if SWITCH not in words and SWITCH.encode() in window:
                words.add(SWITCH)
            revision = revision or _revision(window)
        position, tail = position + len(chunk), chunk[-_OVERLAP:]
    return Library(name, is_native, is_for_windows, frozenset(words if is_native else ()), revision)


def _revision(window: bytes) -> str | None:
    for end in _REVISION_END.finditer(window):
        if found := _REVISION.search(window[max(0, end.end() - _OVERLAP) : end.end()]):
            return found[0].decode()
    return None


def _machine_code(start: bytes) -> range:
    """The first section of a DLL, if it is code: most of a gigabyte that holds no names."""
    try:
        (header,) = struct.unpack_from("<I", start, 0x3C)
        (optional,) = struct.unpack_from("<H", start, header + 20)
        size, offset, flags = struct.unpack_from("<16xII12xI", start, header + 24 + optional)
    except struct.error:
        return range(0)
    return range(offset, offset + size) if flags & _EXECUTABLE_SECTION else range(0)


def shares_registry(module: bytes) -> bool | None:
    """Whether it imports `Env::Default`, which owns the file systems. None when unclear."""
    readers = {_ELF: _elf_imports, _PE: _pe_imports, _MACH_O: _mach_o_imports}
    try:
        read = next(reader for magic, reader in readers.items() if module.startswith(magic))
        imported = list(read(module))
    except Exception:  # It is no library, or a damaged one, for which the parsers raise anything.
        return None
    if any(map(_DEFAULT_ENV.fullmatch, imported)):
        return True
    # Only on Windows is a module's own copy certain to be used. Elsewhere the loader may merge it.
    has_own = imported and module.startswith(_PE) and b"WindowsEnv" in module
    return False if has_own else None


def compiler_of(module: bytes) -> str | None:
    """Clang first, because its builds also hold start-up objects from GCC."""
    for pattern in _COMPILERS:
        if found := re.findall(pattern, module):
            return ", ".join(dict.fromkeys(each.decode("ascii", "replace") for each in found[:4]))
    return None


def _elf_imports(module: bytes) -> Iterator[str]:
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import SymbolTableSection

    table = ELFFile(io.BytesIO(module)).get_section_by_name(".dynsym")
    if isinstance(table, SymbolTableSection):
        yield from (each.name for each in table.iter_symbols() if each["st_shndx"] == "SHN_UNDEF")


def _pe_imports(module: bytes) -> Iterator[str]:
    import pefile

    parsed = pefile.PE(data=module, fast_load=True)
    parsed.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]])
    for library in parsed.DIRECTORY_ENTRY_IMPORT:
        yield from (each.name.decode("ascii", "replace") for each in library.imports if each.name)


def _mach_o_imports(module: bytes) -> Iterator[str]:
    """Of a 64-bit file for one architecture, which is what TensorFlow's build makes."""
    position = 32
    for _ in range(min(struct.unpack_from("<I", module, 16)[0], 1024)):
        command, size, symbols, count, strings = struct.unpack_from("<5I", module, position)
        if command == _SYMBOL_TABLE:
            for name, kind in struct.iter_unpack("<IB11x", module[symbols : symbols + 16 * count]):
                if kind == _UNDEFINED_EXTERNAL:
                    start = module[strings + name : strings + name + 256]
                    yield start.partition(b"\0")[0].decode("ascii", "replace")
        position += size
