"""Read a bug report: its code, its release and Python, its logs and its prose."""

import datetime
import re
import sys
from dataclasses import dataclass, field
from enum import Enum, auto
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
from harness.tools.triage.code import IMPORT, find_code, missing_calls, missing_imports
from harness.tools.triage.github import Fetched

SAYS_WRONG = re.compile(r"(?i)wrong|incorrect|inconsisten|mismatch|differ|expected|instead|\bnan\b")
_ABOUT_TENSORFLOW = re.compile(r"\b(tf|tensorflow\w*|keras|tf_keras)\b")
_ELSEWHERE = re.compile(
    r"\b((?i:gpus?|cuda|cudnn|rocm|tpus?|macos|aarch64|arm64|android)|Windows|Metal|Apple|M[1-4])\b"
)
_ON_A_DEVICE = re.compile(r"""(?i)['"]/?(?:device:)?(gpu|tpu)\b""")
_DEVICE_IN_A_LOG = re.compile(r"device:(GPU):\d|(?i:(gpu|cuda)\w*\.(cc|h):\d+\] Check failed)")

MOST_REPORTS = 1000
MOST_CHARACTERS = 250_000  # GitHub takes 65,536 in an issue.
_SUFFIXES = (".md", ".markdown", ".txt", ".ipynb", ".py")


class Part(Enum):
    ABOUT = auto()
    CODE = auto()
    LOG = auto()
    EXPECTED = auto()
    FIELD = auto()


# Of every form that TensorFlow has had, and of people's own. The first that fits counts.
_HEADINGS = {
    Part.EXPECTED: r"(describe )?(the )?expected( behaviou?r| results?| outputs?)?|workarounds?",
    Part.CODE: r"(stand\w* |minimal |source )?code( snippet)?( to reproduce( the issue)?)?"
    r"|(steps |exact command |how )?to reproduce( the issue)?|(minimal )?(repro\w*)( \w+)?",
    Part.LOG: r"relevant log output|(any )?other info ?/ ?logs|source code ?/ ?logs|logs?"
    r"|(actual |error )?(output|result)s?|error( message| log)?s?|actual|traceback|stack ?trace",
    Part.ABOUT: r"(describe the )?(current|actual) behaviou?r|describe the (problem|bug)"
    r"|description|summary|what happened|failure after conversion",
    Part.FIELD: r"(tensorflow|tf|keras|python|bazel|gcc/compiler|cuda/cudnn) version.*"
    r"|os platform.*|issue type|have you reproduced.*|source|custom code|mobile device"
    r"|gpu model.*|system information|environment",
}
_DECORATION = re.compile(r"^[\s#*_]+(\d\. )?(\(optional\) )?|[\s*_:?]+$")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*([\w+-]*)\s*")
_WRAPPER = re.compile(
    r"(?i)</?details>|<summary>[^<\n]{0,100}</summary>|_No response_|<!--[^<\n]{0,1000}-->"
)
_LISTED_FIELD = re.compile(
    r"(?i)[\s*_|-]*(?P<name>tensorflow|tf|keras|python|os platform)"
    r"(?: version| library| and distribution)?[*_]*(?: ?\([^)]*\))?[*_ ]*[:|](?P<value>.*)"
)


@dataclass
class _Block:
    part: Part
    is_fenced: bool
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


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
    found = _fetched(source)
    report = BugReport(github.public(source), found.name, found.title, found.filed)
    if is_notebook(found.name) or re.match(r'\s*\{\s*"(cells|nbformat\w*|metadata)"', found.text):
        _take_notebook(report, parse_notebook(found.text, found.name))
    elif len(found.text) > MOST_CHARACTERS:
        raise UsageError(f"{found.name}: longer than the limit of {MOST_CHARACTERS:,} characters.")
    elif re.match(r"(?i)\s*<(!doctype|html)", found.text):
        raise UsageError(f"{found.name} is a web page. Give its address, or the report's own text.")
    else:
        _take_text(report, without_escapes(found.text.replace("\r\n", "\n")))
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
    title, fields, blocks = _read_form(text)
    report.title = report.title or title
    _take_blocks(report, blocks)
    typed = fields.get("tensorflow", "")
    report.is_of_nightly = "nightly" in typed.lower()
    report.release = typed_release(typed)
    if not (report.release or report.is_of_nightly):
        in_title = re.search(r"(?i)\b(tf|tensorflow)[ v=]{0,2}[12]\.\d\S*", report.title)
        report.release = typed_release(in_title[0]) if in_title else _mentioned(text)
    in_a_path = re.search(r"[/\\]python(3\.\d+)[/\\]", text)
    report.python = typed_python(fields.get("python") or (in_a_path[1] if in_a_path else ""))
    report.system = fields.get("os", "")
    if keras := re.match(r"3\.\d+\.\d+", fields.get("keras", "")):
        report.installs.append(f"!pip install keras=={keras[0]}")
    links = re.findall(r"https://(?:colab\.|gist\.|github\.com/\S+\.ipynb)[^\s)>\]]*", text)
    report.link = next(filter(github.is_supported, links), links[0] if links else None)


def _take_blocks(report: BugReport, blocks: list[_Block]) -> None:
    """The code under the form's heading for it, or else all that there is."""
    headed: list[str] = []
    others: list[str] = []
    has_fenced_log = any(each.is_fenced and each.part is Part.LOG for each in blocks)
    for block in (each for each in blocks if each.part is not Part.EXPECTED):
        snippet = find_code(block.text)
        is_code = block.part is Part.CODE or any(map(IMPORT.search, snippet.cells))
        is_code |= block.is_fenced and block.part is not Part.LOG
        if is_code:
            (headed if block.part is Part.CODE else others).extend(snippet.cells)
        rest = snippet.rest if is_code else block.text
        if block.is_fenced or (block.part is Part.LOG and not has_fenced_log):
            report.log += f"{rest}\n"
            report.output += f"{rest}\n" if block.part is not Part.FIELD else ""
            if block.part is Part.ABOUT:  # One form put a fence around the description.
                said = (line for line in rest.split("\n") if not parse_line(line))
                report.prose += "".join(f"{line}\n" for line in said)
        elif block.part is not Part.LOG:
            report.prose += f"{rest}\n"
            report.output += f"{snippet.output}\n" if is_code else ""
    cells = headed if _ABOUT_TENSORFLOW.search("\n".join(headed)) else others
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
    named = (file for file in sorted(folder.iterdir()) if file.suffix.lower() in _SUFFIXES)
    files = [file for file in named if file.is_file() and not file.name.startswith(".")]
    files = [file for file in files if not is_report(file)]
    if not files:
        raise UsageError(f"{folder} holds no report: no file ends in {', '.join(_SUFFIXES)}.")
    if len(files) > MOST_REPORTS:
        raise UsageError(f"{folder} holds more than the limit of {MOST_REPORTS} reports.")
    return files


def _fetched(source: str) -> Fetched:
    if github.is_url(source):
        return github.fetch(source)
    if source != "-":
        return Fetched(Path(source).name, read_text(Path(source).expanduser(), LIMIT))
    if len(data := sys.stdin.buffer.read(LIMIT + 1)) > LIMIT:
        raise UsageError(f"The input is larger than the limit of {LIMIT // MEGABYTE} MB.")
    return Fetched("report", text_of(data, "The input"))


def _read_form(text: str) -> tuple[str, dict[str, str], list[_Block]]:
    """Its title, its fields by their first word in small letters, and its blocks.

    This goes by lines and not by a Markdown parser. The form puts a fence around what a reporter
    pastes, who often adds another, after which a parser takes headings for code and code for prose.
    """
    title, awaited, section = "", None, Part.ABOUT
    fields: dict[str, str] = {}
    blocks = [block := _Block(section, is_fenced=False)]
    for line in _lines(text):
        if (part := _heading(line, block)) is not None:
            is_one = part is Part.FIELD and not re.search(r"(?i)information|environment", line)
            awaited = _field_name(line) if is_one else None
            blocks.append(block := _Block(section := part, is_fenced=False))
        elif fence := _FENCE.fullmatch(line):
            opens = bool(fence[1]) or not block.is_fenced
            blocks.append(block := _Block(_part_after(block) if opens else section, opens))
        elif awaited and line.strip():
            fields.setdefault(awaited, line.strip())
            awaited = None
        elif not block.is_fenced and (listed := _LISTED_FIELD.fullmatch(line)):
            if value := listed["value"].strip(" *_|`"):
                fields.setdefault(_field_name(listed["name"]), value)
        elif block.part is Part.FIELD and re.match(r"\s*[-*] .*:", line):
            continue  # Its label may name a GPU, whatever its value is.
        elif line.startswith("# ") and len(blocks) == 1 and not title:
            title = line[2:].strip()
        else:
            block.lines.append(line)
    return title, fields, [block for block in blocks if block.text.strip()]


def _lines(text: str) -> list[str]:
    """With each fence on a line of its own."""
    text = _WRAPPER.sub("", text).replace("\xa0", " ")
    text = re.sub(r"(?m)^( *```)(?=(import|from) )", "\\1\n", text)
    return re.sub(r"(?m)(?<=[^`\s])```[ \t]*$", "\n```", text).split("\n")


def _heading(line: str, within: _Block) -> Part | None:
    """One `#` may start a comment. In a fence, which may never be closed, only the form's count."""
    words = _DECORATION.sub("", line[:200]).lower()
    part = next((part for part, form in _HEADINGS.items() if re.fullmatch(form, words)), None)
    is_marked = re.match(r"\s*(#{2,6} |\*\*)", line)
    if within.is_fenced:
        return part if line.lstrip().startswith("### ") and " " in words else None
    if part is Part.FIELD and _LISTED_FIELD.fullmatch(line) and ":" in words:
        return None
    is_bare = line[:1].isupper() and " " in words and not re.search(r"\d", words)
    return part if is_marked or is_bare else None


def _field_name(label: str) -> str:
    word = _DECORATION.sub("", label).lower().split()[0]
    return "tensorflow" if word == "tf" else word


def _part_after(lead: _Block) -> Part:
    """The words just before a fence may say that it holds what should have been printed."""
    last = lead.text.rstrip().rpartition("\n")[2].rpartition(". ")[2]
    is_wish = not lead.is_fenced and re.search(r"(?i)\b(expect\w*|should)\b", last)
    return Part.EXPECTED if is_wish and lead.part is not Part.CODE else lead.part
