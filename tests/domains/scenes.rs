//! The scenes of Zyphos, and the planet as a whole.

use fastrand::Rng;
use whilom::{Options, World};

use crate::{Game, example, seeds, sure};

#[test]
fn ten_million_beings_in_five_layers() {
    let mut game = Game(sure(World::from_file(example("zyphos/zyphos.wh"), &Options::default())));
    game.holds(
        "sum(f.beings) { Field(f) } >= 10_000_000, count(species) { Field(_, _, species) } == 11
         count { Tile(_) } == 384, not { Tile(t), count { Border(t, _) } != 4 }",
    );
    game.play("Visit(Home)", 5).play("Ask(species, cue) when Hint(species, cue)", 6).holds(
        "count { Cohort(_) } >= 100, count { Group(_) } >= 100, count { Representative(_) } >= 24
         Individual(p), Person(p)
         Route(_), Grove(_), Waterway(_), Body(_), Settlement(_), Household(_), Institution(_)
         Creature(_), Candle(_), Lantern(_), Polyp(_), Rider(_), Tile(_, size: 8.0)",
    );
}

#[test]
fn every_kind_of_domain_is_somewhere() {
    let mut game = Game::zyphos_with(Options::default());
    for ty in ["Cohort", "Settlement", "Route", "Waterway", "Body", "Institution"] {
        let fields = "Where(_, tile), Field(f, tile)";
        game.holds(&format!(
            "count(kind) {{ {fields}, inside f {{ {ty}(_, _, kind) }} }} == count {{ each in {ty}Kind }}"
        ));
    }
}

#[test]
fn whatever_the_observer_does_the_fields_add_up_and_the_walk_replays() {
    for seed in seeds(1) {
        let (mut game, mut dice) = (Game::zyphos_with(Options::default().seed(seed)), Rng::with_seed(seed));
        for _ in 0..16 {
            let input = match dice.u8(..6) {
                0 => "Visit(landmark) when pick { landmark in Landmark }".into(),
                1 => format!("Go({}.0, {}.0)", dice.u16(..512), dice.u16(128..256)),
                2 => "Act(species, deed) when pick { Local(_, species), Rewards(species, deed) }".into(),
                3 => "Act(species, deed) when pick { Local(_, species), Punishes(species, deed) }".into(),
                4 => "Ask(species, cue) when pick { Local(_, species), Hint(species, cue) }".into(),
                _ => format!("budget {}, Visit(Home)", dice.u16(..2_000)),
            };
            game.play(&input, dice.i64(1..9)).holds(
                "not { Local(f, Glassback), f.beings != sum(c.beings) { inside f { Cohort(c) } } }
                 not { Local(f, CandleRoad), f.debt != sum(c.debt) { inside f { Candle(c) } } + sum(o.debt) { inside f { Official(o) } } }
                 not { Creature(c, g), f = g.cohort.field, c.trust < f.trust.lo - 1e-9 || c.trust > f.trust.hi + 1e-9 }",
            );
        }
        let mut again = Game(sure(game.0.replay(game.0.now(), &Options::default().threads(1), &mut |_| {})));
        assert_eq!(again.digest(), game.digest());
    }
}

#[test]
fn contamination_alone_makes_a_calm_fed_field_explosive() {
    let mut game = Game::zyphos_at("Home");
    let field =
        "Local(f, Glassback), f.danger.hi < 0.2, f.resources.lo > 0.45, error(f) < 0.2, safe_until(f) > now + 1 week";
    game.holds(&format!("{field}, potential(f) < 0.6"));
    game.play("set f.contamination += 0.5 when Local(f, Glassback)", 1).holds(&format!("{field}, potential(f) > 0.95"));
}

#[test]
fn a_child_and_her_flower_are_the_same_after_a_long_absence() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("zyphos.whdb");
    let mut game = Game::zyphos_with(Options::default().out(&path));
    game.play("Visit(Home)", 6).play("Act(BurdenFlower, GiveLight)", 1).play("Act(Glassback, Separate)", 1);
    let her = "Person(ILU, home, name, role, need, age: age), Individual(ILU, plan, secret), Carries(ILU, body), \
        Rider(flower, body, called, recalls: recalls), Owes(ILU, _, owes), Fondness(ILU, mother, fond), \
        seen = count { Recollection(ILU, _) }";
    let before = game.rows(her);
    game.holds(&format!("{her}, name == \"Ilu Anei\", recalls == GiveLight, seen == 2, contains(plan, \"Separate\")"));
    game.play("Leave()", 1).wait("6 weeks").holds(
        "not Person(_), not Rider(_), Carries(ILU, _)
         Betrays(ILU, Separate) at t, not Person(ILU) at t",
    );
    sure(game.0.close());
    assert_eq!(Game(sure(World::open(&path, &Options::default()))).play("Visit(Home)", 6).rows(her), before);
}

#[test]
fn a_herd_closes_up_as_the_eclipse_begins() {
    let mut game = Game::zyphos_at("Home");
    let herd = "Local(f, Glassback), Cohort(c, f), Group(g, c)";
    game.step(18).holds(&format!("not Eclipse(_), {herd}, g.motive == Feed, g.cohesion < 1.0"));
    game.step(1).holds(&format!(
        "Eclipse.start(_), hour(now) == 12, {herd}
         not {{ {herd}, g.motive[Feed] > 0 || g.cohesion < 1.0 }}
         Field(far, Where[Marches].tile, Glassback), far.motive == Feed"
    ));
    game.step(2).holds("Eclipse.end(_), Local(f, Glassback), Field(f, motive[Feed]: fed) at 23, f.motive[Feed] == fed");
}

#[test]
fn a_road_reroutes_travellers() {
    let arrived = "not Journey(_), Household(h) at 0, h == CARAVAN, h.settlement == BREEDING_GROUND, h.beings >= 5";
    let mut open = Game::zyphos_with(Options::default());
    open.wait("5 days")
        .holds(arrived)
        .holds("Arrives(_, Where[Tollgate].tile) at _, count { Arrives(_) at _ } == 2, not Rerouted(_) at _");
    let mut closed = Game::zyphos_at("Tollgate");
    closed.play("Act(CandleRoad, HidePlague)", 1).play("Visit(Home)", 1).wait("2 days");
    closed.holds("Rerouted(CARAVAN, Where[Home].tile) at _, Local(road, CandleRoad), Stirred(road, Detour), Candle(_)");
    closed.play("Leave()", 1).wait("7 days").holds(arrived);
    closed.holds("not Arrives(_, Where[Tollgate].tile) at _, count { Arrives(_) at _ } > 2");
}

#[test]
fn a_breeding_ground_of_thousands_fits_the_budget() {
    let mut game = Game::zyphos_at("Hatchery");
    game.step(6).play("Ask(Saaueia, Talk)", 5).holds(
        "Settlement(s, kind: BreedingGround), s.beings >= 4_800, s.age[Young] >= 2_400, sum(h.beings) { Household(h, s) } == s.beings
         count { Household(_, BREEDING_GROUND) } >= 800, count { Person(_) } == 3
         count { Household(_) } + count { Group(_) } + count { Cohort(_) } + count { Route(_) } <= 2_000
         Settlement(s, kind: BreedingGround), count { inside s { Person(_) } } == s.beings",
    );
    game.play("Leave()", 8).holds("not Household(_), Field(f, Where[Hatchery].tile, Saaueia), f.beings > 5_500");
}

#[test]
fn a_district_is_straightened_until_it_snaps() {
    let mut game = Game::zyphos_at("Marches");
    let district = "Local(f, Airawa), Settlement(s, f, District), Household(_, s)";
    game.holds(&format!("{district}, s.motive[Obey] == 0, s.trust.hi - s.trust.lo >= 0.05"));
    game.step(8 * 48 + 1 - 5).holds(&format!("{district}, s.motive[Obey] == s.beings, s.trust.hi - s.trust.lo < 0.03"));
    game.play("Leave()", 1).wait("4 weeks").play("Visit(Marches)", 5).holds(&format!(
        "{district}, Snapped(f), s.motive[Obey] == 0, s.motive[Flee] > s.beings / 4, StoryAftermath(f.tile.id, \"doctrine snapped\")
         Field(far, Where[Plains].tile, Airawa), not Snapped(far), far.motive == Obey"
    ));
}

#[test]
fn a_migration_is_statistics_until_the_observer_walks_into_it() {
    let mut game = Game::zyphos_with(Options::default());
    game.wait("4 days").holds(
        "Wave(_, f), f.tile == Where[Plains].tile + 1, f.beings > WAVE, f.motive[Migrate] == f.beings, Flow(_, f.tile.id, WAVE)
         not { Cohort(_, f) at _, f.species == Glassback }
         Migration(_, _, WAVE) at t, sum(n) { Field(_, _, Glassback, beings: n) at t } == sum(n) { Field(_, _, Glassback, beings: n) at t - 1 }",
    );
    game.play("Go(f.x, f.y) when Wave(_, f)", 6).play("Ask(Glassback, Plates)", 5).holds(
        "Wave(_, f), count { Cohort(_, f) } > 100, sum(c.beings) { Cohort(c, f) } == f.beings
         count { Creature(_, motive: Migrate) } == 3
         Group(g, motive: Migrate, x: x), Group(g, x: west) at now - 1, west < x",
    );
    game.play("Leave()", 1)
        .wait("3 weeks")
        .holds("count(to) { Trek(to) at _ } == 7, not { Cohort(_, f), f.species == Glassback }");
}

#[test]
fn an_institution_promotes_one_of_a_crowd_to_a_named_witness() {
    let mut game = Game::zyphos_at("Home");
    game.play("Act(PrismwakeMat, Tear)", 1).play("Leave()", 1).holds("count { Individual(_) } == 1, not Inquest(_)");
    game.wait("12 hours").holds(
        "Inquest.start(i, Where[Home].tile) at _, i.kind == RoadAuthority, Official(_, i) at _, not Inquest(_)
         count { Promoted(_) at _ } == 1, count { Individual(_) } == 2, not Person(_)
         Promoted(p) at t, p != ILU, not Person(p) at t - 4, Individual(p), Owes(p, _, \"testimony\"), Testimony(p.id)",
    );
    let witness = game.rows("Promoted(p) at _t, Person(p, name: name) at _t");
    game.wait("3 weeks").play("Go(p.household.x, p.household.y) when Promoted(p) at _", 6);
    assert_eq!(game.rows("Promoted(p) at _, Person(p, name: name)"), witness);
}

#[test]
fn an_era_runs_coarsely_and_the_next_in_detail() {
    let mut game = Game::zyphos_with(Options::default().set("ERA", "10 weeks"));
    game.play("Visit(Home), set t.energy = 0 when Tile(t), t == Where[Home].tile", 1).wait("9 weeks").holds(
        "not { t in 3..=now step 1 day, { Cohort(_) at t } or { Person(_) at t } or { Route(_) at t } }
         max(units) { Field.status(_, spent: units) } <= 16
         count { Field(f, beings: before) at 0, f.beings != before } > count { Field(_) } / 2
         Snapped.start(_) at _, Shortage(f) at t, f.tile == Where[Home].tile, Migration(f, _, _) at t
         Field(f, Where[Home].tile, Glassback, beings: before) at 0, f.beings < 0.9 * before",
    );
    game.wait("1 week").step(5).holds(
        "Person(ILU), count { Group(_) } > 50
         Local(f, Glassback), sum(c.beings) { Cohort(c, f) } == f.beings",
    );
}
