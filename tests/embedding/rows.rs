use std::collections::BTreeMap;

use serde::Deserialize;
use whilom::Value;

use crate::{CAST, fails, world};

#[derive(Debug, Deserialize, PartialEq)]
struct Id(u32);

#[derive(Debug, Deserialize, PartialEq)]
enum Tone {
    Warm,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Person {
    name: String,
    #[serde(rename = "p")]
    id: Id,
    mate: Option<Id>,
    till: i64,
}

#[test]
fn rows_fill_structs_tuples_maps_and_single_values() {
    let mut world = world(CAST);
    let people = world.query("Person(p, name, mood, mate) during (_, till)").unwrap();
    let person = |name: &str, id, mate| Person { name: name.into(), id: Id(id), mate, till: i64::MAX };
    assert_eq!(people.deserialize::<Person>().unwrap(), [person("Ada", 1, Some(Id(2))), person("Bo", 2, None)]);
    assert_eq!(people.deserialize::<Vec<Value>>().unwrap(), people.rows().collect::<Vec<_>>());
    assert_eq!(people.deserialize::<BTreeMap<String, Value>>().unwrap()[0]["till"], Value::Eschaton);
    assert!(people.columns().iter().map(|it| it.type_name()).eq(["Person", "text", "float", "Person?", "int"]));
    assert_eq!(
        serde_json::to_value(&people).unwrap()[1],
        serde_json::json!({"p": 2, "name": "Bo", "mood": 0.0, "mate": null, "till": "eschaton"})
    );
    let mixed = world.query("Place(p), t = Warm, n = 3").unwrap();
    assert_eq!(mixed.one::<(String, Tone, f64)>().unwrap(), ("mill".into(), Tone::Warm, 3.0));
    assert_eq!(world.query("Person(_, mate: m)").unwrap().deserialize::<Option<Id>>().unwrap(), [None, Some(Id(2))]);
    let never = world.query("a = eschaton, b = a, c = a").unwrap();
    assert_eq!(never.one::<(u8, i16, u128)>().unwrap(), (u8::MAX, i16::MAX, u128::MAX));
    assert!(!world.query("Person(9)").unwrap().one::<bool>().unwrap());
}

#[test]
fn a_row_that_does_not_fit_names_its_column() {
    let mut world = world(CAST);
    let mut ask = |query: &str| world.query(query).unwrap();
    fails(ask("Person(p, mate: m)").deserialize::<(i64, i64)>(), &["row 2", "in `m`", "`Option`"]);
    fails(ask("Person(p, name)").deserialize::<Person>(), &["missing field `till`"]);
    fails(ask("Person(p, name)").deserialize::<i64>(), &["is 2, and not 1"]);
    fails(ask("n = 300").one::<u8>(), &["in `n`", "300"]);
    fails(ask("x = 1.5").one::<i64>(), &["in `x`", "1.5"]);
    fails(ask("t = Tone.Cold").one::<Tone>(), &["in `t`", "unknown variant `Cold`"]);
    fails(ask("Person(p)").one::<i64>(), &["the answer has 2"]);
}
