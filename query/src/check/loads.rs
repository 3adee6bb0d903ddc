//! `load` statements.

use super::lower::{Checked, Lower, refuse};
use super::names::repeated;
use crate::program::{Load, LoadTime, TimeColumn, TimeFormat};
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
        let mut fields = vec![None; ty.columns.len()];
        self.each(&load.fields, |this, (name, source)| {
            this.column(ty, name).map(|at| fields[at] = Some(source.clone()))
        })?;
        let time = match &load.times[..] {
            [at] => LoadTime::At(self.time_column(at)?),
            _ if ty.is_event() => {
                let message = format!("`{}` is an event, so its load needs `at`", ty.name);
                return refuse(load.ty.span, message, "name the column of its times after the file: `at day`");
            }
            [start, end] => LoadTime::During(self.time_column(start)?, self.time_column(end)?),
            _ => LoadTime::Undated,
        };
        Ok(Load { ty: id, path: load.path.clone(), fields, time, lenient: load.lenient, span })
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
