import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.engine.config.releases import parse_releases


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.10", "Minor 2.10"),
        ("v2.10", "Minor 2.10"),
        ("2.10.x", "Minor 2.10"),
        ("2.10.0", "Exact 2.10.0"),
        ("2.2.0-rc3", "Exact 2.2.0rc3"),
        ("2.2rc3", "Exact 2.2.0rc3"),
        (" LATEST ", "Newest latest"),
        ("2.9..2.11", "Minor 2.9,Minor 2.10,Minor 2.11"),
        ("1.15..2.1", "Minor 1.15,Minor 2.0,Minor 2.1"),
        ("2.12..latest, nightly", "Onwards 2.12..latest,Newest nightly"),
    ],
)
def test_each_form_is_read(text, expected):
    assert ",".join(f"{type(each).__name__} {each}" for each in parse_releases(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no release is named"),
        ("2", "not a release"),
        ("newest", "not a release"),
        ("1.1", "older than 1.2.1"),
        ("2.16..2.12", "Did you mean '2.12..2.16'"),
        ("2.12.1..2.16", "Write '2.12'"),
        ("2.12..3.0", "2.12..latest"),
        ("dist/absent.whl", "there is no wheel"),
    ],
)
def test_a_wrong_form_gets_its_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse_releases(text)


@given(
    st.lists(st.sampled_from([*"0129.,vx*-+! ", "..", "rc", "latest", "2.1", ".whl"])).map("".join)
)
def test_whatever_is_accepted_reads_back_the_same(text):
    releases = ()
    with contextlib.suppress(ValueError):
        releases = parse_releases(text)
    assert all(parse_releases(str(release)) == (release,) for release in releases)
