//! `.watch` and `.drop`: what stays running, and how it is ended.

use whilom::Value;

use super::{Command, Takes};
use crate::failure::Result;
use crate::output::{Sheet, messages};
use crate::shell::Shell;
use crate::worlds;

pub const WATCH: Command = Command {
    name: "watch",
    argument: "[QUERY]",
    summary: "show what each later tick changes in a query's answer",
    details: "Each watch gets a name, for `.drop`. Without a query it lists the watches.
The query is asked after every tick, which slows a run.

  .watch Person.start(p)
  .watch n = count { Person(_) }",
    takes: Takes::Query,
    run: watch,
};

pub const DROP: Command = Command {
    name: "drop",
    argument: "NAME",
    summary: "end a watch, or forget a view, pattern, def or fn typed here",
    details: "What the program itself declares cannot be dropped, nor what something else still reads.

  .drop w1",
    takes: Takes::Type,
    run: drop,
};

fn watch(shell: &mut Shell, query: &str) -> Result {
    if query.is_empty() {
        let mut sheet = Sheet::new(&["watch", "query"]);
        for watch in &shell.watches.all {
            sheet.push([&watch.name, &watch.query].map(|text| Value::Text(text.as_str().into())));
        }
        return shell.printer.rows(&sheet, None);
    }
    let answer = worlds::ask(&mut shell.world, query, None)?;
    let name = shell.watches.add(query, &answer, &shell.world);
    shell.show(&answer)?;
    messages::status(&format!("watching as {name}: `.drop {name}` ends it"));
    Ok(())
}

fn drop(shell: &mut Shell, name: &str) -> Result {
    if !shell.watches.remove(name) {
        shell.world.forget(name)?;
    }
    Ok(())
}
