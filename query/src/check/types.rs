//! Declared types: their columns, and relations that follow an affinity.

use super::Checker;
use super::lower::{Checked, Lower, Mode, REPORTED, refuse};
use super::names::{Item, repeated};
use crate::limits::MAX_COLUMNS;
use crate::program::{Column, Constraint, Kind, Threshold, TypeDef};
use crate::source::Span;
use crate::suggest::did_you_mean;
use crate::syntax::ast::{self, Declaration, Follower, Mention, Name, Statement, StatementKind, TypeKeyword};
use crate::value::scalar::{self, Op};
use crate::value::{Base, NONE, Ty, Word};

impl Checker {
    pub(super) fn types(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let StatementKind::Type(declaration) = &statement.kind {
                self.settle(&declaration.name, statement, |lower| lower.declaration(declaration, statement.span));
            }
        }
        for statement in statements {
            if let StatementKind::Follower(follower) = &statement.kind {
                self.settle(&follower.name, statement, |lower| lower.follower(follower, statement.span));
            }
            for mention in &statement.mentions {
                if let Mention::Clock(period) = mention
                    && let Some(clock) = self.lower(Mode::Constant, statement, |lower| lower.clock(period))
                {
                    self.program.types[self.program.names.clocks[&period.span].index()].kind = Kind::Clock(clock);
                }
            }
        }
    }

    fn settle(&mut self, name: &Name, statement: &Statement, lower: impl FnOnce(&mut Lower) -> Checked<TypeDef>) {
        match (self.lower(Mode::Constant, statement, lower), self.program.names.type_id(name)) {
            (Some(ty), Some(id)) => {
                self.program.types[id.index()] = ty;
                self.program.names.unsettled.remove(&id);
            }
            _ => drop(self.program.names.broken.insert(name.text.clone())),
        }
    }
}

impl Lower<'_> {
    fn declaration(&mut self, declaration: &Declaration, span: Span) -> Checked<TypeDef> {
        let Declaration { name, columns, keyword, transient, .. } = declaration;
        check_shape(declaration)?;
        let kind = match keyword {
            TypeKeyword::Event => Kind::Event,
            TypeKeyword::Existent => Kind::Existent,
            TypeKeyword::Relation => Kind::Relation(Constraint::Free),
            TypeKeyword::Table => Kind::Table(Constraint::Free),
            TypeKeyword::Affinity => Kind::Affinity(None),
        };
        let columns =
            self.each(columns.iter().enumerate(), |this, (at, column)| this.new_column(declaration, at, column))?;
        let mut ty = TypeDef {
            name: name.text.clone(),
            kind,
            columns,
            transient: *transient,
            symmetric: false,
            faults: None,
            span,
        };
        if let (Kind::Existent, Some(id)) = (&ty.kind, self.program.names.type_id(name)) {
            ty.columns[0].ty = Ty::of(self.program.names.references[&id]);
        }
        self.options(&mut ty, declaration)?;
        Ok(ty)
    }

    pub(super) fn new_column(&mut self, owner: &Declaration, at: usize, column: &ast::Column) -> Checked<Column> {
        let ty = Ty { base: self.base_type(&column.ty)?, optional: column.optional };
        let place = format!("the column `{}` of `{}`", column.name.text, owner.name.text);
        let is_value = owner.keyword == TypeKeyword::Affinity && at + 1 == owner.columns.len();
        let default = match &column.default {
            Some(value) if ty.optional => Some(self.constant_word(value, ty.base, &place)?),
            Some(value) => Some(self.definite(value, ty.base, &place)?),
            None if ty.optional => Some(NONE),
            None => (is_value && matches!(ty.base, Base::Int | Base::Float)).then_some(0),
        };
        let is_feature = owner.keyword == TypeKeyword::Existent && at > 0;
        let range = match &column.range {
            Some([low, _]) if !is_value && !is_feature => {
                return refuse(
                    low.span,
                    format!("{place} cannot have a range"),
                    "only features and an affinity's value can",
                );
            }
            Some(bounds) => Some(self.range(bounds, ty.base, &place)?),
            None => None,
        };
        Ok(Column { name: column.name.text.clone(), ty, default, range })
    }

    pub(super) fn base_type(&self, Name { text, span }: &Name) -> Checked<Base> {
        let names = &self.program.names;
        let help = match (&**text, names.items.get(text)) {
            ("int", _) => return Ok(Base::Int),
            ("float", _) => return Ok(Base::Float),
            ("text", _) => return Ok(Base::Text),
            ("bool", _) => return Ok(Base::Bool),
            (_, Some(&Item::Enum(id))) => return Ok(Base::Enum(id)),
            (_, Some(Item::Type(id))) if names.references.contains_key(id) => return Ok(names.references[id]),
            _ if names.broken.contains(text) => return Err(REPORTED),
            (_, Some(_)) => None,
            ("string" | "String" | "str", _) => Some("write `text`".into()),
            _ => did_you_mean(text, names.items.keys().map(String::as_str).chain(["int", "float", "text", "bool"])),
        };
        let usual = || "a column is an `int`, `float`, `text` or `bool`, an enum or an existent".into();
        refuse(*span, format!("`{text}` is not a type that a column can have"), help.unwrap_or_else(usual))
    }

    pub(super) fn range(&mut self, [low, high]: &[ast::Expr; 2], base: Base, place: &str) -> Checked<(Word, Word)> {
        let span = low.span.to(high.span);
        if !matches!(base, Base::Int | Base::Float) {
            return refuse(span, format!("{place} is not a number, so it cannot have a range"), "leave `range` out");
        }
        let place = format!("the range of {place}");
        let (low, high) = (self.definite(low, base, &place)?, self.definite(high, base, &place)?);
        if low > high {
            return refuse(span, format!("{place} is empty"), "write the low end first");
        }
        Ok((low, high))
    }

    fn follower(&mut self, follower: &Follower, span: Span) -> Checked<TypeDef> {
        let Follower { name, affinity: followed, transient, .. } = follower;
        let (affinity, source) = match self.item(followed)? {
            Item::Type(id) if matches!(self.program.ty(id).kind, Kind::Affinity(_)) => (id, self.program.ty(id)),
            _ => {
                let message =
                    format!("`{}` can only follow an affinity, and `{}` is not one", name.text, followed.text);
                return refuse(followed.span, message, "for any other condition, define a `view`");
            }
        };
        let value = source.columns[source.identity()].ty;

        let place = format!("a threshold of `{}`", name.text);
        let (start, end) =
            (self.threshold(&follower.start, value.base, &place)?, self.threshold(&follower.end, value.base, &place)?);
        if self.overlap(value, start, end) {
            let message = format!("one value of `{}` would both start and end `{}`", followed.text, name.text);
            let span = follower.start.1.span.to(follower.end.1.span);
            return refuse(span, message, "make the tests exclude each other, as in `start >= 50 end < 40`");
        }
        Ok(TypeDef {
            name: name.text.clone(),
            kind: Kind::Follower { affinity, start, end },
            columns: source.columns[..source.identity()].to_vec(),
            transient: *transient,
            symmetric: source.symmetric,
            faults: None,
            span,
        })
    }

    /// Whether any value of a type meets both thresholds.
    fn overlap(&self, ty: Ty, mut start: Threshold, mut end: Threshold) -> bool {
        let vocabulary = &self.program.vocabulary;
        if ty.is_interned() {
            // Ints in the same order stand for the texts, with room for one between them.
            (start.level, end.level) = (2 * vocabulary.compare(ty, start.level, end.level) as Word, 0);
        }
        let (least, greatest) = match ty.base {
            Base::Bool => (0, 1),
            Base::Enum(of) => (0, vocabulary.enums[of.0 as usize].variants.len() as Word - 1),
            _ => (Word::MIN, Word::MAX),
        };
        let ((low, high), (other_low, other_high)) = (words_meeting(start), words_meeting(end));
        low.max(other_low).max(least) <= high.min(other_high).min(greatest)
    }

    fn threshold(&mut self, (op, level): &(Op, ast::Expr), base: Base, place: &str) -> Checked<Threshold> {
        if base != Base::Int || self.constant_expr(level, None)?.ty.base != Base::Float {
            return Ok(Threshold { op: *op, level: self.definite(level, base, place)? });
        }
        // The whole number that divides the ints where the float does.
        let rounding = if matches!(op, Op::Ge | Op::Lt) { Op::Ceil } else { Op::Floor };
        let float = self.definite(level, Base::Float, place)?;
        match scalar::apply(rounding, &[float], &[Ty::FLOAT], &self.program.vocabulary) {
            Ok(level) => Ok(Threshold { op: *op, level }),
            Err(_) => refuse(level.span, format!("{place} does not fit in an int"), "write a smaller number"),
        }
    }
}

/// The least and greatest word that meets a threshold.
fn words_meeting(Threshold { op, level }: Threshold) -> (Word, Word) {
    match op {
        Op::Lt => (Word::MIN, level.saturating_sub(1)),
        Op::Le => (Word::MIN, level),
        Op::Gt => (level.saturating_add(1), Word::MAX),
        _ => (level, Word::MAX),
    }
}

/// Checks the columns that a kind of type must have.
fn check_shape(Declaration { name, columns, keyword, .. }: &Declaration) -> Checked<()> {
    let text = &name.text;
    if let Some(extra) = columns.get(MAX_COLUMNS) {
        return refuse(
            extra.name.span,
            format!("`{text}` has too many columns: the limit is {MAX_COLUMNS}"),
            "split it in two",
        );
    }
    if let Some(twice) = repeated(columns.iter().map(|column| &column.name)) {
        return refuse(twice.span, format!("`{text}` has the column `{}` twice", twice.text), "rename one");
    }
    let is_id = |id: &ast::Column| id.name.text == "id" && matches!(&*id.ty.text, "int" | "text") && !id.optional;
    match keyword {
        TypeKeyword::Existent if !columns.first().is_some_and(is_id) => {
            let span = columns.first().map_or(name.span, |first| first.name.span.to(first.ty.span));
            refuse(
                span,
                format!("the first column of the existent `{text}` must be its id"),
                "write `id: int` or `id: text`",
            )
        }
        TypeKeyword::Affinity if columns.is_empty() => refuse(
            name.span,
            format!("the affinity `{text}` has no value"),
            "end its columns with one such as `value: int`",
        ),
        _ => Ok(()),
    }
}
