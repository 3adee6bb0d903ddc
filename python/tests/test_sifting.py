"""Sifts the event log of a simulation that is written in Python, and checks the stories by brute force."""

import datetime
import random
from pathlib import Path

import pandas as pd
import pytest

import whilom

START = datetime.date(1900, 1, 1)
NAMES = ["Ada", 'Bo "the Bold"', "Cy, Jr.", "Dié", "NA", "007", "{Eve}"]

PROGRAM = """
calendar tick = 1 day, start = "1900-01-01";
enum Deed { Help, Insult, Rob }
event Did(who: text, whom: text, deed: Deed);
load Did from "log.csv" at day;

pattern Revenge(a, b, wronged) within 20 days {
    Did(b, a, Insult) at wronged;
    unless Did(b, a, Help);
    then Did(a, b, Rob);
}
"""

Log = list[tuple[int, str, str, str]]


def simulate(days: int) -> Log:
    """Each day everyone does one deed, and is likelier to rob someone whom they hold a grudge against."""
    dice, grudges, log = random.Random(1), set(), []
    for day in range(1, days + 1):
        for who in NAMES:
            whom = dice.choice([name for name in NAMES if name != who])
            deed = dice.choices(["Help", "Insult", "Rob"], [4, 2, 6 if (who, whom) in grudges else 1])[0]
            (grudges.discard if deed == "Help" else grudges.add)((whom, who))
            log.append((day, who, whom, deed))
    return log


def revenges(log: Log) -> set[tuple[str, str, int, int]]:
    done = set(log)
    return {
        (a, b, wronged, robbed)
        for wronged, b, a, deed in log
        if deed == "Insult"
        for robbed in range(wronged + 1, wronged + 21)
        if (robbed, a, b, "Rob") in done and all((day, b, a, "Help") not in done for day in range(wronged + 1, robbed))
    }


@pytest.mark.parametrize("way", ["frame", "records", "file", "live"])
def test_the_stories_are_those_that_brute_force_finds(way: str, tmp_path: Path) -> None:
    log = simulate(200)
    records = [{"day": START + datetime.timedelta(day), "who": a, "whom": b, "deed": deed} for day, a, b, deed in log]
    frame = pd.DataFrame(records).astype({"day": "datetime64[s]", "deed": "category"})
    frame.to_csv(tmp_path / "log.csv", index=False)
    if way == "live":
        world = whilom.World.from_text(PROGRAM.replace("load Did", "// load Did"))
        for day, who, whom, deed in log:
            world.step(day - 1 - world.now)
            world.input("Did($who, $whom, $deed)", who=who, whom=whom, deed=deed)
        world.step()
    else:
        source = {"frame": frame.set_index("day"), "records": records, "file": tmp_path / "log.csv"}[way]
        world = whilom.World.from_text(PROGRAM, load={"Did": source})
        world.step_through_data()

    expected = revenges(log)
    assert len(expected) > 100
    stories = world.sift("Revenge")
    assert {(*story["bindings"].values(), story["tick"]) for story in stories} == expected
    assert {tuple(beat["values"]["deed"] for beat in story["stages"]) for story in stories} == {("Insult", "Rob")}
    assert set(world.query("Revenge(a, b, wronged) at robbed").itertuples(index=False, name=None)) == expected
    (best,) = world.sift("Revenge", rank=True, limit=1)
    assert best["score"] == pytest.approx(sum(best["terms"].values()))
