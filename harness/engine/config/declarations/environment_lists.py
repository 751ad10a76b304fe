"""Read a list of an environment's packages: conda's files, or what people paste from a terminal."""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.engine.config import yaml_file
from harness.engine.config.declarations.requirements_txt import ListReader, logical_lines
from harness.engine.config.declarations.tables import DeclaredTable, validated
from harness.engine.config.requirements import Requirements, Standing
from harness.errors import UsageError
from harness.files import read_text
from harness.logs import without_escapes

_SECTION = re.compile(r"(?m)^ *== (\S.*?) ={3,} *$")
_VERSION = r"\d[\w.!+]*"
_PIP_ROW = re.compile(rf"(?m)^ *([A-Za-z][\w.-]*)(?: +|==)\(?({_VERSION})\)? *$")
_INSTALLED = re.compile(
    r"(?m)^[^#\n]{0,100}?Successfully installed"
    rf"((?:(?: +| *\n *(?=[A-Za-z]))[\w.-]+-{_VERSION})+)"
)
_CONDA_ROWS = (
    # `conda list`, then with --export, and with --explicit.
    re.compile(r"(?m)^ *([\w.-]+) +(\w[\w.!+]*) +([\w.+]+|<pip>)(?: +[\w./:<>-]+)? *$"),
    re.compile(r"(?m)^ *([\w.-]+)=(\w[\w.!+]*)=([\w.+]+) *$"),
    re.compile(r"(?m)^\w+://\S+/([\w.-]+)-(\w[\w.!+]*)-([\w.+]+)\.(?:conda|tar\.bz2)(?:#\w+)?$"),
)
_FROM_PIP = ("pypi_0", "<pip>")
_CONDA_FILE = re.compile(r"(?m)^(?:name|channels|dependencies):.*\n(?:(?:[ \w#-].*)?(?:\n|$))*")
_UNLISTED = "the versions that {} does not list; they are those of the release's day"

_ON_THE_INDEX = {
    "matplotlib-base": "matplotlib",
    "msgpack-python": "msgpack",
    "opencv": "opencv-python-headless",
    "py-opencv": "opencv-python-headless",
    "py-xgboost": "xgboost",
    "pytables": "tables",
    "python-flatbuffers": "flatbuffers",
    "python-graphviz": "graphviz",
    "pytorch": "torch",
    "seaborn-base": "seaborn",
    "tensorflow-base": "tensorflow",
}
# Many of these names belong to strangers on the package index.
_NOT_FOR_THE_INDEX = re.compile(
    r"_.*|lib(?!rosa|clang$).*|cuda.*|cudnn|cupti|nccl|mkl.*|.*blas|.*-openmp|.*(compiler|_impl).*"
    r"|g(cc|xx|fortran).*|.*_(linux|osx|win)-.*|ca-certificates|openssl|readline|sqlite|tk|xz|zlib"
    r"|zstd|bzip2|ncurses|tzdata|hdf5|ffmpeg|graphviz|git|make|nodejs|r-.*|xorg-.*|vc|vs20.*|ucrt"
    r"|pip|conda.*|mamba|anaconda.*|python[_.]a(bi|pp)|numpy-base|nb_conda.*"
)


def read_pasted(file: Path, found: Requirements) -> None:
    """Its kind is known by its text, whatever its name."""
    text = without_escapes(read_text(file)).replace("\t", " ").replace("\xa0", " ")
    found.files.append(file.resolve())
    if _SECTION.search(text):
        _read_tf_env(file, text, found)
    elif re.search(r"(?m)^dependencies:", text) and (exported := _CONDA_FILE.search(text)):
        read_conda(file, exported[0], found)
    elif rows := _conda_rows(text):
        for name, version, _ in (row for row in rows if row[2] in _FROM_PIP):
            found.add(f"{name}=={version}", file.name)
        _take_conda_packages(("=".join(it) for it in rows if it[2] not in _FROM_PIP), file, found)
    elif lines := _INSTALLED.findall(text):
        _read_install_log(file, text, lines, found)
    else:
        ListReader(found, found.project or Path.cwd()).read(file)


def _conda_rows(text: str) -> list[tuple[str, str, str]]:
    """Three words make a row only where most lines are such, and their versions are numbers."""
    lines = [line for line in text.splitlines() if line.strip() and line.strip()[0] not in "#`@"]
    rows = [
        row
        for pattern in _CONDA_ROWS
        for row in pattern.findall(text)
        if re.search(r"\d", row[1]) and (re.search(r"\d", row[2]) or row[2] in ("main", "<pip>"))
    ]
    return rows if 2 * len(rows) >= len(lines) else []


def _read_tf_env(file: Path, text: str, found: Requirements) -> None:
    """What tf_env_collect.sh writes."""
    _, *parts = _SECTION.split(text)
    sections = zip(parts[::2], parts[1::2], strict=True)
    listed = "".join(body for title, body in sections if "pips" in title)
    for name, version in _PIP_ROW.findall(listed):
        found.add(f"{name}=={version}", file.name)
    imported = re.search(r"tf\.(?:version\.)?VERSION = (\d[\w.-]*)", text)
    if imported and not found.tensorflow:
        found.add(f"tensorflow=={imported[1]}", file.name)
    if not found.tensorflow:
        raise UsageError(f"{file} names no TensorFlow. Give a `pip freeze`, or use --tf alone.")
    if python := re.search(r"python version: (\d)\.(\d+)|\((\d), (\d+), \d+, 'final'", text):
        found.allow_python("=={}.{}.*".format(*filter(None, python.groups())), file.name)
    found.left_out.append(_UNLISTED.format(file.name))


def _read_install_log(file: Path, text: str, lines: list[str], found: Requirements) -> None:
    """Of several installs the last one stands."""
    versions = dict(word.rsplit("-", 1) for line in lines for word in line.split())
    versions.pop("pip", None)
    for name, version in versions.items():
        found.add(f"{name}=={version}", file.name)
    if python := re.search(r"-cp3(\d+)-cp3|[/\\][Pp]ython3\.?(\d+)[/\\]", text):
        found.allow_python(f"==3.{python[1] or python[2]}.*", file.name)
    found.left_out.append(_UNLISTED.format(file.name))


class _EnvironmentFile(DeclaredTable):
    dependencies: tuple[str | dict[str, tuple[str, ...] | None], ...] = ()


def read_conda(file: Path, text: str, found: Requirements) -> None:
    """An environment.yml, written by hand or by `conda env export`."""
    data = validated(yaml_file.parse(file, text).value, file, _EnvironmentFile)
    for section in (each for each in data.dependencies if isinstance(each, dict)):
        with found.as_its_own_command():
            for _, line in logical_lines("\n".join(section.get("pip") or ())):
                ListReader(found, file.parent).take_line(line, file.name, file.parent)
    _take_conda_packages((each for each in data.dependencies if isinstance(each, str)), file, found)


def _take_conda_packages(specs: Iterable[str], file: Path, found: Requirements) -> None:
    found.settle()  # pip runs last, so its versions are the ones that are there.
    others = []
    for item in specs:
        name, specifier, build = _parse(item, file)
        if name == "python":
            found.allow_python(re.sub(r"^==(\d\.\d+)\.[\d.*]+$", r"==\1.*", specifier), file.name)
        elif _NOT_FOR_THE_INDEX.fullmatch(name) or not _is_python_package(build, specifier):
            others.append(name)
        else:
            found.add(_ON_THE_INDEX.get(name, name) + specifier, file.name, Standing.OPTIONAL)
    if others := [name for name in others if name != "pip"]:
        found.left_out.append(f"{', '.join(others)} ({file.name}), which only conda installs")


def _is_python_package(build: str, specifier: str) -> bool:
    """As far as its build tells. A version that pip cannot spell, such as 9e, is a library's."""
    try:
        SpecifierSet(specifier)
    except InvalidSpecifier:
        return False
    return not build or bool(re.search(r"py|\*|^\w{,4}$", build))


def _parse(item: str, file: Path) -> tuple[str, str, str]:
    """The name, the versions as pip writes them, and the build. A choice of versions is dropped."""
    from rattler import MatchSpec  # Slow to load.
    from rattler.exceptions import InvalidMatchSpecError

    try:
        spec = MatchSpec(item)
    except InvalidMatchSpecError as error:
        raise UsageError(f"{file}: '{item}' is not a conda package: {error}.") from error
    version = spec.version or ""
    parts = [part for part in version.split(",") if part.strip("*")] if "|" not in version else []
    specifier = ",".join(f"=={part}" if part[0].isdigit() else part for part in parts)
    specifier = re.sub(r"(==\d+\.\d+\.\d+)\.\*", r"\1", specifier)
    return spec.name.normalized or "", specifier, spec.build or ""
