"""Judge each file system from what was read in the package."""

from harness.tools.check_build import advice
from harness.tools.check_build.answer import SWITCH, Capability, Method, Status, is_on
from harness.tools.check_build.static.package import Gfile, PackageFacts
from harness.tools.check_build.static.scan import CLIENTS, GCS_BASE, REGISTRY, Format


def judge(package: PackageFacts, scheme: str, switch: str | None) -> Capability:
    client = CLIENTS[scheme]
    holder = package.holder_of(client)
    if holder is None:
        return _absent(package, scheme)
    found = f"{holder.name} has the class {client}"
    if not package.holder_of(REGISTRY):
        return _read(Status.UNKNOWN, advice.RUN_IT, f"{found}, but no registry was found for it")
    if is_on(switch) and SWITCH in holder.words:
        return _switched_off(package, f"{found}, but {SWITCH}={switch} leaves it unregistered")
    module = package.gfile_module
    if package.gfile is Gfile.UNCLEAR:
        doubt = "whether the module behind tf.io.gfile shares its registry cannot be read"
        return _read(Status.UNKNOWN, advice.RUN_IT, found, doubt)
    if module is None:
        return _read(Status.YES, None, found, "tf.io.gfile has no native module of its own")
    if package.gfile is Gfile.SHARED:
        shared = f"{module.name} imports Env::Default, so tf.io.gfile sees the same file systems"
        return _read(Status.YES, None, found, shared)
    own = f"{module.name} has its own WindowsEnv and does not import Env::Default"
    if client in module.words:
        return _read(Status.UNKNOWN, advice.RUN_IT, found, f"{own}, but has a copy of the client")
    unseen = f"{own}, so tf.io.gfile does not see the client"
    return _read(Status.PARTIAL, advice.for_partial(scheme), found, unseen)


def _absent(package: PackageFacts, scheme: str) -> Capability:
    """A name's absence counts only in libraries where names of its kind can be seen."""
    names = ", ".join(library.name for library in package.libraries)
    missing = f"the class {CLIENTS[scheme]} is not in {names}"
    if not package.holder_of(REGISTRY) or not all(each.format for each in package.libraries):
        doubt = "they are not all native libraries in which TensorFlow's classes can be read"
        return _read(Status.UNKNOWN, advice.RUN_IT, missing, doubt)
    if scheme == "gs" and (other := package.holder_of(GCS_BASE)):
        return _read(Status.UNKNOWN, advice.RUN_IT, missing, f"{other.name} has {GCS_BASE}")
    windows = package.libraries[0].format is Format.PE
    return _read(Status.NO, advice.for_missing(scheme, windows=windows), missing)


def _switched_off(package: PackageFacts, evidence: str) -> Capability:
    if package.switch_loads_plugin:
        doubt = "the import then loads the tensorflow-io plugin, and fails if that is unfit"
        return _read(Status.UNKNOWN, advice.UNSET_SWITCH, evidence, doubt)
    return _read(Status.NO, advice.UNSET_SWITCH, evidence)


def _read(status: Status, fix: str | None, *evidence: str) -> Capability:
    return Capability(status=status, method=Method.READ, evidence=evidence, advice=fix)
