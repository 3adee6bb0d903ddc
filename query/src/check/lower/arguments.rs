//! Arguments: which column each is for, and whether it binds, is matched, or has to be tested after its atom.

use super::reading::column_place;
use super::{Checked, Lower, counted, refusal, refuse, unify};
use crate::program::{Arg, Body, Cond, Expr, TypeDef, VarId};
use crate::suggest::{listed, nearest_or_all};
use crate::syntax::ast;
use crate::value::scalar::Op;
use crate::value::{Base, Ty};

/// An atom whose arguments are being lowered, in the order written.
#[derive(Default)]
pub(super) struct Matching {
    /// What it has bound, each with its turn in the order in which arguments are matched.
    bound: Vec<(VarId, usize)>,
    /// Bindings that follow the atom.
    binds: Body,
    /// Tests that follow those.
    tests: Body,
    /// Whether no condition may stand before the atom.
    leads: bool,
}

impl Matching {
    /// The turn of an argument that is matched after the atom.
    pub const LAST: usize = usize::MAX;

    pub fn leading() -> Self {
        Matching { leads: true, ..Matching::default() }
    }

    pub fn finish(self) -> impl Iterator<Item = Cond> {
        self.binds.into_iter().chain(self.tests)
    }

    fn turn(&self, var: VarId) -> Option<usize> {
        self.bound.iter().find(|bound| bound.0 == var).map(|bound| bound.1)
    }

    /// Whether a value, with the conditions lifted out of it, can be computed by a turn.
    fn is_ready(&self, value: &Expr, lifted: &Body, turn: usize) -> bool {
        let mut ready = !self.leads || lifted.is_empty();
        value.each_var(&mut |var| ready &= self.turn(var).is_none_or(|bound| bound <= turn));
        lifted.iter().for_each(|cond| cond.each_var(&mut |var| ready &= self.turn(var).is_none()));
        ready
    }
}

/// Finds each argument's place among `names`, which are the columns or parameters of `owner`.
pub(super) fn place<'a>(owner: &str, names: &[&str], args: &'a [ast::Arg]) -> Checked<Vec<(usize, &'a ast::Arg)>> {
    let mut placed: Vec<(usize, &ast::Arg)> = vec![];
    for (position, arg) in args.iter().enumerate() {
        let span = arg.name.as_ref().map_or(arg.value.span, |name| name.span);
        let at = match &arg.name {
            Some(name) => names.iter().position(|column| *column == name.text).ok_or_else(|| {
                let help = nearest_or_all(&name.text, "its columns", names.iter().copied());
                refusal(span, format!("`{owner}` has no column `{}`", name.text), help)
            })?,
            None if placed.last().is_some_and(|(_, before)| before.name.is_some()) => {
                let message = format!("this argument of `{owner}` has no name, but follows one that has");
                return refuse(span, message, "put the arguments that go by position first");
            }
            None if position >= names.len() => {
                let message =
                    format!("`{owner}` has {}, but here it is given {}", counted(names.len(), "column"), args.len());
                let help = if names.is_empty() {
                    format!("write `{owner}()`")
                } else {
                    format!("it has {}", listed(names.iter().copied()))
                };
                return refuse(span, message, help);
            }
            None => position,
        };
        if placed.iter().any(|&(taken, _)| taken == at) {
            return refuse(span, format!("the column `{}` of `{owner}` is given twice", names[at]), "keep one of them");
        }
        placed.push((at, arg));
    }
    Ok(placed)
}

impl Lower<'_> {
    pub(super) fn place_columns<'a>(&self, ty: &TypeDef, args: &'a [ast::Arg]) -> Checked<Vec<(usize, &'a ast::Arg)>> {
        let names: Vec<&str> = ty.columns.iter().map(|column| &*column.name).collect();
        let names_share = args.iter().flat_map(|arg| &arg.name).any(|name| name.text.contains('['));
        place(&ty.name, &names[..if names_share { names.len() } else { ty.shown() }], args)
    }

    pub(super) fn match_column(
        &mut self,
        matching: &mut Matching,
        ty: &TypeDef,
        at: usize,
        turn: usize,
        arg: &ast::Expr,
    ) -> Arg {
        self.match_arg(matching, turn, arg, ty.columns[at].ty, || column_place(ty, at))
    }

    pub(super) fn match_tick(&mut self, matching: &mut Matching, turn: usize, arg: &ast::Expr) -> Arg {
        self.match_arg(matching, turn, arg, Ty::INT, || "a tick".into())
    }

    fn match_arg(
        &mut self,
        matching: &mut Matching,
        turn: usize,
        arg: &ast::Expr,
        ty: Ty,
        place: impl FnOnce() -> String,
    ) -> Arg {
        let lowered = self.attempt(|this| {
            if arg.is_wildcard() {
                return Ok(Arg::Any);
            }
            let Some(name) = this.scope.unbound(arg) else {
                let (value, lifted) = this.capture(|this| this.expr(arg, Some(ty.base)));
                let value = value?;
                let base = unify(value.ty.base, ty.base).ok_or_else(|| this.mismatch(&value, ty.base, &place()))?;
                arg.as_variable().into_iter().for_each(|name| this.scope.note_clue(name, ty.base));
                let widens = base == Base::Float && ty.base != base;
                if matching.is_ready(&value, &lifted, turn) && !widens {
                    this.out.extend(lifted);
                    return Ok(Arg::Is(this.convert(value, ty.base)));
                }
                let column = this.new_var("", ty);
                matching.tests.extend(lifted);
                matching.tests.push(Cond::Test(this.compare(
                    Op::Eq,
                    vec![this.read_var(column, arg.span), value],
                    arg.span,
                )?));
                return Ok(Arg::Bind(column));
            };
            this.charge(1)?;
            let var = this.declare(name, ty, arg.span).inspect_err(|_| this.scope.spoil(name))?;
            matching.bound.push((var, turn));
            Ok(Arg::Bind(var))
        });
        lowered.unwrap_or(Arg::Any)
    }

    /// Matches an argument with a value that is computed after the atom.
    pub(super) fn match_value(&mut self, matching: &mut Matching, arg: Arg, value: Expr) {
        let span = value.span;
        match arg {
            Arg::Any => {}
            Arg::Bind(var) => matching.binds.push(Cond::Bind(var, value)),
            Arg::Is(wanted) => {
                matching.tests.push(Cond::Test(self.apply(Op::Eq, vec![value, wanted], Base::Bool, span)))
            }
        }
    }
}
