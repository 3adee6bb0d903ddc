//! The functions that a host supplies.

use super::Checker;
use super::lower::{Checked, Lower, Mode, refuse};
use crate::limits::MAX_COLUMNS;
use crate::program::Extern;
use crate::syntax::ast::{self, Statement, StatementKind};
use crate::value::Ty;

impl Checker {
    pub(super) fn externs(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let StatementKind::Extern(written) = &statement.kind
                && let Some(function) = self.lower(Mode::Constant, statement, |lower| lower.signature(written))
            {
                self.program.names.externs.insert(function.name.clone(), Some(self.program.externs.len()));
                self.program.externs.push(function);
            }
        }
    }
}

impl Lower<'_> {
    fn signature(&mut self, ast::Extern { name, parameters, result, optional }: &ast::Extern) -> Checked<Extern> {
        // Its answer is stored as one more column.
        if let Some(extra) = parameters.get(MAX_COLUMNS - 1) {
            let message = format!("`{}` has too many parameters: the limit is {}", name.text, MAX_COLUMNS - 1);
            return refuse(extra.name.span, message, "pass an id, and let the host look up the rest");
        }
        let parameters = self.each(parameters, |this, parameter| {
            if let Some(extra) = parameter.default.as_ref().or(parameter.range.as_ref().map(|[low, _]| low)) {
                return refuse(extra.span, "a parameter has no default or range", "give it only a name and a type");
            }
            Ok(Ty { base: this.base_type(&parameter.ty)?, optional: parameter.optional })
        })?;
        let result = Ty { base: self.base_type(result)?, optional: *optional };
        Ok(Extern { name: name.text.clone(), parameters, result })
    }
}
