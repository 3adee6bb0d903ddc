//! The setting of the short examples in the docs, so that each shows only the lines that are its own.

macro_rules! lines {
    ($prefix:literal, $($line:literal),+ $(,)?) => { concat!($($prefix, $line, "\n"),+) };
}

/// The program that they ask about, with something before each line.
macro_rules! example_program {
    ($prefix:literal) => {
        lines!(
            $prefix,
            r#"calendar tick = 1 day, start = "1900-01-01";"#,
            "const DELAY = 3;",
            "enum Tone { Warm, Cold }",
            "existent Person(id: int, name: text);",
            "event Ask(who: Person);",
            "event Tell(who: Person, tone: Tone);",
            r#"Person(1, "Ada"); Person(2, "Bo");"#,
            "Ask(p) when Person(p), now == p.id;",
            "Tell(1, Warm) after DELAY when Ask(1);",
            "pattern Reply(who) within 10 {",
            "    Ask(who);",
            "    then Tell(who, _);",
            r#"    tell "{who} answers";"#,
            "    score 2 * who.id;",
            "}",
            r#"tell Ask(who) "{who} asks";"#,
        )
    };
}

/// A doctest of some lines, which have `PROGRAM` and `world`, and after `files:` also `folder`.
macro_rules! example {
    (files: $($line:literal),+ $(,)?) => {
        example!(
            "# let folder = tempfile::tempdir()?; let folder = folder.path();",
            r#"# std::fs::write(folder.join("asks.wh"), PROGRAM)?;"#,
            r#"# World::from_text(PROGRAM, &Options::default().out(folder.join("asks.whdb")))?.step(5)?;"#,
            $($line),+
        )
    };
    ($($line:literal),+ $(,)?) => {
        concat!(
            "\n\n```\n# use whilom::*;\n# const PROGRAM: &str = r#\"\n",
            example_program!("# "),
            "# \"#;\n# let mut world = World::from_text(PROGRAM, &Options::default().threads(1))?; world.step(5)?;\n",
            lines!("", $($line),+),
            "# Ok::<(), Box<dyn std::error::Error>>(())\n```",
        )
    };
}
