"""The rest of the package."""

import datetime
import doctest
import math
import os
import re
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import whilom

FAMILY = """
calendar tick = 1 day, start = "1900-01-01";
const GIFT = 5; const KIND = false;
enum Sex { Woman, Man }
existent Person(id: int, name: text, sex: Sex, mate: Person?, height: float = 1.5, kind: bool = KIND);
event Gift(to: Person, coins: int);
Person(1, "Ada", Woman, 2); Person(2, "Bo", Man);
end Person(2) when now == 4;
Gift(1, GIFT) when true;
"""
BUSY = "event Roll(n: int); Roll(roll(1, 6)) when true;"


def test_a_frame_has_the_types_of_its_columns() -> None:
    world = whilom.World.from_text(FAMILY, constants={"KIND": True})
    world.step("1 week")
    people = "Person(p, name, sex, mate, height, kind) during (_, till)"
    expected = pd.DataFrame(
        {
            "p": [1, 2],
            "name": pd.array(["Ada", "Bo"], dtype="string"),
            "sex": pd.Categorical(["Woman", "Man"], ["Woman", "Man"], ordered=True),
            "mate": pd.array([2, None], dtype="Int64"),
            "height": [1.5, 1.5],
            "kind": [True, True],
            "till": pd.array([None, 4], dtype="Int64"),
        }
    )
    pd.testing.assert_frame_equal(world.query(people), expected)
    pd.testing.assert_frame_equal(world.query(people + ", p == 9"), expected[:0].astype({"till": "int64"}))
    assert [row["till"] for row in world.rows(people)] == [math.inf, 4]
    assert world.rows("Person(2)", at=datetime.date(1900, 1, 4)) == [{"holds": True}]
    assert world.date(world.now) == "1900-01-08"


def test_parameters_are_values() -> None:
    world = whilom.World.from_text(FAMILY)
    for value in [None, True, -(2**63), 0.1, math.inf, '"), end {x}\0', np.int32(3), np.float32(0.5), np.True_]:
        (row,) = world.rows("x = $text", text=value)
        assert (row["x"], type(row["x"])) == (value, type(value.item() if isinstance(value, np.generic) else value))
    assert world.rows("name = $who.name", who=whilom.Ref("Person", 2)) == [{"name": "Bo"}]
    with pytest.raises(TypeError, match="not list"):
        world.rows("x = $x", x=[1])
    with pytest.raises(OverflowError):
        world.rows("x = $x", x=2**63)
    with pytest.raises(whilom.Error, match="did you mean `Person`") as caught:
        world.query("Persn(p)")
    assert caught.value.kind == "program"
    with pytest.raises(TypeError, match="no option 'sede'"):
        whilom.World.from_text("", sede=1)


def test_a_frame_loads_exactly_and_its_skipped_rows_warn() -> None:
    program = 'table T(n: int?, x: float, s: text?); load T from "t.csv" lenient;'
    frame = pd.DataFrame({"n": [1, None, 2.5], "x": [0.1 + 0.2, 1e300, 0], "s": ["NA", None, "x"]})
    with pytest.warns(whilom.WorldWarning, match="skipped"):
        world = whilom.World.from_text(program, load={"T": frame})
    assert world.rows("T(n, x, s)") == [{"n": None, "x": 1e300, "s": None}, {"n": 1, "x": 0.1 + 0.2, "s": "NA"}]


def test_rows_load_as_they_came_out() -> None:
    rows = [{"n": 2**61 + 1}, {"n": math.inf}, {"n": None}]
    world = whilom.World.from_text("table T(n: int?, k: int = 0);", load={"T": rows})
    assert world.rows("T(n)") == [rows[2], rows[0], rows[1]]


def test_a_world_is_saved_followed_forked_and_explained(tmp_path: Path) -> None:
    (tmp_path / "family.wh").write_text(FAMILY)
    with whilom.World.open(tmp_path / "family.wh", seed=3, threads=1) as world:
        world.step(3)
        world.save(tmp_path / "family.whdb")
    with pytest.raises(whilom.Error, match="closed"):
        world.step()
    with whilom.World.open(tmp_path / "family.whdb") as world:
        world.define("view Alive(p) when Person(p);")
        changes = world.subscribe("Alive", "Gift")
        assert [change.kind for change in changes.take()] == ["hold", "hold"]
        world.step()
        assert changes.take() == [(4, "Alive", "end", {"p": 2}), (4, "Gift", "occur", {"to": 1, "coins": 5})]
        assert "the rule `end Person(2)`" in world.why("Person.end($who)", who=2)
        fork = world.fork("2 days", constants={"GIFT": 9})
    fork.step()
    assert fork.query("Gift(_, coins) at t")["coins"].tolist() == [5, 5, 9]


def test_a_function_runs_on_the_calling_thread_and_its_exception_is_the_cause() -> None:
    threads = set()

    def share(n: int) -> float:
        threads.add(threading.get_ident())
        with pytest.raises(whilom.Error, match="busy"):
            world.step()
        return 6 / (3 - n)

    program = "extern fn share(n: int): float; event Cut(x: float); Cut(share(now)) when true;"
    world = whilom.World.from_text(program, functions={"share": share})
    with pytest.raises(whilom.Error, match=r"`share\(3\)` failed: ZeroDivisionError") as caught:
        world.step(5)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert world.query("Cut(x) at _")["x"].tolist() == [3, 6]
    assert threads == {threading.get_ident()}


def test_ctrl_c_and_cancel_stop_a_long_run_and_the_world_goes_on() -> None:
    world = whilom.World.from_text(BUSY)
    # A process that a script starts in the background inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    backstop = threading.Timer(60, world.cancel)
    backstop.start()
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        world.step(10**12)
    backstop.cancel()
    threading.Timer(0.1, world.cancel).start()
    with pytest.raises(whilom.Error, match="interrupted"):
        world.step(10**12)
    world.step()
    assert world.rows("n = count { Roll(_) at _ }") == [{"n": world.now}]


def test_the_examples_in_the_docs() -> None:
    page = (Path(__file__).parents[2] / "docs" / "embedding.md").read_text()
    sessions = "\n".join([whilom.__doc__ or "", *re.findall(r"```pycon\n(.*?)```", page, re.DOTALL)])
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(sessions, {}, "docs", None, 0))
    assert (outcome.failed, outcome.attempted > 6) == (0, True)
