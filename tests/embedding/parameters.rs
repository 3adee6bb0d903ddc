use whilom::{Fork, Options, Phrase, Value, World};

use crate::{CAST, fails, world};

const AWKWARD: [&str; 7] = ["", "\"); end Person(1); //", "{1 / 0}", "a\\n\nb\r\0", "$words", "Warm", "né 雪"];

fn talk(words: &str) -> Phrase {
    Phrase::new("Talk($a, 2, $tone, $words)").with("a", 1).with("tone", "Cold").with("words", words)
}

#[test]
fn any_text_stays_that_text_through_saving_replay_and_why() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("talk.whdb");
    let mut first = World::from_text(CAST, &Options::default().out(&path)).unwrap();
    AWKWARD.iter().for_each(|words| first.input(talk(words)).unwrap());
    first.close().unwrap();
    let mut world = World::open(&path, &Options::default()).unwrap();
    world.step(1).unwrap();
    let mut world = world.replay(1, &Options::default(), &mut |_| {}).unwrap();
    for words in AWKWARD {
        let heard = Phrase::new(r#"Talk(_, _, tone, $words), again = "{$words}""#).with("words", words);
        assert_eq!(world.query(heard).unwrap().one::<(String, String)>().unwrap(), ("Cold".into(), words.into()));
        let reason = world.why(talk(words), None, 1).unwrap();
        assert!(reason.holds() == Some(true) && reason.to_string().contains("the input `Talk($a"), "{reason}");
    }
    assert_eq!(world.query("n = count { Person(_) }").unwrap().one::<i64>().unwrap(), 2);
}

#[test]
fn every_kind_of_value_comes_back_from_a_query_and_from_the_ledger() {
    let variant = Value::Variant("Warm".into());
    let values = [
        ("int?", Value::None),
        ("int", Value::Eschaton),
        ("int", i64::MIN.into()),
        ("float", 0.1.into()),
        ("float", f64::MIN_POSITIVE.into()),
        ("bool", true.into()),
        ("Tone", variant),
        ("Person", Value::reference("Person", 2)),
        ("Place", Value::reference("Place", "r4 mill")),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (ty, value) in values {
        let path = folder.path().join("kept.whdb");
        let options = Options::default().out(&path).replace(true);
        let mut world = World::from_text(&format!("{CAST} event Kept(x: {ty});"), &options).unwrap();
        assert_eq!(world.query(Phrase::new("x = $x").with("x", &value)).unwrap().one::<Value>().unwrap(), value);
        world.input(Phrase::new("Kept($x)").with("$x", &value)).unwrap();
        drop(world);
        let mut world = World::open(&path, &Options::default()).unwrap();
        world.step(1).unwrap();
        assert_eq!(world.query("Kept(x)").unwrap().value(0, 0), value);
    }
}

#[test]
fn a_parameter_stands_wherever_a_literal_does() {
    let mut world = world(&format!("{CAST} def Sounds(a, t) when Talk(a, _, t, _) at _; fn is(a, b) = a == b;"));
    world.input(talk("hi")).unwrap();
    world.step(3).unwrap();
    let queries = [
        "Talk(a, _, $tone, _) at $n",
        "Talk(a, _, t, _) at _, $tone == t",
        "Talk(a, _, t, _) at _, t in [$tone, Warm]",
        "Talk(a, _, t, _) at _, is(t, $tone)",
        "Sounds(a, $tone)",
        "Person(a, name: $who.name), len($tone) == 4",
        "Person(a), a.mood < $n limit $n",
    ];
    for query in queries {
        let phrase = Phrase::new(query).with("tone", "Cold").with("n", 1).with("who", Value::reference("Person", 1));
        let answer = world.query(phrase).unwrap();
        assert_eq!((answer.len(), answer.value(0, 0)), (1, Value::reference("Person", 1)), "{query}");
    }
}

#[test]
fn inputs_that_differ_only_in_their_values_draw_apart() {
    let mut world = world("event Luck(who: int, n: int);");
    let luck = |who: i64| Phrase::new("Luck($who, roll(1, 1000000000))").with("who", who);
    (0..5).for_each(|who| world.input(luck(who)).unwrap());
    let mut fork = world.fork(&Fork::at(0).input(luck(5))).unwrap();
    fork.step(1).unwrap();
    assert_eq!(fork.query("n = count(x) { Luck(_, x) }").unwrap().one::<i64>().unwrap(), 6);
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    let mut world = world(CAST);
    let mut ask = |query: &str, value: Value| world.query(Phrase::new(query).with("value", value));
    fails(ask("x = $valeu", 1.into()), &["no value is given for `$valeu`", "did you mean `value`"]);
    fails(ask("x = $value", f64::NAN.into()), &["`$value` is NaN"]);
    fails(ask("Person($value)", "1".into()), &["needs `Person`", "`text`"]);
    fails(ask("Talk(_, _, $value, _)", "Hot".into()), &["not a variant of `Tone`", "`Warm`"]);
    fails(ask("x = $value", Value::Variant("Cold".into())), &["`Tone`, `Weather`"]);
    fails(ask("x = $value", Value::reference("Talk", 1)), &["not a reference"]);
    fails(ask("x = $value", Value::reference("Place", 1)), &["its id is a text"]);
    fails(ask("x = $", 1.into()), &["`$` has no meaning"]);
    fails(world.define("view V(x) when x = $x;"), &["only a query or an input"]);
}
