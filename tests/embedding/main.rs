//! The library as a host uses it: parameters, typed rows, subscriptions and `extern fn`.

mod functions;
mod parameters;
mod rows;
mod subscriptions;

use std::fmt::Debug;

use whilom::{Error, Options, World};

const CAST: &str = r#"
enum Tone { Warm, Cold }
enum Weather { Cold, Wet }
existent Person(id: int, name: text, mood: float = 0.0, mate: Person?);
existent Place(id: text);
event Talk(a: Person, b: Person, tone: Tone, words: text);
Person(1, "Ada", 0.5, 2); Person(2, "Bo"); Place("mill");
"#;

fn world(program: &str) -> World {
    World::from_text(program, &Options::default()).unwrap()
}

#[track_caller]
fn fails<T: Debug>(result: Result<T, Error>, phrases: &[&str]) {
    let report = result.unwrap_err().to_string();
    for phrase in phrases {
        assert!(report.contains(phrase), "no `{phrase}` in:\n{report}");
    }
}

/// Hosts rely on these, and a new field could take one away unseen.
const _: () = {
    use whilom::*;

    const fn moves<T: Send + 'static>() {}
    const fn is_shared<T: Send + Sync + 'static>() {}
    moves::<(World, Reader)>();
    is_shared::<(Answer, Value, Error, Warning, Stories, Reason, Change, Subscription, Canceller, Info, TypeInfo)>();
    is_shared::<(Options, Phrase, Fork, Export, SiftOptions, Cluster, Difference)>();
};
