//! Runs a `score` or `tell` over many rows at once.

use whilom_query::plan::Problem;
use whilom_query::program::{Formula, Program, Var, VarId};
use whilom_query::value::{Ty, Word};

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
