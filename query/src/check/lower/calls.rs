//! Calls: a program's own functions, the built-in ones, and draws.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::scope::Given;
use super::{Checked, Lower, Mode, REPORTED, Refusal, count_now, counted, refusal, refuse};
use crate::program::{Draw, DrawKind, Expr, Node};
use crate::source::Span;
use crate::suggest::did_you_mean;
use crate::syntax::ast::{self, CHOICES, Definition, ExprKind, Name};
use crate::value::scalar::Op;
use crate::value::{Base, Ty};

/// How a built-in function treats its arguments.
#[derive(Clone, Copy)]
enum Shape {
    /// Each has the first type, and the result has the second.
    Plain(Op, Base, Base),
    /// The same, with a calendar.
    Dated(Op, Base, Base),
    /// From a number to one of the same type.
    Numeric(Op),
    /// From a number to an int.
    Rounding(Op),
    Float,
    Text,
    Clamp,
    /// Of two or more values of one type.
    Extreme(Op),
    Random(DrawKind, Base, Base),
    Noise,
}

/// Each with the number of its arguments, or the least number.
const BUILT_IN: &[(&str, usize, Shape)] = {
    use Base::{Bool, Float, Int, Text};
    use Shape::{Dated, Extreme, Numeric, Plain, Random, Rounding};
    &[
        ("abs", 1, Numeric(Op::Abs)),
        ("sign", 1, Numeric(Op::Sign)),
        ("min", 2, Extreme(Op::Min)),
        ("max", 2, Extreme(Op::Max)),
        ("clamp", 3, Shape::Clamp),
        ("floor", 1, Rounding(Op::Floor)),
        ("ceil", 1, Rounding(Op::Ceil)),
        ("round", 1, Rounding(Op::Round)),
        ("int", 1, Rounding(Op::Int)),
        ("popcount", 1, Plain(Op::Popcount, Int, Int)),
        ("len", 1, Plain(Op::Len, Text, Int)),
        ("float", 1, Shape::Float),
        ("sqrt", 1, Plain(Op::Sqrt, Float, Float)),
        ("exp", 1, Plain(Op::Exp, Float, Float)),
        ("ln", 1, Plain(Op::Ln, Float, Float)),
        ("pow", 2, Plain(Op::Pow, Float, Float)),
        ("sin", 1, Plain(Op::Sin, Float, Float)),
        ("cos", 1, Plain(Op::Cos, Float, Float)),
        ("distance", 4, Plain(Op::Distance, Float, Float)),
        ("text", 1, Shape::Text),
        ("lower", 1, Plain(Op::Lower, Text, Text)),
        ("upper", 1, Plain(Op::Upper, Text, Text)),
        ("contains", 2, Plain(Op::Contains, Text, Bool)),
        ("starts_with", 2, Plain(Op::StartsWith, Text, Bool)),
        ("tick", 1, Dated(Op::Tick, Text, Int)),
        ("date", 1, Dated(Op::Date, Int, Text)),
        ("year", 1, Dated(Op::Year, Int, Int)),
        ("month", 1, Dated(Op::Month, Int, Int)),
        ("day", 1, Dated(Op::Day, Int, Int)),
        ("weekday", 1, Dated(Op::Weekday, Int, Int)),
        ("hour", 1, Dated(Op::Hour, Int, Int)),
        ("chance", 1, Random(DrawKind::Chance, Float, Bool)),
        ("roll", 2, Random(DrawKind::Roll, Int, Int)),
        ("uniform", 2, Random(DrawKind::Uniform, Float, Float)),
        ("normal", 2, Random(DrawKind::Normal, Float, Float)),
        ("noise", 1, Shape::Noise),
    ]
};

fn built_in(name: &str) -> Option<(usize, Shape)> {
    BUILT_IN.iter().find(|entry| entry.0 == name).map(|&(_, count, shape)| (count, shape))
}

impl<'p> Lower<'p> {
    /// Whether the built-in function of this name reads the calendar.
    pub fn is_dated(name: &str) -> bool {
        matches!(built_in(name), Some((_, Shape::Dated(..))))
    }

    /// Whether a call names any function.
    pub fn known_function(&self, name: &Name) -> Checked<()> {
        let (names, text) = (&self.program.names, &name.text);
        let known = names.functions.contains_key(text) || names.externs.contains_key(text) || built_in(text).is_some();
        if known { Ok(()) } else { Err(self.unknown_function(name)) }
    }

    fn unknown_function(&self, Name { text, span }: &Name) -> Refusal {
        let names = &self.program.names;
        if names.broken.contains(text) {
            return REPORTED;
        }
        if super::aggregate::NAMES.contains(&&**text) || CHOICES.contains(&&**text) {
            return refusal(*span, format!("`{text}` needs a body"), format!("write `{text}(...) {{ conditions }}`"));
        }
        let known = BUILT_IN
            .iter()
            .map(|entry| entry.0)
            .chain(names.functions.keys().chain(names.externs.keys()).map(String::as_str));
        let help = did_you_mean(text, known.chain(names.items.keys().map(String::as_str)));
        refusal(
            *span,
            format!("there is no function `{text}`"),
            help.unwrap_or(format!("define it: `fn {text}(x) = ...;`")),
        )
    }

    pub(super) fn call(&mut self, name: &Name, args: &[ast::Expr], hint: Option<Base>, span: Span) -> Checked<Expr> {
        let names = &self.program.names;
        if let Some(function) = names.functions.get(&name.text) {
            return self.expand_function(function.as_ref().ok_or(REPORTED)?, args, hint, span);
        }
        if names.externs.contains_key(&name.text) {
            return self.call_host(name, args, span);
        }
        let known = built_in(&name.text).filter(|_| !names.broken.contains(&name.text));
        let (count, shape) = known.ok_or_else(|| self.unknown_function(name))?;
        let or_more = matches!(shape, Shape::Extreme(_) | Shape::Noise);
        if args.len() < count || args.len() > count && !or_more {
            return Err(wrong_count(&name.text, count, args.len(), span));
        }
        let what = format!("`{}`", name.text);
        let values = match (shape, &args[0].kind) {
            (Shape::Random(DrawKind::Chance, ..), ExprKind::Per(parts)) => {
                vec![self.expr(&parts[0], None)?, self.varying_period(&parts[1])?]
            }
            _ => self.siblings(args, hint)?,
        };
        if let Shape::Random(DrawKind::Chance, ..) = shape {
            self.mind_odds(if let ExprKind::Per(parts) = &args[0].kind { &parts[0] } else { &args[0] }, &values[0]);
        }
        self.apply_built_in(shape, values, &what, span)
    }

    fn apply_built_in(&mut self, shape: Shape, values: Vec<Expr>, what: &str, span: Span) -> Checked<Expr> {
        let optional = values.iter().any(|value| value.ty.optional);
        let (op, (operands, base)) = match shape {
            Shape::Plain(op, takes, gives) => (op, (self.all_of(values, takes, what)?, gives)),
            Shape::Dated(op, takes, gives) => {
                self.calendar(what, span)?;
                (op, (self.all_of(values, takes, what)?, gives))
            }
            Shape::Numeric(op) => (op, self.numbers(values, what)?),
            Shape::Rounding(op) => match self.numbers(values, what)? {
                (mut whole, Base::Int) => return Ok(whole.remove(0)),
                (floats, _) => (op, (floats, Base::Int)),
            },
            Shape::Float => return Ok(self.all_of(values, Base::Float, what)?.remove(0)),
            Shape::Text => (Op::Text, (values, Base::Text)),
            Shape::Clamp => (Op::Clamp, self.alike(values, &format!("the arguments of {what}"))?),
            Shape::Extreme(op) => {
                let (values, base) = self.alike(values, &format!("the arguments of {what}"))?;
                return Ok(balanced(values, &|left, right| self.apply(op, vec![left, right], base, span)));
            }
            Shape::Random(kind, takes, base) => {
                let node = Node::Draw(kind, self.draw(what, span)?, self.all_of(values, takes, what)?);
                return Ok(Expr { node, ty: Ty { base, optional }, span });
            }
            Shape::Noise => return Ok(Expr { node: Node::Noise(values), ty: Ty { optional, ..Ty::FLOAT }, span }),
        };
        Ok(self.apply(op, operands, base, span))
    }

    /// The next draw of the statement.
    pub(super) fn draw(&mut self, what: &str, span: Span) -> Checked<Draw> {
        self.needs_world(what, span)?;
        if matches!(self.mode, Mode::View | Mode::Pattern | Mode::Rate) {
            let help = "use `noise(...)`, or draw in a rule and store the result";
            return refuse(span, format!("{} cannot use {what}, which is a random draw", self.mode.noun()), help);
        }
        let vars = self.scope.named();
        self.charge(vars.len() / 8)?;
        self.draws += 1;
        Ok(Draw {
            salt: xxh3_64_with_seed(&self.draws.to_le_bytes(), self.fingerprint),
            vars,
            is_timeless: self.mode == Mode::Refine,
        })
    }

    /// A call of an `extern fn`. It is lifted into a condition of its own, so that a lazy branch can guard it.
    fn call_host(&mut self, Name { text, .. }: &Name, args: &[ast::Expr], span: Span) -> Checked<Expr> {
        if !matches!(self.mode, Mode::Rule | Mode::Setup | Mode::Input) && !self.is_uncalled {
            let message = format!("{} cannot call `{text}`, which is an `extern fn`", self.mode.noun());
            return refuse(span, message, "call it in a rule, and store the result");
        }
        let index = self.program.names.externs[text].ok_or(REPORTED)?;
        let function = &self.program.externs[index];
        if args.len() != function.parameters.len() {
            return Err(wrong_count(text, function.parameters.len(), args.len(), span));
        }
        let place = format!("`{text}`");
        let operands =
            self.each(args.iter().zip(&function.parameters), |this, (arg, ty)| this.typed(arg, ty.base, &place))?;
        let may_skip = operands.iter().zip(&function.parameters).any(|(given, ty)| given.ty.optional && !ty.optional);
        let ty = if may_skip { function.result.or_none() } else { function.result };
        Ok(self.share(Expr { node: Node::Extern(index, operands), ty, span }))
    }

    fn expand_function(
        &mut self,
        function: &'p Definition<ast::Expr>,
        args: &[ast::Expr],
        hint: Option<Base>,
        span: Span,
    ) -> Checked<Expr> {
        if args.len() != function.parameters.len() {
            return Err(wrong_count(&function.name.text, function.parameters.len(), args.len(), span));
        }
        let values = self.each(args, Self::pass)?;
        let given = function.parameters.iter().zip(values).collect();
        let (value, _) = self.expand(given, &[], |this| this.expr(&function.body, hint));
        Ok(Expr { span, ..value? })
    }

    /// What a parameter stands for. In a view, a test of `now` has to stay in one piece.
    pub(super) fn pass(&mut self, arg: &ast::Expr) -> Checked<Given> {
        if let Some(variant) = self.shared_variant(arg) {
            return Ok(Given::Variant(variant.into()));
        }
        let value = self.expr(arg, None)?;
        let substitutes = self.mode == Mode::Constant || self.mode == Mode::View && count_now(&value) > 0;
        Ok(Given::Value(if substitutes { value } else { self.share(value) }))
    }
}

fn wrong_count(name: &str, wanted: usize, given: usize, span: Span) -> Refusal {
    let message = format!("`{name}` takes {}, but here it has {given}", counted(wanted, "argument"));
    let help = match name {
        "min" | "max" => format!("for the aggregate, write `{name}(x) {{ conditions }}`"),
        _ if given < wanted => "add what is missing".into(),
        _ => "remove the rest".into(),
    };
    refusal(span, message, help)
}

/// Joins one or more values in order, as a tree that is as shallow as can be.
pub(super) fn balanced(mut values: Vec<Expr>, join: &impl Fn(Expr, Expr) -> Expr) -> Expr {
    if values.len() == 1 {
        return values.remove(0);
    }
    let right = values.split_off(values.len() / 2);
    join(balanced(values, join), balanced(right, join))
}
