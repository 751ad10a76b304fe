"""The folders that a case may write to, which are put back as they were before the next case."""

import contextlib
import json
import os
import shutil
import stat
import sys
from typing import Any, Dict, Iterator, List, Optional, Set, Tuple

MOST_BYTES = 64 * 1024 * 1024
MOST_FILES = 1000
"""Of the files whose numbers are read. Of any others only a digest is sent."""

_OF_NUMBERS = (".csv", ".tsv", ".json", ".jsonl", ".npy", ".npz")
_NEARLY_FULL = 32 * 1024 * 1024
_REPORT_LIMIT = 48 * 1024 * 1024
_INSTALLED = ".tf-harness-site"
_CACHES = ("__pycache__", ".pytest_cache")


class Workspace:
    def __init__(self, root: str) -> None:
        self.root = root
        self.case = os.path.join(root, "case")
        self.home = os.path.join(root, "home")
        self.temporary = os.path.join(root, "tmp")
        self.artifacts = os.path.join(root, "artifacts")
        self.record = os.path.join(root, "record")
        self._metrics = os.path.join(root, "metrics")
        self.tests = os.path.join(root, "tests")
        self._only = os.path.join(root, "only")
        self._kept: Set[str] = set()
        self._given: Dict[str, Tuple[int, int]] = {}
        for folder in (self.home, self.temporary):
            os.makedirs(folder)
        self.keep_what_is_there()

    def variables(self) -> Dict[str, str]:
        return {
            **dict.fromkeys(("HOME", "USERPROFILE"), self.home),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self.temporary),
            "TF_HARNESS_ARTIFACTS": self.artifacts,
            "TF_HARNESS_METRICS": self._metrics,
            "TF_HARNESS_TESTS": self.tests,
            "TF_HARNESS_ONLY": self._only,
        }

    def keep_what_is_there(self) -> None:
        """An import leaves files that it expects to find again."""
        for parent, folders, files in os.walk(self.root):
            self._kept.update(os.path.join(parent, name) for name in folders + files)

    def reset(self, job: Dict[str, Any], inputs: str) -> None:
        """Lay out the job's files, and add where they are to its variables."""
        self._tidy(self.root)
        for folder in (self.home, self.temporary, self.artifacts):
            os.makedirs(folder, exist_ok=True)
        shutil.copytree(os.path.join(inputs, job["files"]), self.case)
        if os.name == "posix":
            self._restore_links(job["links"])
        installed = self._take_out_installed()
        self._given = dict(_files_in(self.case))
        with open(self._only, "w", encoding="utf-8") as file:
            json.dump(job["only"], file)
        _keep_cuda_within_reach(job["env"])
        if job["cells"]:
            cells = os.path.join(self.root, "cells")
            job["env"].update(TF_HARNESS_CELLS=cells, TF_HARNESS_RECORD=self.record)
            with open(cells, "w", encoding="utf-8") as file:
                json.dump(job["cells"], file)
        if job["inputs"]:
            job["env"]["TF_HARNESS_INPUTS"] = os.path.join(self.root, "inputs")
            shutil.copytree(os.path.join(inputs, job["inputs"]), os.path.join(self.root, "inputs"))
        if job["is_command"]:
            own = self.case + os.pathsep + os.path.join(self.case, "src")
            job["env"].setdefault("PYTHONPATH", own)
            if installed:
                path = job["env"].get("PATH", os.environ["PATH"])
                job["env"]["PYTHONPATH"] += os.pathsep + installed
                job["env"]["PATH"] = os.path.join(installed, "bin") + os.pathsep + path
        if job["script_is_ours"]:
            job["script"] = os.path.join(os.path.dirname(os.path.abspath(__file__)), job["script"])
        if job["data_link"]:
            if not os.access(os.environ["TF_HARNESS_DATA"], os.R_OK | os.X_OK):
                sys.exit("the container's user may not read the data folder")
            link = os.path.join(self.case, job["data_link"])
            with contextlib.suppress(OSError):  # TF_HARNESS_DATA still leads there.
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(os.environ["TF_HARNESS_DATA"], link, target_is_directory=True)

    def written(self) -> Dict[str, str]:
        """The paths, by name, of what the case made or changed in its folder or as an artifact."""
        changed = [name for name, state in _files_in(self.case) if self._given.get(name) != state]
        return {
            **{name: os.path.join(self.case, name) for name in changed},
            **{name: os.path.join(self.artifacts, name) for name, _ in _files_in(self.artifacts)},
        }

    def numeric_files(self) -> List[Tuple[str, str]]:
        """The name and path of each that it wrote, but for hidden ones. The smallest come first."""
        found = [
            (name, path)
            for name, path in sorted(self.written().items())
            if name.lower().endswith(_OF_NUMBERS) and "/." not in "/" + name
        ]
        # By order of magnitude, so that a few more digits do not change which are read.
        return sorted(found, key=lambda each: len(str(os.path.getsize(each[1]))))

    def reported_metrics(self) -> str:
        return read_metrics(self._metrics)

    def test_notes(self) -> Dict[str, str]:
        """The paths, by name, of what a suite's processes noted, with each one's files together."""
        names = sorted(name for name, (size, _) in _files_in(self.tests) if size)
        return {name: os.path.join(self.tests, name) for name in names}

    def is_full(self) -> bool:
        return shutil.disk_usage(self.root).free < _NEARLY_FULL

    def _take_out_installed(self) -> Optional[str]:
        """What a project's build made travels among its files, where its tests must not see it."""
        source, site = os.path.join(self.case, _INSTALLED), os.path.join(self.root, "site")
        if not os.path.isdir(source):
            return None
        os.rename(source, site)
        return site

    def _restore_links(self, links: Dict[str, str]) -> None:
        """They travel as copies of their targets, which is all that some systems can hold."""
        for name, target in links.items():
            path = os.path.join(self.case, name)
            if os.path.exists(path):
                (shutil.rmtree if os.path.isdir(path) else os.unlink)(path)
            os.symlink(
                os.path.relpath(os.path.join(self.case, target), os.path.dirname(path)), path
            )

    def _tidy(self, folder: str) -> None:
        os.chmod(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                self._tidy(entry.path)
            if entry.path not in self._kept:
                with contextlib.suppress(FileNotFoundError):
                    (os.rmdir if is_folder else os.unlink)(entry.path)


def _keep_cuda_within_reach(declared: Dict[str, str]) -> None:
    """A value of the user's is added to ours, which lead to CUDA and the driver. Theirs wins."""
    libraries, flags = os.environ.get("LD_LIBRARY_PATH"), os.environ.get("XLA_FLAGS")
    if libraries and declared.get("LD_LIBRARY_PATH"):
        declared["LD_LIBRARY_PATH"] += ":" + libraries
    if flags and declared.get("XLA_FLAGS", "").lstrip().startswith("--"):  # Or it names a file.
        declared["XLA_FLAGS"] = flags + " " + declared["XLA_FLAGS"]


def read_metrics(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(_REPORT_LIMIT).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _files_in(folder: str) -> Iterator[Tuple[str, Tuple[int, int]]]:
    """Each plain file's name, size and time. No link is followed."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _CACHES]
        for path in (os.path.join(parent, name) for name in names):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode):
                name = os.path.relpath(path, folder).replace(os.sep, "/")
                yield name, (status.st_size, status.st_mtime_ns)
