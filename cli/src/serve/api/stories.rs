//! `stories`: a pattern's matches, ranked or open.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{Beat, Hurdle, SiftOptions, Story, Value};

use super::cells::named_cells;
use super::{Call, limited};
use crate::failure::Result;
use crate::flags::given;
use crate::survey::phrases::literal;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    pattern: String,
    #[serde(default)]
    rank: bool,
    #[serde(default)]
    open: bool,
    about: Option<String>,
    limit: Option<usize>,
}

pub fn stories(Call { lens, mut fields, .. }: Call) -> Result<Json> {
    let Request { pattern, rank, open, about, limit } = fields.read()?;
    let options = SiftOptions::default().at(lens.tick).rank(rank).partial(open).limit(limited(limit, 20, 1000)?);
    let stories = lens.world.sift(&pattern, &given(options, about, SiftOptions::about))?;
    let hurdle =
        |it: &Hurdle| json!({ "text": it.text(), "unless": it.is_unless(), "passed": it.passed(), "lost": it.lost() });
    Ok(json!({
        "total": stories.total(),
        "stories": stories.iter().map(|it| story(&pattern, it, open)).collect::<Json>(),
        "funnel": stories.funnel().iter().map(hurdle).collect::<Json>(),
    }))
}

fn story(pattern: &str, story: &Story, is_open: bool) -> Json {
    json!({
        "tick": story.tick(),
        "fact": (!is_open).then(|| fact(pattern, story.bindings())),
        "bindings": named_cells(story.bindings()),
        "headline": story.headline(),
        "score": story.score(),
        "terms": story.terms(),
        "similar": story.similar(),
        "awaits": story.awaits(),
        "deadline": story.deadline(),
        "stages": story.stages().iter().map(beat).collect::<Json>(),
    })
}

pub fn beat(beat: &Beat) -> Json {
    // An existent's `.start` and `.end` carry all of its features, but its id says which it is.
    let is_lifetime = beat.event().contains('.') && !beat.event().ends_with(".change");
    let values = match beat.values() {
        [(first, Value::Ref { .. }), ..] if is_lifetime && first == "id" => &beat.values()[..1],
        all => all,
    };
    json!({
        "tick": beat.tick(),
        "event": beat.event(),
        "fact": fact(beat.event(), values),
        "values": named_cells(values),
        "sentence": beat.sentence(),
    })
}

fn fact(event: &str, values: &[(String, Value)]) -> String {
    format!("{event}({})", values.iter().map(|(_, value)| literal(value)).collect::<Vec<_>>().join(", "))
}
