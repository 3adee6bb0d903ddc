//! Stories as users get them.

use crate::answer::Value;

/// Which of a pattern's stories [`World::sift`](crate::World::sift) lists.
#[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default().rank(true).limit(3))?.iter().count(), 1);"#)]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SiftOptions {
    pub(crate) at: Option<i64>,
    pub(crate) limit: Option<usize>,
    pub(crate) partial: bool,
    pub(crate) rank: bool,
    pub(crate) about: Option<String>,
}

impl SiftOptions {
    /// Sifts as if this were the last tick.
    #[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default().at(3))?.total(), 0);"#)]
    pub fn at(self, tick: i64) -> SiftOptions {
        SiftOptions { at: Some(tick), ..self }
    }

    /// Lists at most this many. The rest are counted, and never held in memory together.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().limit(0))?;"#,
        "assert_eq!((stories.iter().count(), stories.total()), (0, 1));",
    )]
    pub fn limit(self, stories: usize) -> SiftOptions {
        SiftOptions { limit: Some(stories), ..self }
    }

    /// Lists the stories that are open, one for each row of the pattern's `.partial`, the furthest along first.
    #[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default().partial(true))?.total(), 2);"#)]
    pub fn partial(self, partial: bool) -> SiftOptions {
        SiftOptions { partial, ..self }
    }

    /// Lists the best first, by the pattern's `score` or else by how unlikely each is in this history, and leaves out
    /// those that resemble a better one.
    #[doc = example!(
        r#"assert!(world.sift("Reply", &SiftOptions::default().rank(true))?.iter().all(|story| story.score().is_some()));"#,
    )]
    pub fn rank(self, rank: bool) -> SiftOptions {
        SiftOptions { rank, ..self }
    }

    /// Keeps the stories in which someone with this name or id takes part.
    #[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default().about("Bo"))?.total(), 0);"#)]
    pub fn about(self, who: impl Into<String>) -> SiftOptions {
        SiftOptions { about: Some(who.into()), ..self }
    }
}

/// What a pattern has found. Unless they are ranked or open, the stories are in order of tick and then of bindings.
#[doc = example!(
    r#"for story in &world.sift("Reply", &SiftOptions::default())? {"#,
    r#"    assert_eq!(story.headline(), Some("Ada answers"));"#,
    "}",
)]
#[derive(Clone, Debug)]
pub struct Stories {
    pub(super) pattern: String,
    pub(super) total: usize,
    pub(super) stories: Vec<Story>,
    pub(super) funnel: Vec<Hurdle>,
}

impl Stories {
    /// The pattern's name.
    #[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default())?.pattern(), "Reply");"#)]
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// How many there are, with those that a limit or a resemblance has left out.
    #[doc = example!(r#"assert_eq!(world.sift("Reply", &SiftOptions::default())?.total(), 1);"#)]
    pub fn total(&self) -> usize {
        self.total
    }

    /// Those that are listed.
    #[doc = example!(r#"assert!(world.sift("Reply", &SiftOptions::default())?.iter().map(Story::tick).eq([4]));"#)]
    pub fn iter(&self) -> std::slice::Iter<'_, Story> {
        self.stories.iter()
    }

    /// If the pattern has no match at all, how far its partial matches came: each stage and `unless`, as written.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
        "assert!(stories.funnel().iter().map(Hurdle::passed).eq([2, 0]));",
    )]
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
#[doc = example!(
    r#"let stories = world.sift("Reply", &SiftOptions::default())?;"#,
    "let story = stories.iter().next().unwrap();",
    r#"assert!(story.stages().iter().map(Beat::event).eq(["Ask", "Tell"]));"#,
)]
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
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default())?;"#,
        "let story = stories.iter().next().unwrap();",
        "assert_eq!(story.tick(), 4);",
    )]
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// The variables of the pattern's head. In an open story, those that are not yet bound are `none`.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default())?;"#,
        "let story = stories.iter().next().unwrap();",
        r#"assert_eq!(story.bindings(), [("who".into(), Value::reference("Person", 1))]);"#,
    )]
    pub fn bindings(&self) -> &[(String, Value)] {
        &self.bindings
    }

    /// Its events, earliest first.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default())?;"#,
        "let story = stories.iter().next().unwrap();",
        "assert!(story.stages().iter().map(Beat::tick).eq([1, 4]));",
    )]
    pub fn stages(&self) -> &[Beat] {
        &self.stages
    }

    /// What the pattern's own `tell` says of it.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default())?;"#,
        "let story = stories.iter().next().unwrap();",
        r#"assert_eq!(story.headline(), Some("Ada answers"));"#,
    )]
    pub fn headline(&self) -> Option<&str> {
        self.headline.as_deref()
    }

    /// If it is ranked, the sum of its [`terms`](Self::terms).
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().rank(true))?;"#,
        "let story = stories.iter().next().unwrap();",
        "assert_eq!(story.score(), Some(2.0));",
    )]
    pub fn score(&self) -> Option<f64> {
        self.terms.as_ref().map(|terms| terms.iter().fold(0.0, |sum, (_, term)| sum + term))
    }

    /// If it is ranked, what makes up its score.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().rank(true))?;"#,
        "let story = stories.iter().next().unwrap();",
        r#"assert_eq!(story.terms(), [("2 * who.id".into(), 2.0)]);"#,
    )]
    pub fn terms(&self) -> &[(String, f64)] {
        self.terms.as_deref().unwrap_or_default()
    }

    /// If it is ranked, how many stories that resemble it are left out in its favour.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().rank(true))?;"#,
        "let story = stories.iter().next().unwrap();",
        "assert_eq!(story.similar(), 0);",
    )]
    pub fn similar(&self) -> usize {
        self.similar
    }

    /// If it is open, what it waits for, in the pattern's words.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().partial(true).about("Bo"))?;"#,
        "let story = stories.iter().next().unwrap();",
        r#"assert!(story.awaits().unwrap().contains("Tell(who, _)"));"#,
    )]
    pub fn awaits(&self) -> Option<&str> {
        self.awaits.as_deref()
    }

    /// If it is open and cannot wait for ever, its last tick.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().partial(true).about("Bo"))?;"#,
        "let story = stories.iter().next().unwrap();",
        "assert_eq!(story.deadline(), Some(12));",
    )]
    pub fn deadline(&self) -> Option<i64> {
        self.deadline
    }
}

/// One event of a story.
#[doc = example!(
    r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
    r#"assert_eq!((life[0].tick(), life[0].sentence()), (2, Some("Bo asks")));"#,
)]
#[derive(Clone, Debug)]
pub struct Beat {
    pub(super) tick: i64,
    pub(super) event: String,
    pub(super) values: Vec<(String, Value)>,
    pub(super) sentence: Option<String>,
}

impl Beat {
    /// When it happened.
    #[doc = example!(
        r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
        "assert_eq!(life[0].tick(), 2);",
    )]
    pub fn tick(&self) -> i64 {
        self.tick
    }

    /// Which event it is, such as `Talk` or `Lover.end`.
    #[doc = example!(
        r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
        r#"assert_eq!(life[0].event(), "Ask");"#,
    )]
    pub fn event(&self) -> &str {
        &self.event
    }

    /// The event's columns.
    #[doc = example!(
        r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
        r#"assert_eq!(life[0].values(), [("who".into(), Value::reference("Person", 2))]);"#,
    )]
    pub fn values(&self) -> &[(String, Value)] {
        &self.values
    }

    /// The event in words, if a `tell` applies to it.
    #[doc = example!(
        r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
        r#"assert_eq!(life[0].sentence(), Some("Bo asks"));"#,
    )]
    pub fn sentence(&self) -> Option<&str> {
        self.sentence.as_deref()
    }
}

/// A stage or `unless`, and how the partial matches fared at it. Those that merged count once.
#[doc = example!(
    r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
    "let hardest = stories.funnel().iter().find(|hurdle| hurdle.passed() == 0);",
    r#"assert_eq!(hardest.map(Hurdle::text), Some("then Tell(who, _)"));"#,
)]
#[derive(Clone, Debug)]
pub struct Hurdle {
    pub(super) text: String,
    pub(super) is_unless: bool,
    pub(super) passed: u64,
    pub(super) lost: u64,
}

impl Hurdle {
    /// As it was written, on one line.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
        r#"assert_eq!(stories.funnel()[0].text(), "Ask(who)");"#,
    )]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it is an `unless`.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
        "assert!(!stories.funnel()[1].is_unless());",
    )]
    pub fn is_unless(&self) -> bool {
        self.is_unless
    }

    /// How many matched the stage, or were watched by the `unless` and not hit.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
        "assert_eq!(stories.funnel()[0].passed(), 2);",
    )]
    pub fn passed(&self) -> u64 {
        self.passed
    }

    /// How many ran out of time before the stage, or were hit by the `unless`.
    #[doc = example!(
        r#"let stories = world.sift("Reply", &SiftOptions::default().at(3))?;"#,
        "assert_eq!(stories.funnel()[1].lost(), 0);",
    )]
    pub fn lost(&self) -> u64 {
        self.lost
    }
}
