"""Read a bug report: its code, its release and Python, and what it says goes wrong."""

import dataclasses
import datetime
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from harness.engine.config.notebook import LIMIT, Notebook, is_notebook, parse_notebook
from harness.engine.config.releases import typed_python, typed_release
from harness.engine.config.shell_lines import with_escapes, without_installs
from harness.engine.results.outputs import is_report
from harness.errors import UsageError
from harness.files import MEGABYTE, read_text, text_of
from harness.logs import parse_line, without_escapes
from harness.tools.explain.search import Mentions
from harness.tools.triage import github
from harness.tools.triage.claims import BugClaim
from harness.tools.triage.code import find_code, has_import, missing_calls, missing_imports
from harness.tools.triage.form import Form, Part, read_form
from harness.tools.triage.github import Fetched
from harness.tools.triage.symptoms import SAYS_WRONG, find_claim, printed_before

_BARE_WORDS = 30  # A notebook with no more text than this describes no symptom.
_ABOUT_TENSORFLOW = re.compile(r"\b(tf|tensorflow\w*|keras|tf_keras)\b")
_ELSEWHERE = re.compile(
    r"\b((?i:gpus?|cuda|cudnn|rocm|tpus?|macos|aarch64|arm64|android)|Windows|Metal|Apple|M[1-4])\b"
)
_ON_A_DEVICE = re.compile(r"""(?i)['"]/?(?:device:)?(gpu|tpu)\b""")
_DEVICE_IN_A_LOG = re.compile(r"device:(GPU):\d|(?i:(gpu|cuda)\w*\.(cc|h):\d+\] Check failed)")

MOST_REPORTS = 1000
MOST_CHARACTERS = 250_000  # GitHub takes 65,536 in an issue.
_SUFFIXES = (".md", ".markdown", ".txt", ".ipynb", ".py")


@dataclass
class BugReport:
    source: str
    name: str
    title: str = ""
    filed: datetime.date | None = None
    cells: list[str] = field(default_factory=list)
    notebook: Notebook | None = None
    """The one that the cells are from."""
    installs: list[str] = field(default_factory=list)
    """Lines for pip that it has outside its code."""
    release: Version | None = None
    is_of_nightly: bool = False
    python: str | None = None
    system: str = ""
    prose: str = ""
    log: str = ""
    output: str = ""
    link: str | None = None
    """To code that it does not hold itself."""
    notes: list[str] = field(default_factory=list)

    @property
    def code(self) -> str:
        return "\n".join(self.cells)

    @property
    def claim(self) -> BugClaim | None:
        return find_claim(self.log, self.output, self.prose, self.code)

    @property
    def output_before_failure(self) -> str:
        return printed_before(self.output)

    @property
    def is_bare(self) -> bool:
        return self.notebook is not None and len(self.prose.split()) <= _BARE_WORDS

    @property
    def elsewhere(self) -> str | None:
        """The hardware or system that it is about, if that is not just any."""
        found = _ELSEWHERE.search(self.prose) or _ON_A_DEVICE.search(self.code)
        return found[1] if found else "GPU" if _DEVICE_IN_A_LOG.search(self.log) else None

    @property
    def compares_devices(self) -> bool:
        """Then the half that a CPU can run proves nothing."""
        names_both = all(re.search(name, self.title, re.IGNORECASE) for name in ("cpu", "gpu|cuda"))
        return names_both or bool(_ON_A_DEVICE.search(self.code))


def read_report(source: str, code: str | None = None) -> BugReport:
    """`code` is another source, whose code stands in place of the report's own."""
    found, notebook = _load(source)
    report = BugReport(source, found.name, found.title, found.filed)
    if notebook:
        _take_notebook(report, notebook)
    else:
        _take_text(report, without_escapes(found.text))
    if code:
        other = read_report(code)
        report.cells, report.notebook, report.notes = other.cells, other.notebook, other.notes
    report.prose = f"{report.title}\n{report.prose}"
    return report


def _take_notebook(report: BugReport, notebook: Notebook) -> None:
    """Saved output is a symptom only where the text calls something wrong."""
    text = "\n\n".join(cell.source for cell in notebook.cells if not cell.is_code)
    text, most = re.sub(r"data:image/[^)\s]*", "", text), MOST_CHARACTERS
    _take_text(report, text[:most])
    report.cells, report.notebook = [cell.source for cell in notebook.code], notebook
    report.notes, report.installs = [], []
    saved = "\n".join(f"{cell.printed}\n{cell.error}" for cell in notebook.code)
    if max(len(text), len(saved)) > most:
        report.notes.append(f"read only {most:,} characters each of its text and its saved output")
    saved = saved[-most:]
    report.log += f"\n{saved}"
    if not report.output.strip() and SAYS_WRONG.search(f"{report.title} {report.prose}"):
        report.output = notebook.code[-1].printed[-most:] if notebook.code else ""
    report.python = report.python or typed_python(notebook.python or "")
    versions = (cell.printed for cell in notebook.code if "__version__" in cell.source)
    shown = re.search(r"(?m)^'?([12]\.\d+\.\d+\S*?)'?$", "\n".join(versions))
    report.release = report.release or (typed_release(shown[1]) if shown else _mentioned(saved))


def _take_text(report: BugReport, text: str) -> None:
    form = read_form(text)
    report.title = report.title or form.title
    _take_blocks(report, form)
    typed = form.fields.get("tensorflow", "")
    report.is_of_nightly = "nightly" in typed.lower()
    report.release = typed_release(typed)
    if not (report.release or report.is_of_nightly):
        in_title = re.search(r"(?i)\b(tf|tensorflow)[ v=]{0,2}[12]\.\d\S*", report.title)
        report.release = typed_release(in_title[0]) if in_title else _mentioned(text)
    in_a_path = re.search(r"[/\\]python(3\.\d+)[/\\]", text)
    report.python = typed_python(form.fields.get("python") or (in_a_path[1] if in_a_path else ""))
    report.system = form.fields.get("os", "")
    if keras := re.match(r"3\.\d+\.\d+", form.fields.get("keras", "")):
        report.installs.append(f"!pip install keras=={keras[0]}")
    links = re.findall(r"https://(?:colab\.|gist\.|github\.com/\S+\.ipynb)[^\s)>\]]*", text)
    report.link = next(filter(github.is_supported, links), links[0] if links else None)


def _take_blocks(report: BugReport, form: Form) -> None:
    """The code under the form's heading for it, or else all that there is."""
    found: dict[bool, list[str]] = {True: [], False: []}
    for block in form.blocks:
        snippet = find_code(block.text)
        is_code = block.part is Part.CODE or has_import("\n".join(snippet.cells))
        is_code |= block.is_fenced and block.part is not Part.LOG
        if block.part is Part.EXPECTED:
            continue
        if snippet.cells and is_code:
            found[block.part is Part.CODE] += snippet.cells
        rest = snippet.rest if is_code else block.text
        has_fence = any(each.is_fenced and each.part is block.part for each in form.blocks)
        if block.is_fenced or (block.part is Part.LOG and not has_fence):
            report.log += f"{rest}\n"
            report.output += f"{rest}\n" if block.part is not Part.FIELD else ""
            if block.part is Part.ABOUT:  # One form put a fence around the description.
                report.prose += "".join(
                    f"{line}\n" for line in rest.split("\n") if not parse_line(line)
                )
        elif block.part is not Part.LOG:
            report.prose += f"{rest}\n"
            report.output += f"{snippet.output}\n" if is_code else ""
    cells = found[True] if _ABOUT_TENSORFLOW.search("\n".join(found[True])) else found[False]
    code = "\n".join(cells)
    only_installs = set(without_installs(with_escapes(code)).split()) <= {"pass"}
    if _ABOUT_TENSORFLOW.search(code) and not only_installs:
        calls = missing_calls(code)
        imports = missing_imports("\n".join([code, *calls]))
        report.cells = [*imports, *cells, *calls]
        report.notes += [f"added `{line}`" for line in (*imports, *calls)]


def _mentioned(text: str) -> Version | None:
    mentions = Mentions()
    mentions.read(text)
    return mentions.releases[-1] if mentions.releases else None


def reports_in(folder: Path) -> list[Path]:
    """Without an answer of ours that was written there."""
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in _SUFFIXES and file.is_file() and not file.name.startswith(".")
        if not is_report(file)
    ]
    if not files:
        raise UsageError(f"{folder} holds no report: no file ends in {', '.join(_SUFFIXES)}.")
    if len(files) > MOST_REPORTS:
        raise UsageError(f"{folder} holds more than the limit of {MOST_REPORTS} reports.")
    return files


def _load(source: str) -> tuple[Fetched, Notebook | None]:
    """With the notebook, if that is what it is."""
    found = _fetched(source)
    if is_notebook(found.name) or re.match(r'\s*\{\s*"(cells|nbformat\w*|metadata)"', found.text):
        return found, parse_notebook(found.text, found.name)
    if len(found.text) > MOST_CHARACTERS:
        raise UsageError(f"{found.name}: longer than the limit of {MOST_CHARACTERS:,} characters.")
    if re.match(r"(?i)\s*<(!doctype|html)", found.text):
        raise UsageError(f"{found.name} is a web page. Give its address, or the report's own text.")
    return dataclasses.replace(found, text=found.text.replace("\r\n", "\n")), None


def _fetched(source: str) -> Fetched:
    if github.is_url(source):
        return github.fetch(source)
    if source != "-":
        return Fetched(Path(source).name, read_text(Path(source).expanduser(), LIMIT))
    if len(data := sys.stdin.buffer.read(LIMIT + 1)) > LIMIT:
        raise UsageError(f"The input is larger than the limit of {LIMIT // MEGABYTE} MB.")
    return Fetched("report", text_of(data, "The input"))
