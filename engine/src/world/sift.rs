//! Lists a pattern's stories, and tells lives.

use whilom_query::plan::Reads;
use whilom_query::program::{Kind, Pattern, Program, TypeDef};
use whilom_query::value::{Tick, TypeId, Word, word};

use super::World;
use super::describe::label_in;
use crate::answer::Value;
use crate::crew::Crew;
use crate::error::{Error, ErrorKind};
use crate::exec::Scene;
use crate::hindsight::survey;
use crate::machine::carry_matcher;
use crate::patterns::{self, Matcher, passages};
use crate::stories::{self, Beat, OpenStories, Outlook, SiftOptions, Stories};

impl World {
    /// Lists a pattern's matches, each with the events behind it.
    ///
    /// ```
    /// use whilom::{SiftOptions, World};
    ///
    /// let program = "event Ask(k: int); event Tell(k: int); Ask(7) when now == 1; Tell(7) when now == 4;";
    /// let mut world = World::from_text(program, &Default::default())?;
    /// world.step(5)?;
    /// world.define("pattern Reply(k) { Ask(k); then Tell(k); }")?;
    /// let stories = world.sift("Reply", &SiftOptions::default())?;
    /// let events = stories.iter().flat_map(|story| story.stages());
    /// assert!(events.map(|it| (it.tick(), it.event())).eq([(1, "Ask"), (4, "Tell")]));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn sift(&mut self, pattern: &str, options: &SiftOptions) -> Result<Stories, Error> {
        let (program, tick) = (self.program.clone(), options.at.unwrap_or(self.now()));
        let index = pattern_named(&program, pattern)?;
        let pattern = &program.patterns[index];
        self.refuse_unrecorded(tick)?;
        let gather = |matchers: &[&Matcher], crew: &Crew| OpenStories::gather(&program, pattern, matchers, crew);
        let open = options.partial.then(|| self.with_matchers(index, tick, gather)).transpose()?;
        let mut stories = self.with_scene(tick, &self.read_by_sift(pattern, tick, options), None, |scene| {
            refuse_failed(scene, pattern)?;
            stories::list(Outlook { scene, program: &program, label: label_in }, pattern, open, options)
        })?;
        let is_barren = stories.total() == 0 && !options.partial && options.about.is_none();
        if is_barren && (tick == self.now() || transient_input(&program, pattern).is_none()) {
            let passages = self.with_matchers(index, tick, |matchers, crew| passages(pattern, matchers, crew))?;
            stories.explain(&program, pattern, passages);
        }
        Ok(stories)
    }

    /// Tells an existent's life through a tick: each recorded event that names it and that a `tell` statement has
    /// words for, earliest first.
    #[doc = example!(
        r#"let life = world.life(&Value::reference("Person", 2), world.now())?;"#,
        r#"assert!(life.iter().map(Beat::sentence).eq([Some("Bo asks")]));"#,
    )]
    pub fn life(&mut self, who: &Value, tick: i64) -> Result<Vec<Beat>, Error> {
        let program = self.program.clone();
        let who = identify(&program, who)
            .ok_or_else(|| Error::request(format!("`{who}` is not a reference to an existent")))?;
        let mut reads = Reads::of(&program, program.tellings.iter().flat_map(|it| &it.sentence.clause.body));
        reads.state.extend(self.existents_at(tick));
        self.with_scene(tick, &reads, None, |scene| {
            stories::life(Outlook { scene, program: &program, label: label_in }, who)
        })
    }

    /// What scores and sentences read, with the existents whose names may be wanted.
    fn read_by_sift(&self, pattern: &Pattern, tick: Tick, options: &SiftOptions) -> Reads {
        let program = &self.program;
        let mut reads = stories::reads(program, pattern);
        reads.history.push(pattern.ty);
        if options.about.is_some() || stories::is_told(program, pattern) {
            reads.state.extend(self.existents_at(tick));
        }
        reads
    }

    /// The existents whose names can be read as of a tick.
    fn existents_at(&self, tick: Tick) -> impl Iterator<Item = TypeId> {
        let is_there =
            move |def: &TypeDef| matches!(def.kind, Kind::Existent) && (tick == self.now() || !def.transient);
        self.program.type_ids().filter(move |&ty| is_there(self.program.ty(ty)))
    }

    /// Looks at a pattern's matcher as it was after a tick, or at this process's shares of it.
    fn with_matchers<T: Send>(
        &mut self,
        index: usize,
        tick: Tick,
        look: impl FnOnce(&[&Matcher], &Crew) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let program = self.program.clone();
        let pattern = &program.patterns[index];
        let (is_own, transient) = (self.chronicle.is_own(program.ty(pattern.ty)), transient_input(&program, pattern));
        self.on_pool(|world| {
            if tick == world.now() && (is_own || transient.is_some() || world.machine.is_some()) {
                world.wake()?;
                let matcher = world.machine.as_ref().and_then(|it| it.matcher(index));
                return look(&[matcher.expect("a machine has every pattern")], &Crew::default());
            }
            world.catch_up()?;
            // The chronicle lacks what the pattern saw, or what it meant then, so the world runs again from a snapshot.
            let name = &program.ty(pattern.ty).name;
            if is_own
                && (transient.is_some() || world.ledger.has_changed_meanings())
                && let Some(matcher) = world.restore(tick)?.matcher_named(name)
            {
                return look(&[&carry_matcher(matcher, &program, index)], &Crew::default());
            }
            if let Some(transient) = transient.map(|ty| &program.ty(ty).name) {
                let message =
                    format!("`{name}` reads `{transient}`, which is transient, and was defined after tick {tick}");
                return Err(Error::request(message));
            }
            let job = world.job(&program, world.ledger.seed(), tick);
            survey(&job, index, &world.chronicle, |matchers| look(matchers, &job.crew))
        })
    }
}

/// A reference's type, and the word of its id.
fn identify(program: &Program, value: &Value) -> Option<(TypeId, Word)> {
    let Value::Ref { of, id } = value else { return None };
    let id = match &**id {
        Value::Int(int) => word::from_int(*int)?,
        other => program.vocabulary.texts.intern(&other.to_string()),
    };
    Some((program.find(of)?, id))
}

fn transient_input(program: &Program, pattern: &Pattern) -> Option<TypeId> {
    patterns::reads(program, pattern).types().find(|&ty| program.ty(ty).transient)
}

fn pattern_named(program: &Program, name: &str) -> Result<usize, Error> {
    let names = || program.patterns.iter().map(|pattern| program.ty(pattern.ty).name.as_str());
    names().position(|known| known == name).ok_or_else(|| {
        let problem = if program.find(name).is_some() {
            format!("`{name}` is not a pattern")
        } else {
            format!("there is no pattern `{name}`")
        };
        let help = match names().collect::<Vec<_>>().join(", ") {
            all if all.is_empty() => {
                "this world has none; define one, or give `sift` a file of them with `--with`".into()
            }
            all => format!("the patterns are {all}"),
        };
        Error::request(format!("{problem}\nhelp: {help}"))
    })
}

fn refuse_failed(scene: &Scene, pattern: &Pattern) -> Result<(), Error> {
    let Some(faults) = scene.program.ty(pattern.ty).faults.map(|ty| scene.state.rows(ty)) else { return Ok(()) };
    faults
        .column(0)
        .first()
        .map_or(Ok(()), |&message| Err(Error::new(ErrorKind::Run, &*scene.program.vocabulary.texts.get(message))))
}
