//! The four streams of `std/packets`, as a host gets them from Zyphos.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat;

use whilom::{ChangeKind, Options, Value};

use crate::{Game, sure};

/// How the names of each stream's views begin.
const STREAMS: [&str; 4] = ["Sim", "Anim", "Ui", "Story"];

#[test]
fn a_host_that_follows_the_four_streams_has_their_views_and_hears_from_each() {
    let mut game = Game::zyphos_with(Options::default());
    let is_packet = |name: &str| STREAMS.iter().any(|stream| name.starts_with(stream));
    let views: Vec<_> = game.0.types().into_iter().filter(|ty| is_packet(&ty.name)).collect();
    let names = || views.iter().map(|ty| &ty.name);
    let streams = STREAMS.map(|stream| sure(game.0.subscribe(names().filter(|name| name.starts_with(stream)))));
    let mut host = BTreeMap::<String, BTreeSet<String>>::new();
    let text = |row: &[Value]| format!("{row:?}");
    let closed = "start Quarantine(t) for 3 days when Border(Where[Home].tile, t)";
    for (input, ticks) in [("Visit(Home)", 6), ("Act(PrismwakeMat, Tear)", 4), (closed, 150), ("Leave()", 3)] {
        game.play(input, ticks);
        for (stream, change) in STREAMS.iter().zip(&streams).flat_map(|(name, it)| repeat(name).zip(it.take())) {
            assert!(change.type_name().starts_with(stream), "{change:?}");
            let (rows, row) = (host.entry(change.type_name().into()).or_default(), text(change.values()));
            assert!(if change.kind() == ChangeKind::End { rows.remove(&row) } else { rows.insert(row) }, "{change:?}");
        }
        for ty in &views {
            let columns: Vec<String> = (0..ty.columns.len()).map(|at| format!("c{at}")).collect();
            let rows = game.rows(&format!("{}({})", ty.name, columns.join(", ")));
            let held = host.get(&ty.name).cloned().unwrap_or_default();
            assert_eq!(held, rows.iter().map(|row| text(row)).collect(), "{} after {input}", ty.name);
        }
    }
    assert_eq!((views.len(), host.len()), (20, 20), "{:?}", host.keys());
}

#[test]
fn simulation() {
    let mut game = Game::zyphos_at("Home");
    game.play("Ask(Glassback, Plates)", 4).play("Act(PrismwakeMat, Tear)", 1).holds(
        "Local(f, Glassback), count { Creature(c, g, name, motive: motive), SimAgent(c.id, f.id, name, motive, g.x, g.y) } == 3
         Local(f, Glassback), SimGroup(f.id, f.tile.id, Glassback, f.beings, Feed)
         count(place) { SimGroup(_, place) } == 5
         Local(mat, PrismwakeMat), Local(road, CandleRoad), SimLedger(mat.id, 100), SimLedger(road.id, 50), count { SimLedger(_) } == 2
         SimInfluence(Where[Home].tile, Where[Tollgate].tile, Moisture, Warning, 0.6)",
    );
    game.play("start Quarantine(t) for 3 days when Border(Where[Home].tile, t)", 1).wait("2 days");
    game.holds("SimQueue(Where[Home].tile, 1), not SimInfluence(_), not SimFlow(Where[Home].tile)");
    game.wait("2 days").holds("not SimQueue(_), SimFlow(Where[Home].tile, Where[Tollgate].tile, 6)");
}

#[test]
fn animation() {
    let mut game = Game::zyphos_at("Plains");
    let herd = "Local(f, Glassback), place = f.tile.id";
    game.holds(&format!(
        "{herd}, AnimDensity(place, Glassback, band), 1 << band - 1 <= f.beings, f.beings < 1 << band"
    ));
    game.holds(&format!("{herd}, AnimPosture(f.id, Migrate, alarm), alarm <= 1, not AnimMotion(place)"));
    game.wait("3 days").holds(&format!("{herd}, AnimMotion(place, 1.0, 0.0, WAVE), AnimDensity(place, Glassback, 14)"));
    game.play("Act(Glassback, Ambush)", 1).holds(&format!("{herd}, AnimPosture(f.id, Defend, alarm), alarm >= 2"));
}

#[test]
fn interface() {
    let mut game = Game::zyphos_at("Home");
    let here = "Local(f, CandleRoad), place = f.tile.id, next = Where[Tollgate].tile";
    let claims = |claims: &[&str]| claims.iter().map(|claim| format!("{here}, {claim}\n")).collect::<String>();
    game.holds(&claims(&[
        "UiPressure(place, level), level <= 1, UiRouteTrust(next, place, 5), UiMood(f.id, \"wary\")",
        "UiQuarantineRisk(place, 0), not UiDebt(_), UiRange(f.id, \"trust\", 4, 6)",
    ]));
    game.play("Act(CandleRoad, HidePlague)", 1).holds(&claims(&[
        "UiPressure(place, level), level >= 2, UiRouteTrust(next, place, 0), UiMood(f.id, \"hostile\")",
        "UiQuarantineRisk(place, 2), UiDebt(place, 100)",
    ]));
    game.step(16).holds(&claims(&["UiRange(f.id, \"trust\", 0, 1), f.trust.hi <= 0.1"]));
    game.play("Leave()", 2).holds("not UiRange(_), not UiMood(_), not UiDebt(_)");
}

#[test]
fn narrative() {
    let mut game = Game::zyphos_at("Home");
    let contract =
        "Local(mat, PrismwakeMat), Local(road, CandleRoad), StoryBargain(mat.id, road.id, \"sugar for minerals\")";
    game.holds(contract).holds("not StoryWitness(_), not StoryAftermath(_), not StoryPromotion(_)");
    game.play("Act(PrismwakeMat, Tear)", 2).holds(&format!(
        "not {{ {contract} }}
         Local(mat, PrismwakeMat), StoryBargain(mat.id, 0, \"amends for peace\")
         StoryAftermath(Where[Home].tile, \"PrismwakeMat remembers Tear\")"
    ));
    game.step(11).holds("StoryPromotion(1, Where[Home].tile, _)");
    game.wait("1 day").holds(
        "not StoryPromotion(_), StoryWitness(ILU, \"the observer\"), count { StoryWitness(_) } == 2
         Promoted(p) at _, StoryContradiction(\"the observer\", p.id, \"blameless\", ILU, \"guilty of Tear\")",
    );
}
