"""Answer what a release says when a library or a companion is not the one that it needs."""

import re
from collections.abc import Callable

from packaging.version import Version

from harness.tools.explain.finding import Finding, Reader
from harness.tools.explain.needs import wheels
from harness.tools.explain.needs.install_errors import mismatch_of
from harness.tools.explain.needs.wheels import Offer, offer_for, offers
from harness.tools.explain.occurrence import Occurrence

_FIRST_WITH_EXTRA = Version("2.14")
_LAST_ON_WINDOWS = (2, 10)
_HAD = re.compile(
    r"(?:installation of version|currently using TensorFlow|detected an installation of version)"
    r"\s+(\d\.\d+\.\d+)"
)
_NOT_FOUND = re.compile(
    r"cannot open shared|not (load|find|open|dlopen)|n't open|dlerror|not found|image not found"
)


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
    builds = cuda_builds()
    having = [each for each in builds if _is_of((each.cudnn if is_cudnn else each.cuda), number)]
    what = f"{'cuDNN' if is_cudnn else 'CUDA'} {number}"
    ranges = wheels.minor_ranges(having, builds)
    said = [
        f"{file} is a part of {what}, which is not installed or not on the library path. The "
        f"wheels of {ranges or 'no release'} are built for it, and another version will not do."
    ]
    is_fatal = bool(re.search(r"Error: ", seen.text))
    said += _needs_of(release, seen)
    said += [
        "Without an NVIDIA GPU, install tensorflow in place of tensorflow-gpu."
        if is_fatal
        else "TensorFlow goes on with the CPU, so without an NVIDIA GPU this is harmless."
    ]
    return _cuda_finding(what, said, release, seen).model_copy(update={"fatal": is_fatal})


def _is_of(version: str | None, number: str) -> bool:
    return f"{version}.".startswith(f"{number}.") or f"{version}.0" == number


def _other_cudnn(seen: Occurrence, release: Version | None) -> Finding:
    said = [
        f"cuDNN {seen.parts['loaded']} was loaded, and this build needs {seen.parts['needed']} or "
        "a later one of the same major version. Install that, and remove the other from the "
        "library path."
    ]
    return _cuda_finding("cuDNN", said + _needs_of(release, seen), release, seen)


def _old_driver(seen: Occurrence, release: Version | None) -> Finding:
    said = [
        "NVIDIA's driver is older than the CUDA that was loaded. nvidia-smi shows the newest CUDA "
        "that it can run. Update the driver, or take a release that is built for that CUDA."
    ]
    builds = cuda_builds()
    majors = dict.fromkeys(str(each.cuda).partition(".")[0] for each in builds)
    table = "; ".join(
        f"CUDA {major}: "
        + wheels.minor_ranges((each for each in builds if _is_of(each.cuda, major)), builds)
        for major in majors
    )
    text = " ".join([*said, *(_needs_of(release, seen) or [f"{table}."])])
    return Finding(kind="cuda", name="driver", text=text)


def _needs_of(release: Version | None, seen: Occurrence) -> list[str]:
    same = [
        each
        for each in cuda_builds()
        if release and each.version.release[:2] == release.release[:2]
    ]
    if not same or not release:
        return []
    if seen.system == "windows" and release.release[:2] > _LAST_ON_WINDOWS:
        return ["After 2.10 the wheels for Windows use no GPU; those for Linux do, under WSL2."]
    return [f"{release} needs CUDA {same[0].cuda} and cuDNN {same[0].cudnn}."]


def _cuda_finding(name: str, said: list[str], release: Version | None, seen: Occurrence) -> Finding:
    own = offer_for(release) if release and seen.system != "windows" else None
    command = None
    if own and own.version >= _FIRST_WITH_EXTRA:
        command = wheels.pip_command([f"tensorflow[and-cuda]=={own.version}"])
    return Finding(kind="cuda", name=name, text=" ".join(said), command=command)


def _companion(name: str | None) -> Callable[[Occurrence, Version | None], Finding | None]:
    def answer(seen: Occurrence, release: Version | None) -> Finding | None:
        had = _HAD.search(seen.after)
        package = name or seen.parts["package"].replace("_", "-")
        finding = mismatch_of(package, None, Version(had[1]) if had else release)
        is_warning = "Warning" in seen.text
        return finding and finding.model_copy(update={"fatal": not is_warning})

    return answer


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
    if not re.search(r"(?i)tensorflow|keras|\btf\b|python", seen.around):
        return None
    known = offers("tensorflow")
    for_arm = wheels.minor_ranges((each for each in known if "macos-arm64" in each.wheels), known)
    on_apple = (
        f"On Apple silicon, use an arm64 Python and not one under Rosetta; tensorflow has wheels "
        f'for it in {for_arm}. `python -c "import platform; print(platform.machine())"` tells.'
    )
    if "signal" not in seen.parts:
        if "tensorflow" not in seen.around:
            return None
        said = f"The library is built for another processor than this Python is. {on_apple}"
        return Finding(kind="platform", name="architecture", text=said)
    said = (
        "The x86-64 wheels use AVX instructions from 1.6 on, which older processors, some virtual "
        "machines and Rosetta lack. There, build from source, or take 1.5. " + on_apple
    )
    finding = Finding(kind="platform", name="instructions", text=said)
    return finding.unless('It is this if "import tensorflow" alone ends in the same way.')


READERS = (
    Reader(r"libcu(?P<library>dart|blas|dnn)\.so\.(?P<number>\d+(\.\d+)?)", _cuda_library),
    Reader(r"cu(?P<library>dart|blas|dnn)64_(?P<dll>\d+)\.dll", _cuda_library),
    Reader(
        r"Loaded runtime CuDNN library: (?P<loaded>[\d.]*\d).{0,40} but source was compiled with:? "
        r"(?P<needed>[\d.]*\d)",
        _other_cudnn,
    ),
    Reader(r"CUDA driver version is insufficient for CUDA runtime", _old_driver),
    Reader(
        r"TensorFlow Probability requires TensorFlow version", _companion("tensorflow-probability")
    ),
    Reader(
        r"Addons (supports using Python ops for all|requires Tensor)",
        _companion("tensorflow-addons"),
    ),
    Reader(r"version of tensorflow_hub requires tensorflow version", _companion("tensorflow-hub")),
    Reader(
        r"(?P<package>tensorflow_(text|addons|io|decision_forests))/.{1,120}\.so: undefined symbol",
        _companion(None),
    ),
    Reader(r"Keras requires TensorFlow 2\.2 or higher", _keras_too_new),
    Reader(r"but wrong architecture|is an incompatible architecture", _architecture),
    Reader(r"llegal (?P<signal>(hardware )?instruction)", _architecture),
)
