//! Any text gives a program or errors that can be shown, and so does any query or input to that program.

#![no_main]

use whilom_query::source::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source { name: "fuzz.wh".into(), text: text.into() };
    let read =
        |name: &str| whilom_query::standard(name).map(String::from).ok_or_else(|| "there is no such file".into());
    let errors = match whilom_query::compile(&[source], &[], &read, Default::default()) {
        Err(errors) => vec![errors],
        // The cases, which seed the corpus, have their queries in such comments.
        Ok(program) => (text.lines().filter_map(|line| line.strip_prefix("//?")))
            .flat_map(|line| [program.query(line).err(), program.input(line).err()])
            .flatten()
            .collect(),
    };
    errors.iter().for_each(|errors| assert!(errors.render(false).contains("error")));
});
