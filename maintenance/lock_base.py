"""Lock the packages of the base image that is made from conda-forge.

python maintenance/lock_base.py
"""

import json

from harness.engine.backends import images
from harness.engine.config.platforms import Platform
from harness.engine.environments import conda
from harness.errors import Unavailable
from harness.files import write_text

SYSROOTS = {
    Platform.LINUX_X86_64: "sysroot_linux-64",
    Platform.LINUX_AARCH64: "sysroot_linux-aarch64",
}
PROGRAMS = ["libstdcxx", "libgcc", "bash", "coreutils", "findutils", "grep", "gzip", "sed", "tar"]


def main() -> None:
    parts = []
    for platform, sysroot in SYSROOTS.items():
        try:
            packages = conda.solve_specs([f"{sysroot} 2.28.*", *PROGRAMS], platform)
        except Unavailable as why:
            print(f"Left out: {why}.")
            continue
        rows = ",\n".join(
            f"    {json.dumps(package.model_dump())}"
            for package in packages
            if not package.name.startswith("kernel-headers")
        )
        parts.append(f'  "{platform}": [\n{rows}\n  ]')
    write_text(images.CONDA_BASE, "{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main()
