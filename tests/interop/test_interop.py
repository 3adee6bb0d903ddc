"""Other programs read what `whilom export` writes, and `load` reads the Parquet that they write."""

import datetime as dt
import decimal
import json
import os
import subprocess
import uuid
from pathlib import Path
from typing import Any

import duckdb
import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

WHILOM = str(Path(os.environ["WHILOM"]).resolve())
VILLAGE = Path(__file__).resolve().parents[2] / "examples" / "village.wh"
Rows = list[tuple[Any, ...]]


def call(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([WHILOM, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False)


def whilom(folder: Path, *arguments: str) -> Rows:
    done = call(folder, *arguments)
    assert done.returncode == 0, done.stderr
    return [tuple(json.loads(line).values()) for line in done.stdout.splitlines()]


def ask(folder: Path, query: str) -> Rows:
    return whilom(folder, "query", "w.whdb", query, "--format", "json")


@pytest.fixture(scope="module")
def village(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("village")
    whilom(folder, "run", str(VILLAGE), "--ticks", "30 years", "--out", "w.whdb")
    for kind in ["csv", "json", "parquet", "dot", "graphml"]:
        whilom(folder, "export", "w.whdb", "--format", kind, "--out", kind)
    return folder


@pytest.mark.parametrize("pattern", ["csv/{}.csv", "json/{}.jsonl", "parquet/{}.parquet"])
def test_duckdb_and_pandas_read_the_tables(village: Path, pattern: str) -> None:
    talk, person = (village / pattern.format(name) for name in ["Talk", "Person"])
    talks = ask(village, "Talk(a, b, w) at t, d = date(t)")
    people = ask(village, "Person(p, name, mother: m) during (s, _e), e = if _e == eschaton then none else _e")
    assert len(talks) > 5000

    read = duckdb.sql(f"SELECT a, b, warmth, tick, date FROM '{talk}' ORDER BY ALL").fetchall()
    assert [(*row[:4], row[4].isoformat()) for row in read] == talks
    assert duckdb.sql(f"SELECT id, name, mother, start, \"end\" FROM '{person}' ORDER BY id").fetchall() == people

    readers = {".csv": pd.read_csv, ".jsonl": lambda path: pd.read_json(path, lines=True), ".parquet": pd.read_parquet}
    frame = readers[person.suffix](person).sort_values("id")[["id", "name", "mother", "start", "end"]]
    assert [tuple(None if pd.isna(cell) else cell for cell in row) for row in frame.itertuples(index=False)] == people
    assert readers[talk.suffix](talk)["warmth"].sum() == sum(row[2] for row in talks)


def drawn(path: Path) -> Any:
    done = subprocess.run(["neato", "-Tjson", path], capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    return json.loads(done.stdout, strict=False)


def test_networkx_and_graphviz_read_the_graphs(village: Path) -> None:
    friends = {frozenset(f"Person {end}" for end in row) for row in ask(village, "Friend(a, b)")}
    names = {f"Person {p}": name for p, name in ask(village, "Person(p, name)")}
    assert len(friends) > 10

    graph = nx.read_graphml(village / "graphml/Friend.graphml")
    assert not graph.is_directed()
    assert set(map(frozenset, graph.edges)) == friends
    assert dict(graph.nodes(data="label")) == names
    regard = nx.read_graphml(village / "graphml/Regard.graphml")
    values = ask(village, "Regard(a, b, value)")
    assert [regard[f"Person {a}"][f"Person {b}"]["value"] for a, b, _ in values] == [row[2] for row in values]
    talk = nx.read_graphml(village / "graphml/Talk.graphml")
    assert talk.is_directed()
    assert [(talk.number_of_edges(),)] == ask(village, "n = count { Talk(_) at _ }")
    kin = nx.read_graphml(village / "graphml/Person.graphml")
    mothers = {(a, b) for a, b, feature in kin.edges(data="feature") if feature == "mother"}
    assert mothers == {(f"Person {p}", f"Person {m}") for p, m in ask(village, "Person(p, mother: m), m != none")}

    picture = drawn(village / "dot/Friend.dot")
    nodes = [node["name"] for node in picture["objects"]]
    assert {node["name"]: node["label"] for node in picture["objects"]} == names
    assert {frozenset([nodes[edge["tail"]], nodes[edge["head"]]]) for edge in picture["edges"]} == friends


def test_any_text_stays_text_in_a_graph(tmp_path: Path) -> None:
    texts = ['a "b"', "back\\", "\\N", "<b>&amp;</b>", "]]>", "山 é", "x:y", "node"]
    facts = "".join(f'Thing({json.dumps(text, ensure_ascii=False)}, "nowhere.png");' for text in texts)
    (tmp_path / "p.wh").write_text(
        f"""existent Thing(id: text, image: text?); relation Tie(a: Thing, b: Thing, weight: int, key: int); {facts}
            existent Named(id: int, name: text); relation Has(n: Named, t: Thing);
            initially start Tie(a, b, -1, 0) when Thing(a), Thing(b);
            initially start Named(new n, t.id), start Has(n, t) when Thing(t);""",
        encoding="utf-8",
    )
    whilom(tmp_path, "run", "p.wh", "--out", "w.whdb")
    for kind in ["dot", "graphml"]:
        whilom(tmp_path, "export", "w.whdb", "--format", kind, "--out", ".")
    graph = nx.read_graphml(tmp_path / "Tie.graphml")
    assert (set(graph), graph.number_of_edges()) == ({f"Thing {text}" for text in texts}, len(texts) ** 2)
    assert len(drawn(tmp_path / "Tie.dot")["edges"]) == len(texts) ** 2
    nodes = [node for node in drawn(tmp_path / "Has.dot")["objects"] if node["name"].startswith("Named")]
    assert sorted(step["text"] for node in nodes for step in node["_ldraw_"] if "text" in step) == sorted(texts)


LOAD = """calendar tick = 1 second, start = "1960-01-01"; enum Tone { Warm, Cold }
    event E(n: int, count: int?, price: float?, ratio: float?, ok: bool?, tone: Tone?, name: text?, day: text?);
    load E from "f.parquet" at seen;"""
ROWS = 70_000
PARIS = dt.timezone(dt.timedelta(hours=1))


def table() -> pa.Table:
    def column(values: list[Any], kind: pa.DataType) -> pa.Array:
        return pa.array([None if n % 7 == 3 else values[n % len(values)] for n in range(ROWS)], kind)

    return pa.table(
        {
            "n": pa.array(range(ROWS), pa.int32()),
            "Count": column([0, 4_000_000_000], pa.uint32()),
            "price": column([decimal.Decimal("-0.050"), decimal.Decimal("1.234")], pa.decimal128(20, 3)),
            "ratio": column([0.1, -2.5e10, 1.234], pa.float32()),
            "ok": column([True, False, False], pa.bool_()),
            "tone": column(["warm", "COLD"], pa.string()).dictionary_encode(),
            "name": column(["é 山", "", "NA", " x", "'=1"], pa.string()),
            "day": column([dt.date(1815, 12, 10)], pa.date32()),
            "seen": pa.array(
                [
                    dt.datetime(1960, 1, 1, 1, 0, 0, 500_000, PARIS) + dt.timedelta(seconds=n // 100)
                    for n in range(ROWS)
                ],
                pa.timestamp("us", "+01:00"),
            ),
        }
    )


def write_with_duckdb(source: pa.Table, path: Path, options: str) -> None:
    duckdb.from_arrow(source).query("rows", f"COPY rows TO '{path}' ({options})")


WRITERS = {
    "duckdb": lambda rows, path: write_with_duckdb(rows, path, "FORMAT parquet"),
    "duckdb v2": lambda rows, path: write_with_duckdb(rows, path, "PARQUET_VERSION V2, COMPRESSION lz4_raw"),
    "pandas": lambda rows, path: rows.to_pandas().to_parquet(path),
    "polars": lambda rows, path: pl.DataFrame(rows.cast(in_utc(rows.schema))).write_parquet(path),
    "gzip": lambda rows, path: pq.write_table(rows, path, compression="gzip", row_group_size=999),
    "brotli": lambda rows, path: pq.write_table(rows, path, compression="brotli"),
    "v2 pages": lambda rows, path: pq.write_table(rows, path, data_page_version="2.0", use_dictionary=False),
    "spark": lambda rows, path: pq.write_table(rows, path, flavor="spark", compression="none"),
}


def in_utc(schema: pa.Schema) -> pa.Schema:
    return schema.set(schema.get_field_index("seen"), pa.field("seen", pa.timestamp("ns", "UTC")))


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_of_every_writer_loads(tmp_path: Path, writer: str) -> None:
    source = table()
    WRITERS[writer](source, tmp_path / "f.parquet")
    (tmp_path / "p.wh").write_text(LOAD)
    shown = {
        "price": float,
        "ratio": lambda value: float(f"{value:.6g}"),
        "tone": str.capitalize,
        "day": dt.date.isoformat,
        "seen": lambda value: (value - dt.datetime(1960, 1, 1, tzinfo=dt.UTC)) // dt.timedelta(seconds=1),
    }
    expected = [
        tuple(shown[name](value) if name in shown and value is not None else value for name, value in row.items())
        for row in source.to_pylist()
    ]
    assert whilom(tmp_path, "run", "p.wh", "-q", "E(a, b, c, d, e, f, g, h) at t", "--format", "json") == expected


def test_structs_lists_and_rarer_types_load(tmp_path: Path) -> None:
    code = uuid.uuid5(uuid.NAMESPACE_OID, "x")
    duckdb.sql(
        f"""COPY (SELECT * FROM (VALUES
                ({{'id': 1}}, [{{'name': 'a'}}, {{'name': 'b'}}], [[1], [2, 3]], TIME '13:30:00', '{code}'::UUID,
                    12.50::DECIMAL(4, 2), DATE '2000-01-02', DATE 'infinity', '\\xFF'::BLOB),
                (NULL, [], [[4], NULL], NULL, NULL, NULL, DATE '2000-01-03', DATE '2000-01-05', NULL)
            ) t(actor, roles, grid, hour, code, fee, "from", "to", bytes)) TO '{tmp_path}/f.parquet'"""
    )
    head = 'calendar tick = 1 day, start = "2000-01-01";'
    (tmp_path / "p.wh").write_text(
        f"""{head} table T(who: int?, second: text?, cell: int?, hour: text?, code: text?, fee: float?);
            load T(who: actor.id, second: roles[1].name, cell: grid[1][1]) from "f.parquet" during (from, to);"""
    )
    assert whilom(tmp_path, "run", "p.wh", "-q", "T(a, b, c, d, e, f) during (s, t)", "--format", "json") == [
        (None, None, None, None, None, None, 2, 4),
        (1, "b", 3, "13:30:00", str(code), 12.5, 1, "eschaton"),
    ]
    for field, cause in [("actor", "`actor.id`"), ("bytes", "row 1, column `bytes`: it holds bytes")]:
        (tmp_path / "p.wh").write_text(f'table T({field}: text?); load T from "f.parquet";')
        assert cause in call(tmp_path, "run", "p.wh").stderr
    whilom(tmp_path, "import", "f.parquet", "--out", "p.wh", "--force")
    whilom(tmp_path, "run", "p.wh")


def test_half_floats_load(tmp_path: Path) -> None:
    halves = [-65504.0, 0.0, 2.0**-24, 1.5]
    (tmp_path / "p.wh").write_text('table T(x: float); load T from "f.parquet";')
    pd.DataFrame({"x": halves}, dtype="float16").to_parquet(tmp_path / "f.parquet")
    assert [x for (x,) in whilom(tmp_path, "run", "p.wh", "-q", "T(x)", "--format", "json")] == pytest.approx(halves)
