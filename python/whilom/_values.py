"""What goes into a world, and what comes out."""

from typing import Any, Literal, NamedTuple, NotRequired, SupportsFloat, SupportsIndex, TypeAlias, TypedDict


class Ref(NamedTuple):
    """A reference. A plain id serves too, but only a parameter that is a `Ref` has features, as in `$who.name`."""

    of: str
    id: int | str


Value: TypeAlias = bool | SupportsIndex | SupportsFloat | str | Ref | None
"""A variant is its name, and `eschaton` is `math.inf`."""

ChangeKind: TypeAlias = Literal["hold", "occur", "start", "update", "end", "expire", "wake", "sleep", "fault"]


class Change(NamedTuple):
    """A row of a subscription, and what happened to it."""

    tick: int
    type: str
    kind: ChangeKind
    row: dict[str, Any]


class Beat(TypedDict):
    """One event of a story."""

    tick: int
    event: str
    values: dict[str, Any]
    sentence: NotRequired[str]


class Story(TypedDict):
    """A match with the events behind it, as `whilom sift --format json` prints it."""

    pattern: str
    tick: int
    bindings: dict[str, Any]
    stages: list[Beat]
    headline: NotRequired[str]
    score: NotRequired[float]
    terms: NotRequired[dict[str, float]]
    similar: NotRequired[int]
    awaits: NotRequired[str]
    deadline: NotRequired[int]


class TypeInfo(TypedDict):
    """A type, view or pattern, with the type of each column."""

    name: str
    kind: str
    columns: dict[str, str]
    transient: bool
    symmetric: bool
