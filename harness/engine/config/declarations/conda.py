"""Read a conda environment, and find the same packages on the package index."""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.engine.config import yaml_tree
from harness.engine.config.declarations.indexes import as_its_own_command
from harness.engine.config.declarations.lists import ListReader
from harness.engine.config.declarations.pip_options import logical_lines
from harness.engine.config.declarations.structured import Table, validated
from harness.engine.config.requirements import Requirements, Standing
from harness.errors import UsageError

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


class _EnvironmentFile(Table):
    dependencies: tuple[str | dict[str, tuple[str, ...] | None], ...] = ()


def read_conda(file: Path, text: str, found: Requirements) -> None:
    """An environment.yml, written by hand or by `conda env export`."""
    data = validated(yaml_tree.parse(file, text).plain(), file, _EnvironmentFile)
    for section in (each for each in data.dependencies if isinstance(each, dict)):
        with as_its_own_command(found):
            for _, line in logical_lines("\n".join(section.get("pip") or ())):
                ListReader(found, file.parent).take_line(line, file.name, file.parent)
    found.settle()  # pip runs last, so its versions are the ones that are there.
    take_conda_packages((each for each in data.dependencies if isinstance(each, str)), file, found)


def take_conda_packages(specs: Iterable[str], file: Path, found: Requirements) -> None:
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
