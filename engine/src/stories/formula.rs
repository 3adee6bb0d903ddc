//! Runs a `score` or `tell` over many rows at once.

use whilom_query::plan::Problem;
use whilom_query::program::{Formula, Program, Var, VarId};
use whilom_query::value::{Ty, Word};

use super::Labeller;
use crate::answer::Value;
use crate::error::Error;
use crate::exec::{Scene, Solver};
use crate::table::Rows;

pub(super) struct Evaluator(Solver);

impl Evaluator {
    pub fn new(program: &Program, formula: &Formula) -> Evaluator {
        let mut problem = Problem::from(&formula.clause);
        let position = VarId(problem.vars.len() as u32);
        problem.vars.push(Var { name: String::new(), ty: Ty::INT });
        problem.inputs = formula.inputs.iter().copied().chain([position]).collect();
        problem.outputs.push(position);
        Evaluator(Solver::new(program, problem))
    }

    /// Visits the values of each solution, with the position of the row that gave it.
    pub fn run(&mut self, scene: &Scene, inputs: &Rows, mut visit: impl FnMut(usize, &[Word])) -> Result<(), Error> {
        let positions: Vec<Word> = (0..inputs.len() as Word).collect();
        let mut columns = inputs.columns(..);
        columns.push(&positions);
        scene.meter.restart();
        let solutions = self.0.solve_from(scene, &columns, inputs.len());
        let solutions =
            solutions.map_err(|trouble| trouble.within(&scene.program.sources, self.0.problem().span, None))?;
        for at in 0..solutions.len() {
            if let [values @ .., position] = &solutions.row(at)[..] {
                visit(*position as usize, values);
            }
        }
        Ok(())
    }
}

/// For each row, the smallest sentence that it gives. A reference goes by its name.
pub(super) fn sentences(
    scene: &Scene,
    formula: &Formula,
    rows: &Rows,
    label: Labeller,
) -> Result<Vec<Option<String>>, Error> {
    let (program, clause, mut sentences) = (scene.program, &formula.clause, vec![None; rows.len()]);
    Evaluator::new(program, formula).run(scene, rows, |at, pieces| {
        let types = clause.outputs.iter().map(|var| clause.vars[var.index()].ty);
        let values = types.zip(pieces).map(|(ty, &word)| Value::of(program, ty, word));
        let sentence: String = values.map(|value| label(&value).unwrap_or_else(|| value.to_string())).collect();
        sentences[at] = sentences[at].take().into_iter().chain([sentence]).min();
    })?;
    Ok(sentences)
}
