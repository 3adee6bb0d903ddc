//! The ways in which a case is run. None may change an answer, an error or the digest.

use std::path::Path;

use crate::Verdict;
use crate::case::Case;
use crate::sandbox::{Outcome, Sandbox};

struct Trial<'a> {
    case: Case,
    program: &'a str,
    sandbox: Sandbox,
}

pub fn run_in_every_mode(path: &Path) -> Verdict {
    let case = Case::read(&std::fs::read_to_string(path).unwrap())?;
    let trial = Trial { case, program: path.to_str().unwrap(), sandbox: Sandbox::new() };
    if trial.case.error.is_some() { trial.fails_alike() } else { trial.answers_alike() }
}

impl Trial<'_> {
    fn fails_alike(&self) -> Verdict {
        let [one, four] = ["1", "4"].map(|threads| self.run(&["--threads", threads]));
        self.judge("on 1 thread", &one)?;
        if one != four {
            return Err(format!("1 thread gave\n{}but 4 gave\n{}", one.stderr, four.stderr));
        }
        Ok(())
    }

    fn answers_alike(&self) -> Verdict {
        self.judge("on 1 thread", &self.run(&["--threads", "1", "--out", "one.whdb"]))?;
        self.judge("on 4 threads", &self.run(&["--threads", "4", "--out", "four.whdb"]))?;
        if !self.case.queries.is_empty() {
            let queries = self.case.queries.iter().map(String::as_str);
            let call: Vec<&str> = ["query", "one.whdb", "--format", "csv", "--"].into_iter().chain(queries).collect();
            self.judge("from the saved file", &self.sandbox.call(&call, ""))?;
        }
        let info = self.sandbox.info("one.whdb");
        self.judge("in two halves", &self.run_in_halves(info["now"].as_i64().unwrap()))?;
        match ["four.whdb", "halves.whdb"]
            .into_iter()
            .find(|world| self.sandbox.info(world)["digest"] != info["digest"])
        {
            Some(world) => Err(format!("the digest of {world} is not that of one.whdb")),
            None => Ok(()),
        }
    }

    fn judge(&self, mode: &str, outcome: &Outcome) -> Verdict {
        self.case.judge(outcome, self.program).map_err(|why| format!("{mode}: {why}"))
    }

    fn start(&self, flags: &[&str]) -> Vec<String> {
        let constants = self.case.constants.iter().flat_map(|constant| ["--set", constant]);
        ["run", self.program].into_iter().chain(constants).chain(flags.iter().copied()).map(String::from).collect()
    }

    fn ask(&self, mut call: Vec<String>) -> Outcome {
        call.extend(
            self.case.queries.iter().flat_map(|query| ["-q", query]).chain(["--format", "csv"]).map(String::from),
        );
        self.sandbox.call(&call, "")
    }

    fn run(&self, flags: &[&str]) -> Outcome {
        let mut call = self.start(flags);
        call.extend(self.case.ticks.iter().flat_map(|ticks| ["--ticks".into(), ticks.clone()]));
        self.ask(call)
    }

    fn run_in_halves(&self, ticks: i64) -> Outcome {
        let (first, second) = ((ticks / 2).to_string(), (ticks - ticks / 2).to_string());
        self.sandbox.call(&self.start(&["--ticks", &first, "--out", "halves.whdb"]), "").success();
        self.ask(["run", "halves.whdb", "--ticks", &second].map(String::from).into())
    }
}
