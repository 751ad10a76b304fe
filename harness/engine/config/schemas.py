"""JSON Schemas of matrix.yaml and scenario.yaml, made from the models that read them."""

import json
import tomllib
from importlib import resources

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from harness.engine.config.matrix import Matrix
from harness.engine.config.scenario import NOT_MEASURED, ScenarioFile
from harness.engine.config.yaml_file import YamlSection

MODELS: dict[str, type[YamlSection]] = {"matrix": Matrix, "scenario": ScenarioFile}


class _AsPeopleWrite(GenerateJsonSchema):
    """The models describe values once they are read. An editor sees them before that."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """An editor takes 2.10 for a number, and the harness takes every scalar for text."""
        return {"type": ["string", "number", "boolean"]}

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        several = super().tuple_schema(schema)
        return {"anyOf": [several["items"], several]}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """A key without a value is refused."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """An editor would fill in the default, and the empty ones cannot be written."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def schema_text(name: str) -> str:
    schema = MODELS[name].model_json_schema(schema_generator=_AsPeopleWrite)
    notes = tomllib.loads(resources.files(__package__).joinpath("schemas.toml").read_text("utf-8"))
    for section in (schema, *schema["$defs"].values()):
        section.pop("description", None)  # A docstring is for those who read the code.
        for key, note in notes.get(section["title"].replace("Required", "Context"), {}).items():
            if key in section.get("properties", ()):
                section["properties"][key]["description"] = note
    if entry := schema["$defs"].get("Entry"):
        entry["required"] = ["tensorflow"]  # A validator asks for it, since `exclude` does not.
    if outcome := schema["$defs"].get("Outcome"):
        outcome["enum"].append(NOT_MEASURED)
    head = {
        "$comment": "Written by tf-harness.",
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": f"{name}.yaml",
    }
    return json.dumps(head | schema | head, indent=2) + "\n"
