import pytest

from harness.engine.config.matrix import Axes, load_matrix, select_entries
from harness.errors import NewerFormat, UsageError

CLEAN = "matrix:\n  - tensorflow: [2.10, 2.1.0]  # café\n    device: [cpu]\n"


@pytest.fixture
def names(tmp_path):
    def read(content, **flags):
        file = tmp_path / "my matrix é.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        entries = select_entries(file, None, Axes.model_validate(flags))
        return [f"{each.name} {each.device}" for entry in entries for each in entry.columns()]

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Matrix:\n  TensorFlow: v2.10, V2.1.0\n  Device: CPU\n",
        "---\nmatrix:\n  - <<: &base {device: cpu}\n    tensorflow: ['2.10', 2.1.0]\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(names, saved):
    assert names(saved) == ["2.10 cpu", "2.1.0 cpu"]


def test_an_entry_is_a_product_less_its_exclusions(names):
    text = """
matrix:
  - tensorflow: [2.15.1, 2.16.1]
    cuda: [none, tested]
    with: Keras==3.3.3
    exclude: {tensorflow: 2.15, cuda: tested}
"""
    assert names(text) == [
        "2.15.1-with-keras-3.3.3 cpu",
        "2.16.1-with-keras-3.3.3 cpu",
        "2.16.1-cuda-tested-with-keras-3.3.3 cpu",
    ]


def test_a_flag_replaces_its_axis_and_a_gpu_implies_cuda(names):
    assert names(CLEAN, tensorflow="2.4", device="gpu") == ["2.4-cuda-tested gpu"]


def test_requirements_that_differ_only_in_punctuation_get_different_names(names):
    assert len({names(CLEAN, **{"with": pin})[0] for pin in ("a>=1", "a<=1", "a==1", "a!=1")}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matrix:\n  - tensorflow: 2.10\n    platfrom: x\n", r":3: unknown key.*'platform'\?"),
        ("matrix:\n  - tensorflow: 2.10\n    platform: linux-x86\n", r":3: .*'linux-x86_64'\?"),
        ("matrix:\n  - tensorflow:\n    - 2.10\n    - two\n", ":4: 'two' is not a release"),
        ("matrix:\n  - tensorflow: 2.1\n    tensorflow: 2.2\n", ":3: .*already set on line 2"),
        ("matrix:\n  - tensorflow: 2.1\n    TensorFlow: 2.2\n", ":3: .*set twice"),
        ("matrix:\n  - device: cpu\n", ":2: 'tensorflow' is missing"),
        ("matrix:\n  - tensorflow: 2.1\n    device: []\n", ":3: 'device' must not be empty"),
        ("matrix:\n  - tensorflow: 2.1\n    with: tensorflow==2.2\n", ":3: .*TensorFlow itself"),
        ("matrix:\n\t- tensorflow: 2.1\n", ":2: .*not tabs"),
        ("matrix:\n  - tensorflow:\xa02.1\n    device: cpu\n", ":3: .*no-break space"),
        ("```yaml\nmatrix: {tensorflow: 2.1}\n```\n", ":1: .*Markdown fence"),
        ("# nothing\n", "the file is empty"),
        ("matrix: " + "[" * 40 + "]" * 40, "nested deeper"),
        ("matrix: " + "[" * 5000, "nest"),
        ("matrix: &a [*a]", "has no anchor"),
        ("#" * 2_000_000, "larger than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_file_gets_its_line_and_cause(names, text, message):
    with pytest.raises(UsageError, match=message):
        names(text)


def test_aliases_cannot_expand_without_bound(names):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(UsageError, match="expands past the limit"):
        names("\n".join(["l0: &l0 [x]", *levels]))


def test_a_newer_format_is_refused_by_name(tmp_path):
    (file := tmp_path / "matrix.yaml").write_text("format: 2\nnew-key: 1\n")
    with pytest.raises(NewerFormat, match="has format 2"):
        load_matrix(file)
