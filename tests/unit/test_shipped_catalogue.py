"""The shipped scenarios, and the files that are generated from them and from the models."""

import ast
import dataclasses
import json

import pytest

from harness.engine.config import affected_releases
from harness.engine.config.catalogue import load_catalogue
from harness.engine.config.scenario import Conditions
from harness.engine.config.schemas import MODELS, schema_text
from harness.outcomes import Role
from harness.tools.report.catalogue import catalogue_page
from tests.driver import ROOT, harness

CATALOGUE = load_catalogue(None)


def test_the_catalogue_page_is_up_to_date():
    page = (ROOT / "docs" / "catalogue.md").read_text("utf-8")
    assert harness("catalogue").out == page, "run: tf-harness catalogue --out docs/catalogue.md"


def test_a_scenarios_text_stays_text_on_the_page():
    odd = dataclasses.replace(
        CATALOGUE["s3-scheme"], title="a | <b> *c* __d__ e_f", report="javascript:[x](y)"
    )
    page = catalogue_page([odd])
    assert r"| a \| \<b\> \*c\* \_\_d\_\_ e_f |" in page
    assert r"Report: javascript:\[x\](y)" in page


@pytest.mark.parametrize("name", MODELS)
def test_the_schemas_are_up_to_date(name):
    file = f"schemas/{name}.schema.json"
    written = harness("schema", name).out
    assert written == (ROOT / file).read_text("utf-8"), (
        f"run: tf-harness schema {name} --out {file}"
    )


def test_a_schema_allows_a_single_value_for_a_list_and_a_number_for_a_release():
    entry = json.loads(schema_text("matrix"))["$defs"]["Entry"]
    single, several = entry["properties"]["platform"]["anyOf"]
    assert several["items"] == single
    assert "number" in entry["properties"]["tensorflow"]["anyOf"][0]["type"]
    assert "with" in entry["properties"]
    assert (entry["required"], entry["additionalProperties"]) == (["tensorflow"], False)


@pytest.mark.parametrize("scenario", CATALOGUE.values(), ids=CATALOGUE)
class TestEachScenario:
    def test_has_a_report_a_failure_and_a_workaround(self, scenario):
        assert scenario.report.startswith("https://")
        assert affected_releases.affected(scenario)
        assert affected_releases.cases_in_role(scenario, Role.WORKAROUND)

    def test_expects_something_of_every_release(self, scenario):
        for case in scenario.cases.values():
            assert all(
                case.expectations(each, Conditions())
                for each in affected_releases.measured_releases()
            )

    def test_has_scripts_that_stand_alone_on_python_3_6(self, scenario):
        for script in scenario.folder.glob("*.py"):
            nodes = ast.walk(ast.parse(script.read_text("utf-8"), feature_version=(3, 6)))
            imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
            assert not any("harness" in ast.unparse(node) for node in imports)
