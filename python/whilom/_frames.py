"""Data frames out of answers, and into loads. It is imported on first use, since pandas is slow to import."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

_PLAIN = {"int": "int64", "float": "float64", "bool": "bool"}
_NULLABLE = {"int": "Int64", "float": "float64", "bool": "boolean"}


def to_frame(
    columns: list[tuple[str, str, list[Any]]], enums: Mapping[str, list[str]], ids: Mapping[str, str]
) -> pd.DataFrame:
    """`ids` has the type of each existent's id."""
    return pd.DataFrame({name: _series(values, type_name, enums, ids) for name, type_name, values in columns})


def _series(
    values: list[Any], type_name: str, enums: Mapping[str, list[str]], ids: Mapping[str, str]
) -> "pd.Series[Any]":
    base, has_gaps = type_name.removesuffix("?"), type_name.endswith("?")
    base = ids.get(base, base)
    if base in enums:
        return pd.Series(pd.Categorical(values, categories=enums[base], ordered=True))
    if base == "int" and math.inf in values:
        values, has_gaps = [None if value == math.inf else value for value in values], True
    dtype: Any = (_NULLABLE if has_gaps else _PLAIN).get(base, "string" if base == "text" else "object")
    series: pd.Series[Any] = pd.Series(values, dtype=dtype)
    return series


def write(rows: Any, path: Path) -> None:
    """Writes whatever makes a data frame as JSON Lines, where a missing value and an empty text stay apart."""
    # Left to infer, pandas would round the large ints of a column that has a gap.
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, dtype=object)
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    names = [str(name) for name in frame.columns]
    columns = [[_plain(value) for value in column.tolist()] for _, column in frame.items()]
    with path.open("w", encoding="utf-8") as file:
        for row in zip(*columns, strict=True):
            file.write(json.dumps(dict(zip(names, row, strict=True)), default=str) + "\n")


def _plain(value: Any) -> Any:
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value == math.inf:
        return "eschaton"
    # pandas makes floats of a column of ints that has a gap.
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
