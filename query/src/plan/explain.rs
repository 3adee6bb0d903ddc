//! A plan as text, for people who tune their programs.

use super::{Gives, Narrowing, Operation, Plan, Purpose, Scan, Source, Step};
use crate::program::{Change, Chooser, Expr, Node, Program, VarId};
use crate::source::Sources;
use crate::value::Ty;

impl Plan {
    /// One line for each step, with nested bodies indented.
    pub fn explain(&self, program: &Program, sources: &Sources) -> String {
        let mut explainer = Explainer { plan: self, program, sources, text: String::new() };
        explainer.steps(&self.steps, 0);
        explainer.text
    }
}

struct Explainer<'a> {
    plan: &'a Plan,
    program: &'a Program,
    sources: &'a Sources,
    text: String,
}

impl Explainer<'_> {
    fn steps(&mut self, steps: &[Step], depth: usize) {
        for step in steps {
            self.line(depth, &self.describe(&step.operation));
            let Operation::Nested(nested) = &step.operation else { continue };
            for (at, body) in nested.bodies.iter().enumerate() {
                if at > 0 {
                    self.line(
                        depth,
                        if matches!(nested.purpose, Purpose::Any { first: true, .. }) { "else" } else { "or" },
                    );
                }
                self.steps(body, depth + 1);
            }
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(depth));
    }

    fn describe(&self, operation: &Operation) -> String {
        match operation {
            Operation::Scan(scan) => self.scan(scan),
            // A test that the planner has folded into a score has no `if` in the source.
            Operation::Bind(var, expr @ Expr { node: Node::If(parts), .. })
                if parts[2].span == expr.span && parts[0].span != expr.span =>
            {
                format!("compute {} = {} where {}", self.names([*var]), self.quote(expr), self.quote(&parts[0]))
            }
            Operation::Bind(var, Expr { node: Node::Const(word), ty: Ty::BOOL, .. }) => {
                format!("compute {} = {}", self.names([*var]), *word != 0)
            }
            Operation::Bind(var, expr) => format!("compute {} = {}", self.names([*var]), self.quote(expr)),
            Operation::Test(expr) => format!("filter {}", self.quote(expr)),
            Operation::Decay { out, .. } => format!("decay {}", self.names([*out])),
            Operation::Range { var, .. } => format!("count through a range -> {}", self.names([*var])),
            Operation::List(var, items) => format!("each of {} values -> {}", items.len(), self.names([*var])),
            Operation::Nested(nested) => {
                let what = match &nested.purpose {
                    Purpose::Exists(true) => "exists".into(),
                    Purpose::Exists(false) => "not".into(),
                    Purpose::Any { .. } => "distinct".into(),
                    Purpose::Aggregate { fold, .. } => {
                        format!("{fold:?}").to_lowercase().replace("distinct", " distinct")
                    }
                    Purpose::Choice { rule, .. } => String::from(match rule {
                        Chooser::Best { greatest: true, .. } => "argmax",
                        Chooser::Best { .. } => "argmin",
                        Chooser::Pick { .. } => "pick",
                        Chooser::Pair { .. } => "pair",
                        Chooser::Assign { .. } => "assign",
                    }),
                };
                let each = self.part(" for each ", nested.shared.iter().copied());
                let but = self.part(" except ", nested.exception);
                format!("{what}{each}{but}{}", self.part(" -> ", operation.binds()))
            }
        }
    }

    fn scan(&self, scan: &Scan) -> String {
        let name = scan.source.ty().map_or("partial matches", |ty| &self.program.ty(ty).name);
        let suffix = |change| match change {
            Change::Occur => "",
            Change::Start => ".start",
            Change::End => ".end",
            Change::Update(_) => ".change",
            Change::Expire => ".expire",
        };
        let table = match scan.source {
            Source::State(_) | Source::Given => name.to_string(),
            Source::Event(_, change) | Source::Fresh(_, change) => format!("{name}{}", suffix(change)),
            Source::Log(_, change) => format!("the history of {name}{}", suffix(change)),
            Source::Lifetimes(_) => format!("the lifetimes of {name}"),
            Source::Inside(..) => format!("every {name} inside"),
            Source::Versions(_) => format!("the versions of {name}"),
        };
        let verb = match scan.gives {
            Gives::Each if scan.keys.is_empty() => "scan",
            Gives::Each => "look up",
            Gives::Present => "keep if in",
            Gives::Absent => "drop if in",
            Gives::Count(_) => "count",
        };
        let by = self.part(" by ", scan.keys.iter().map(|&(_, var)| var));
        let gives = self.part(" -> ", Operation::Scan(scan.clone()).binds());
        let narrowed = scan.narrowing.as_deref().map_or(String::new(), |it| self.narrowing(it));
        format!("{verb} {table}{by}{}{narrowed}{gives}", self.part(" as of ", scan.as_of))
    }

    fn narrowing(&self, narrowing: &Narrowing) -> String {
        let name = |expr: &Expr| expr.as_var().map_or_else(|| self.quote(expr), |var| self.names([var]));
        let by = narrowing.equal.iter().map(|[of_row, _]| of_row).chain(&narrowing.order).chain(&narrowing.reach);
        let end = narrowing.search.map_or("", |it| if it.from_last { " from the last" } else { " from the first" });
        format!(" narrowed by {}{end}", by.map(name).collect::<Vec<_>>().join(", "))
    }

    fn part(&self, lead: &str, vars: impl IntoIterator<Item = VarId>) -> String {
        let names = self.names(vars);
        if names.is_empty() { names } else { format!("{lead}{names}") }
    }

    fn names(&self, vars: impl IntoIterator<Item = VarId>) -> String {
        let name = |var: VarId| match &*self.plan.vars[var.index()].name {
            "" => format!("#{}", var.0),
            name => name.into(),
        };
        vars.into_iter().map(name).collect::<Vec<_>>().join(", ")
    }

    fn quote(&self, expr: &Expr) -> String {
        self.sources.text(expr.span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
