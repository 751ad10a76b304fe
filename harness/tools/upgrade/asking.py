"""What an upgrade runs, where its request does not say."""

import dataclasses
from pathlib import Path

from harness.engine.config.matrix import load_matrix
from harness.engine.config.notebook import is_notebook
from harness.engine.config.options import Request, listed
from harness.errors import UsageError
from harness.tools.upgrade.freeze import is_mere_output


def completed(request: Request, write: Path | None) -> Request:
    """The commands of the project's own matrix file, or else pytest."""
    if request.tf or request.lock or request.axes.get("tensorflow"):
        raise UsageError("An upgrade takes its releases from --from and --to.")
    if request.tolerance and not (request.measure or request.metric):
        raise UsageError("--tolerance is for what is measured. Add --measure or --metric.")
    if write and is_mere_output(write):
        request = dataclasses.replace(request, outputs=[*listed(request.outputs), write])
    if request.matrix:
        return request
    folder = Path(request.project or ".")
    if is_notebook(folder) and folder.is_file() and not request.targets:
        return dataclasses.replace(request, project=folder.parent, targets=[folder.name])
    if not folder.is_dir():
        advice = f" For a script: tf-harness upgrade . -- python {folder}" * folder.is_file()
        raise UsageError(f"There is no folder at {folder}.{advice}")
    matrix = folder / "matrix.yaml"
    if not request.targets and matrix.is_file() and load_matrix(matrix).project:
        return dataclasses.replace(request, project=None, matrix=matrix)
    return dataclasses.replace(request, project=folder, targets=request.targets or ["pytest"])
