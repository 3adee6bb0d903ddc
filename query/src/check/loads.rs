//! `load` statements.

use super::lower::{Checked, Lower, refuse};
use super::names::repeated;
use crate::program::{Kind, Load, LoadTime, TimeColumn, TimeFormat};
use crate::source::Span;
use crate::syntax::ast;

impl Lower<'_> {
    pub(super) fn load(&mut self, load: &ast::Load, span: Span) -> Checked<Load> {
        let (id, ty) = self.changeable(&load.ty)?;
        if let Some(twice) = repeated(load.fields.iter().map(|field| &field.0)) {
            return refuse(
                twice.span,
                format!("the column `{}` of `{}` is mapped twice", twice.text, ty.name),
                "keep one",
            );
        }
        let mut fields = vec![vec![]; ty.columns.len()];
        self.each(&load.fields, |this, (name, source)| this.column(ty, name).map(|at| fields[at] = source.clone()))?;
        let time = match &load.times[..] {
            [at] => LoadTime::At(self.time_columns(at)?),
            _ if ty.is_event() => {
                let message = format!("`{}` is an event, so its load needs `at`", ty.name);
                return refuse(load.ty.span, message, "name the column of its times after the file: `at day`");
            }
            [start, end] => LoadTime::During(self.time_columns(start)?, self.time_columns(end)?),
            _ => LoadTime::Undated,
        };
        let has_instants = ty.is_event() || matches!((&ty.kind, &time), (Kind::Affinity(_), LoadTime::At(_)));
        if load.options.clip && has_instants {
            let message = format!("`clip` cuts intervals, and these rows of `{}` each belong to one tick", ty.name);
            return refuse(load.ty.span, message, "start the calendar earlier, or skip early rows with `lenient`");
        }
        Ok(Load { ty: id, path: load.path.clone(), fields, time, options: load.options.clone(), span })
    }

    fn time_columns(&self, times: &[ast::Time]) -> Checked<Vec<TimeColumn>> {
        times.iter().map(|time| self.time_column(time)).collect()
    }

    fn time_column(&self, time: &ast::Time) -> Checked<TimeColumn> {
        let usual = if self.program.vocabulary.calendar.is_some() { TimeFormat::Date } else { TimeFormat::Ticks };
        let format = time.format.clone().unwrap_or(usual);
        if format != TimeFormat::Ticks {
            self.calendar("a column of dates", time.span)?;
        }
        Ok(TimeColumn { column: time.column.clone(), format })
    }
}
