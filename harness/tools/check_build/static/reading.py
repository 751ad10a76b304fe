"""The answer for a wheel, or for an environment's folder, that reading alone gives."""

from collections.abc import Mapping
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.errors import UsageError
from harness.tools.check_build.answer import (
    SCHEMES,
    SWITCH,
    Answer,
    BuildKind,
    Identity,
    Method,
    Plugin,
    all_unknown,
)
from harness.tools.check_build.static.contents import SitePackages
from harness.tools.check_build.static.package import PackageFacts, read_package
from harness.tools.check_build.static.verdict import judge
from harness.tools.check_build.static.wheel import WheelFile

_PLUGINS = ("tensorflow-io-gcs-filesystem", "tensorflow-io")


def read_wheel(wheel: WheelFile, variables: Mapping[str, str]) -> Answer | None:
    """None when it does not hold TensorFlow's code."""
    if not (package := read_package(wheel)):
        return None
    return _answer(wheel.path, BuildKind.WHEEL, package, _described(wheel), variables)


def read_stub(wheel: WheelFile) -> Answer:
    holders = " or ".join(wheel.code_holders())
    if not holders:
        name = wheel.metadata.get("Name")
        raise UsageError(
            f"{wheel.path} is not a build of TensorFlow: it has no _pywrap_tensorflow library"
            + (f", and calls itself {name}." if name else ".")
        )
    capabilities = all_unknown(
        Method.READ,
        f"this wheel is a stub with no code; the code is in {holders}",
        f"Check the wheel of {holders} instead.",
    )
    return Answer(
        target=str(wheel.path),
        kind=BuildKind.WHEEL,
        capabilities=capabilities,
        build=_described(wheel),
    )


def read_environment(prefix: Path, variables: Mapping[str, str]) -> Answer:
    candidates = [*prefix.glob("lib*/python3*/*-packages"), prefix / "Lib" / "site-packages"]
    folders = sorted({each.resolve() for each in candidates if (each / "tensorflow").is_dir()})
    if len(folders) > 1:
        raise UsageError(f"{prefix} holds TensorFlow for several Pythons. Leave out --static.")
    package = read_package(SitePackages(folders[0])) if folders else None
    if package is None:
        raise UsageError(f"TensorFlow is not installed in the site-packages of {prefix}.")
    installed: dict[str, str] = {
        canonicalize_name(each.name or ""): each.version
        for each in distributions(path=[str(folders[0])])
    }
    version = next((installed[name] for name in filter(TENSORFLOW_NAME.fullmatch, installed)), None)
    plugins = [Plugin(name=name, version=installed[name]) for name in _PLUGINS if name in installed]
    answer = _answer(prefix, BuildKind.ENVIRONMENT, package, Identity(version=version), variables)
    return answer.model_copy(update={"plugins": tuple(plugins)})


def _described(wheel: WheelFile) -> Identity:
    platforms = ", ".join(sorted({tag.platform for tag in wheel.tags}))
    return Identity(
        version=wheel.metadata.get("Version"),
        platform=wheel.platform or platforms or None,
        python=", ".join(sorted({tag.interpreter for tag in wheel.tags})) or None,
    )


def _answer(
    target: Path,
    kind: BuildKind,
    package: PackageFacts,
    described: Identity,
    variables: Mapping[str, str],
) -> Answer:
    switch = variables.get(SWITCH)
    return Answer(
        target=str(target),
        kind=kind,
        capabilities={scheme: judge(package, scheme, switch) for scheme in SCHEMES},
        build=described.over(package.identity),
        variables={SWITCH: switch} if package.holder_of(SWITCH) else {},
    )
