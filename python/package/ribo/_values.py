"""The rarer conversions, which the native module leaves to Python."""

import dataclasses
import functools
from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

__all__ = ["Decimal", "Key", "listed", "member_name", "plain", "public_names", "record", "time"]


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


def member_name(value: object) -> str | None:
    """Its name, if it is a member of an enum."""
    return value.name if isinstance(value, Enum) else None


def record(value: Any) -> object:
    """What stands for `value` as a struct: itself if its attributes do, a `dict`, or `None` if nothing does."""
    kind = type(value)
    if hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
        return value
    if isinstance(value, tuple):
        return value if _tuple_names(value) else None
    if isinstance(value, Collection):
        # A row of pandas or of sqlite3 is a mapping in all but its class.
        return dict(value) if hasattr(value, "keys") else None
    return None if callable(value) or isinstance(value, Enum) or hasattr(kind, "__array__") else value


def public_names(value: Any) -> list[str] | None:
    """The names of a record's attributes, without its methods. It is `None` for an object that is opaque."""
    kind: type = type(value)
    names = dict.fromkeys([*_tuple_names(value), *getattr(value, "__dict__", ()), *_descriptor_names(kind)])
    is_open = hasattr(value, "__dict__") or hasattr(kind, "__slots__")
    return [name for name in names if isinstance(name, str) and not name.startswith("_")] if is_open else None


def _tuple_names(value: object) -> Collection[str]:
    # The second is for Spark's rows.
    return getattr(value, "_fields", ()) or (getattr(value, "__fields__", ()) if isinstance(value, tuple) else ())


@functools.lru_cache(maxsize=256)
def _descriptor_names(kind: type) -> list[str]:
    """The slots and the properties of a class."""
    return [
        name
        for base in kind.__mro__
        for name, part in vars(base).items()
        if not name.startswith("_") and (hasattr(part, "__set__") or isinstance(part, functools.cached_property))
    ]


def listed(array: Any) -> object:
    """An array or a scalar of NumPy's, as lists and built-in scalars."""
    # `tolist` would give the finer units of time as integers, and leave a `longdouble` as it is.
    stand_in = {"M": str, "g": float, "G": complex}.get(getattr(getattr(array, "dtype", None), "char", ""))
    return (array if stand_in is None else array.astype(stand_in)).tolist()


def time(text: str, zone: str) -> datetime:
    """`text` has the offset, which stays if `zone` is no name that Python knows."""
    moment = datetime.fromisoformat(text)
    if zone == "UTC" or zone.startswith(("+", "-")):
        return moment
    try:
        return moment.astimezone(ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError, OverflowError):
        return moment
