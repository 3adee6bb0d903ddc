//! Patterns and histories as plain data, and the programs that say the same.

use std::collections::BTreeSet;

pub const LAST_TICK: i64 = 14;
/// Every value is one of `0..VALUES`, and each is the id of a person.
pub const VALUES: i64 = 3;

pub type Var = char;

#[derive(Clone, Copy, Debug)]
pub enum Term {
    Var(Var),
    Const(i64),
    Any,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Differ(Var, Var),
    /// `x == y || x == z`.
    Either(Var, Var, Var),
    Below(Var, i64),
    /// The same as `Below`, in a way that needs a plan.
    SumBelow(Var, i64),
    On(Var),
    Off(Var),
    Alive(Var),
    Every(i64),
}

/// An event if it has one, and then tests.
#[derive(Clone, Debug)]
pub struct Body {
    pub event: Option<(char, [Term; 2])>,
    pub tests: Vec<Test>,
}

/// Alternatives, and the variable that names their tick.
#[derive(Clone, Debug)]
pub struct Part {
    pub ways: Vec<Body>,
    pub at: Var,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub parts: Vec<Part>,
    pub times: usize,
    pub first: bool,
    pub after: i64,
    pub within: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Guard {
    pub ways: Vec<Body>,
    pub from: usize,
    pub until: usize,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub name: String,
    pub head: Vec<Var>,
    pub stages: Vec<Stage>,
    pub guards: Vec<Guard>,
    pub within: Option<i64>,
    pub once: Vec<Var>,
    pub while_alive: bool,
}

#[derive(Clone, Debug, Default)]
pub struct History {
    pub events: BTreeSet<(i64, char, [i64; 2])>,
    /// Each value's stretches in `On`, which neither overlap nor touch.
    pub on: Vec<(i64, std::ops::Range<i64>)>,
    /// By id.
    pub deaths: Vec<Option<i64>>,
}

impl Body {
    pub fn event_vars(&self) -> BTreeSet<Var> {
        let terms = self.event.iter().flat_map(|(_, terms)| terms);
        terms.filter_map(|term| if let Term::Var(var) = term { Some(*var) } else { None }).collect()
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.event_vars().contains(&var)
            || self.tests.iter().any(|test| match *test {
                Test::Either(x, y, z) => [x, y, z].contains(&var),
                Test::Differ(x, y) => [x, y].contains(&var),
                Test::Below(x, _) | Test::SumBelow(x, _) | Test::On(x) | Test::Off(x) | Test::Alive(x) => x == var,
                Test::Every(_) => false,
            })
    }

    fn source(&self, at: Option<Var>) -> String {
        let term = |term: &Term| match term {
            Term::Var(var) => var.to_string(),
            Term::Const(value) => value.to_string(),
            Term::Any => "_".into(),
        };
        let at = at.map_or(String::new(), |at| format!(" at {at}"));
        let event = self.event.iter().map(|(kind, [x, y])| format!("{kind}({}, {}){at}", term(x), term(y)));
        let tests = self.tests.iter().map(|test| match test {
            Test::Differ(x, y) => format!("{x} != {y}"),
            Test::Either(x, y, z) => format!("{x} == {y} || {x} == {z}"),
            Test::Below(x, limit) => format!("{x} < {limit}"),
            Test::SumBelow(x, limit) => format!("{x} + 1 <= {limit}"),
            Test::On(x) => format!("On({x})"),
            Test::Off(x) => format!("not On({x})"),
            Test::Alive(x) => format!("Person({x})"),
            Test::Every(period) => format!("now % {period} == 0"),
        });
        event.chain(tests).collect::<Vec<_>>().join(", ")
    }
}

fn joined(bodies: Vec<String>, word: &str) -> String {
    match &bodies[..] {
        [only] => only.clone(),
        _ => bodies.iter().map(|body| format!("{{ {body} }}")).collect::<Vec<_>>().join(word),
    }
}

impl Part {
    /// The variables that every alternative has in its event.
    pub fn exports(&self) -> BTreeSet<Var> {
        self.ways.iter().map(Body::event_vars).reduce(|a, b| &a & &b).unwrap()
    }
}

fn list(vars: &[Var]) -> String {
    vars.iter().map(Var::to_string).collect::<Vec<_>>().join(", ")
}

impl Stage {
    fn source(&self, opens: bool) -> String {
        let part = |part: &Part| joined(part.ways.iter().map(|way| way.source(Some(part.at))).collect(), " or ");
        let words = [
            (!opens).then(|| "then".to_string()),
            self.first.then(|| "first".into()),
            (self.times > 1).then(|| format!("at least {} times", self.times)),
            Some(joined(self.parts.iter().map(part).collect(), " and ")),
            (self.after != 1).then(|| format!("after {}", self.after)),
            self.within.map(|ticks| format!("within {ticks}")),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Pattern {
    pub fn source(&self) -> String {
        let mut text = format!("pattern {}({})", self.name, list(&self.head));
        text.extend(self.within.map(|ticks| format!(" within {ticks}")));
        text.extend((!self.once.is_empty()).then(|| format!(" once per {}", list(&self.once))));
        text += if self.while_alive { " while alive {\n" } else { " {\n" };
        for (index, stage) in self.stages.iter().enumerate() {
            text += &format!("    {};\n", stage.source(index == 0));
            for guard in self.guards.iter().filter(|guard| guard.from == index) {
                let body = joined(guard.ways.iter().map(|way| way.source(None)).collect(), " or ");
                let until =
                    (guard.until > index + 1).then(|| format!(" until {}", self.stages[guard.until].parts[0].at));
                text += &format!("    unless {body}{};\n", until.unwrap_or_default());
            }
        }
        text + "}\n"
    }
}

impl History {
    /// Nothing in it runs without an event, so a tick in which nothing is due is skipped.
    pub fn source(&self) -> String {
        let mut text =
            "event A(x: int, y: int);\nevent B(x: int, y: int);\nrelation On(x: int);\nexistent Person(id: int);\n"
                .to_string();
        let mut schedule = |head: String, tick: i64| {
            text +=
                &if tick == 0 { format!("initially {head};\n") } else { format!("initially {head} after {tick};\n") };
        };
        self.events.iter().for_each(|(tick, kind, [x, y])| schedule(format!("{kind}({x}, {y})"), *tick));
        for (value, ticks) in &self.on {
            schedule(format!("start On({value})"), ticks.start);
            schedule(format!("end On({value})"), ticks.end);
        }
        for (id, death) in self.deaths.iter().enumerate() {
            schedule(format!("start Person({id})"), 0);
            death.iter().for_each(|&tick| schedule(format!("end Person({id})"), tick));
        }
        text
    }

    pub fn is_on(&self, value: i64, tick: i64) -> bool {
        self.on.iter().any(|(on, ticks)| *on == value && ticks.contains(&tick))
    }

    pub fn is_alive(&self, id: i64, tick: i64) -> bool {
        self.deaths[id as usize].is_none_or(|death| tick < death)
    }
}
