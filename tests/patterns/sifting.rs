//! What `World::sift` says of matches: their words, scores and order, and why there are none.

use whilom::{ErrorKind, Options, SiftOptions, Stories, Story, World};

const FEUD: &str = r#"
    existent Person(id: int, name: text);
    event Insult(from: Person, to: Person, sting: int);
    event Apology(from: Person, to: Person);
    event Duel(from: Person, to: Person);
    pattern Feud(a, b) within 30 { Insult(a, b, _); unless Apology(a, b); then first Duel(b, a); }
    Person(1, "Ada"), Person(2, "Bram"), Person(3, "Cato"), Person(4, "Dora");
    Insult(1, 2, 1), Insult(3, 4, 1) when now == 2;
    Insult(4, 1, 9) when now == 3;
    Apology(3, 4) when now == 4;
    Duel(1, 4) when now == 5;
    end Person(4) when now == 6;
    Duel(2, 1) when now == 9;
    Insult(2, 3, 1) when now == 11;
"#;

fn run(program: &str, ticks: i64) -> World {
    let mut world = World::from_text(program, &Options::default()).unwrap();
    world.step(ticks).unwrap();
    world
}

fn all() -> SiftOptions {
    SiftOptions::default()
}

fn cast(story: &Story) -> String {
    story.bindings().iter().map(|(_, value)| value.to_string()).collect::<Vec<_>>().join(" ")
}

fn casts(stories: &Stories) -> Vec<String> {
    stories.iter().map(cast).collect()
}

fn sentences(story: &Story) -> Vec<&str> {
    story.stages().iter().map(|beat| beat.sentence().unwrap_or(beat.event())).collect()
}

#[test]
fn a_limit_and_a_past_tick_narrow_the_list() {
    let mut world = run(FEUD, 12);
    let first = world.sift("Feud", &all().limit(1)).unwrap();
    assert_eq!((first.total(), casts(&first)), (2, vec!["4 1".into()]));
    assert_eq!(world.sift("Feud", &all().at(8)).unwrap().total(), 1);
    assert_eq!(world.sift("Feud", &all().limit(0)).unwrap().total(), 2);
    assert_eq!(world.sift("Feud", &all().at(13)).unwrap_err().kind(), ErrorKind::Request);
    assert!(world.sift("Duel", &all()).unwrap_err().to_string().contains("the patterns are Feud"));
}

#[test]
fn someone_is_found_by_name_or_id_even_when_dead() {
    let mut world = run(FEUD, 12);
    for (who, wanted) in [("dora", &["4 1"][..]), ("2", &["1 2"]), ("Ada", &["4 1", "1 2"]), ("9", &[])] {
        assert_eq!(casts(&world.sift("Feud", &all().about(who)).unwrap()), wanted, "{who}");
    }
}

#[test]
fn a_stage_is_told_by_its_own_words_or_else_the_last_that_apply() {
    let mut world = run(FEUD, 12);
    let words = r#"
        tell Insult(a, b, _) "{a} slighted {b}";
        tell Insult(a, b, sting) "{a} wounded {b} ({sting * 2})" when sting > 5;
        tell Duel(a, 1) "{a.id} fought Ada";
        pattern Either(a, t) {
            Insult(a, b, _) at t, t < 5;
            then first { Duel(b, a) } or { Apology(a, b) } tell "{a} and {b} settled what began in {t}";
            tell "The tale of {a}";
        }"#;
    world.define(words).unwrap();
    let feuds = world.sift("Feud", &all()).unwrap();
    let told: Vec<_> = feuds.iter().map(sentences).collect();
    assert_eq!(told, [["Dora wounded Ada (18)", "Duel"], ["Ada slighted Bram", "2 fought Ada"]]);
    let either = world.sift("Either", &all()).unwrap();
    let story = either.iter().next().unwrap();
    assert_eq!((story.headline(), story.stages()[1].event()), (Some("The tale of Cato"), "Apology"));
    assert_eq!(sentences(story), ["Cato slighted Dora", "Cato and Dora settled what began in 2"]);
}

#[test]
fn open_stories_say_what_they_wait_for_and_until_when() {
    let mut world = run(FEUD, 12);
    let patterns = "
        pattern Quiet(a) within 20 { Insult(a, 3, _); unless Duel(a, _); }
        pattern Thrice(a) { at least 3 times Insult(a, 3, _); }
        pattern Both(a) { { Insult(a, 3, _) } and { Duel(3, a) } and { Apology(a, _) }; }";
    world.define(patterns).unwrap();
    let mut waits = |pattern, tick| {
        let open = world.sift(pattern, &all().partial(true).at(tick)).unwrap();
        open.iter().map(|it| format!("{}: {} {:?}", cast(it), it.awaits().unwrap(), it.deadline())).collect::<Vec<_>>()
    };
    assert_eq!(waits("Feud", 12), ["2 3: Duel(b, a) Some(41)"]);
    assert_eq!(waits("Feud", 4), ["1 2: Duel(b, a) Some(32)", "4 1: Duel(b, a) Some(33)"]);
    assert_eq!(waits("Quiet", 12), ["2: time to pass, unless Duel(a, _) Some(31)"]);
    assert_eq!(waits("Thrice", 12), ["2: at least 3 times Insult(a, 3, _) (2 to go) None"]);
    assert_eq!(waits("Both", 12)[1], "2: Duel(3, a), and Apology(a, _) None");
}

#[test]
fn a_score_shows_its_terms() {
    let mut world = run(FEUD, 12);
    let pattern = "pattern Hot(a, sting, t1, t2) {
        Insult(a, b, sting) at t1; then first Duel(b, a) at t2;
        score 2 * sting - (t2 - t1) + count { Hot(a, _, _, _) at _ };
    }";
    world.define(pattern).unwrap();
    let ranked = world.sift("Hot", &all().rank(true)).unwrap();
    assert_eq!(ranked.iter().map(Story::score).collect::<Vec<_>>(), [Some(17.0), Some(-4.0)]);
    let terms: Vec<_> = ranked.iter().next().unwrap().terms().iter().map(|(name, size)| (&**name, *size)).collect();
    assert_eq!(terms, [("2 * sting", 18.0), ("(t2 - t1)", -2.0), ("count { Hot(a, _, _, _) at _ }", 1.0)]);
}

#[test]
fn without_a_score_the_least_likely_comes_first() {
    let program = "
        enum Rank { Serf, Lord }
        existent Person(id: int, rank: Rank);
        event Gift(to: Person, rare: bool);
        pattern Gifted(p) { Gift(p, _); }
        initially start Person(i, if i <= 4 then Lord else Serf) when i in 1..=16;
        Gift(now, now == 9 || now == 4) when true;";
    let ranked = run(program, 16).sift("Gifted", &all().rank(true).limit(3)).unwrap();
    assert_eq!((ranked.total(), casts(&ranked)), (16, vec!["4".into(), "9".into(), "1".into()]));
    let best = ranked.iter().next().unwrap();
    assert_eq!(best.terms(), [("Gift with rare true".into(), 3.0), ("p with rank Lord".into(), 2.0)]);
}

/// The best 4,950 stories are all one, which is more than a shortlist holds.
#[test]
fn stories_that_resemble_a_better_one_collapse_into_it() {
    let program = "
        event Rated(by: int, victim: int);
        pattern PileOn(u, a, b) { Rated(0, u); then Rated(a, u); then Rated(b, u); score u * 1000 + a + b; }
        Rated(now - 1, 7) when now <= 101;
        Rated(now - 1, 5) when now <= 4;
        Rated(now - 1, 3) when now <= 3;";
    let ranked = run(program, 101).sift("PileOn", &all().rank(true).limit(2)).unwrap();
    let listed: Vec<_> = ranked.iter().map(|story| (cast(story), story.similar())).collect();
    assert_eq!((ranked.total(), listed), (4954, vec![("7 99 100".into(), 4949), ("5 2 3".into(), 2)]));
}

#[test]
fn with_no_match_it_says_where_the_partial_matches_were_lost() {
    let mut world = run(FEUD, 12);
    world.define("pattern Peace(a, b) within 5 { Insult(a, b, _); unless Duel(b, a); then Apology(b, a); }").unwrap();
    let mut funnel = |pattern, tick| {
        let stories = world.sift(pattern, &all().at(tick)).unwrap();
        stories.funnel().iter().map(|it| format!("{} {} {}", it.passed(), it.text(), it.lost())).collect::<Vec<_>>()
    };
    assert_eq!(funnel("Peace", 12), ["4 Insult(a, b, _) 0", "3 unless Duel(b, a) 1", "0 then Apology(b, a) 2"]);
    assert_eq!(funnel("Feud", 4), ["3 Insult(a, b, _) 0", "2 unless Apology(a, b) 1", "0 then first Duel(b, a) 0"]);
    assert!(funnel("Feud", 12).is_empty());
}

#[test]
fn transient_events_are_kept_in_a_saved_worlds_stories() {
    let program = r#"
        transient event Say(who: text, n: int);
        pattern Echo(who) within 9 { Say(who, n); then first Say(who, n + 2); }
        Say("w{now % 2}", now) when now <= 4;"#;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.whdb");
    let mut world = World::from_text(program, &Options::default().out(&path)).unwrap();
    world.step(6).unwrap();
    world.close().unwrap();
    let mut world = World::open(&path, &Options::default()).unwrap();
    let mut said = |options: SiftOptions| {
        let stories = world.sift("Echo", &options).unwrap();
        let beats = stories.iter().flat_map(Story::stages);
        beats.map(|it| format!("{} {}", it.values()[0].1, it.values()[1].1)).collect::<Vec<_>>()
    };
    assert_eq!(said(all()), ["w1 1", "w1 3", "w0 2", "w0 4"]);
    assert_eq!(said(all().partial(true)), ["w1 3", "w0 4"]);
    assert_eq!(said(all().partial(true).at(2)), ["w1 1", "w0 2"]);
}

#[test]
fn a_life_has_each_event_that_has_words_once() {
    let program = r#"
        existent Person(id: text, name: text);
        relation Wed(a: Person, b: Person) exclusive;
        event Gift(from: Person, to: Person, n: int);
        tell Wed.start(a, b) "{a} wed {b}";
        tell Person.end(p) "{p} died";
        tell Gift(a, b, n) "{a} gave {b} {n}" when n > 1;
        tell Gift(a, b, 3) "{a} spoiled {b}";
        Person("a", "Ada"), Person("b", "Bo"), Person("c", "Cy");
        Gift("a", "b", now), Gift("a", "c", 9) when now <= 3;
        start Wed("a", "b") when now == 4;
        end Person("b") when now == 6;"#;
    let mut world = run(program, 9);
    let bo = world.query("Person(p, \"Bo\") at 0").unwrap().value(0, 0);
    let mut told = |tick| {
        let life = world.life(&bo, tick).unwrap();
        life.iter().map(|beat| format!("{} {}", beat.tick(), beat.sentence().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(told(9), ["2 Ada gave Bo 2", "3 Ada spoiled Bo", "4 Bo wed Ada", "6 Bo died"]);
    assert_eq!(told(2), ["2 Ada gave Bo 2"]);
}

#[test]
fn words_are_those_of_the_events_own_tick() {
    let program = r#"
        existent Person(id: int, name: text, age: int);
        event Meet(a: Person, b: Person);
        event Born(p: Person);
        tell Meet(a, b) "In {now}, {a} ({a.age}) met {b}.";
        pattern Line(a, child) {
            Meet(a, _);
            then Meet(_, a) tell "{child} is {child.age} at last.";
            then Born(child) tell "{a} is {a.age}.";
            tell "{a} in {now}";
        }
        Person(1, "Ada", 0), Person(2, "Bo", 0);
        set p.age += 1 when Person(p);
        Meet(1, 2), set p.name = "Lady Ada" when now == 3, Person(p, "Ada");
        Meet(2, 1) when now == 5;
        start Person(3, "Cy", 0), Born(3) when now == 7;
        set p.name = "Old Ada" when now == 9, Person(p, "Lady Ada");"#;
    let mut world = run(program, 12);
    let stories = world.sift("Line", &all()).unwrap();
    let story = stories.iter().next().unwrap();
    assert_eq!(sentences(story), ["In 3, Ada (3) met Bo.", "Cy is 5 at last.", "Lady Ada is 7."]);
    assert_eq!(story.headline(), Some("Lady Ada in 7"));
    let bo = world.query("Person(p, \"Bo\")").unwrap().value(0, 0);
    let life = world.life(&bo, 12).unwrap();
    assert_eq!(life[1].sentence(), Some("In 5, Bo (5) met Lady Ada."));
}

#[test]
fn names_and_what_every_story_has_are_no_surprise() {
    let program = r#"
        existent Person(id: int, given: text, handle: text, trade: text);
        event Gift(to: Person, big: bool);
        pattern Spoiled(p) { Gift(p, true); }
        initially start Person(i, if i == 5 then "Zed" else "Al", "h{i % 30}", if i == 7 then "spy" else "cook")
            when i in 1..=128;
        Gift(now, now < 9) when true;"#;
    let ranked = run(program, 128).sift("Spoiled", &all().rank(true).limit(2)).unwrap();
    let terms: Vec<_> = ranked.iter().flat_map(Story::terms).map(|term| term.0.as_str()).collect();
    assert_eq!(terms, ["p with trade \"spy\"", "p with trade \"cook\""]);
}

#[test]
fn the_famous_come_first_and_a_surprise_fades() {
    let program = "
        enum Deed { Nod, Kiss, Slap }
        existent Person(id: int);
        event Did(p: Person, deed: Deed);
        pattern Deed1(p) { Did(p, _); }
        initially start Person(i) when i in 1..=64;
        Did(now, if now <= 2 then Slap else if now <= 6 then Kiss else Nod) when now <= 64;
        Did(2, Nod) when now == 65;";
    let ranked = run(program, 65).sift("Deed1", &all().rank(true).limit(3)).unwrap();
    assert_eq!(casts(&ranked), ["2", "3", "1"]);
    assert!(ranked.iter().next().unwrap().terms().contains(&("p in 2 events".into(), 3.0)));
    assert!(ranked.iter().map(|story| -story.score().unwrap()).is_sorted());
}

#[test]
fn a_stage_may_begin_with_a_def() {
    let mut world = run(FEUD, 12);
    let definitions = r#"
        def Wound(a, b) when Insult(a, b, sting), sting > 5;
        def Wrong(a, b) when Wound(a, b);
        def Wrong(a, b) when Duel(a, b);
        pattern Back(a, b, t1, t2) {
            Wrong(a, b) at t1 tell "{a} began it";
            unless Apology(a, b) until t2;
            then Wrong(b, a) at t2;
        }
        pattern OfAda(b) { { Wrong(1, b) } or { Apology(3, b) }; }"#;
    world.define(definitions).unwrap();
    let stories = world.sift("Back", &all()).unwrap();
    assert_eq!(casts(&stories), ["4 1 3 5"]);
    assert_eq!(sentences(stories.iter().next().unwrap()), ["Dora began it", "Duel"]);
    assert_eq!(casts(&world.sift("OfAda", &all()).unwrap()), ["4", "4"]);
    let error = world.define("def Here(p) when Person(p); pattern Bad(p) { Here(p); }").unwrap_err();
    assert!(error.to_string().contains("must begin with an event"), "{error}");
}
