//! Graphs in Graphviz's language and in GraphML.

use std::io::{self, Write};

use super::Out;
use super::graph::{Attributes, Key, Markup};
use super::sheet::Shape;

/// Graphviz refuses a string of over 16 KiB, but not several that are joined.
const DOT_STRING_CHARS: usize = 2000;

/// Appends a character, spelled out if neither language can hold it.
fn push_allowed(out: &mut String, character: char) {
    match character {
        '\t' | '\n' | '\r' => out.push(character),
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.extend(character.escape_unicode()),
        _ => out.push(character),
    }
}

pub(super) struct Dot<'o> {
    out: &'o mut Out,
    arrow: &'static str,
    node_keys: Vec<String>,
    edge_keys: Vec<String>,
}

impl<'o> Dot<'o> {
    pub fn new(out: &'o mut Out) -> Self {
        Self { out, arrow: "", node_keys: vec![], edge_keys: vec![] }
    }
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for (count, character) in (1..).zip(text.chars()) {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            _ => push_allowed(&mut out, character),
        }
        out.push_str(if count % DOT_STRING_CHARS == 0 { "\" + \"" } else { "" });
    }
    out + "\""
}

fn listed<'a>(keys: &'a [String], attributes: &'a Attributes) -> impl Iterator<Item = String> + 'a {
    attributes.iter().map(|(key, value)| format!("{}={}", keys[*key], quoted(value)))
}

impl Markup for Dot<'_> {
    fn begin(&mut self, name: &str, directed: bool, nodes: &[Key], edges: &[Key]) -> io::Result<()> {
        // Graphviz would obey a column named `color`, `weight` or `image`.
        let names = |keys: &[Key]| keys.iter().map(|(name, _)| format!("data_{name}")).collect();
        (self.node_keys, self.edge_keys, self.arrow) = (names(nodes), names(edges), if directed { "->" } else { "--" });
        writeln!(self.out, "{} {} {{", if directed { "digraph" } else { "graph" }, quoted(name))
    }

    fn node(&mut self, id: &str, label: &str, attributes: &Attributes) -> io::Result<()> {
        let label = format!("label={}", quoted(&label.replace('&', "&amp;")));
        let all: Vec<String> = std::iter::once(label).chain(listed(&self.node_keys, attributes)).collect();
        writeln!(self.out, "  {} [{}];", quoted(id), all.join(", "))
    }

    fn edge(&mut self, [from, to]: [&str; 2], attributes: &Attributes) -> io::Result<()> {
        let all: Vec<String> = listed(&self.edge_keys, attributes).collect();
        writeln!(self.out, "  {} {} {} [{}];", quoted(from), self.arrow, quoted(to), all.join(", "))
    }

    fn end(&mut self) -> io::Result<()> {
        writeln!(self.out, "}}")
    }
}

pub(super) struct GraphMl<'o> {
    out: &'o mut Out,
    edges: u64,
}

impl<'o> GraphMl<'o> {
    pub fn new(out: &'o mut Out) -> Self {
        Self { out, edges: 0 }
    }

    fn data(&mut self, prefix: char, attributes: &Attributes) -> io::Result<()> {
        let mut all = attributes.iter();
        all.try_for_each(|(key, value)| write!(self.out, "<data key=\"{prefix}{key}\">{}</data>", escaped(value)))
    }
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => out += &format!("&#{};", u32::from(character)),
            _ => push_allowed(&mut out, character),
        }
    }
    out
}

impl Markup for GraphMl<'_> {
    fn begin(&mut self, name: &str, directed: bool, nodes: &[Key], edges: &[Key]) -> io::Result<()> {
        writeln!(self.out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>")?;
        writeln!(self.out, "<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">")?;
        writeln!(self.out, "  <key id=\"label\" for=\"node\" attr.name=\"label\" attr.type=\"string\"/>")?;
        for (owner, keys) in [("node", nodes), ("edge", edges)] {
            for (at, (name, shape)) in keys.iter().enumerate() {
                let ty = match shape {
                    Shape::Int => "long",
                    Shape::Float => "double",
                    Shape::Bool => "boolean",
                    Shape::Text | Shape::Date | Shape::Moment => "string",
                };
                let (id, name) = (format!("{}{at}", &owner[..1]), escaped(name));
                writeln!(self.out, "  <key id=\"{id}\" for=\"{owner}\" attr.name=\"{name}\" attr.type=\"{ty}\"/>")?;
            }
        }
        let default = if directed { "directed" } else { "undirected" };
        writeln!(self.out, "  <graph id=\"{}\" edgedefault=\"{default}\">", escaped(name))
    }

    fn node(&mut self, id: &str, label: &str, attributes: &Attributes) -> io::Result<()> {
        write!(self.out, "    <node id=\"{}\"><data key=\"label\">{}</data>", escaped(id), escaped(label))?;
        self.data('n', attributes)?;
        writeln!(self.out, "</node>")
    }

    fn edge(&mut self, ends: [&str; 2], attributes: &Attributes) -> io::Result<()> {
        let [from, to] = ends.map(escaped);
        self.edges += 1;
        write!(self.out, "    <edge id=\"{}\" source=\"{from}\" target=\"{to}\">", self.edges)?;
        self.data('e', attributes)?;
        writeln!(self.out, "</edge>")
    }

    fn end(&mut self) -> io::Result<()> {
        writeln!(self.out, "  </graph>\n</graphml>")
    }
}
