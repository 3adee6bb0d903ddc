//! What atoms and expressions read: facts and random draws.

use whilom_query::program::{Arg, Atom, Change, Draw, DrawKind, Expr, Feature, Kind, Node, Read};
use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{ESCHATON, NONE, Ty, TypeId, Word};

use super::probe::{Binding, Probe};
use super::words::{rounded, source};
use super::{Fact, Reason, Reasons};
use crate::error::Error;
use crate::world::Viewer;

impl Probe<'_, '_> {
    /// The fact that an atom asks for, as far as it is known. There is none for a clock, or in a tick that it cannot see.
    pub fn fact_of(&mut self, atom: &Atom, known: &Binding) -> Result<Option<Fact>, Error> {
        let (program, vantage) = (self.inquiry.program.clone(), self.vantage);
        let mut row = atom.args.iter().map(|arg| self.argument(arg, known)).collect::<Result<Vec<_>, _>>()?;
        let (change, tick) = match &atom.read {
            Read::State => (None, Some(vantage.state_tick())),
            Read::Event(change) => (Some(*change), Some(vantage.tick)),
            Read::Past(change, tick) => (Some(*change), self.argument(tick, known)?),
            Read::AsOf(tick) => (None, Some(self.value(tick, known)?.unwrap_or(NONE))),
            Read::During(start, _) => (Some(Change::Start), self.argument(start, known)?),
            Read::Inside(..) => return Ok(None),
            Read::Ever => {
                row[program.ty(atom.ty).identity()..].fill(None);
                (Some(Change::Start), None)
            }
        };
        let fact =
            Fact { ty: atom.ty, change, row, tick: tick.unwrap_or(vantage.finished()), is_exact: tick.is_some() };
        let is_seen =
            matches!(atom.read, Read::State | Read::Event(_)) || (0..=vantage.finished()).contains(&fact.tick);
        Ok(Some(fact).filter(|_| is_seen && !matches!(program.ty(atom.ty).kind, Kind::Clock(_))))
    }

    /// What an atom that has no solution lacks.
    pub fn unmet(&mut self, atom: &Atom, wanted: &Binding) -> Result<Option<Reason>, Error> {
        let Some(fact) = self.fact_of(atom, wanted)? else { return Ok(None) };
        let (inquiry, first) = (&mut *self.inquiry, if fact.is_exact { fact.tick } else { 0 });
        let starts =
            if let Read::During(..) = atom.read { inquiry.changed(&fact, Change::Start, first)? } else { vec![] };
        let Some(start) = starts.first() else {
            let reason = inquiry.cite(fact, "");
            return Ok(Some(Reason { text: format!("no {}", reason.text), ..reason }));
        };
        let ends = Fact { change: Some(Change::End), tick: self.vantage.finished(), ..fact };
        let end = inquiry.changed(&ends, Change::End, start.tick + 1)?.pop();
        let both = [Some((start, Change::Start)), end.as_ref().map(|it| (it, Change::End))].into_iter().flatten();
        let both: Vec<Reason> =
            both.map(|(it, change)| inquiry.cite(inquiry.fact_about(it, Some(change)), "")).collect();
        Ok(Some(Reason::new("it started, and its end is not the one asked for").with(both)))
    }

    fn argument(&mut self, arg: &Arg, known: &Binding) -> Result<Option<Word>, Error> {
        match arg {
            Arg::Any => Ok(None),
            Arg::Bind(var) => Ok(known.get(var).copied()),
            Arg::Is(expr) => self.value(expr, known),
        }
    }

    /// What some expressions read, in the branches that they take.
    pub fn reads<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, known: &Binding) -> Reasons {
        let mut reasons = vec![];
        for expr in exprs {
            let taken = self.taken(expr, known)?;
            reasons.extend(self.reads(taken, known)?);
            if matches!(expr.node, Node::Feature(..) | Node::Lookup { .. } | Node::Draw(..) | Node::Noise(_))
                || matches!(expr.node, Node::Extern(..))
            {
                reasons.extend(self.read(expr, known)?);
            }
        }
        Ok(reasons)
    }

    /// The expressions inside one that are evaluated.
    fn taken<'e>(&mut self, expr: &'e Expr, known: &Binding) -> Result<Vec<&'e Expr>, Error> {
        let parts = expr.children();
        let goes_on_at = match expr.node {
            Node::If(_) => {
                return Ok(vec![&parts[0], &parts[if self.value(&parts[0], known)? == Some(1) { 1 } else { 2 }]]);
            }
            Node::And(_) => 1,
            Node::Or(_) => 0,
            Node::Otherwise(_) => NONE,
            _ => return Ok(parts.iter().collect()),
        };
        let goes_on = self.value(&parts[0], known)? == Some(goes_on_at);
        Ok(parts[..1 + usize::from(goes_on)].iter().collect())
    }

    fn read(&mut self, expr: &Expr, known: &Binding) -> Result<Option<Reason>, Error> {
        let operands = expr.children().iter().map(|it| self.value(it, known)).collect::<Result<Option<Vec<_>>, _>>()?;
        let Some((operands, value)) = operands.filter(|it| !it.contains(&NONE)).zip(self.value(expr, known)?) else {
            return Ok(None);
        };
        let (written, shown) = (source(self.sources, expr.span), self.inquiry.value(expr.ty, value));
        Ok(Some(match &expr.node {
            Node::Feature(ty, feature, _) => return self.feature(expr, (*ty, *feature), operands[0], value, known),
            Node::Lookup { ty, .. } => {
                let fact = Fact::of_lookup(&self.inquiry.program, *ty, &operands, self.vantage.state_tick());
                self.inquiry.cite(fact, &format!(" is {shown}"))
            }
            Node::Draw(DrawKind::Chance, draw, _) => self.chance(expr, draw, &operands, known)?,
            Node::Draw(..) => Reason::new(format!("`{written}` drew {shown}")),
            Node::Extern(..) if value == NONE => Reason::new(format!("the host gave no value for `{written}`")),
            Node::Extern(..) => Reason::new(format!("the host answered {shown} to `{written}`")),
            _ => Reason::new(format!("`{written}` is {shown}")),
        }))
    }

    fn chance(&mut self, expr: &Expr, draw: &Draw, operands: &[Word], known: &Binding) -> Result<Reason, Error> {
        // A chance holds when the uniform draw from the same hash is under its odds.
        let bound = |float| Expr { node: Node::Const(from_float(float)), ty: Ty::FLOAT, span: expr.span };
        let node = Node::Draw(DrawKind::Uniform, draw.clone(), vec![bound(0.0), bound(1.0)]);
        let drawn = self.value(&Expr { node, ty: Ty::FLOAT, span: expr.span }, known)?.map_or(f64::NAN, to_float);
        let odds = match *operands {
            [odds, ticks] => 1.0 - (1.0 - to_float(odds).min(1.0)).powf(1.0 / to_float(ticks)),
            _ => to_float(operands[0]),
        };
        let verdict = if self.value(expr, known)? == Some(1) { "under" } else { "not under" };
        let written = source(self.sources, expr.span);
        Ok(Reason::new(format!("`{written}` drew {}, which is {verdict} {}", rounded(drawn), rounded(odds))))
    }

    /// A feature as a fact: as it stands, as it is being started, or as it was last.
    fn feature(
        &mut self,
        expr: &Expr,
        (ty, feature): (TypeId, Feature),
        id: Word,
        value: Word,
        known: &Binding,
    ) -> Result<Option<Reason>, Error> {
        let mut tick_of = |feature| {
            let node = Node::Feature(ty, feature, Box::new(expr.children()[0].clone()));
            self.value(&Expr { node, ty: Ty::INT.or_none(), span: expr.span }, known)
        };
        let Some((start, end)) = tick_of(Feature::Start)?.zip(tick_of(Feature::End)?) else { return Ok(None) };
        let seen = self.vantage.state_tick();
        let (change, tick) = match feature {
            Feature::End if end != ESCHATON => (Some(Change::End), end),
            Feature::Start => (Some(Change::Start), start),
            _ if start > seen && self.vantage.viewer != Viewer::Query => (Some(Change::Start), start),
            _ => (None, seen.min(end - 1)),
        };
        let mut fact = Fact::of(&self.inquiry.program, ty, change, &[id], tick);
        if let Feature::Column(column) = feature {
            fact.row[column] = Some(value);
        }
        Ok(Some(self.inquiry.cite(fact, "")))
    }
}
