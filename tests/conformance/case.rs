//! What a case's comments expect, and whether a call met that.

use crate::Verdict;
use crate::sandbox::Outcome;

const TOLERANCE: f64 = 1e-9;

#[derive(Default)]
pub struct Case {
    pub ticks: Option<String>,
    pub constants: Vec<String>,
    pub queries: Vec<String>,
    /// The CSV answer to each query.
    answers: Vec<String>,
    /// The words of its error, if it must fail.
    pub error: Option<Vec<String>>,
}

impl Case {
    pub fn read(program: &str) -> Result<Self, String> {
        let mut case = Self::default();
        for line in program.lines() {
            let rest = line.get(4..).unwrap_or("");
            match (line.get(..3), rest.split_once(' ').unwrap_or((rest, "")), case.answers.last_mut()) {
                (Some("//?"), ..) => {
                    case.queries.push(rest.into());
                    case.answers.push(String::new());
                }
                (Some("//="), _, Some(answer)) => answer.extend([rest, "\n"]),
                (Some("//!"), ("ticks", ticks), _) => case.ticks = Some(ticks.into()),
                (Some("//!"), ("set", constant), _) => case.constants.push(constant.into()),
                (Some("//!"), ("error", words), _) => case.error = Some(words.split(' ').map(String::from).collect()),
                (Some("//!" | "//="), ..) => return Err(format!("cannot read the line: {line}")),
                _ => {}
            }
        }
        Ok(case)
    }

    /// `program` is the path that the call was given, which proves nothing when an error repeats it.
    pub fn judge(&self, outcome: &Outcome, program: &str) -> Verdict {
        let code = i32::from(self.error.is_some());
        if outcome.code != Some(code) {
            return Err(format!("exit {:?}, expected {code}\n{}", outcome.code, outcome.stderr));
        }
        let (expected, message) = (self.answers.join("\n"), outcome.stderr.replace(program, ""));
        match &self.error {
            Some(words) if let Some(word) = words.iter().find(|&word| !message.contains(word)) => {
                Err(format!("the error lacks `{word}`\n{}", outcome.stderr))
            }
            None if !same_output(&expected, &outcome.stdout) => {
                Err(format!("expected\n{expected}but got\n{}", outcome.stdout))
            }
            _ => Ok(()),
        }
    }
}

fn same_output(expected: &str, actual: &str) -> bool {
    let rows = |text: &str| {
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
        reader.into_records().map(Result::unwrap).collect::<Vec<_>>()
    };
    // The reader skips empty lines, so those between the answers are compared apart.
    let has_same_gaps = expected.lines().map(str::is_empty).eq(actual.lines().map(str::is_empty));
    let same_row =
        |(a, b): (&csv::StringRecord, &csv::StringRecord)| a.len() == b.len() && a.iter().zip(b).all(same_cell);
    let (expected, actual) = (rows(expected), rows(actual));
    has_same_gaps && expected.len() == actual.len() && expected.iter().zip(&actual).all(same_row)
}

fn same_cell((a, b): (&str, &str)) -> bool {
    let float = |cell: &str| cell.parse::<f64>().ok().filter(|_| cell.contains('.'));
    a == b || float(a).zip(float(b)).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()))
}
