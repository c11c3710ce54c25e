"""The base of every stored record."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed. A plugin, tests/mypy_fields.py, has mypy check them."""
        if unknown := changes.keys() - type(self).__pydantic_fields__:
            raise TypeError(f"{type(self).__name__} has no field named {', '.join(sorted(unknown))}.")
        return self.model_copy(update=changes)
