//! `.life`: a biography. It is put together from ordinary queries, one for each column that can name its subject.

mod episodes;
mod subject;
mod timeline;

use episodes::Episode;
use whilom::Value;

use super::{Command, Takes};
use crate::failure::Result;
use crate::output::{Format, Legend, Sheet};
use crate::shell::Shell;
use crate::shell::phrases::year;

pub const LIFE: Command = Command {
    name: "life",
    argument: "WHO",
    summary: "tell a life: its lifetime, relationships and events",
    details: "WHO is an id, a name or part of one, after its type if that is needed. What happened many
times takes one line, unless `--all` follows.

  .life 7
  .life Person 7 --all
  .life Ada Finch",
    takes: Takes::Type,
    run,
};

fn run(shell: &mut Shell, argument: &str) -> Result {
    let (who, all) = argument.strip_suffix("--all").map_or((argument, false), |who| (who.trim(), true));
    let subject = subject::find(shell, who)?;
    let episodes = episodes::gather(shell, &subject)?;
    match shell.printer.format {
        Format::Table => {
            let clock = timeline::Clock { now: shell.tick(), year: year(&mut shell.world) };
            shell.printer.text(&timeline::draw(&Legend::of(&mut shell.world), clock, &subject, &episodes, all))
        }
        _ => shell.printer.rows(&sheet(&episodes), None),
    }
}

fn sheet(episodes: &[Episode]) -> Sheet {
    let mut sheet = Sheet::new(&["tick", "end", "type", "row"]);
    for episode in episodes {
        let (kind, row) = (episode.kind.as_str().into(), episode.describe(Value::to_string).into());
        sheet.push([Value::Int(episode.start), episode.end.clone(), Value::Text(kind), Value::Text(row)]);
    }
    sheet
}
