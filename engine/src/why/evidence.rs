//! What one solution of a body rests on, condition by condition.

use whilom_query::program::{Aggregate, Arg, Atom, Body, Choice, Chooser, Cond, Expr, Fold, Kind, Node, Read};
use whilom_query::source::Span;
use whilom_query::value::Ty;
use whilom_query::value::scalar::Op;

use super::probe::{Binding, Probe, before};
use super::words::{and_more, counted, source};
use super::{MOST_SHOWN, Reason, Reasons};
use crate::error::Error;

/// Where a condition is, or else the first one inside it.
pub(super) fn span_of(cond: &Cond) -> Option<Span> {
    match cond {
        Cond::Atom(atom) => Some(atom.span),
        Cond::Aggregate(aggregate) => Some(aggregate.span),
        Cond::Choice(choice) => Some(choice.span),
        Cond::Not(_) | Cond::Any { .. } => cond.bodies().iter().flatten().find_map(span_of),
        _ => cond.exprs().first().map(|expr| expr.span),
    }
}

impl Probe<'_, '_> {
    /// `solution` has every variable that the body binds.
    pub fn evidence(&mut self, body: &[Cond], solution: &Binding) -> Reasons {
        let mut all: Vec<Reason> = vec![];
        for cond in body {
            for reason in self.evidence_of(cond, solution)? {
                if !all.iter().any(|it| it.text == reason.text) {
                    all.push(reason);
                }
            }
        }
        Ok(all)
    }

    /// The evidence of a body's smallest solution among those that agree with what is known, if it has any.
    pub fn evidence_knowing(&mut self, body: &[Cond], known: &Binding) -> Result<Option<Vec<Reason>>, Error> {
        self.solve_knowing(body, known)?.first().map(|solution| self.evidence(body, &solution)).transpose()
    }

    fn evidence_of(&mut self, cond: &Cond, solution: &Binding) -> Reasons {
        let reads = self.reads(cond.exprs(), solution)?;
        Ok(match cond {
            Cond::Atom(atom) => [reads, vec![self.matched(atom, solution)?]].concat(),
            Cond::Test(Expr { node: Node::Draw(..) | Node::Const(_), .. }) => reads,
            Cond::Test(test) => vec![Reason::new(self.test(test, solution)?).with(reads)],
            Cond::Bind(..) | Cond::Range { .. } | Cond::List(..) => reads,
            Cond::Not(body) => vec![self.lacking(cond, body, solution)?],
            Cond::Any { branches, .. } => {
                let mut held = branches.iter().filter_map(|it| self.evidence_knowing(it, solution).transpose());
                held.next().transpose()?.unwrap_or_default()
            }
            Cond::Aggregate(aggregate) => self.aggregate(aggregate, solution)?.into_iter().collect(),
            Cond::Choice(choice) => vec![self.chosen(choice, solution)?],
        })
    }

    /// A body with a variable for each `_` that tells an atom's rows apart, so that its solutions name their rows.
    pub fn filled_in(&mut self, body: &[Cond]) -> Body {
        body.iter()
            .map(|it| if let Cond::Atom(atom) = it { Cond::Atom(self.filled(atom)) } else { it.clone() })
            .collect()
    }

    fn filled(&mut self, atom: &Atom) -> Atom {
        let (program, mut filled) = (self.inquiry.program.clone(), atom.clone());
        let def = program.ty(atom.ty);
        let tick = if let Read::Past(_, tick) | Read::During(tick, _) = &mut filled.read { Some(tick) } else { None };
        let columns = filled.args.iter_mut().zip(def.columns.iter().map(|it| it.ty)).take(def.identity());
        for (arg, ty) in columns.chain(tick.map(|tick| (tick, Ty::INT))).filter(|(arg, _)| matches!(arg, Arg::Any)) {
            *arg = Arg::Bind(self.temporary(ty));
        }
        filled
    }

    /// The row that an atom matched.
    fn matched(&mut self, atom: &Atom, solution: &Binding) -> Result<Reason, Error> {
        let (program, filled) = (self.inquiry.program.clone(), self.filled(atom));
        let def = program.ty(atom.ty);
        let whole = self.solve_knowing(&[Cond::Atom(filled.clone())], solution)?.first();
        let Some(mut fact) = self.fact_of(&filled, whole.as_ref().unwrap_or(solution))? else {
            return Ok(Reason::new(format!("`{}`", source(self.sources, atom.span))));
        };
        let is_value = matches!(def.kind, Kind::Affinity(_)) && fact.change.is_none();
        let value = fact.row.last_mut().filter(|_| is_value).and_then(Option::take);
        let remark = value.map(|word| format!(" is {}", self.inquiry.value(def.columns[def.identity()].ty, word)));
        Ok(self.inquiry.cite(fact, &remark.unwrap_or_default()))
    }

    /// A test as it is written, and a comparison with its two sides.
    pub fn test(&mut self, test: &Expr, known: &Binding) -> Result<String, Error> {
        let written = format!("`{}`", source(self.sources, test.span));
        let Node::Apply(op, operands) = &test.node else { return Ok(written) };
        let signs: &[&str] = match op {
            Op::Eq => &[" == "],
            Op::Ne => &[" != "],
            Op::Lt => &[" < "],
            Op::Le => &[" <= "],
            Op::Gt => &[" > "],
            Op::Ge => &[" >= "],
            Op::Within { inclusive: true } => &[" in ", "..=", " step "],
            Op::Within { inclusive: false } => &[" in ", "..", " step "],
            _ => return Ok(written),
        };
        let mut sides = String::new();
        for (operand, sign) in operands.iter().zip([&""].into_iter().chain(signs)) {
            let Some(word) = self.value(operand, known)? else { return Ok(written) };
            sides += &format!("{sign}{}", self.inquiry.value(operand.ty, word));
        }
        Ok(format!("{written}, which is {sides}"))
    }

    /// A `not` that holds.
    fn lacking(&mut self, cond: &Cond, body: &[Cond], solution: &Binding) -> Result<Reason, Error> {
        if let [Cond::Atom(atom)] = body
            && let Some(fact) = self.fact_of(atom, solution)?
        {
            let reason = self.inquiry.cite(fact, "").aside();
            return Ok(Reason { text: format!("no {}", reason.text), ..reason });
        }
        Ok(Reason::new(format!("`{}`", self.written(cond))))
    }

    /// An aggregate's value, with the first of its solutions or the one that is its extreme.
    pub fn aggregate(&mut self, aggregate: &Aggregate, solution: &Binding) -> Result<Option<Reason>, Error> {
        if aggregate.guard.is_some_and(|guard| solution.get(&guard) != Some(&1)) {
            return Ok(None);
        }
        let body = self.filled_in(&aggregate.body);
        let (result, all) = (solution[&aggregate.out], self.solve_knowing(&body, solution)?);
        let extreme = aggregate.value.filter(|_| matches!(aggregate.fold, Fold::Min | Fold::Max));
        let shown: Vec<Binding> = match extreme {
            Some(var) => all.iter().filter(|it| it[&var] == result).take(1).collect(),
            None => all.iter().take(MOST_SHOWN).collect(),
        };
        let mut reason = Reason::new(format!(
            "`{}` is {}, over {}",
            source(self.sources, aggregate.span),
            self.inquiry.value(self.vars[aggregate.out.index()].ty, result),
            counted(all.len(), "solution"),
        ));
        for each in &shown {
            reason.because.extend(self.evidence(&body, each)?);
        }
        Ok(Some(reason.with(and_more(all.len(), shown.len(), "solution").filter(|_| extreme.is_none()))))
    }

    /// A choice that kept this solution.
    pub fn chosen(&mut self, choice: &Choice, solution: &Binding) -> Result<Reason, Error> {
        let candidates = self.solve_knowing(&choice.body, &before(&choice.body, solution))?.distinct().len();
        let whole = self.solve_knowing(&choice.body, solution)?.first().unwrap_or_else(|| solution.clone());
        let verb = if matches!(choice.rule, Chooser::Pick { .. }) { "drew" } else { "chose" };
        let text = format!(
            "`{}` {verb} {}{} from {}",
            source(self.sources, choice.span),
            self.show(&choice.binds, solution),
            self.merit(choice, &whole),
            counted(candidates, "candidate"),
        );
        Ok(Reason::new(text).with(self.evidence(&choice.body, &whole)?))
    }

    /// ` (score 7)`, if the choice has scores or weights.
    pub fn merit(&mut self, choice: &Choice, candidate: &Binding) -> String {
        let noun = if matches!(choice.rule, Chooser::Pick { .. }) { "weight" } else { "score" };
        let merit =
            choice.rule.inside().first().and_then(|var| Some((self.vars[var.index()].ty, *candidate.get(var)?)));
        merit.map_or_else(String::new, |(ty, word)| format!(" ({noun} {})", self.inquiry.value(ty, word)))
    }

    /// A condition as near to its source as what is left of it allows.
    pub fn written(&self, cond: &Cond) -> String {
        let (text, name) = (|span| source(self.sources, span), |at: usize| &self.vars[at].name);
        let body = |body: &[Cond]| {
            let is_lifted = |cond: &&Cond| {
                matches!(cond, Cond::Bind(..) | Cond::Aggregate(_)) && name(cond.binds()[0].index()).is_empty()
            };
            let mut parts: Vec<String> =
                body.iter().filter(|it| !is_lifted(it)).take(5).map(|it| self.written(it)).collect();
            parts.iter_mut().skip(4).for_each(|last| *last = "…".into());
            parts.join(", ")
        };
        let bound = |sign: &str, right: String| match name(cond.binds()[0].index()).as_str() {
            "" => right,
            name => format!("{name} {sign} {right}"),
        };
        match cond {
            Cond::Atom(Atom { span, .. }) | Cond::Test(Expr { span, .. }) => text(*span),
            Cond::Choice(choice) => text(choice.span),
            Cond::Bind(_, expr) => bound("=", text(expr.span)),
            Cond::Aggregate(aggregate) => bound("=", text(aggregate.span)),
            Cond::Range { bounds, inclusive, .. } => bound(
                "in",
                format!("{}{}{}", text(bounds[0].span), if *inclusive { "..=" } else { ".." }, text(bounds[1].span)),
            ),
            Cond::List(_, items) => match &items[..] {
                [first, .., last] if first.span == last.span => bound("in", text(first.span)),
                [first, _, ..] => bound("in", format!("[{}, …]", text(first.span))),
                _ => bound("in", format!("[{}]", items.iter().map(|it| text(it.span)).collect::<String>())),
            },
            Cond::Not(inner) if matches!(inner[..], [Cond::Atom(_) | Cond::Any { .. }]) => {
                format!("not {}", body(inner))
            }
            Cond::Not(inner) => format!("not {{ {} }}", body(inner)),
            Cond::Any { branches, first, .. } => {
                let mut shown: Vec<String> = branches.iter().take(2).map(|it| format!("{{ {} }}", body(it))).collect();
                shown.extend((branches.len() > 2).then(|| "…".into()));
                shown.join(if *first { " else " } else { " or " })
            }
        }
    }
}
