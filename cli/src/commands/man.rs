//! `whilom man`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use crate::failure::Result;
use crate::flags::Global;

const EXIT_STATUS: &str = ".SH \"EXIT STATUS\"
.TP\n0\nSuccess.
.TP\n1\nAn error in a program, query, data file or world.
.TP\n2\nA wrong call.
.TP\n130\nCtrl\\-C.
";

/// Print the manual page, in roff
#[derive(clap::Args)]
pub struct Args {}

/// One page holds every command, so that there is one file to install.
pub fn run(_: Args, _: &Global) -> Result {
    let call = crate::Call::command().disable_help_subcommand(true);
    let (page, mut roff) = (Man::new(call.clone()), vec![]);
    page.render_title(&mut roff)?;
    page.render_name_section(&mut roff)?;
    page.render_synopsis_section(&mut roff)?;
    page.render_description_section(&mut roff)?;
    page.render_options_section(&mut roff)?;
    for command in call.get_subcommands() {
        let name = format!("whilom {}", command.get_name());
        let (part, mut text) = (Man::new(command.clone().bin_name(&name).disable_help_flag(true)), vec![]);
        part.render_synopsis_section(&mut text)?;
        part.render_description_section(&mut text)?;
        part.render_options_section(&mut text)?;
        writeln!(roff, ".SH \"{}\"", name.to_uppercase())?;
        for line in String::from_utf8_lossy(&text).lines() {
            writeln!(roff, "{}", if line.starts_with(".SH") { ".sp" } else { line })?;
        }
    }
    let examples = crate::EXAMPLES.lines().skip(1).map(|line| line.trim().replace('-', "\\-") + "\n");
    write!(roff, ".SH EXAMPLES\n.nf\n{}.fi\n{EXIT_STATUS}", examples.collect::<String>())?;
    Ok(io::stdout().write_all(&roff)?)
}
