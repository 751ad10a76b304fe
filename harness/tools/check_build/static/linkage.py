"""Read from a small native module which symbols it takes from elsewhere, and what compiled it."""

import io
import re
import struct
from collections.abc import Iterator

from harness.tools.check_build.static.scan import Format, format_of

_DEFAULT_ENV = re.compile(
    r"\?Default@Env@(tsl|tensorflow)@@.*|_?_ZN(3tsl|10tensorflow)3Env7DefaultEv"
)
_COMPILERS = (rb"clang version \d[\d.]*", rb"GCC: \([^\0)]{0,60}\) \d[\d.]*")
_SYMBOL_TABLE = 0x2
_UNDEFINED_EXTERNAL = 0x01


def imports_default_env(module: bytes) -> bool | None:
    """`Env::Default` owns the registry of file systems. None when the module cannot be parsed."""
    readers = {Format.ELF: _elf_imports, Format.PE: _pe_imports, Format.MACH_O: _mach_o_imports}
    if not (kind := format_of(module)):
        return None
    try:
        imported = list(readers[kind](module))
    except Exception:  # The parsers raise errors of many kinds on a damaged file.
        return None
    return any(map(_DEFAULT_ENV.fullmatch, imported)) if imported else None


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
