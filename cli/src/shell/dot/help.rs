//! `.help` and `.quit`.

use console::style;
use whilom::World;

use super::{COMMANDS, Command, Takes};
use crate::failure::Result;
use crate::shell::Shell;
use crate::survey::phrases::{columns_naming, is_event, year};
use crate::survey::subject;

pub const HELP: Command = Command {
    name: "help",
    argument: "[COMMAND]",
    summary: "show this, or more about one command",
    details: "  .help plot",
    takes: Takes::Command,
    run: help,
};

pub const QUIT: Command = Command {
    name: "quit",
    argument: "",
    summary: "leave, as Ctrl-D does",
    details: "At a terminal it asks first if there are ticks that are not saved.",
    takes: Takes::Word(&[]),
    run: quit,
};

const ENTRIES: &str = "\
In a query or a fact, an id stands for whoever has it, and `_` for anything.
A `view`, `pattern`, `def` or `fn` statement lasts while the shell does.
New types and rules join the world; `do HEADS;` changes its next tick.
Tab completes names. An empty line ends an unfinished entry. Ctrl-C stops work.
";

fn help(shell: &mut Shell, name: &str) -> Result {
    if !name.is_empty() {
        let command = super::named(name.trim_start_matches('.'))?;
        let usage = style(command.usage()).bold();
        return shell.printer.text(&format!("{usage}: {}\n\n{}\n", command.summary, command.details));
    }
    let widest = COMMANDS.iter().map(|command| command.usage().len()).max().unwrap_or(0);
    let line = |command: &Command| format!("{:widest$} {}\n", style(command.usage()).bold(), command.summary);
    let commands: String = COMMANDS.iter().map(line).collect();
    let examples: String =
        examples(&mut shell.world).iter().map(|query| format!("  {}\n", style(query).cyan())).collect();
    shell.printer.text(&format!("{commands}\nAnything else is a query, such as:\n{examples}\n{ENTRIES}"))
}

/// Queries that work in this world, one for each way of asking about time. They are about its chief existent.
fn examples(world: &mut World) -> Vec<String> {
    let mut types: Vec<_> = world.types().into_iter().filter(|ty| !ty.transient && !ty.columns.is_empty()).collect();
    let atom = |ty: &whilom::TypeInfo| format!("{}({})", ty.name, ["a", "b"][..ty.columns.len().min(2)].join(", "));
    let mut examples = Vec::new();
    if let Some(ty) = subject::existents(&types).first() {
        let since = ty.look.born.map_or("s".into(), |at| format!("p.{}", ty.columns[at].0));
        // Whole years would tie, and `1 year` is rounded to ticks.
        let years = year(world).filter(|&year| world.now() as f64 > 5.0 * year);
        let years = years.map(|year| format!(", years = floor(ticks / {year:?})")).unwrap_or_default();
        examples.push(format!("n = count {{ {}(_) }}", ty.name));
        examples.push(format!(
            "{}(p) during (s, e), ticks = min(e, now) - {since}{years} order by ticks desc limit 3",
            ty.name
        ));
        types.sort_by_key(|it| (!it.look.partners, columns_naming(it, &ty.name).is_empty()));
    }
    examples.extend(types.iter().find(|ty| ty.kind == "relation").map(|ty| atom(ty) + " during (s, e) limit 10"));
    examples.extend(types.iter().find(|ty| is_event(ty)).map(|ty| atom(ty) + " at t order by t desc limit 10"));
    if examples.is_empty() {
        examples.push("x in 1..=3, square = x * x".into());
    }
    examples
}

fn quit(shell: &mut Shell, _: &str) -> Result {
    shell.leaving = true;
    Ok(())
}
