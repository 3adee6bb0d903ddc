//! Lists a pattern's stories.

use whilom_query::plan::Reads;
use whilom_query::program::{Kind, Pattern, Program};
use whilom_query::value::{Tick, TypeId};

use super::World;
use super::describe::label_in;
use crate::error::{Error, ErrorKind};
use crate::exec::Scene;
use crate::machine::{Setting, rematch};
use crate::patterns::{self, Matcher};
use crate::stories::{self, SiftOptions, Stories};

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
        let open =
            options.partial.then(|| self.with_matcher(index, tick, |it| it.open_stories(&program))).transpose()?;
        let mut stories = self.with_scene(tick, &self.read_by_sift(pattern, tick, options), None, |scene| {
            refuse_failed(scene, pattern)?;
            stories::list(scene, pattern, open, options, &|value| label_in(scene, value))
        })?;
        let is_barren = stories.total() == 0 && !options.partial && options.about.is_none();
        if is_barren && (tick == self.now() || transient_input(&program, pattern).is_none()) {
            let passages = self.with_matcher(index, tick, |matcher| matcher.passages(pattern))?;
            stories.explain(&program, pattern, passages);
        }
        Ok(stories)
    }

    /// What scores and sentences read, with the existents whose names may be wanted.
    fn read_by_sift(&self, pattern: &Pattern, tick: Tick, options: &SiftOptions) -> Reads {
        let program = &self.program;
        let mut reads = stories::reads(program, pattern);
        reads.history.push(pattern.ty);
        if options.about.is_some() || stories::is_told(program, pattern) {
            let is_there = |ty: &TypeId| tick == self.now() || !program.ty(*ty).transient;
            reads.state.extend(
                program.type_ids().filter(|&ty| matches!(program.ty(ty).kind, Kind::Existent)).filter(is_there),
            );
        }
        reads
    }

    /// Looks at a pattern's matcher as it was after a tick.
    fn with_matcher<T: Send>(
        &mut self,
        index: usize,
        tick: Tick,
        look: impl FnOnce(&Matcher) -> T + Send,
    ) -> Result<T, Error> {
        let program = self.program.clone();
        let pattern = &program.patterns[index];
        let (is_own, transient) = (pattern.ty.index() < self.chronicle.own_types, transient_input(&program, pattern));
        self.on_pool(|world| {
            if tick == world.now() && (is_own || transient.is_some() || world.machine.is_some()) {
                world.wake()?;
                return Ok(look(
                    world.machine.as_ref().and_then(|it| it.matcher(index)).expect("a machine has every pattern"),
                ));
            }
            world.catch_up()?;
            let Some(transient) = transient else {
                let mut setting = Setting { chronicle: &mut world.chronicle, meter: &world.meter };
                return Ok(look(&rematch(&program, index, world.ledger.seed(), tick, &mut setting)?));
            };
            // The chronicle lacks what the pattern saw, so the world must run again from a snapshot.
            let machine = is_own.then(|| world.restore(tick)).transpose()?;
            machine.as_ref().and_then(|it| it.matcher(index)).map(look).ok_or_else(|| {
                let (name, transient) = (&program.ty(pattern.ty).name, &program.ty(transient).name);
                Error::request(format!(
                    "`{name}` reads `{transient}`, which is transient, and was defined after tick {tick}"
                ))
            })
        })
    }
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
