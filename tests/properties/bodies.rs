//! Random bodies over the types of [`crate::worlds`]. They use only what a view may, and raise no errors.

use crate::dice::Dice;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Sim,
    Int,
    Text,
}

use Sort::{Int, Sim, Text};

/// Variables begin with `_`, so that a query shows only the columns that it adds.
pub type Scope = Vec<(String, Sort)>;

const STATES: [(&str, &[Sort]); 8] = [
    ("Sim", &[Sim, Int, Text]),
    ("Sim", &[Sim]),
    ("Knows", &[Sim, Sim]),
    ("Works", &[Sim, Int]),
    ("Wed", &[Sim, Sim]),
    ("Note", &[Int, Text]),
    ("Debt", &[Sim, Sim, Int]),
    ("Hot", &[Sim]),
];
const EVENTS: [(&str, &[Sort]); 6] = [
    ("Talk", &[Sim, Sim, Int]),
    ("Sim.end", &[Sim, Int]),
    ("Sim.change", &[Sim, Int]),
    ("Knows.start", &[Sim, Sim]),
    ("Knows.expire", &[Sim, Sim]),
    ("Works.end", &[Sim, Int]),
];

pub struct Writer {
    pub dice: Dice,
    /// The views that bodies may read, each with its columns.
    pub views: Vec<(String, Vec<Sort>)>,
    named: usize,
}

impl Writer {
    pub fn new(dice: Dice) -> Writer {
        Writer { dice, views: vec![], named: 0 }
    }

    /// A body, and the variables that it binds.
    pub fn body(&mut self) -> (String, Scope) {
        let mut scope = vec![];
        let mut body = self.conditions(&mut scope, 2);
        if let Some(int) = self.bound(&scope, Int).filter(|_| self.dice.one_in(4)) {
            body += &format!(", now - {int} {} {}", self.dice.pick(&["<", "<=", ">", ">="]), self.dice.below(12));
        }
        (body, scope)
    }

    fn fresh(&mut self, scope: &mut Scope, sort: Sort) -> String {
        self.named += 1;
        scope.push((format!("_v{}", self.named), sort));
        format!("_v{}", self.named)
    }

    fn bound(&mut self, scope: &Scope, sort: Sort) -> Option<String> {
        let names: Vec<String> = scope.iter().filter(|it| it.1 == sort).map(|it| it.0.clone()).collect();
        (!names.is_empty()).then(|| self.dice.pick(&names))
    }

    fn conditions(&mut self, scope: &mut Scope, depth: usize) -> String {
        let mut all = vec![self.atom(scope)];
        (0..self.dice.below(2 + depth)).for_each(|_| all.push(self.condition(scope, depth)));
        all.join(", ")
    }

    fn condition(&mut self, scope: &mut Scope, depth: usize) -> String {
        match self.dice.below(if depth == 0 { 5 } else { 11 }) {
            0 | 1 => self.atom(scope),
            2 => format!("{} {} {}", self.int(scope), self.dice.pick(&["==", "!=", "<", ">="]), self.int(scope)),
            3 => {
                let value = self.int(scope);
                format!("{} = {value}", self.fresh(scope, Int))
            }
            4 => {
                let values = if self.dice.one_in(2) { "0..3".into() } else { format!("[1, {}]", self.int(scope)) };
                format!("{} in {values}", self.fresh(scope, Int))
            }
            5 => format!("not {{ {} }}", self.conditions(&mut scope.clone(), depth - 1)),
            6 | 7 => {
                let fold = self.dice.pick(&["count", "sum", "min", "max"]);
                let (body, value) = self.scored(&mut scope.clone(), depth);
                let fold = if self.dice.one_in(4) { "count".into() } else { format!("{fold}({value})") };
                format!("{} = {fold} {{ {body} }} ?? 0", self.fresh(scope, Int))
            }
            8 => {
                let choice = self.dice.pick(&["argmax", "argmin"]);
                let (body, score) = self.scored(scope, depth);
                format!("{choice}({score}{}) {{ {body} }}", self.dice.pick(&["", "", ", 2"]))
            }
            _ => {
                let branches = [(); 2].map(|()| self.scored(&mut scope.clone(), depth));
                let out = self.fresh(scope, Int);
                branches
                    .map(|(body, value)| format!("{{ {body}, {out} = {value} }}"))
                    .join(self.dice.pick(&[" or ", " else "]))
            }
        }
    }

    fn scored(&mut self, scope: &mut Scope, depth: usize) -> (String, String) {
        (self.conditions(scope, depth - 1), self.int(scope))
    }

    fn int(&mut self, scope: &Scope) -> String {
        let (int, sim, other) = (self.bound(scope, Int), self.bound(scope, Sim), self.bound(scope, Sim));
        match (self.dice.below(9), int, sim.zip(other)) {
            (0, _, Some((sim, _))) => format!("{sim}.mood"),
            (1, _, Some((a, b))) => format!("Debt[{a}, {b}]"),
            (2, _, Some((sim, _))) => format!("(Works[{sim}] ?? {sim}.pal.id ?? 0)"),
            (3, Some(int), _) => format!("({int} + {}) % 3", self.int(scope)),
            (4, Some(int), _) => format!("(if {int} != 0 then 6 / {int} else {})", self.int(scope)),
            (5..=7, Some(int), _) => int,
            _ => self.dice.below(4).to_string(),
        }
    }

    fn atom(&mut self, scope: &mut Scope) -> String {
        let way = self.dice.below(10);
        let (name, sorts) = match way {
            0 => Some(self.dice.pick(&EVENTS)).map(|(name, sorts)| (name.to_string(), sorts.to_vec())).unwrap(),
            _ if !self.views.is_empty() && self.dice.one_in(4) => self.dice.pick(&self.views),
            _ => Some(self.dice.pick(&STATES)).map(|(name, sorts)| (name.to_string(), sorts.to_vec())).unwrap(),
        };
        let tick = self.int(scope);
        let args: Vec<String> = sorts.iter().map(|&sort| self.argument(scope, sort)).collect();
        let time = match way {
            0 if self.dice.one_in(2) => " at _".into(),
            0 => format!(" at {}", self.fresh(scope, Int)),
            1 => format!(" at {tick}"),
            2 if name != "Debt" && self.dice.one_in(2) => " at _".into(),
            2 if name != "Debt" => format!(" during ({}, _)", self.fresh(scope, Int)),
            _ => String::new(),
        };
        format!("{name}({}){time}", args.join(", "))
    }

    fn argument(&mut self, scope: &mut Scope, sort: Sort) -> String {
        match (self.dice.below(8), self.bound(scope, sort)) {
            (0, _) => "_".into(),
            (1, _) if sort == Int => self.int(scope),
            (2..=4, Some(bound)) => bound,
            _ => self.fresh(scope, sort),
        }
    }
}

/// The body with up to three of its variables as the columns `c0`, `c1` and `c2`; and those columns.
pub fn with_columns(body: &str, scope: &Scope, dice: &mut Dice) -> (String, Vec<Sort>) {
    if scope.is_empty() {
        return (format!("{body}, c0 = 0"), vec![Int]);
    }
    let chosen: Scope = (0..=dice.below(3)).map(|_| dice.pick(scope)).collect();
    let binds: String = chosen.iter().enumerate().map(|(at, (name, _))| format!(", c{at} = {name}")).collect();
    (format!("{body}{binds}"), chosen.into_iter().map(|it| it.1).collect())
}
