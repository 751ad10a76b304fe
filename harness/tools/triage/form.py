"""Split a report's text into its fields, and its blocks by what they are for.

This goes by lines and not by a Markdown parser. The form puts a fence around what a reporter
pastes, who often adds another, after which a parser takes headings for code and code for prose.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto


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
class Block:
    part: Part
    is_fenced: bool
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


@dataclass
class Form:
    title: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """By their first word, in small letters: tensorflow, python, keras and os."""
    blocks: list[Block] = field(default_factory=list)


def read_form(text: str) -> Form:
    form, block = Form(), Block(Part.ABOUT, is_fenced=False)
    awaited = None
    blocks = [block]
    for line in _lines(text):
        if (part := _heading(line, block)) is not None:
            is_one = part is Part.FIELD and not re.search(r"(?i)information|environment", line)
            awaited = _field_name(line) if is_one else None
            blocks.append(block := Block(part, is_fenced=False))
        elif fence := _FENCE.fullmatch(line):
            opens = bool(fence[1]) or not block.is_fenced
            blocks.append(block := Block(_part_after(block) if opens else _section(blocks), opens))
        elif awaited and line.strip():
            form.fields.setdefault(awaited, line.strip())
            awaited = None
        elif not block.is_fenced and (listed := _LISTED_FIELD.fullmatch(line)):
            if value := listed["value"].strip(" *_|`"):
                form.fields.setdefault(_field_name(listed["name"]), value)
        elif block.part is Part.FIELD and re.match(r"\s*[-*] .*:", line):
            continue  # Its label may name a GPU, whatever its value is.
        elif line.startswith("# ") and len(blocks) == 1 and not form.title:
            form.title = line[2:].strip()
        else:
            block.lines.append(line)
    form.blocks = [block for block in blocks if block.text.strip()]
    return form


def _lines(text: str) -> list[str]:
    """With each fence on a line of its own."""
    text = _WRAPPER.sub("", text).replace("\xa0", " ")
    text = re.sub(r"(?m)^( *```)(?=(import|from) )", "\\1\n", text)
    return re.sub(r"(?m)(?<=[^`\s])```[ \t]*$", "\n```", text).split("\n")


def _heading(line: str, within: Block) -> Part | None:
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


def _part_after(lead: Block) -> Part:
    """The words just before a fence may say that it holds what should have been printed."""
    last = lead.text.rstrip().rpartition("\n")[2].rpartition(". ")[2]
    is_wish = not lead.is_fenced and re.search(r"(?i)\b(expect\w*|should)\b", last)
    return Part.EXPECTED if is_wish and lead.part is not Part.CODE else lead.part


def _section(blocks: list[Block]) -> Part:
    return next(block.part for block in reversed(blocks) if not block.is_fenced)
