"""The rarer conversions, which the native module leaves to Python."""

import dataclasses
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

__all__ = ["Decimal", "Key", "listed", "plain", "time"]


class Key(dict[Any, Any]):
    """A struct, a variant or a dict that is itself a key or a set's item. It equals the plain `dict`."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def plain(value: Any, takes_names: bool) -> object:
    """What stands for `value`: itself if it is read as a sequence, and `NotImplemented` if nothing does."""
    if isinstance(value, Enum):
        return value.name
    if takes_names and isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, Collection):
        return value
    if not takes_names or callable(value):
        return NotImplemented
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "__dict__"):
        return {name: part for name, part in vars(value).items() if not name.startswith("_")}
    return NotImplemented


def listed(array: Any) -> object:
    """An array or a scalar of NumPy's, as lists and built-in scalars."""
    # `tolist` would give the finer units of time as integers.
    if getattr(getattr(array, "dtype", None), "kind", None) == "M":
        array = array.astype(str)
    return array.tolist()


def time(text: str, zone: str) -> datetime:
    """`text` has the offset, which stays if `zone` is no name that Python knows."""
    moment = datetime.fromisoformat(text)
    if zone == "UTC" or zone.startswith(("+", "-")):
        return moment
    try:
        return moment.astimezone(ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError, OverflowError):
        return moment
