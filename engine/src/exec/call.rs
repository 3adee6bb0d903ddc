//! Calls an `extern fn`: the host is asked once in a tick for each row of arguments, and never in a tick that runs again.
//!
//! Which rows are asked about can depend on the order of rows, where a body stops at its first solution. A tick that runs
//! again may therefore want an answer that was never given. Nothing depended on that answer, so it gets `none`.

use hashbrown::HashSet;
use whilom_query::program::{Expr, Extern, Program};
use whilom_query::value::scalar::Fault;
use whilom_query::value::{NONE, Word};

use super::eval::Values;
use super::frame::Frame;
use super::runner::Runner;
use super::scene::Scene;
use crate::Value;
use crate::history::{Arguments, Sheet};

impl Runner<'_> {
    pub fn call_host<'f>(&mut self, index: usize, operands: &[Expr], whole: &Expr, frame: &'f Frame) -> Values<'f> {
        let (scene, before) = (self.scene, self.faults.len());
        let (function, operands) = (&scene.program.externs[index], self.eval_all(operands, frame));
        let (arguments, guards) = operands.split_at(function.parameters.len());
        let needed = || arguments.iter().zip(&function.parameters).filter(|(_, ty)| !ty.optional);
        let mut rows: Vec<Option<Arguments>> = (0..frame.len)
            .map(|row| {
                let is_made = guards.iter().all(|it| it.at(row) == 1) && needed().all(|(it, _)| it.at(row) != NONE);
                is_made.then(|| arguments.iter().map(|it| it.at(row)).collect())
            })
            .collect();
        self.faults[before..].iter().for_each(|fault| rows[fault.row] = None);
        self.recycle(operands);
        let mut sheet = match scene.chronicle.answers_in(scene.program, function, scene.now) {
            Ok(sheet) => sheet,
            Err(error) => return Values::One(self.fail_all(Fault::new(error.message()), whole, frame)),
        };
        if sheet.is_live && sheet.failure.is_none() {
            ask(scene, function, &mut sheet, rows.iter().flatten());
        }
        let mut out = self.pool.empty_words();
        for (row, arguments) in rows.iter().enumerate() {
            out.push(arguments.as_ref().and_then(|it| sheet.known.get(it)).copied().unwrap_or(NONE));
            // The rows that were left unasked after a failure fail too, or a tick could finish without their answers.
            if let Some(fault) = &sheet.failure
                && arguments.as_ref().is_some_and(|it| !sheet.known.contains_key(it))
            {
                self.fail(row, fault.clone(), whole.span);
            }
        }
        Values::Owned(out)
    }
}

/// Asks the host about the rows that have no answer yet.
fn ask<'r>(scene: &Scene, function: &Extern, sheet: &mut Sheet, rows: impl Iterator<Item = &'r Arguments>) {
    let (program, mut seen) = (scene.program, HashSet::new());
    let new: Vec<&Arguments> = rows.filter(|&row| !sheet.known.contains_key(row) && seen.insert(row)).collect();
    if new.is_empty() {
        return;
    }
    let name = &function.name;
    if (sheet.known.len() + new.len()) as u64 > scene.meter.limits.rows {
        let message =
            format!("`{name}` is called more than {} times in one tick, which is the limit", scene.meter.limits.rows);
        let help = Some("narrow the conditions to its left, or raise the limit with `--max-rows`");
        sheet.failure = Some(Fault { message, help });
        return;
    }
    let values =
        |row: &&Arguments| row.iter().zip(&function.parameters).map(|(&it, &ty)| Value::of(program, ty, it)).collect();
    let Some(results) = scene.meter.host.call(name, new.iter().map(values).collect()) else {
        let message = format!("`{name}` is an `extern fn`, and no host supplies it");
        let help = Some("run the world through the library, the C interface, Python or `whilom pipe --extern`");
        sheet.failure = Some(Fault { message, help });
        return;
    };
    for (row, result) in new.into_iter().zip(results) {
        match result.and_then(|value| word_of(program, function, &value)) {
            Ok(word) => _ = sheet.known.insert(row.clone(), word),
            Err(cause) => {
                let shown = row.iter().zip(&function.parameters).map(|(&it, &ty)| program.vocabulary.quote(ty, it));
                let message = format!("`{name}({})` failed: {cause}", shown.collect::<Vec<_>>().join(", "));
                sheet.failure = Some(Fault::new(message));
                return;
            }
        }
    }
}

fn word_of(program: &Program, function: &Extern, value: &Value) -> Result<Word, String> {
    let (literal, ty) = (value.literal(), function.result);
    let word = program.word_of(&literal, ty.base).filter(|&word| word != NONE || ty.optional);
    word.ok_or_else(|| format!("it gave {literal}, which is not of the type `{}`", program.type_name(ty)))
}
