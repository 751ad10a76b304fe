"""Record what each release and companion needs, from the metadata of its published wheels.

    python maintenance/measure_needs.py

Only the ends of the wheels are read, by range requests, and only for versions that are new.
"""

import concurrent.futures
import email
import io
import json
import lzma
import re
import zipfile

import pypi_simple
import requests
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.engine.config.platforms import Platform
from harness.engine.environments import tags
from harness.engine.environments.index import Index
from harness.engine.environments.releases import COMPANIONS
from harness.tools.explain.needs import wheels as needs

BUILDS = ("tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tensorflow-macos")
OTHERS = (*sorted(COMPANIONS), "tensorflow-decision-forests", "tensorflow-io-gcs-filesystem")
_SAID = r"{}_version(?:_number)?\W+(?:64_)?(\d[\d.]*)"
_LINKED = {"cuda": rb"libcudart\.so\.([\d.]+)", "cudnn": rb"libcudnn\.so\.(\d+)"}
_BUILD_INFO = "platform/build_info.py"
_LIBRARIES = ("libtensorflow_framework.so", "_pywrap_tensorflow_internal.so", "_tensorflow.so")

File = pypi_simple.DistributionPackage


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self._url = url
        self._at = 0
        self._size = int(self._get("-1").headers["Content-Range"].rpartition("/")[2])

    def _get(self, span: str) -> requests.Response:
        response = requests.get(self._url, headers={"Range": f"bytes={span}"}, timeout=300)
        response.raise_for_status()
        return response

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._at + size, self._size)
        data = self._get(f"{self._at}-{end - 1}").content if end > self._at else b""
        self._at += len(data)
        return data


def read_members(url: str, *ends: str) -> list[bytes]:
    with zipfile.ZipFile(RemoteFile(url)) as wheel:
        names = [[name for name in wheel.namelist() if name.endswith(end)] for end in ends]
        return [wheel.read(min(found, key=len)) if found else b"" for found in names]


def pythons_by_platform(files: list[File]) -> dict[str, list[str]]:
    """A wheel for any Python 3 has none listed."""
    found: dict[str, set[Version]] = {}
    for tag in (tag for file in files for tag in parse_wheel_filename(file.filename)[3]):
        for platform in (each for each in Platform if tags.is_for([tag], each)):
            built_for = re.fullmatch(r"cp(\d)(\d+)", tag.interpreter)
            found.setdefault(platform, set()).update(
                [Version(".".join(built_for.groups()))] if built_for else []
            )
    return {platform: list(map(str, sorted(each))) for platform, each in sorted(found.items())}


def measure(name: str, files: list[File]) -> dict[str, object]:
    """Of a release's wheels, the one for Linux and the newest Python speaks for the rest."""
    files = sorted(files, key=_python_of, reverse=True)
    linux = [file for file in files if re.search(r"linux.*x86_64", file.filename)]
    metadata, build = read_members((linux or files)[0].url, ".dist-info/METADATA", _BUILD_INFO)
    lines = email.message_from_bytes(metadata).get_all("Requires-Dist", [])
    if name not in BUILDS:
        lines = [line for line in lines if _is_on_tensorflow(line)]
    row: dict[str, object] = {"requires": [str(Requirement(line)) for line in lines]}
    version = parse_wheel_filename(files[0].filename)[1]
    if name == ("tensorflow-gpu" if version.release < (2, 3) else "tensorflow") and linux:
        windows = [file for file in files if "win_" in file.filename]
        if version.release < (2, 3):  # On Linux it gives only the major version, if that.
            build = read_members(windows[0].url, _BUILD_INFO)[0] if windows else b""
        row |= _cuda_said(build) or _cuda_required(lines) or _cuda_linked(linux[0])
    return row


def _python_of(file: File) -> int:
    return int(re.sub(r"\D", "", file.filename.split("-")[-3]))


def _cuda_said(build_info: bytes) -> dict[str, str]:
    found = {key: re.search(_SAID.format(key), build_info.decode()) for key in _LINKED}
    return {key: each[1] for key, each in found.items() if each}


def _cuda_required(lines: list[str]) -> dict[str, str]:
    """The least that the extra `and-cuda` takes."""
    names = {"cuda": "nvidia-cuda-runtime", "cudnn": "nvidia-cudnn"}
    return {
        key: found[1]
        for key, name in names.items()
        for line in lines
        if line.startswith(name) and (found := re.search(r"[>=]=(\d+\.\d+)", line))
    }


def _cuda_linked(file: File) -> dict[str, str]:
    for library in _LIBRARIES:
        [content] = read_members(file.url, library)
        found = {key: re.search(pattern, content) for key, pattern in _LINKED.items()}
        if all(found.values()):
            return {key: each[1].decode() for key, each in found.items() if each}
    return {}


def _is_on_tensorflow(line: str) -> bool:
    return bool(TENSORFLOW_NAME.fullmatch(canonicalize_name(Requirement(line).name)))


def wheels_by_version(name: str, url: str) -> dict[Version, list[File]]:
    found: dict[Version, list[File]] = {}
    with pypi_simple.PyPISimple(url) as client:
        for file in client.get_project_page(name).packages:
            if file.package_type == "wheel" and not file.is_yanked:
                found.setdefault(parse_wheel_filename(file.filename)[1], []).append(file)
    return {version: found[version] for version in sorted(found) if not version.is_prerelease}


def main() -> None:
    url = Index(print).uv.index_urls[-1]
    table = json.loads(lzma.decompress(needs.FILE.read_bytes())) if needs.FILE.exists() else {}
    for name in (*BUILDS, *OTHERS):
        rows = table.setdefault(name, {})
        wheels = wheels_by_version(name, url)
        new = [version for version in wheels if str(version) not in rows]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            measured = pool.map(measure, [name] * len(new), [wheels[each] for each in new])
            rows.update(zip(map(str, new), measured, strict=True))
        for version, files in wheels.items():  # A release may gain wheels later.
            dates = [file.upload_time.date().isoformat() for file in files if file.upload_time]
            rows[str(version)] |= {"wheels": pythons_by_platform(files), "published": min(dates)}
        table[name] = {str(version): rows[str(version)] for version in wheels}
        needs.FILE.write_bytes(lzma.compress(json.dumps(table).encode()))
        print(f"{name}: {len(wheels)} versions, {len(new)} new", flush=True)


if __name__ == "__main__":
    main()
