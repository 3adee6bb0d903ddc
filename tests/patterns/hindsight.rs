//! Views and patterns that are defined over a saved world give what they give live: alone, on several workers, and in
//! a cluster whose processes are threads of this test.

use std::net::TcpListener;
use std::path::Path;

use whilom::{Cluster, Options, SiftOptions, World};

/// Each answer or error, as text.
type Ask = fn(&mut World) -> Vec<String>;

fn answers(world: &mut World, queries: &[&str]) -> Vec<String> {
    let answer = |query: &&str| match world.query(query) {
        Ok(answer) => format!("{query}: {:?}", answer.rows().collect::<Vec<_>>()),
        // The rest of it names the file.
        Err(error) => {
            format!("{query}: {}", error.to_string().lines().next().unwrap().split(", in the").next().unwrap())
        }
    };
    queries.iter().map(answer).collect()
}

fn stories(world: &mut World, pattern: &str, options: SiftOptions) -> String {
    format!("{:?}", world.sift(pattern, &options).unwrap())
}

fn ask_saved(path: &Path, options: &Options, cluster: Option<Cluster>, definitions: &str, ask: Ask) -> Vec<String> {
    let mut world = World::open(path, &options.clone().read_only(true)).unwrap();
    cluster.iter().for_each(|cluster| world.join(cluster).unwrap());
    world.define(definitions).unwrap();
    ask(&mut world)
}

/// Gives the live world's answers.
fn agree(options: Options, program: &str, ticks: i64, definitions: &str, ask: Ask) -> Vec<String> {
    let mut live = World::from_text(&format!("{program}{definitions}"), &options).unwrap();
    live.step(ticks).unwrap();
    let (expected, folder) = (ask(&mut live), tempfile::tempdir().unwrap());
    let path = &folder.path().join("world.whdb");
    let mut saved = World::from_text(program, &options.clone().out(path)).unwrap();
    saved.step(ticks).unwrap();
    saved.close().unwrap();

    let ask = |cluster| ask_saved(path, &options, cluster, definitions, ask);
    assert_eq!(ask(None), expected, "alone");
    assert_eq!(ask(Some(Cluster::default().workers(3))), expected, "on three workers");
    let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let hosts = free.map(|listener| listener.local_addr().unwrap().to_string());
    std::thread::scope(|scope| {
        let clusters = [0, 1, 2].map(|process| Cluster::default().workers(2).hosts(hosts.clone(), process));
        for process in clusters.map(|cluster| scope.spawn(|| ask(Some(cluster)))) {
            assert_eq!(process.join().unwrap(), expected, "in three processes");
        }
    });
    expected
}

const GOSSIP: &str = r#"
    existent Person(id: text, age: int);
    relation Knows(a: Person, b: Person);
    event Say(a: Person, b: Person, word: text);
    initially start Person("p{i}", i) when i in 0..30;
    Say(a, b, "w{roll(1, 9)}") when Person(a), chance(0.3), pick { Person(b) };
    start Knows(a, b) for 6 when Say(a, b, _), chance(0.5);
    set p.age += 1 when Person(p), chance(0.1);
    end Person(p) when Person(p), chance(0.005);
"#;

#[test]
fn views_of_every_kind_agree() {
    let views = r#"
        view Reach(a, b) when Knows(a, b);
        view Reach(a, c) when Reach(a, b), Knows(b, c);
        view Fame(p, n, eldest) when Person(p), n = count { Reach(_, p) }, eldest = max(age) { Knows(q, p), Person(q, age) };
        view Lonely(p) when Person(p), not Knows(p, _), p != "p3";
        view Fresh(word) when Say(_, _, word) at t, now - t < 2, word > "w4";
        view Census(n) when n = count { Person(_) };
        view Title(p, title) when Fame(p, n, _), title = "{p} the {n}th";
        view Titles(title, n) when Title(_, title), n = count { Title(_, title) };
        view WasLonely(p) when Lonely(p) at _;
        view Ratio(p, r) when Fame(p, n, _), r = 10 / (n - 9);
        view Ratios(n) when n = count { Ratio(_, _) };
        pattern Cheered(p) within 4 { Lonely.start(p); then first Lonely.end(p), Census(n), n > 5; }
        view Cheerful(p) when Cheered(p) at _, not Cheered.partial(1, p);"#;
    let seen = agree(Options::default(), GOSSIP, 60, views, |world| {
        let lives =
            ["Reach(a, b)", "Fame(p, n, m)", "Lonely(p)", "Fresh(w)", "Census(n)", "Titles(t, n)", "WasLonely(p)"];
        let lives = lives.into_iter().chain(["Cheerful(p)"]).map(|atom| format!("{atom} during (s, e)"));
        let queries: Vec<String> = lives.chain((0..60).map(|tick| format!("Ratios(n) at {tick}"))).collect();
        let mut seen = answers(world, &queries.iter().map(String::as_str).collect::<Vec<_>>());
        seen.extend((0..60).map(|tick| format!("holds {}", world.query_at("Ratios(n)", tick).is_ok())));
        seen
    });
    assert!(seen[..8].iter().all(|answer| !answer.ends_with("[]")), "{seen:?}");
    assert!(seen.contains(&"holds true".into()) && seen.contains(&"holds false".into()));
}

#[test]
fn patterns_with_texts_agree_with_their_open_stories_and_funnels() {
    let patterns = r#"
        pattern Echo(a, word, c) within 5 { Say(a, b, word); unless Say(b, a, _); then Say(b, c, word); }
        pattern Keyless(c) within 5 { Say(_, b, "w1"); then Say(b, c, "w2"); }
        pattern First(b, a) once per b { Say(a, b, _); then Say(b, a, _); }
        pattern Shout(a, loud) while alive { Say(a, _, w), loud = upper(w); then first Knows.start(a, _); }
        pattern Twice(a) within 9 { Echo(a, _, _); then Echo(a, _, _); }
        pattern Never(a, b) within 3 { Say(a, b, _); unless Say(b, _, "w3"); then Say(b, a, "no"); }"#;
    let seen = agree(Options::default(), GOSSIP, 60, patterns, |world| {
        let mut seen =
            answers(world, &["Echo.partial(n, a, w, c) during (s, e)", "Shout.partial(n, a, w) during (s, e)"]);
        for pattern in ["Echo", "Keyless", "First", "Shout", "Twice", "Never"] {
            let all = SiftOptions::default();
            let ways = [all.clone(), all.clone().rank(true).limit(3), all.clone().partial(true).at(31)];
            seen.extend(ways.map(|options| stories(world, pattern, options)));
        }
        seen
    });
    assert_eq!(seen.iter().filter(|it| it.contains("total: 0")).count(), 2, "{seen:?}");
}

#[test]
fn a_pattern_fails_from_the_tick_of_any_workers_error() {
    let program = "event A(x: int); A(now % 7) when true;";
    let patterns = "
        pattern P(x) { A(x); then A(y), 6 / (now - 20 + 100 * max(x - 3, 0)) > -9; }
        pattern Q(x) within 2 { P(x); }";
    let seen = agree(Options::default(), program, 40, patterns, |world| {
        let totals = (0..40).flat_map(|tick| [("P", tick), ("Q", tick)]);
        let total = |(name, tick)| world.sift(name, &SiftOptions::default().at(tick)).map(|it| it.total()).ok();
        totals.map(total).map(|total| format!("{total:?}")).collect()
    });
    assert!(seen[10] != "None" && seen[79] == "None", "{seen:?}");
}

#[test]
fn tick_0_sees_views_as_they_were_set_up() {
    let program = "event A(x: int); relation On(x: int); On(2); initially A(x) when x in 1..=2; A(1) when now == 1;";
    let definitions = "
        view Seen(x) when A(x) at _;
        view Seen(x) when On(x);
        pattern New(x) { A(x), not Seen(x); }";
    let seen = agree(Options::default(), program, 2, definitions, |world| answers(world, &["New(x) at t"]));
    assert_eq!(seen, ["New(x) at t: [[Int(1), Int(0)]]"]);
}

#[test]
fn an_open_story_ends_with_someone_whose_type_the_pattern_does_not_name() {
    let program = "
        existent Person(id: int); relation Member(p: Person); Person(1), Member(1);
        end Member(1) when now == 2; end Person(1) when now == 5;";
    let pattern = "pattern Comeback(p) while alive { Member.end(p); then Member.start(p); }";
    let ask: Ask = |world| answers(world, &["Comeback.partial(1, _) during (s, e)"]);
    assert!(agree(Options::default(), program, 9, pattern, ask)[0].ends_with("[[Int(2), Int(5)]]"));
}

/// Very many paths lead to each match, and more of them later on.
#[test]
fn a_history_that_cannot_be_walked_to_its_end_is_matched_in_full() {
    let program = "event A(k: int, x: int); A(k, x) when k in 0..3, x in 0..if now < 30 then 1 else 6, chance(0.8);";
    let pattern = "pattern Run(k) within 14 { A(k, _); then at least 6 times A(k, _) within 3; }";
    let ask: Ask = |world| vec![stories(world, "Run", SiftOptions::default())];
    assert!(!agree(Options::default().max_rows(400), program, 60, pattern, ask)[0].contains("total: 0"));
}

#[test]
fn the_limit_on_partial_matches_holds_over_a_saved_world() {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("world.whdb"), Options::default().max_rows(500));
    let mut world = World::from_text("event A(x: int); A(now) when true;", &options.clone().out(&path)).unwrap();
    world.step(100).unwrap();
    world.close().unwrap();
    let pattern = "pattern Wide(x, y, z) within 90 { A(x); then A(y); then A(z); then A(0); }";
    let seen = ask_saved(&path, &options, None, pattern, |world| {
        vec![world.sift("Wide", &SiftOptions::default()).unwrap_err().to_string()]
    });
    assert!(seen[0].contains("more than 500 partial matches"), "{seen:?}");
}

/// A walk holds none, so it finds the matches of a pattern whose partial matches are somewhat too many.
#[test]
fn partial_matches_past_the_limit_are_refused_when_they_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (path, options) = (folder.path().join("world.whdb"), Options::default().max_rows(500));
    let mut world = World::from_text("event A(x: int); A(now) when true;", &options.clone().out(&path)).unwrap();
    world.step(100).unwrap();
    world.close().unwrap();
    let pattern = "pattern Wide(x, y) within 50 { A(x); then A(y); then A(100); }";
    let seen = ask_saved(&path, &options, None, pattern, |world| {
        let total = world.sift("Wide", &SiftOptions::default().limit(0)).unwrap().total().to_string();
        let listed = world.sift("Wide", &SiftOptions::default().partial(true)).unwrap_err();
        vec![total, listed.to_string(), world.query("Wide.partial(2, x, y)").unwrap_err().to_string()]
    });
    assert_eq!(seen[0], (50 * 49 / 2).to_string());
    assert!(seen[1..].iter().all(|error| error.contains("more than 500 partial matches")), "{seen:?}");
}

#[test]
fn a_saved_world_goes_on_with_the_open_stories_of_a_late_pattern() {
    let folder = tempfile::tempdir().unwrap();
    let (path, program) = (folder.path().join("world.whdb"), "event A(x: int); A(now % 4) when true;");
    let pattern = "pattern Again(x) within 6 { A(x); then first A(x); }";
    let mut world = World::from_text(program, &Options::default().out(&path)).unwrap();
    world.step(10).unwrap();
    world.close().unwrap();
    let mut late = World::open(&path, &Options::default()).unwrap();
    late.define(pattern).unwrap();
    late.step(10).unwrap();
    let mut live = World::from_text(&format!("{program}{pattern}"), &Options::default()).unwrap();
    live.step(20).unwrap();
    let queries = ["Again(x) at t", "Again.partial(1, x) during (s, e)"];
    assert_eq!(answers(&mut late, &queries), answers(&mut live, &queries));
}
