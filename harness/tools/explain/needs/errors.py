"""Answer the errors of installing a release, and of loading it beside the wrong libraries."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from harness.engine.config.axes import TENSORFLOW_NAME
from harness.tools.explain.finding import Finding, Occurrence, Reader
from harness.tools.explain.needs import wheels
from harness.tools.explain.needs.wheels import Offer, offer_for, offers

_NO_NETWORK = re.compile(
    r"Retrying \(Retry|ConnectionError|SSLError|Could not fetch URL|ProxyError"
)
_PYTHON = re.compile(r"(?i)python[ -]?(?:version\W{0,3})?([23])\.?(\d{1,2})\b|\bcp([23])(\d+)\b")
_LISTED = re.compile(r"from versions: (?:\S*(?:rc|[ab])\d, )*(\d+\.\d+\.\d+)[,)]")
_NAME = r"(?P<name>[Tt]ensor[Ff]low[\w-]*|tf[-_]keras)"
_RANGE = r"(?P<range>[<>=~!][<>=~!,\w.*]*)?"
_ASKED = rf"{_NAME}(\[[\w-]+\])? ?{_RANGE}"
_VERSIONED, _NEEDED = rf"{_NAME}[ =]+(?P<version>\d[\w.]*)", r"(?P<needed>[\w.-]*\w)"
_FIRST_WITH_EXTRA = Version("2.14")
_LAST_ON_WINDOWS = (2, 10)
_HAD = re.compile(
    r"(?:installation of version|currently using TensorFlow|detected an installation of version)"
    r"\s+(\d\.\d+\.\d+)"
)
_NOT_FOUND = re.compile(
    r"cannot open shared|not (load|find|open|dlopen)|n't open|dlerror|not found|image not found"
)


def _no_distribution(seen: Occurrence, release: Version | None) -> Finding | None:
    name = canonicalize_name(seen.parts["name"])
    if not (known := offers(name)):
        return None
    asked = seen.parts.get("range", "").rstrip(".,")
    try:
        fitting = [each for each in known if each.version in SpecifierSet(asked)]
    except InvalidSpecifier:
        fitting, asked = known, ""
    python = _python_in(seen, known)
    if not fitting:
        said = [
            f"{name} has no wheel of a final release that is {asked}. Its releases are "
            f"{wheels.minor_ranges(known)}, and the last is {known[-1].version}."
        ]
    else:
        said = [f"{name} {fitting[-1].version} has wheels for {wheels.wheels_phrase(fitting[-1])}."]
        said += _for_python(known, fitting, python, is_pinned=bool(asked))
    if name in ("tensorflow-gpu", "tensorflow-macos"):
        said += ["Later releases are published as tensorflow alone."]
    finding = Finding(kind="wheel", name=name + asked, text=" ".join(said))
    unreached = "The log also shows that pip could not reach the index. Mend that first."
    return finding.unless(unreached if _NO_NETWORK.search(seen.around) else None)


def _for_python(
    known: list[Offer], fitting: list[Offer], python: str | None, *, is_pinned: bool
) -> list[str]:
    pythons = fitting[-1].pythons
    if python and pythons and not any(python in each.pythons for each in fitting):
        own = _releases_for(python, known)
        return [
            f"Yours seems to be Python {python}, which has {own or 'none of its releases'}. Make "
            f"an environment with Python {pythons[-1]}{', or take one of those' if own else ''}."
        ]
    said = [
        "pip takes only a wheel for its own Python and platform, and there is none for a 32-bit "
        "Python or for Alpine. An old pip cannot read newer wheels' names, so upgrade it too."
    ]
    every = sorted({Version(each) for offer in known for each in offer.pythons})
    rows = [f"{each} has {_releases_for(str(each), known)}" for each in every if each.minor > 5]
    return [*said, f"By Python: {'; '.join(rows)}."] if rows and not is_pinned else said


def _releases_for(python: str, known: list[Offer]) -> str:
    return wheels.minor_ranges(known, lambda each: python in each.pythons)


def _python_in(seen: Occurrence, known: list[Offer]) -> str | None:
    """As the log names it, or else the only one for which pip's list begins as it does."""
    if named := _PYTHON.findall(seen.around):
        return ".".join(filter(None, named[-1]))
    if not (listed := _LISTED.search(seen.around)):
        return None
    first: dict[tuple[str, str], Version] = {}
    for offer in known:
        for platform in (each for each in offer.wheels if each.endswith("x86_64")):
            for python in offer.wheels[platform]:
                first.setdefault((platform, python), offer.version)
    fitting = {python for (_, python), version in first.items() if version == Version(listed[1])}
    return fitting.pop() if len(fitting) == 1 else None


def _unsupported_wheel(seen: Occurrence, release: Version | None) -> Finding | None:
    name, version, python, _, platform = [*seen.parts["file"].split("-"), "", "", "", ""][:5]
    if not (built := re.fullmatch(r"(?:cp|py)(\d)(\d*)", python)):
        return None
    text = (
        f"That file is for Python {'.'.join(filter(None, built.groups()))} on {platform}. The "
        "Python that runs pip is another, or is 32-bit, or its pip is too old to read the name. "
        "`python -m pip debug --verbose` lists what it takes; without a file name, pip chooses a "
        "wheel that fits."
    )
    return Finding(kind="wheel", name=f"{canonicalize_name(name)}=={version}", text=text)


def _conflict(seen: Occurrence, release: Version | None) -> Finding | None:
    name, needed = canonicalize_name(seen.parts["name"]), canonicalize_name(seen.parts["needed"])
    if not (version := wheels.version_in(seen.parts["version"])):
        return None
    had = _version_had(needed, seen)
    if TENSORFLOW_NAME.fullmatch(needed) and not TENSORFLOW_NAME.fullmatch(name):
        return _mismatch(name, version, had or release)
    own = offer_for(version) if TENSORFLOW_NAME.fullmatch(name) else None
    requirement = own.dependencies().get(needed) if own else None
    if requirement is None or not requirement.specifier:
        return None
    wanted = f"{needed}{requirement.specifier}"
    said = f"TensorFlow {version} needs {wanted}."
    if had and had not in requirement.specifier:
        # An earlier release sets no bound on what came after it, and still does not work with it.
        bounds = [Version(each.version.removesuffix(".*")) for each in requirement.specifier]
        taking = [
            each
            for each in offers("tensorflow")
            if (each.version > version) == (had >= max(bounds))
            and needed in each.dependencies()
            and had in each.dependencies()[needed].specifier
        ]
        ranges = wheels.minor_ranges(offers("tensorflow"), taking.__contains__)
        said += f" To keep {needed} {had}, " + (
            f"take a release that allows it: {ranges}." if taking else "use another environment."
        )
    command = wheels.pip_command([f"{name}=={version}", wanted])
    return Finding(kind="conflict", name=needed, text=said, command=command)


def _version_had(name: str, seen: Occurrence) -> Version | None:
    spelt = name.replace("-", "[-_]")
    pattern = rf"(?i)(?:you(?:'ll)? have|user requested|you require) {spelt}[ =]+(\d[\w.]*\w)"
    found = re.search(pattern, seen.after) or re.search(pattern, seen.before)
    return wheels.version_in(found[1]) if found else None


def _mismatch(name: str, version: Version | None, release: Version | None) -> Finding | None:
    """`version` is that of a companion, and `release` that of the TensorFlow beside it."""
    if not wheels.is_companion(name):
        return None
    own = next((each for each in offers(name) if each.version == version), None)
    said = f"Each version of {name} is made for certain releases, and this one not for yours."
    if own and own.tensorflow:
        said = f"{name} {version} is made for tensorflow{own.tensorflow}."
    return wheels.companion_finding(name, release, said)


def cuda_builds() -> list[Offer]:
    """One for each release, from whichever distribution had its CUDA build."""
    both = (*offers("tensorflow-gpu"), *offers("tensorflow"))
    by_version = {each.version: each for each in both if each.cuda}
    return [by_version[version] for version in sorted(by_version)]


def _cuda_library(seen: Occurrence, release: Version | None) -> Finding | None:
    if not _NOT_FOUND.search(seen.text):
        return None
    library, dll = seen.parts["library"], seen.parts.get("dll")
    number, is_cudnn = dll or seen.parts["number"], library == "dnn"
    file = f"cu{library}64_{number}.dll" if dll else f"libcu{library}.so.{number}"
    if dll and not is_cudnn and len(number) + (number[0] != "1") == 3:  # 90 is 9.0, and 101 10.1.
        number = f"{number[:-1]}.{number[-1]}"
    if not is_cudnn and Version(number).major >= 11:  # From 11 on, the name has only the major.
        number = str(Version(number).major)
    what = f"{'cuDNN' if is_cudnn else 'CUDA'} {number}"
    ranges = _built_for(number, is_cudnn=is_cudnn)
    said = [
        f"{file} is a part of {what}, which is not installed or not on the library path. The "
        f"wheels of {ranges or 'no release'} are built for it, and another version will not do."
    ]
    is_fatal = "Error: " in seen.text
    said += _needs_of(release, seen)
    said += [
        "Without an NVIDIA GPU, install tensorflow in place of tensorflow-gpu."
        if is_fatal
        else "TensorFlow goes on with the CPU, so without an NVIDIA GPU this is harmless."
    ]
    return _cuda_finding(what, said, release, seen).model_copy(update={"fatal": is_fatal})


def _built_for(number: str, *, is_cudnn: bool = False) -> str:
    def is_of(build: Offer) -> bool:
        version = build.cudnn if is_cudnn else build.cuda
        return f"{version}.".startswith(f"{number}.") or f"{version}.0" == number

    return wheels.minor_ranges(cuda_builds(), is_of)


def _other_cudnn(seen: Occurrence, release: Version | None) -> Finding:
    said = (
        f"cuDNN {seen.parts['loaded']} was loaded, and this build needs {seen.parts['needed']} or "
        "a later one of the same major version. Install that, and remove the other from the "
        "library path."
    )
    return _cuda_finding("cuDNN", [said, *_needs_of(release, seen)], release, seen)


def _old_driver(seen: Occurrence, release: Version | None) -> Finding:
    majors = dict.fromkeys(str(each.cuda).partition(".")[0] for each in cuda_builds())
    table = "; ".join(f"CUDA {major}: {_built_for(major)}" for major in majors)
    said = [
        "NVIDIA's driver is older than the CUDA that was loaded. nvidia-smi shows the newest CUDA "
        "that it can run. Update the driver, or take a release that is built for that CUDA.",
        *(_needs_of(release, seen) or [f"{table}."]),
    ]
    return Finding(kind="cuda", name="driver", text=" ".join(said))


def _needs_of(release: Version | None, seen: Occurrence) -> list[str]:
    minor = release.release[:2] if release else ()
    if not (same := [each for each in cuda_builds() if each.version.release[:2] == minor]):
        return []
    if seen.system == "windows" and minor > _LAST_ON_WINDOWS:
        return ["After 2.10 the wheels for Windows use no GPU; those for Linux do, under WSL2."]
    return [f"{release} needs CUDA {same[0].cuda} and cuDNN {same[0].cudnn}."]


def _cuda_finding(name: str, said: list[str], release: Version | None, seen: Occurrence) -> Finding:
    own = offer_for(release) if release and seen.system != "windows" else None
    command = None
    if own and own.version >= _FIRST_WITH_EXTRA:
        command = wheels.pip_command([f"tensorflow[and-cuda]=={own.version}"])
    return Finding(kind="cuda", name=name, text=" ".join(said), command=command)


def _companion(seen: Occurrence, release: Version | None) -> Finding | None:
    had = _HAD.search(seen.after)
    package = canonicalize_name(f"tensorflow-{seen.parts['companion']}")
    finding = _mismatch(package, None, Version(had[1]) if had else release)
    return finding and finding.model_copy(update={"fatal": "Warning" not in seen.text})


def _keras_too_new(seen: Occurrence, release: Version | None) -> Finding:
    fitting = wheels.version_for("keras", release) or "keras<2.4"
    said = (
        "Keras 2.4 and 2.5 only pass on to the tf.keras of TensorFlow 2.2 or later, and say this "
        "whenever that cannot be imported. Upgrade TensorFlow, or keep it and install "
        f"{fitting}. If it is new enough, the error before this one is the cause."
    )
    command = wheels.pip_command([fitting])
    return Finding(kind="companion", name="keras", text=said, command=command)


def _architecture(seen: Occurrence, release: Version | None) -> Finding | None:
    sign = r"(?i)tensorflow|keras|\btf\b|python" if "signal" in seen.parts else "tensorflow"
    if not re.search(sign, seen.around):
        return None
    for_arm = wheels.minor_ranges(offers("tensorflow"), lambda each: "macos-arm64" in each.wheels)
    on_apple = (
        f"On Apple silicon, use an arm64 Python and not one under Rosetta; tensorflow has wheels "
        f'for it in {for_arm}. `python -c "import platform; print(platform.machine())"` tells.'
    )
    if "signal" not in seen.parts:
        said = f"The library is built for another processor than this Python is. {on_apple}"
        return Finding(kind="platform", name="architecture", text=said)
    said = (
        "The x86-64 wheels use AVX instructions from 1.6 on, which older processors, some virtual "
        "machines and Rosetta lack. There, build from source, or take 1.5. " + on_apple
    )
    finding = Finding(kind="platform", name="instructions", text=said)
    return finding.unless('It is this if "import tensorflow" alone ends in the same way.')


READERS: dict[str, Reader] = {
    rf"satisfies the requirement {_ASKED}": _no_distribution,
    rf"o (matching distribution|distributions at all) found for {_ASKED}": _no_distribution,
    rf"installation candidates for {_NAME}": _no_distribution,
    rf"{_NAME}{_RANGE} has no wheels with a matching": _no_distribution,
    r"(?P<file>tensorflow[\w.-]*)\.whl is not a supported wheel": _unsupported_wheel,
    rf"{_VERSIONED} requires {_NEEDED}": _conflict,
    rf"{_VERSIONED} has requirement {_NEEDED}": _conflict,
    rf"{_VERSIONED} depends on {_NEEDED}": _conflict,
    r"libcu(?P<library>dart|blas|dnn)\.so\.(?P<number>\d+(\.\d+)?)": _cuda_library,
    r"cu(?P<library>dart|blas|dnn)64_(?P<dll>\d+)\.dll": _cuda_library,
    r"Loaded runtime CuDNN library: (?P<loaded>[\d.]*\d).{0,40} but source was compiled with:? "
    r"(?P<needed>[\d.]*\d)": _other_cudnn,
    r"CUDA driver version is insufficient for CUDA runtime": _old_driver,
    r"TensorFlow (?P<companion>Probability) requires TensorFlow version": _companion,
    r"(?P<companion>Addons) supports using Python ops for all": _companion,
    r"(?P<companion>Addons) requires Tensor": _companion,
    r"version of tensorflow_(?P<companion>hub) requires tensorflow version": _companion,
    r"tensorflow_(?P<companion>text|addons|io|decision_forests)/"
    r".{1,120}\.so: undefined symbol": _companion,
    r"Keras requires TensorFlow 2\.2 or higher": _keras_too_new,
    r"but wrong architecture|is an incompatible architecture": _architecture,
    r"llegal (?P<signal>(hardware )?instruction)": _architecture,
}
