//! Stories as users get them.

use crate::answer::Value;

/// Which of a pattern's stories [`World::sift`](crate::World::sift) lists.
#[derive(Clone, Debug, Default)]
pub struct SiftOptions {
    pub(crate) at: Option<i64>,
    pub(crate) limit: Option<usize>,
    pub(crate) partial: bool,
    pub(crate) rank: bool,
    pub(crate) about: Option<String>,
}

impl SiftOptions {
    /// Sifts as if this were the last tick.
    pub fn at(self, tick: i64) -> SiftOptions {
        SiftOptions { at: Some(tick), ..self }
    }

    /// Lists at most this many. The rest are counted, and never held in memory together.
    pub fn limit(self, stories: usize) -> SiftOptions {
        SiftOptions { limit: Some(stories), ..self }
    }

    /// Lists the stories that are open, one for each row of the pattern's `.partial`, the furthest along first.
    pub fn partial(self, partial: bool) -> SiftOptions {
        SiftOptions { partial, ..self }
    }

    /// Lists the best first, by the pattern's `score` or else by how unlikely each is in this history, and leaves out
    /// those that resemble a better one.
    pub fn rank(self, rank: bool) -> SiftOptions {
        SiftOptions { rank, ..self }
    }

    /// Keeps the stories in which someone with this name or id takes part.
    pub fn about(self, who: impl Into<String>) -> SiftOptions {
        SiftOptions { about: Some(who.into()), ..self }
    }
}

/// What a pattern has found. Unless they are ranked or open, the stories are in order of tick and then of bindings.
#[derive(Clone, Debug)]
pub struct Stories {
    pub(super) pattern: String,
    pub(super) total: usize,
    pub(super) stories: Vec<Story>,
    pub(super) funnel: Vec<Hurdle>,
}

impl Stories {
    /// The pattern's name.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// How many there are, with those that a limit or a resemblance has left out.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Those that are listed.
    pub fn iter(&self) -> std::slice::Iter<'_, Story> {
        self.stories.iter()
    }

    /// If the pattern has no match at all, how far its partial matches came: each stage and `unless`, as written.
    pub fn funnel(&self) -> &[Hurdle] {
        &self.funnel
    }
}

impl<'a> IntoIterator for &'a Stories {
    type Item = &'a Story;
    type IntoIter = std::slice::Iter<'a, Story>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A match, or a partial match, with the events behind it. Where several sets of events give it, it has the earliest.
#[derive(Clone, Debug)]
pub struct Story {
    pub(super) tick: i64,
    pub(super) bindings: Vec<(String, Value)>,
    pub(super) stages: Vec<Beat>,
    pub(super) headline: Option<String>,
    pub(super) terms: Option<Vec<(String, f64)>>,
    pub(super) similar: usize,
    pub(super) awaits: Option<String>,
    pub(super) deadline: Option<i64>,
}

impl Story {
    /// The tick that completed it. For an open story, that of its latest event.
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// The variables of the pattern's head. In an open story, those that are not yet bound are `none`.
    pub fn bindings(&self) -> &[(String, Value)] {
        &self.bindings
    }

    /// Its events, earliest first.
    pub fn stages(&self) -> &[Beat] {
        &self.stages
    }

    /// What the pattern's own `tell` says of it.
    pub fn headline(&self) -> Option<&str> {
        self.headline.as_deref()
    }

    /// If it is ranked, the sum of its [`terms`](Self::terms).
    pub fn score(&self) -> Option<f64> {
        self.terms.as_ref().map(|terms| terms.iter().fold(0.0, |sum, (_, term)| sum + term))
    }

    /// If it is ranked, what makes up its score.
    pub fn terms(&self) -> &[(String, f64)] {
        self.terms.as_deref().unwrap_or_default()
    }

    /// If it is ranked, how many stories that resemble it are left out in its favour.
    pub fn similar(&self) -> usize {
        self.similar
    }

    /// If it is open, what it waits for, in the pattern's words.
    pub fn awaits(&self) -> Option<&str> {
        self.awaits.as_deref()
    }

    /// If it is open and cannot wait for ever, its last tick.
    pub fn deadline(&self) -> Option<i64> {
        self.deadline
    }
}

/// One event of a story.
#[derive(Clone, Debug)]
pub struct Beat {
    pub(super) tick: i64,
    pub(super) event: String,
    pub(super) values: Vec<(String, Value)>,
    pub(super) sentence: Option<String>,
}

impl Beat {
    /// When it happened.
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// Which event it is, such as `Talk` or `Lover.end`.
    pub fn event(&self) -> &str {
        &self.event
    }

    /// The event's columns.
    pub fn values(&self) -> &[(String, Value)] {
        &self.values
    }

    /// The event in words, if a `tell` applies to it.
    pub fn sentence(&self) -> Option<&str> {
        self.sentence.as_deref()
    }
}

/// A stage or `unless`, and how the partial matches fared at it. Those that merged count once.
#[derive(Clone, Debug)]
pub struct Hurdle {
    pub(super) text: String,
    pub(super) is_unless: bool,
    pub(super) passed: u64,
    pub(super) lost: u64,
}

impl Hurdle {
    /// As it was written, on one line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is an `unless`.
    pub fn is_unless(&self) -> bool {
        self.is_unless
    }

    /// How many matched the stage, or were watched by the `unless` and not hit.
    pub fn passed(&self) -> u64 {
        self.passed
    }

    /// How many ran out of time before the stage, or were hit by the `unless`.
    pub fn lost(&self) -> u64 {
        self.lost
    }
}
