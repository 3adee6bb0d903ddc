//! Rules that name thousands of sleepers at once. They span many pages, ticks and domains.

use whilom::Options;

use crate::Game;

/// Half of the citizens are chosen while they are awake, and all are asleep by tick 10.
fn asleep(cities: i64, rules: &str) -> Game {
    let program = format!(
        "domain City(id: int) {{ population head; total gold: int; }}
         existent Citizen(id: int, city: City, gold: int, calls: int = 0) in city remember(calls);
         event Chosen(c: Citizen);
         const SIZE = 20_000 / {cities};
         initially start City(i, head: SIZE, gold: 5 * SIZE) when i in 1..={cities};
         refine City(c) into Citizen();
         wake c when City(c), now < 5;
         Chosen(c) when now == 3, Citizen(c), c.id % 2 == 0;
         {rules}"
    );
    let mut game = Game::of(&program, Options::default().threads(1));
    game.step(10).holds("not { Citizen(_) }\n count { Chosen(_) at _ } == 10_000");
    game
}

#[test]
fn each_sleeper_that_is_named_is_changed_once_and_no_other_is() {
    for cities in [1, 2_000] {
        let mut game = asleep(
            cities,
            "set c.calls += 1, set c.gold += 2 when now == 12, Chosen(c) at _;
             set c.calls += 10 when now == 12 || now == 15, Chosen(c) at _, c.id % 4 == 0;",
        );
        game.step(10).holds(
            "not { Citizen(_) }
             sum(g) { City(_, gold: g) } == 120_000
             count { City(d), inside d { Citizen(_) } } == 20_000
             count { City(d), inside d { Citizen(c, gold: 5, calls: 0) }, c.id % 2 == 1 } == 10_000
             count { City(d), inside d { Citizen(c, gold: 7, calls: n) }, n == if c.id % 4 == 0 then 21 else 1 } == 10_000",
        );
    }
}

#[test]
fn those_who_are_woken_by_name_come_before_their_fellows() {
    let mut game = asleep(1, "budget 12_002 when now == 10; wake c for 40 when now == 12, Chosen(c) at _;");
    game.step(30).holds("count { Citizen(_) } == 12_000\n count { Citizen(c), c.id % 2 == 0 } == 10_000");
}

#[test]
fn delayed_heads_keep_their_members_in_every_domain() {
    let mut game = asleep(
        2_000,
        "set c.calls += 1 after roll(20, 2_000) when Chosen(c);
         set d.head = 0 when now == 12, City(d);",
    );
    game.step(5).holds(
        "sum(n) { City(_, head: n) } == 10_000
         count { City(d), inside d { Citizen(c) }, c.id % 2 == 0 } == 10_000",
    );
}

#[test]
fn a_sleeper_is_named_together_with_its_owners() {
    let program = "
        domain Tile(id: int, parent: Tile?, level: int = 0, marks: int = 0) in parent remember(marks) { population folk; }
        event Seen(t: Tile);
        initially start Tile(1, folk: 6_400);
        refine Tile(t) into 4 Tile(level: t.level + 1) when t.level < 3;
        wake t when Tile(t), now < 10;
        Seen(t) when now == 9, Tile(t), t.level != 2 || t.id % 2 == 0;
        set t.marks += 1 when now == 20, Seen(t) at _;";
    Game::of(program, Options::default().threads(1)).step(30).holds(
        "count { Tile(_) } == 1
         count { inside 1 { Tile(_) } } == 84
         count { inside 1 { Tile(_, marks: 1) } } == 76
         count { inside 1 { Tile(t, level: 2, marks: 0) }, t.id % 2 == 1 } == 8",
    );
}
