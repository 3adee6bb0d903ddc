"""A world as Python users hold it."""

from __future__ import annotations

import datetime
import json
import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, Unpack

from . import _native
from ._values import Change, Story, TypeInfo, Value

if TYPE_CHECKING:
    import pandas as pd

File: TypeAlias = str | os.PathLike[str]
Time: TypeAlias = int | str | datetime.date
"""A number of ticks, a date, or a duration such as `"3 years"`."""


class Options(TypedDict, total=False):
    """The keywords with which a world is made or opened."""

    seed: int
    threads: int
    constants: Mapping[str, str | float | bool]
    """Expressions that override the program's constants. A text needs no quotes."""
    load: Mapping[str, File | pd.DataFrame | Iterable[Mapping[str, Any]]]
    """By type, what its `load` reads in place of its file. For a saved world, rows to append."""
    functions: Mapping[str, Callable[..., Value]]
    """By name, what answers each `extern fn`."""
    read_only: bool


class WorldWarning(UserWarning):
    """Something that did not stop the work, such as rows that a load skipped."""


class Subscription:
    """Gathers changes until they are taken. It ends when nothing refers to it."""

    def __init__(self, native: _native.Subscription) -> None:
        self._native = native

    def take(self) -> list[Change]:
        """The changes since the last call, in whole ticks."""
        return [Change(*change) for change in self._native.take()]


class World:
    """A program and its history. A call that fails leaves it as of the last tick that finished."""

    def __init__(self, native: _native.World) -> None:
        if not isinstance(native, _native.World):
            raise TypeError("a world is made with World.open(path) or World.from_text(program)")
        self._native = native

    @classmethod
    def from_text(cls, program: str, **options: Unpack[Options]) -> Self:
        """Compiles a program, reads its data and runs tick 0."""
        with _settings(options) as settings:
            world = cls(_native.World.from_text(program, settings))
        world._warn()
        return world

    @classmethod
    def open(cls, path: File, **options: Unpack[Options]) -> Self:
        """Starts the program in a file, or opens the world that is saved in it."""
        with _settings(options) as settings:
            world = cls(_native.World.from_file(path, settings))
        world._warn()
        return world

    @property
    def now(self) -> int:
        """The last tick that has finished."""
        return self._native.now()

    def step(self, ticks: Time = 1) -> None:
        """Runs a number of ticks or a duration, or up to a date."""
        try:
            self._native.step(str(ticks))
        finally:
            self._warn()

    def step_through_data(self) -> None:
        """Runs through the last tick in which a loaded row occurs, starts or ends."""
        self.step(max(0, (self._native.last_loaded_tick() or 0) - self.now))

    def input(self, text: str, /, **parameters: Value) -> None:
        """Gives an input, `HEADS [when BODY]`, which takes effect in the next tick."""
        self._native.input(text, parameters)

    def define(self, statements: str) -> None:
        """Adds statements to the program. A view or pattern covers the whole history."""
        self._native.define(statements)
        self._warn()

    def query(self, text: str, /, *, at: Time | None = None, **parameters: Value) -> pd.DataFrame:
        """Answers a query as a data frame, in which `none` and `eschaton` are missing values."""
        from ._frames import to_frame

        columns = self._native.query(text, parameters, self._tick(at))
        ids = {each["name"]: each["columns"]["id"] for each in self.types() if each["kind"] in ("existent", "domain")}
        return to_frame(columns, dict(self._native.enums()), ids)

    def rows(self, text: str, /, *, at: Time | None = None, **parameters: Value) -> list[dict[str, Any]]:
        """Answers a query as plain values, which is quicker for a few rows. `eschaton` is `math.inf`."""
        names, _, columns = zip(*self._native.query(text, parameters, self._tick(at)), strict=True)
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    def sift(
        self,
        pattern: str,
        *,
        at: Time | None = None,
        limit: int | None = None,
        about: int | str | None = None,
        rank: bool = False,
        partial: bool = False,
    ) -> list[Story]:
        """Lists a pattern's matches with their events: the best first if `rank`, and the open ones if `partial`."""
        who = None if about is None else str(about)
        stories: list[Story] = json.loads(self._native.sift(pattern, self._tick(at), limit, who, rank, partial))
        return stories

    def why(self, fact: str, /, *, at: Time | None = None, depth: int = 1, **parameters: Value) -> str:
        """Explains why a fact such as `Married(3, _)` holds or does not, as a tree to print."""
        return self._native.why(fact, parameters, self._tick(at), depth)

    def subscribe(self, *types: str) -> Subscription:
        """Follows types, views and patterns as one stream: the rows that they have now, and then their changes."""
        return Subscription(self._native.subscribe(types))

    def fork(
        self,
        at: Time | None = None,
        *,
        seed: int | None = None,
        constants: Mapping[str, str | float | bool] | None = None,
    ) -> Self:
        """A new world with the same history through a tick, which then goes its own way."""
        tick = self._tick(at)
        return type(self)(self._native.fork(self.now if tick is None else tick, seed, _constants(constants or {})))

    def types(self) -> list[TypeInfo]:
        """The types, views and patterns, in the program's order."""
        types: list[TypeInfo] = json.loads(self._native.types())
        return types

    def date(self, tick: int) -> str | None:
        """The day on which a tick begins, if the world has a calendar."""
        return self._native.date(tick)

    def save(self, path: File, *, replace: bool = False) -> None:
        """Moves a world that has no file into one. From then on each change is on the disk when its call returns."""
        self._native.save(path, replace)

    def cancel(self) -> None:
        """From another thread, makes the call that is running, or else the next, fail."""
        self._native.cancel()

    def close(self) -> None:
        """Writes a snapshot, and lets go of the file."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tick(self, time: Time | None) -> int | None:
        return None if time is None else self._native.parse_tick(str(time))

    def _warn(self) -> None:
        for report in self._native.warnings():
            warnings.warn(report, WorldWarning, stacklevel=3)


def _constants(constants: Mapping[str, str | float | bool]) -> list[tuple[str, str]]:
    return [(name, str(value).lower() if isinstance(value, bool) else str(value)) for name, value in constants.items()]


@contextmanager
def _settings(options: Options) -> Iterator[dict[str, object]]:
    """What the native half takes. Rows are put in files, which last until the world has read them."""
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"there is no option {unknown[0]!r}; the options are {', '.join(Options.__annotations__)}")
    with tempfile.TemporaryDirectory() as folder:
        loads: list[tuple[str, File]] = []
        for nth, (name, source) in enumerate(options.get("load", {}).items()):
            if not isinstance(source, str | os.PathLike):
                from ._frames import write

                rows, source = source, Path(folder, f"frame-{nth + 1}.jsonl")
                write(rows, source)
            loads.append((name, source))
        yield {
            "seed": options.get("seed"),
            "threads": options.get("threads"),
            "constants": _constants(options.get("constants", {})),
            "loads": loads,
            "functions": list(options.get("functions", {}).items()),
            "read_only": options.get("read_only", False),
        }
