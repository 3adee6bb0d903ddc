//! Small, busy worlds that have every kind of temporal type.

use crate::dice::Dice;

/// Each type that keeps state, as an atom that binds all of its columns.
pub const STATES: [&str; 9] = [
    "Sim(a, b, c, d)",
    "Knows(a, b)",
    "Works(a, b)",
    "Wed(a, b)",
    "Note(a, b)",
    "Debt(a, b, c)",
    "Heat(a, b)",
    "Glow(a, b)",
    "Hot(a)",
];

/// Each kind of event.
pub const EVENTS: [&str; 9] = [
    "Talk(a, b, c)",
    "Sim.start(a, b, c, d)",
    "Sim.end(a, b, c, d)",
    "Sim.change(a, mood: b)",
    "Knows.expire(a, b)",
    "Works.end(a, b)",
    "Wed.start(a, b)",
    "Debt.change(a, b, c)",
    "Hot.end(a)",
];

/// A program whose options and odds depend on the dice.
pub fn world(dice: &mut Dice, sims: usize) -> String {
    let symmetric = dice.pick(&["", "symmetric"]);
    let decay = dice.pick(&[
        "decay 1 per tick",
        "decay 2 per 3 ticks",
        "decay 1 per tick toward 2",
        "decay a.mood + 1 per 2 ticks",
    ]);
    let [a, b, c, d] = [(); 4].map(|()| dice.pick(&[0.1, 0.25, 0.5]));
    format!(
        r#"
existent Sim(id: int, mood: int = 0 range 0..=4, tag: text = "a", pal: Sim?);
event Talk(a: Sim, b: Sim, n: int);
relation Knows(a: Sim, b: Sim) {symmetric};
relation Works(a: Sim, n: int) key(a);
relation Wed(a: Sim, b: Sim) exclusive;
table Note(n: int, tag: text);
affinity Debt(a: Sim, b: Sim, value: int) range -3..=3;
affinity Heat(a: Sim, value: int) {decay};
affinity Glow(n: int, value: float) half_life 2 ticks;
relation Hot = Heat start >= 5 end < 3;

Note(1, "b");
initially start Sim(i, roll(0, 3)) when i in 1..={sims};
initially start Knows(a, b) for roll(1, 4) when Sim(a), pick {{ Sim(b) }};
start Sim(new s, tag: tag), set s.mood = 2 when count {{ Sim(_) }} < {sims} + 2, chance({a}), pick {{ tag in ["a", "b", "c"] }};
end Sim(s) when Sim(s), chance(0.05);
Talk(a, b, roll(0, 3)) when Sim(a), chance({b}), pick {{ Sim(b) }};
set a.mood += n - 1, set Heat[a] += 2 * n, set Glow[n] += 1.5 when Talk(a, _, n);
set a.pal = b, set Debt[a, b] += n - 1 when Talk(a, b, n);
set b.tag = "t{{n}}" after 2 when Talk(_, b, n), chance({c});
start Knows(a, b) for n + 1 when Talk(a, b, n);
end Knows(a, _) when Talk(a, _, 0);
start Works(a, n) when Talk(a, _, n), chance({d});
start Wed(a, b) when Knows(a, b), a < b, chance({a});
end Wed(a, _), end Debt(a, _) when Hot.end(a);
start Note(n, a.tag) for 3 when Talk(a, _, n), chance({c});
"#
    )
}
