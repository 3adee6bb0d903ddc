//! A domain's summary fields, cadence and thresholds.

use super::{hidden, hidden_column};
use crate::check::Checker;
use crate::check::lower::{Checked, Lower, refuse};
use crate::check::names::repeated;
use crate::program::{Column, Domain, Field, Kin, Shape, TypeDef};
use crate::syntax::ast::{self, CondKind, Declaration, Statement, StatementKind, SummaryField, TypeOption, When};
use crate::value::word::{to_float, to_int};
use crate::value::{Base, NONE, Ty, TypeId, Word};

/// The type that a field has in a member.
pub(super) fn member_base(field: &Field, domain: &TypeDef) -> Base {
    match field.shape {
        Shape::Shares { .. } => domain.columns[field.column].ty.base,
        _ if field.is_float => Base::Float,
        _ => Base::Int,
    }
}

fn range_of(column: &Column) -> Option<(f64, f64)> {
    let number = |word: Word| if column.ty.base == Base::Float { to_float(word) } else { to_int(word) as f64 };
    column.range.map(|(low, high)| (number(low), number(high)))
}

/// Whether a field says nothing that an inherited one does not.
fn repeats(field: &Field, inherited: &Field) -> bool {
    let agrees = match (field.shape, inherited.shape) {
        (Shape::Bounds { drift, tolerance, .. }, Shape::Bounds { drift: pace, tolerance: width, .. }) => {
            (drift == 0.0 || drift == pace) && (tolerance.is_none() || tolerance == width)
        }
        (own, other) => std::mem::discriminant(&own) == std::mem::discriminant(&other),
    };
    agrees && (field.range.is_none() || field.range == inherited.range)
}

/// A drift that floats cannot hold exactly gains a little, so that rounding never takes a member out of its bounds.
fn with_margin(drift: f64) -> f64 {
    if drift.to_bits() as u32 == 0 { drift } else { drift * (1.0 + 1e-10) }
}

impl Lower<'_> {
    pub(super) fn domain(
        &mut self,
        def: &mut TypeDef,
        declaration: &Declaration,
        above: Option<&Kin>,
    ) -> Checked<Domain> {
        if let Some(twice) = repeated(declaration.summary.iter().map(|it| &it.column.name)) {
            return refuse(twice.span, format!("`{}` has the field `{}` twice", def.name, twice.text), "rename one");
        }
        let owner = above.and_then(|kin| Some((self.program.ty(kin.ty), kin.domain.as_ref()?)));
        let (counts, own): (Vec<_>, Vec<_>) =
            declaration.summary.iter().partition(|it| matches!(it.shape, ast::Shape::Population));
        let counted = match (&counts[..], owner) {
            ([_, extra, ..], _) => {
                return refuse(extra.column.name.span, "a domain has one population", "count the others with `total`");
            }
            ([one], _) => Some(self.field_column(declaration, one, &[Base::Int])?),
            ([], Some((def, domain))) => Some(def.columns[domain.population].clone()).filter(|it| !it.is_hidden()),
            ([], None) => None,
        };
        let counted = counted.map(|column| self.seat(def, declaration, column)).transpose()?;
        let mut fields = vec![];
        for (above, field) in owner.iter().flat_map(|(def, domain)| domain.fields.iter().map(move |it| (def, it))) {
            let column = Column { ty: Ty::of(member_base(field, above)), ..above.columns[field.column].clone() };
            fields.push(Field { column: self.seat(def, declaration, column)?, ..field.clone() });
        }
        for written in own {
            let field = self.summary_field(def, declaration, written)?;
            match fields.iter().find(|it| it.name == field.name) {
                None => fields.push(field),
                Some(inherited) if repeats(&field, inherited) => {}
                Some(_) => {
                    let message = format!("`{}` has `{}` from its owner, where it is different", def.name, field.name);
                    return refuse(written.column.name.span, message, "remove this line");
                }
            }
        }
        fields.iter_mut().for_each(|field| self.add_hidden_columns(def, field));
        let population = counted.unwrap_or_else(|| {
            def.columns.push(hidden_column(".population".into(), Ty::INT, 0));
            def.columns.len() - 1
        });
        let [status, update, rest, orders, memory] = hidden::OF_DOMAINS.map(|suffix| self.hidden(def, suffix));
        let (cadence, thresholds) = self.pace(declaration)?;
        let (cadence, kinds) = (cadence.or(owner.and_then(|it| it.1.cadence)), vec![]);
        Ok(Domain {
            population,
            fields,
            cadence,
            has_coarse_rule: false,
            thresholds,
            kinds,
            status,
            update,
            rest,
            orders,
            memory,
        })
    }

    /// The column of a field as it is written, with one of these types, or with none an enum or a `bool`.
    fn field_column(&mut self, declaration: &Declaration, field: &SummaryField, bases: &[Base]) -> Checked<Column> {
        let column = self.new_column(declaration, 1, &field.column)?;
        let suits = if bases.is_empty() {
            matches!(column.ty.base, Base::Enum(_) | Base::Bool)
        } else {
            bases.contains(&column.ty.base)
        };
        if !suits || column.ty.optional {
            let needed = ["an enum or a `bool`", "an `int`", "an `int` or a `float`"][bases.len()];
            let message = format!("the field `{}` cannot be `{}`", column.name, self.program.type_name(column.ty));
            return refuse(field.column.ty.span, message, format!("make it {needed}, without `?`"));
        }
        Ok(Column { default: column.default.or(Some(0)), ..column })
    }

    /// Gives a field its column, which is the declared one of that name if there is one.
    fn seat(&self, def: &mut TypeDef, declaration: &Declaration, column: Column) -> Checked<usize> {
        let Some(at) = def.columns.iter().position(|it| it.name == column.name) else {
            def.columns.push(Column { range: None, ..column });
            return Ok(def.columns.len() - 1);
        };
        if def.columns[at].ty != column.ty {
            let wanted = self.program.type_name(column.ty);
            let message = format!("`{}` is a summary field of `{}`, where it is `{wanted}`", column.name, def.name);
            let span = declaration.columns.get(at).map_or(declaration.name.span, |it| it.name.span);
            return refuse(span, message, "remove the column, or give it another name");
        }
        def.columns[at] = Column { default: def.columns[at].default.or(column.default), range: None, ..column };
        Ok(at)
    }

    fn summary_field(
        &mut self,
        def: &mut TypeDef,
        declaration: &Declaration,
        written: &SummaryField,
    ) -> Checked<Field> {
        let numbers = &[Base::Int, Base::Float][..if let ast::Shape::Shares = written.shape { 0 } else { 2 }];
        let mut column = self.field_column(declaration, written, numbers)?;
        let (name, is_float, range) = (column.name.clone(), column.ty.base == Base::Float, range_of(&column));
        let shape = match &written.shape {
            ast::Shape::Bounds { drift, tolerance } => {
                let drift = drift.as_deref().map(|[amount, period]| {
                    let period = self.period(period)?;
                    Ok(with_margin(self.size(amount, "a drift")? * period.over as f64 / period.ticks as f64))
                });
                let drift = drift.transpose()?.unwrap_or(0.0);
                let tolerance = tolerance.as_ref().map(|it| self.size(it, "a tolerance")).transpose()?;
                column.default = column
                    .default
                    .map(|word| if is_float { word } else { crate::value::word::from_float(word as f64) });
                Shape::Bounds { first: 0, drift, tolerance }
            }
            ast::Shape::Shares => Shape::Shares { first: 0, variants: 0 },
            _ => Shape::Total,
        };
        Ok(Field { name, column: self.seat(def, declaration, column)?, is_float, range, shape })
    }

    fn size(&mut self, written: &ast::Expr, what: &str) -> Checked<f64> {
        match to_float(self.definite(written, Base::Float, what)?) {
            size if size >= 0.0 => Ok(size),
            _ => refuse(written.span, format!("{what} cannot be negative"), "leave the sign out"),
        }
    }

    fn add_hidden_columns(&self, def: &mut TypeDef, field: &mut Field) {
        let (name, next, float) = (&field.name, def.columns.len(), Ty::FLOAT.or_none());
        match (&mut field.shape, def.columns[field.column].ty.base) {
            (Shape::Bounds { first, .. }, _) => {
                (*first, def.columns[field.column].ty) = (next, Ty::FLOAT);
                let parts = [("lo", float), ("hi", float), ("at", Ty::INT.or_none()), ("n", Ty::INT.or_none())];
                def.columns.extend(parts.map(|(part, ty)| hidden_column(format!("{name}.{part}"), ty, NONE)));
            }
            (Shape::Shares { first, variants }, base) => {
                let all: Vec<&str> = match base {
                    Base::Enum(of) => {
                        self.program.vocabulary.enums[of.0 as usize].variants.iter().map(|it| &**it).collect()
                    }
                    _ => vec!["false", "true"],
                };
                (*first, *variants) = (next, all.len());
                def.columns.extend(all.iter().map(|variant| hidden_column(format!("{name}[{variant}]"), Ty::INT, 0)));
            }
            _ => {}
        }
    }

    /// The cadence and the thresholds.
    fn pace(&mut self, declaration: &Declaration) -> Checked<(Option<i64>, [f64; 2])> {
        let (mut cadence, mut thresholds) = (None, [0.0; 2]);
        for (_, option) in &declaration.options {
            match option {
                TypeOption::Cadence(period) => {
                    let period = self.rounded_period(period)?;
                    cadence = Some((period.ticks as u64).div_ceil(period.over as u64) as i64);
                }
                TypeOption::Thresholds(above, below) => {
                    let below = below.as_ref().unwrap_or(above);
                    thresholds = [self.size(above, "a threshold")?, self.size(below, "a threshold")?];
                    if thresholds[0] < thresholds[1] {
                        let message = "a domain with attention between these would both wake and sleep";
                        return refuse(above.span.to(below.span), message, "make the first at least the second");
                    }
                }
                _ => {}
            }
        }
        Ok((cadence, thresholds))
    }
}

impl Checker {
    /// A field without a range of its own has the widest of its members', if each has one.
    pub(super) fn inherit_ranges(&mut self) {
        let (tree, mut found) = (&self.program.tree, vec![]);
        for (place, kin) in tree.kin.iter().enumerate() {
            for (at, field) in kin.domain.iter().flat_map(|it| &it.fields).enumerate() {
                let members = tree.kin.iter().filter(|member| tree.above(member.ty).contains(&kin.ty));
                let seats = members.filter_map(|it| Some((it.ty, (*it.child.as_ref()?.seats.get(at)?)?)));
                let ranges = seats.map(|(ty, seat)| range_of(&self.program.ty(ty).columns[seat]));
                let widest = ranges.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))).flatten();
                found.push((place, at, field.range.or(widest)));
            }
        }
        for (place, at, range) in found {
            self.program.tree.kin[place].domain.iter_mut().for_each(|it| it.fields[at].range = range);
        }
    }

    /// The domain whose `.update` a rule reads among its own conditions.
    pub(in crate::check) fn coarse_domain(&self, rule: &ast::Rule) -> Option<TypeId> {
        rule.body.iter().flatten().find_map(|cond| match &cond.kind {
            CondKind::Atom(ast::Atom { name, suffixes, when: When::Present, .. }) => {
                self.program.names.type_id(name).filter(|_| suffixes.first().is_some_and(|it| it.text == "update"))
            }
            _ => None,
        })
    }

    pub(super) fn note_coarse_rules(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let StatementKind::Rule(rule) = &statement.kind {
                let coarse = self.coarse_domain(rule);
                self.program.names.coarse.extend(coarse);
            }
        }
    }

    /// The child domains that have no `.update` rule, and use this one's.
    pub(in crate::check) fn heirs(&self, ty: TypeId) -> Vec<TypeId> {
        let (tree, coarse) = (&self.program.tree, &self.program.names.coarse);
        let inherits = |kin: &&Kin| {
            !coarse.contains(&kin.ty) && tree.above(kin.ty).into_iter().find(|it| coarse.contains(it)) == Some(ty)
        };
        tree.kin.iter().filter(|kin| kin.domain.is_some()).filter(inherits).map(|kin| kin.ty).collect()
    }
}
