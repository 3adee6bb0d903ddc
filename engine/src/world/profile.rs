//! Where a world's time goes.

use whilom_query::source::Span;
use whilom_query::value::{Ty, Word, word};

use super::World;
use crate::answer::{Answer, Column};
use crate::exec::Cost;
use crate::machine::Machine;
use crate::table::Rows;

/// How many characters of a statement are shown.
const SHOWN: usize = 60;

impl World {
    /// What each rule, invariant, view, pattern and index has cost since the world was made or opened, dearest first.
    /// Times need [`Options::profile`](crate::Options::profile).
    ///
    /// Views that share a dataflow have one line for their time, and each has a line for the rows that it has changed.
    /// An index's time is also part of the rule that first needed it.
    ///
    /// ```
    /// let mut world = whilom::World::from_text("event Beat(n: int); Beat(now) when true;", &Default::default())?;
    /// world.step(3)?;
    /// assert_eq!(world.profile().value(0, 3), whilom::Value::Int(3));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn profile(&self) -> Answer {
        let mut lines = self.machine.as_deref().map(|machine| self.costs(machine)).unwrap_or_default();
        lines.sort_by_key(|(.., cost)| std::cmp::Reverse((cost.time, cost.visited, cost.solutions)));
        let (mut rows, texts) = (Rows::new(6), &self.program.vocabulary.texts);
        for (span, what, Cost { runs, visited, solutions, time }) in lines {
            let (place, ms) = (self.program.sources.place(span), word::from_float(time.as_micros() as f64 / 1000.0));
            rows.push([
                texts.intern(&place),
                texts.intern(&what),
                ms,
                runs as Word,
                visited as Word,
                solutions as Word,
            ]);
        }
        let columns = [
            ("place", Ty::TEXT),
            ("what", Ty::TEXT),
            ("ms", Ty::FLOAT),
            ("runs", Ty::INT),
            ("read", Ty::INT),
            ("rows", Ty::INT),
        ];
        Answer::new(self.program.clone(), columns.map(|(name, ty)| Column::new(name, ty)).into(), rows)
    }

    fn costs(&self, machine: &Machine) -> Vec<(Span, String, Cost)> {
        let program = &*self.program;
        let statement = |span: Span, cost: Cost| {
            let words: Vec<&str> = program.sources.text(span).split_whitespace().collect();
            (span, words.join(" ").chars().take(SHOWN).collect(), cost)
        };
        let rules = program
            .rules
            .iter()
            .zip(&machine.rules)
            .filter_map(|(rule, ready)| Some(statement(rule.span, ready.as_ref()?.cost())));
        let invariants = program
            .invariants
            .iter()
            .zip(&machine.invariants)
            .map(|(it, body)| statement(it.clause.span, body.solver.cost));
        let mut lines: Vec<_> = rules.chain(invariants).collect();
        for (types, cost) in machine.derived_costs() {
            let first = program.ty(types[0]).span;
            let names: Vec<&str> = types.iter().map(|&ty| &*program.ty(ty).name).collect();
            lines.push(if names.len() == 1 {
                statement(first, cost)
            } else {
                (first, format!("the dataflow of {}", names.join(", ")), cost)
            });
        }
        for (def, ty) in program.types.iter().zip(program.type_ids()) {
            for (columns, cost) in machine.moment.index_costs(ty) {
                let names: Vec<&str> = columns.iter().filter_map(|&at| Some(&*def.columns.get(at)?.name)).collect();
                lines.push((def.span, format!("index of {} by ({})", def.name, names.join(", ")), cost));
            }
        }
        lines
    }
}
