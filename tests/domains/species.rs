//! Each species of Zyphos: what it rewards, what it punishes, and what makes it refine.

use crate::Game;

/// The observer at the estuary where all nine live, and the field of one of them.
struct Meeting {
    game: Game,
    species: &'static str,
}

impl Meeting {
    fn with(species: &'static str) -> Meeting {
        Meeting { game: Game::zyphos_at("Home"), species }
    }

    fn field(&self) -> String {
        format!("Field(f, Where[Home].tile, {})", self.species)
    }

    fn of_field(&mut self, expression: &str) -> f64 {
        self.game.float(&format!("sum({expression}) {{ {} }}", self.field()))
    }

    /// Each claim may name the field as `f`, and the tick before the last as `was`.
    #[track_caller]
    fn holds(&mut self, claims: &str) -> &mut Meeting {
        for claim in claims.lines().filter(|line| !line.trim().is_empty()) {
            self.game.holds(&format!("{}, was = now - 1, {claim}", self.field()));
        }
        self
    }

    fn play(&mut self, input: &str, ticks: i64) -> &mut Meeting {
        self.game.play(input, ticks);
        self
    }

    fn act(&mut self, deed: &str) -> f64 {
        let before = self.of_field("f.trust");
        self.game.play(&format!("Act({}, {deed})", self.species), 1);
        self.of_field("f.trust") - before
    }

    #[track_caller]
    fn rewards(&mut self, deed: &str, shows: &str) -> &mut Meeting {
        assert!(self.act(deed) > 0.04, "{deed} won no trust");
        self.holds(&format!("Cooperates(f, {deed}), Favour(f), not Grudge(f), Reads(f.species, \"{shows}\")"))
    }

    #[track_caller]
    fn punishes(&mut self, deed: &str, motive: &str, shows: &str) -> &mut Meeting {
        assert!(self.act(deed) < -0.04, "{deed} cost no trust");
        self.holds(&format!(
            "Defects(f, {deed}), Grudge(f), not Favour(f), Reads(f.species, \"{shows}\")
             f.debt >= 100, f.motive[{motive}] > f.beings / 2, f.motive[Feed] == 0"
        ))
    }

    /// The inputs bring three representatives where there were none, and they go when the cue has passed.
    #[track_caller]
    fn refines_for(&mut self, cue: &str, input: &str) -> &mut Meeting {
        // Ilu's flower is awake for her sake.
        let three = "count { Representative(id, f), id != HER_FLOWER }";
        self.holds(&format!("{three} == 0")).play(input, 7);
        self.holds(&format!("Stirred(f, {cue}), {three} == 3")).game.step(8);
        self.holds(&format!("{three} == 0"))
    }

    /// A cue that belongs to another species wakes nobody.
    #[track_caller]
    fn ignores(&mut self, cue: &str) -> &mut Meeting {
        self.play(&format!("Ask({}, {cue})", self.species), 4).holds("not Stirred(f, _)")
    }
}

#[test]
fn glassbacks() {
    let mut herd = Meeting::with("Glassback");
    herd.ignores("Nest").refines_for("Plates", "Ask(Glassback, Plates)");
    herd = Meeting::with("Glassback");
    herd.rewards("KeepCalm", "clear plates").rewards("RescueCalf", "clear plates");
    herd.punishes("Separate", "Defend", "dark plates").holds("Cohort(c, f), Group(_, c, Guard, 1.0), not Trampled(_)");
    herd.punishes("Ambush", "Defend", "dark plates").holds("Trampled(f), Observer(_, wounds: 2)");
    Meeting::with("Glassback").refines_for("CalfAtRisk", "Act(Glassback, Separate)");
}

#[test]
fn prismwake_mats() {
    let mut mat = Meeting::with("PrismwakeMat");
    mat.rewards("GrazeGently", "sweet and firm");
    mat.holds("Local(herd, Glassback), Field(herd, resources: less) at was, herd.resources > less + 0.09");
    mat.punishes("Tear", "Defend", "bitter and slick")
        .holds("Local(road, CandleRoad), road.debt == 50, f.tile.energy == 5_400");
    mat.game.wait("7 hours").holds("Field(next, Where[Tollgate].tile, PrismwakeMat), Grudge(next)");
    Meeting::with("PrismwakeMat").refines_for("Damage", "Act(PrismwakeMat, Tear)");
    Meeting::with("PrismwakeMat").refines_for("HiddenDisease", "Act(CandleRoad, HidePlague)");
    let mut mat = Meeting::with("PrismwakeMat");
    mat.game.wait("8 hours");
    mat.refines_for("LightReturns", "Ask(Glassback, Talk)");
    let mut game = Game::zyphos_at("Tollgate");
    game.wait("2 days").holds("Local(f, PrismwakeMat), Stirred(f, Traffic), count { Representative(_, f) } == 3");
}

#[test]
fn candle_roads() {
    let mut road = Meeting::with("CandleRoad");
    road.rewards("Offer", "bright candles").holds("Stirred(f, Fruiting), not Quarantine(_)");
    road.punishes("Poison", "Defend", "dimmed candles").holds("Quarantine(f.tile), Stirred(f, QuarantineRing)");
    road.play("Act(CandleRoad, Disclose)", 1)
        .holds("not Quarantine(_), Route(_, f), not { Route(r, f), r.glow > 0.2 }");
    road.punishes("HidePlague", "Defend", "dimmed candles").holds("Quarantine(f.tile), f.contamination > 0.25");
    Meeting::with("CandleRoad").rewards("Disclose", "bright candles");
    Meeting::with("CandleRoad").refines_for("Fruiting", "Act(CandleRoad, Offer)");
    Meeting::with("CandleRoad").refines_for("QuarantineRing", "Act(CandleRoad, Poison)");
    let mut road = Meeting::with("CandleRoad");
    road.play("Go(x, y) when Local(f, CandleRoad), Route(_, f, Gate, x, y)", 6);
    road.holds("Stirred(f, AtGate), Route(gate, f, Gate), count { Candle(_, gate) } == 3");
}

#[test]
fn threadwings() {
    let mut flock = Meeting::with("Threadwing");
    flock.rewards("GiveNectar", "low circles").rewards("GiveRoost", "low circles").holds("Directions(f, Hatchery)");
    flock.punishes("Capture", "Flee", "mobbing").holds("Mobbed(f), Observer(_, wounds: 1)");
    flock.play("Ask(Threadwing, Message)", 1).holds("Directions(f, toward), toward != Hatchery");
    flock.punishes("StealEggs", "Flee", "mobbing").play("Leave()", 12).refines_for("OldGrudge", "Visit(Home)");
    Meeting::with("Threadwing").refines_for("Message", "Ask(Threadwing, Message)");
    Meeting::with("Threadwing").refines_for("Nest", "Act(Threadwing, StealEggs)");
}

#[test]
fn burden_flowers() {
    let mut flower = Meeting::with("BurdenFlower");
    let mat = "Local(mat, PrismwakeMat), Field(mat, trust: trust, danger: danger) at was";
    flower
        .rewards("GiveLight", "open petals")
        .rewards("GiveMinerals", "open petals")
        .holds(&format!("{mat}, mat.trust > trust"));
    flower
        .punishes("Neglect", "Defend", "shrieking")
        .holds(&format!("FalseAlarm(f), {mat}, mat.danger > danger + 0.09"));
    flower.game.wait("4 days");
    flower.holds("Discounted(f), count { FalseAlarm(f) at _ } == 3");
    flower.play("Act(BurdenFlower, Neglect)", 1).holds(&format!("FalseAlarm(f), {mat}, mat.danger <= danger"));
    // Away from Ilu, whose flower would be the nearest.
    let mut flower = Meeting::with("BurdenFlower");
    flower.play("Go(o.x + 20.0, o.y) when Observer(o)", 4).refines_for("HostQuestioned", "Ask(Saaueia, Talk)");
}

#[test]
fn mirror_amoebae() {
    let mut colony = Meeting::with("MirrorAmoeba");
    colony.refines_for("Wound", "Act(Glassback, Ambush)").holds("Observer(_, wounds: 2)");
    colony.rewards("CleanWound", "a closing wound").holds("Observer(_, wounds: 0)");
    colony.punishes("LowerImmunity", "Rest", "your own face").holds("Mimic(f), f.contamination > 0.35");
    colony.play("Visit(Tollgate)", 16);
    colony.game.holds("Local(f, MirrorAmoeba), Stirred(f, Contamination), count { Representative(_, f) } == 3");
    Meeting::with("MirrorAmoeba").refines_for("Identity", "Act(MirrorAmoeba, LowerImmunity)");
}

#[test]
fn lattice_ants() {
    let mut patrol = Meeting::with("LatticeAnt");
    patrol.refines_for("Diagnosis", "Ask(LatticeAnt, Diagnosis)").holds("not Finding(_) at _");
    patrol
        .play("Act(ChoirReef, Infect)", 1)
        .rewards("GiveShelter", "a clear lattice")
        .rewards("PaySugar", "a clear lattice");
    patrol.play("Ask(LatticeAnt, Diagnosis)", 1).holds("Finding(f, ChoirReef, true), Finding(f, Glassback, false)");
    patrol.punishes("Withhold", "Flee", "a broken lattice");
    patrol.holds("Local(other, Threadwing), Field(other, trust: more) at was, other.trust < more");
    patrol.play("Ask(LatticeAnt, Diagnosis)", 1).holds("Finding(f, ChoirReef, false), not Finding(_, _, true)");
}

#[test]
fn lantern_trees() {
    let mut grove = Meeting::with("LanternTree");
    grove.rewards("KeepToPath", "a lit path").rewards("GiveMinerals", "a lit path").holds("Observer(_, sugar: 1)");
    grove.holds("not Lantern(_), not Grove(_, lit: true)").game.step(17);
    grove.holds("Eclipse.start(_), Stirred(f, EclipseBegins), count { Lantern(_) } == 3, Grove(_, f), not Grove(_, f, lit: false)");
    grove.punishes("CutRoots", "Defend", "a closed grove").game.step(47);
    grove.holds("Eclipse.start(_), Grove(_, f), not Grove(_, f, lit: true)");
}

#[test]
fn choir_reefs() {
    let mut reef = Meeting::with("ChoirReef");
    reef.refines_for("Passage", "Ask(ChoirReef, Passage)").holds("Ruling(f, false) at _");
    reef.rewards("GiveMinerals", "an open chord").rewards("ReturnDead", "an open chord");
    reef.play("Ask(ChoirReef, Passage)", 1).holds("Ruling(f, true), not Ruling(f, false)");
    reef.punishes("Infect", "Defend", "silence").holds("Closure(f), f.disease > 0.3");
    for _ in 0..3 {
        reef.play("Act(ChoirReef, ReturnDead)", 1);
    }
    reef.holds("Favour(f)").play("Ask(ChoirReef, Passage)", 1).holds("Ruling(f, false), not Ruling(f, true)");
    Meeting::with("ChoirReef").refines_for("Larvae", "Act(ChoirReef, StealLarvae)").holds("Closure(f)");
}
