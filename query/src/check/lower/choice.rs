//! Choices: `argmax`, `argmin`, `pick`, `pair` and `assign`.

use super::scope::Entry;
use super::{Checked, Lower, Mode, refuse};
use crate::program::{Choice, Chooser, Cond, Draw, VarId};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Name};
use crate::value::Base;

impl Lower<'_> {
    pub(super) fn choice(&mut self, name: &Name, args: &[ast::Expr], body: &[ast::Cond], span: Span) -> Checked<()> {
        let word = &*name.text;
        self.may_choose(name, args.len())?;
        let draw = (word == "pick").then(|| self.draw("`pick`", name.span)).transpose()?;
        let keep = args.get(1).filter(|_| word.starts_with("arg"));
        let keep = keep.map(|keep| self.held(keep, Base::Int, "the number to keep")).transpose()?;
        let (rule, inner) = self.inner(|this| {
            this.conditions(body);
            this.chooser(word, args, draw, keep)
        })?;
        let binds = inner.entries.iter().filter_map(Entry::var).collect();
        for entry in inner.entries {
            self.may_bind(&entry.name, span)?;
            self.scope.entries.push(entry);
        }
        self.scope.retire(vec![], inner.locals);
        self.scope.ended.extend(inner.ended);
        self.emit(Cond::Choice(Box::new(Choice { body: inner.body, binds, rule, span })));
        Ok(())
    }

    fn may_choose(&self, Name { text, span }: &Name, arguments: usize) -> Checked<()> {
        let (counts, usual) = match &**text {
            "pick" => (0..=1, "`pick { ... }` or `pick(weight) { ... }`".into()),
            "pair" => (3..=3, "`pair(a, b, score) { ... }`".into()),
            "assign" => (4..=5, "`assign(a, b, score, room) { ... }`, with a size after the room if needed".into()),
            _ => (1..=2, format!("`{text}(score) {{ ... }}` or `{text}(score, k) {{ ... }}`")),
        };
        if !counts.contains(&arguments) {
            return refuse(*span, format!("`{text}` has the wrong number of arguments"), format!("write {usual}"));
        }
        if self.mode == Mode::View && matches!(&**text, "pair" | "assign") {
            return refuse(*span, format!("a view cannot use `{text}`"), "use it in a rule, and store what it chooses");
        }
        Ok(())
    }

    /// Reads the arguments that belong inside the body.
    fn chooser(&mut self, word: &str, args: &[ast::Expr], draw: Option<Draw>, keep: Option<VarId>) -> Checked<Chooser> {
        if let Some(draw) = draw {
            let weight = args.first().map(|weight| self.held(weight, Base::Float, "a weight")).transpose()?;
            return Ok(Chooser::Pick { weight, draw });
        }
        Ok(match word {
            "pair" => {
                let sides = self.siblings(&args[..2], None)?;
                let sides: Vec<VarId> =
                    self.alike(sides, "the sides of `pair`")?.0.into_iter().map(|side| self.hold(side)).collect();
                Chooser::Pair { sides: [sides[0], sides[1]], score: self.held_any(&args[2])? }
            }
            "assign" => Chooser::Assign {
                guest: self.tuple(&args[0])?,
                host: self.tuple(&args[1])?,
                score: self.held_any(&args[2])?,
                room: self.held(&args[3], Base::Int, "the room of `assign`")?,
                size: args.get(4).map(|size| self.held(size, Base::Int, "the size of `assign`")).transpose()?,
            },
            _ => Chooser::Best { score: self.held_any(&args[0])?, greatest: word == "argmax", keep },
        })
    }

    fn held(&mut self, expr: &ast::Expr, base: Base, place: &str) -> Checked<VarId> {
        self.typed(expr, base, place).map(|value| self.hold(value))
    }

    pub fn held_any(&mut self, expr: &ast::Expr) -> Checked<VarId> {
        self.expr(expr, None).map(|value| self.hold(value))
    }

    fn tuple(&mut self, expr: &ast::Expr) -> Checked<Vec<VarId>> {
        let items = if let ExprKind::Group(items) = &expr.kind { items } else { std::slice::from_ref(expr) };
        self.each(items, Self::held_any)
    }
}
