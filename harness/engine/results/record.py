"""The base of every value that is stored, or given as JSON."""

from pydantic import BaseModel, ConfigDict

FORMAT = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="strings")
