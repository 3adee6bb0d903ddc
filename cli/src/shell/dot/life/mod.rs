//! `.life`: a biography. It is put together from ordinary queries, one for each column that can name its subject.

mod timeline;

use whilom::Value;

use super::{Command, Takes};
use crate::failure::Result;
use crate::output::text::{counted, harmless};
use crate::output::{Format, Legend, Sheet, messages};
use crate::progress::waiting;
use crate::shell::Shell;
use crate::survey::episodes::{self, Episode, What};
use crate::survey::phrases::{literal, year};
use crate::survey::subject;

/// The sentences of a life, unless all are asked for.
const MAX_TOLD: usize = 200;

pub const LIFE: Command = Command {
    name: "life",
    argument: "WHO",
    summary: "tell a life: its lifetime, relationships and events",
    details: "WHO is an id, a name or part of one, after its type if that is needed. What happened many
times takes one line, unless `--all` follows. `--tell` gives sentences instead, for the rarest events
that a `tell` statement has words for.

  .life 7
  .life Person 7 --all
  .life Ada Finch",
    takes: Takes::Type,
    run,
};

fn run(shell: &mut Shell, argument: &str) -> Result {
    let [all, tells] = ["--all", "--tell"].map(|flag| argument.split(' ').any(|word| word == flag));
    let who = argument.split(' ').filter(|word| !matches!(*word, "--all" | "--tell")).collect::<Vec<_>>().join(" ");
    let who = who.trim();
    if tells {
        return tell(shell, who, all);
    }
    let subject = subject::find(&mut shell.lens(), who)?;
    let episodes = episodes::gather(&mut shell.lens(), &subject)?;
    match shell.printer.format {
        Format::Table => {
            let clock = timeline::Clock { now: shell.tick(), year: year(&mut shell.world) };
            shell.printer.text(&timeline::draw(
                &Legend::of(&mut shell.world, shell.at),
                clock,
                &subject,
                &episodes,
                all,
            ))?;
            suggest_why(&episodes);
            Ok(())
        }
        _ => shell.printer.rows(&sheet(&episodes), None),
    }
}

/// Shows how to go on from a life to its reasons, with a partnership that has ended if it has one.
fn suggest_why(episodes: &[Episode]) {
    let ended = episodes[1..].iter().filter(|it| !it.is_derived && matches!(it.end, Value::Int(_)));
    if let Some(Episode { kind, what: What::Row(row), .. }) = ended.min_by_key(|it| !it.is_partnership) {
        let row: Vec<String> = row.iter().map(literal).collect();
        messages::status(&format!("`.why {kind}.end({})` tells why that one ended", row.join(", ")));
    }
}

fn tell(shell: &mut Shell, who: &str, all: bool) -> Result {
    let (subject, tick) = (subject::find(&mut shell.lens(), who)?, shell.tick());
    let beats = waiting("telling", || shell.world.life(&subject.values[0], tick))?;
    if beats.is_empty() {
        messages::note("no event of this life has words: give them as in `tell Talk(a, b) \"{a} talked to {b}.\";`");
    }
    let is_table = shell.printer.format == Format::Table;
    let kept = episodes::rarest(&beats, if is_table && !all { MAX_TOLD } else { usize::MAX });
    let told = kept.iter().filter_map(|beat| Some((beat.tick(), beat.sentence()?)));
    if is_table {
        let legend = Legend::of(&mut shell.world, shell.at);
        let when = |tick: i64| legend.moment(tick).unwrap_or_else(|| format!("tick {tick}"));
        let lines: String = told.map(|(tick, sentence)| format!("{}  {}\n", when(tick), harmless(sentence))).collect();
        shell.printer.text(&lines)?;
        if kept.len() < beats.len() {
            let total = counted(beats.len() as u64, "event", "events");
            messages::status(&format!("these are the {} rarest of {total}: `--all` tells every one", kept.len()));
        }
        return Ok(());
    }
    let mut sheet = Sheet::new(&["tick", "sentence"]);
    told.for_each(|(tick, sentence)| sheet.push([Value::Int(tick), Value::Text(sentence.into())]));
    shell.printer.rows(&sheet, None)
}

fn sheet(episodes: &[Episode]) -> Sheet {
    let mut sheet = Sheet::new(&["tick", "end", "type", "row"]);
    for episode in episodes {
        let (kind, row) = (episode.kind.as_str().into(), episode.describe(Value::to_string).into());
        sheet.push([Value::Int(episode.start), episode.end.clone(), Value::Text(kind), Value::Text(row)]);
    }
    sheet
}
