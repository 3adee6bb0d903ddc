//! How often each story occurs in several worlds.

use whilom::Value;

/// Each pattern's number of stories in each world that has it. A world is known by a value.
#[derive(Default)]
pub struct Frequencies(Vec<(String, Vec<(usize, Value)>)>);

impl Frequencies {
    pub const COLUMNS: [&str; 8] = ["pattern", "worlds", "with_any", "stories", "least", "mean", "most", "most_in"];

    pub fn add(&mut self, pattern: &str, count: usize, world: Value) {
        match self.0.iter_mut().find(|(known, _)| known == pattern) {
            Some((_, counts)) => counts.push((count, world)),
            None => self.0.push((pattern.into(), vec![(count, world)])),
        }
    }

    /// One for each pattern.
    pub fn rows(&self) -> impl Iterator<Item = [Value; 8]> {
        self.0.iter().map(|(pattern, worlds)| {
            let (counts, int) = (worlds.iter().map(|&(count, _)| count), |count: usize| Value::Int(count as i64));
            let (total, most) = (counts.clone().sum::<usize>(), counts.clone().max().unwrap_or(0));
            let richest = worlds.iter().find(|&&(count, _)| count == most && most > 0);
            [
                Value::Text(pattern.as_str().into()),
                int(worlds.len()),
                int(counts.clone().filter(|&count| count > 0).count()),
                int(total),
                int(counts.min().unwrap_or(0)),
                Value::Float(total as f64 / worlds.len() as f64),
                int(most),
                richest.map_or(Value::None, |(_, world)| world.clone()),
            ]
        })
    }
}
