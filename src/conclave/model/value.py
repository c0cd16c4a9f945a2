"""The base of every value that is checked, saved or printed."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    # Building a validator takes milliseconds, and most commands use few of these models.
    model_config = ConfigDict(frozen=True, defer_build=True)
