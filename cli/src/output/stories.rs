//! A pattern's matches in each format, with the events of their stages.

use std::io::Write;

use console::style;
use whilom::{Beat, Hurdle, Stories, Story, Value};

use super::text::{counted, harmless};
use super::{Legend, Sheet, json};
use crate::failure::Result;
use crate::interrupt;

/// JSON has all the terms of a score; a reader gets the weightiest.
const TERMS_SHOWN: usize = 3;

/// For reading: each story's cast, and then its events under their dates.
pub fn write_text(out: &mut dyn Write, stories: &Stories, legend: &Legend) -> Result {
    let (shown, total) = (stories.iter().len() as u64, stories.total() as u64);
    let part = if shown < total { format!("{shown} of ") } else { String::new() };
    writeln!(out, "{}: {part}{}", style(stories.pattern()).bold(), counted(total, "story", "stories"))?;
    for story in stories {
        interrupt::check()?;
        write_story(out, story, legend)?;
    }
    Ok(stories.funnel().iter().try_for_each(|hurdle| writeln!(out, "  {}", fate(hurdle)))?)
}

fn write_story(out: &mut dyn Write, story: &Story, legend: &Legend) -> Result {
    let bound = story.bindings().iter().filter(|(_, value)| *value != Value::None);
    let cast = bound.map(|(name, value)| format!("{name} = {}", legend.with_id(value))).collect::<Vec<_>>().join(", ");
    writeln!(out, "\n  {}", style(story.headline().map_or(cast.into(), harmless)).cyan())?;
    let digits = story.stages().iter().map(|beat| beat.tick().to_string().len()).max().unwrap_or(0);
    let when = |tick: i64| legend.date(tick).unwrap_or_else(|| format!("tick {tick:>digits$}"));
    for beat in story.stages() {
        let what = beat.sentence().map_or_else(|| event(beat, |value| legend.by_name(value)).into(), harmless);
        writeln!(out, "    {}  {what}", style(when(beat.tick())).dim())?;
    }
    if let Some(awaited) = story.awaits() {
        let until = story.deadline().map(|last| format!(", until {}", when(last))).unwrap_or_default();
        writeln!(out, "    {}", style(format!("awaits {}{until}", harmless(awaited))).yellow())?;
    }
    if let Some(score) = story.score() {
        let mut terms = story.terms().to_vec();
        terms.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let in_words = |(what, term): &(String, f64)| match what.parse::<f64>() {
            Ok(_) => format!("{term:.1}"),
            Err(_) => format!("{} {term:.1}", harmless(what)),
        };
        let terms: Vec<String> = terms.iter().take(TERMS_SHOWN).map(in_words).collect();
        let terms = if terms.is_empty() { "nothing unusual".into() } else { terms.join(", ") };
        let alike = if story.similar() > 0 { format!("; {} more like it", story.similar()) } else { String::new() };
        writeln!(out, "    {}", style(format!("score {score:.1}: {terms}{alike}")).dim())?;
    }
    Ok(())
}

/// How far the partial matches of a pattern that has no story came.
fn fate(hurdle: &Hurdle) -> String {
    let how = if hurdle.is_unless() { "stopped" } else { "ran out of time" };
    let lost = if hurdle.lost() > 0 { format!(", {} {how}", hurdle.lost()) } else { String::new() };
    format!("{}  {}", harmless(hurdle.text()), style(format!("// {} passed{lost}", hurdle.passed())).dim())
}

/// An existent's events carry all of its features, which would bury the one column that says who it is.
fn event(beat: &Beat, show: impl Fn(&Value) -> String) -> String {
    let is_lifetime = !beat.event().ends_with(".change") && beat.event().contains('.');
    let shown = match beat.values() {
        [(first, Value::Ref { .. }), ..] if is_lifetime && first == "id" => &beat.values()[..1],
        all => all,
    };
    format!("{}({})", beat.event(), shown.iter().map(|(_, value)| show(value)).collect::<Vec<_>>().join(", "))
}

/// For CSV: a row for each story, with its stages in the last cell.
pub fn sheet(stories: &Stories) -> Sheet {
    let first = stories.iter().next();
    let cast = first.iter().flat_map(|story| story.bindings()).map(|(name, _)| name.as_str());
    let score = first.and_then(Story::score).map(|_| "score");
    let mut sheet =
        Sheet::new(&["pattern", "tick"].into_iter().chain(cast).chain(score).chain(["stages"]).collect::<Vec<_>>());
    for story in stories {
        let stage = |beat: &Beat| format!("{} at {}", event(beat, Value::to_string), beat.tick());
        let stages = story.stages().iter().map(stage).collect::<Vec<_>>().join("; ");
        let cast = story.bindings().iter().map(|(_, value)| value.clone());
        let first = [Value::Text(stories.pattern().into()), Value::Int(story.tick())];
        sheet.push(
            first.into_iter().chain(cast).chain(story.score().map(Value::Float)).chain([Value::Text(stages.into())]),
        );
    }
    sheet
}

/// An object for each story. A key that does not apply is left out.
pub fn write_json(out: &mut dyn Write, stories: &Stories) -> Result {
    for story in stories {
        interrupt::check()?;
        let stages: Vec<String> = story.stages().iter().map(stage_object).collect();
        let terms: Vec<_> = story.terms().iter().map(|(what, term)| (what.clone(), Value::Float(*term))).collect();
        let fields = [
            ("pattern", Some(json::string(stories.pattern()))),
            ("tick", Some(story.tick().to_string())),
            ("bindings", Some(values_object(story.bindings()))),
            ("headline", story.headline().map(json::string)),
            ("score", story.score().map(|score| Value::Float(score).to_string())),
            ("terms", story.score().map(|_| values_object(&terms))),
            ("similar", story.score().map(|_| story.similar().to_string())),
            ("awaits", story.awaits().map(json::string)),
            ("deadline", story.deadline().map(|tick| tick.to_string())),
            ("stages", Some(format!("[{}]", stages.join(",")))),
        ];
        writeln!(out, "{}", object(fields))?;
    }
    Ok(())
}

fn stage_object(beat: &Beat) -> String {
    object([
        ("tick", Some(beat.tick().to_string())),
        ("event", Some(json::string(beat.event()))),
        ("values", Some(values_object(beat.values()))),
        ("sentence", beat.sentence().map(json::string)),
    ])
}

fn values_object(values: &[(String, Value)]) -> String {
    object(values.iter().map(|(name, value)| {
        let mut text = String::new();
        json::push_value(&mut text, value);
        (name.as_str(), Some(text))
    }))
}

/// Keys in the order given, with values that are JSON already.
fn object<'k>(fields: impl IntoIterator<Item = (&'k str, Option<String>)>) -> String {
    let field = |(key, value): (&str, Option<String>)| Some(format!("{}:{}", json::string(key), value?));
    format!("{{{}}}", fields.into_iter().filter_map(field).collect::<Vec<_>>().join(","))
}
