"""The folders that a case may write to, which are put back as they were before the next case."""

import contextlib
import os
import shutil
import stat
from typing import Dict, Set

_NEARLY_FULL = 32 * 1024 * 1024


class Workspace:
    def __init__(self, root: str) -> None:
        self.root = root
        self.case = os.path.join(root, "case")
        self.home = os.path.join(root, "home")
        self.temporary = os.path.join(root, "tmp")
        self.record = os.path.join(root, "record")
        self._kept: Set[str] = set()
        for folder in (self.home, self.temporary):
            os.makedirs(folder)
        self.keep_what_is_there()

    def variables(self) -> Dict[str, str]:
        homes = dict.fromkeys(("HOME", "USERPROFILE"), self.home)
        return dict(homes, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), self.temporary))

    def keep_what_is_there(self) -> None:
        """An import leaves files that it expects to find again."""
        for parent, folders, files in os.walk(self.root):
            self._kept.update(os.path.join(parent, name) for name in folders + files)

    def reset(self, files: str) -> None:
        self._tidy(self.root)
        for folder in (self.home, self.temporary):
            os.makedirs(folder, exist_ok=True)
        shutil.copytree(files, self.case)

    def is_full(self) -> bool:
        return shutil.disk_usage(self.root).free < _NEARLY_FULL

    def _tidy(self, folder: str) -> None:
        os.chmod(folder, stat.S_IRWXU)
        for entry in list(os.scandir(folder)):
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                self._tidy(entry.path)
            if entry.path not in self._kept:
                with contextlib.suppress(FileNotFoundError):
                    (os.rmdir if is_folder else os.unlink)(entry.path)
