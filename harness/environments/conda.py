"""Lock and install what does not come as a wheel, Python and older CUDA, from conda-forge."""

import asyncio
import os
from collections.abc import Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rattler

from harness import interrupts, places
from harness.config.platforms import Platform
from harness.environments import downloads, uv
from harness.environments.lock import CondaPackage
from harness.errors import Fault, Interrupted, Unavailable

T = TypeVar("T")

_SUBDIRS = {
    Platform.LINUX_X86_64: "linux-64",
    Platform.LINUX_AARCH64: "linux-aarch64",
    Platform.WINDOWS_X86_64: "win-64",
    Platform.MACOS_ARM64: "osx-arm64",
    Platform.MACOS_X86_64: "osx-64",
}
# A lock must not depend on the machine that made it, so the target system is stated.
_SYSTEMS = {
    "linux": {"__unix": "0", "__linux": "4.18", "__glibc": "2.28"},
    "macos": {"__unix": "0", "__osx": "{}.{}".format(*uv.MACOS)},
    "windows": {"__win": "10"},
}


def solve(python: str, libraries: Sequence[str], platform: Platform) -> tuple[CondaPackage, ...]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEMS[platform.system].items()
    ]
    specs = [f"python {python}.*", *libraries]
    solving = rattler.solve(
        [_channel()],
        specs,
        gateway=rattler.Gateway(cache_dir=places.cache() / "index" / "conda"),
        platforms=[rattler.Subdir(_SUBDIRS[platform]), rattler.Subdir("noarch")],
        virtual_packages=system,
    )
    try:
        records = _finish(solving)
    except Fault as fault:
        if "No candidates were found" in str(fault):
            raise Unavailable(
                f"conda-forge has no {' with '.join(specs)} for {platform}"
            ) from fault
        raise
    packages = [
        CondaPackage(
            name=record.name.normalized,
            version=str(record.version),
            file=record.file_name,
            sha256=(record.sha256 or b"").hex(),
            subdir=record.subdir,
        )
        for record in records
    ]
    return tuple(sorted(packages, key=lambda package: package.name))


def install(packages: Sequence[CondaPackage], platform: Platform, prefix: Path) -> None:
    with downloads.in_use() as folder:
        _finish(
            rattler.install(
                [_record(package) for package in packages],
                prefix,
                cache_dir=folder / "conda",
                platform=rattler.Subdir(_SUBDIRS[platform]),
                execute_link_scripts=False,
                show_progress=False,
            )
        )


def _channel() -> rattler.Channel:
    return rattler.Channel(os.environ.get("TF_HARNESS_CONDA_MIRROR") or "conda-forge")


def _record(package: CondaPackage) -> rattler.RepoDataRecord:
    build = package.file.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString(build),
        0,
        package.subdir,
        sha256=bytes.fromhex(package.sha256),
    )
    base = _channel().base_url
    return rattler.RepoDataRecord(
        record, package.file, f"{base}{package.subdir}/{package.file}", base
    )


def _finish(work: Coroutine[Any, Any, T]) -> T:
    async def stoppable() -> T:
        task = asyncio.ensure_future(work)
        with interrupts.stopped_by(lambda: task.get_loop().call_soon_threadsafe(task.cancel)):
            return await task

    try:
        return asyncio.run(stoppable())
    except (asyncio.CancelledError, Interrupted):
        raise Interrupted from None
    except Exception as error:  # rattler's exceptions share no other base.
        said = uv.without_credentials(" ".join(str(error).split()))
        raise Fault(f"conda-forge: {said[:1000]}") from error
