//! `.domains`: the tree of domains, and why each is as it is.

mod drawing;

use std::collections::HashMap;

use drawing::{drawn, sheet};
use whilom::{TypeInfo, Value};

use super::{Command, Takes, types};
use crate::failure::{Failure, Result};
use crate::output::{Format, Legend};
use crate::shell::Shell;
use crate::survey::phrases::{STATUS, literal, number, row};

pub const DOMAINS: Command = Command {
    name: "domains",
    argument: "[TYPE [ID]] [--limit N]",
    summary: "show the tree of domains, and why each is awake or asleep",
    details: "Each has its state, when and why it took that, its attention with the terms, and its summary.
Of the roots, and of each domain's children, it shows the five that matter most, or as many as
`--limit` says. In `csv` and `json` it gives a row for each, with no limit unless one is given.

  .domains
  .domains Herd --limit 20
  .domains Herd 77",
    takes: Takes::Type,
    run,
};

const LIMIT: usize = 5;

/// A root, or a child of a domain that is awake.
struct Node {
    domain: Value,
    owner: Value,
    status: [Value; STATUS.len()],
    /// Each field's name, with its population, total or commonest variant, or its mean and two bounds.
    summary: Vec<(String, Vec<Value>)>,
}

impl Node {
    /// Whether it is awake, and then its attention.
    fn rank(&self) -> (bool, f64) {
        (self.status[0] != Value::Text("asleep".into()), number(&self.status[3]).unwrap_or(0.0))
    }
}

/// Every node in the order in which it is shown, by its owner.
struct Tree<'n>(HashMap<String, Vec<&'n Node>>);

enum Line<'n> {
    Node(&'n Node),
    /// Those that the limit leaves out.
    More(&'n [&'n Node]),
}

impl<'n> Tree<'n> {
    /// Each line under these nodes, with whether it and each of its ancestors is the last of its siblings.
    fn walk(&'n self, nodes: &'n [&'n Node], limit: usize, way: &[bool], lines: &mut Vec<(Vec<bool>, Line<'n>)>) {
        let (shown, more) = nodes.split_at(nodes.len().min(limit));
        for (at, node) in shown.iter().enumerate() {
            let way = [way, &[at + 1 == nodes.len()]].concat();
            lines.push((way.clone(), Line::Node(node)));
            self.walk(self.0.get(&key(&node.domain)).map_or(&[], Vec::as_slice), limit, &way, lines);
        }
        lines.extend((!more.is_empty()).then(|| ([way, &[true]].concat(), Line::More(more))));
    }
}

fn run(shell: &mut Shell, argument: &str) -> Result {
    let (words, limit) = split_limit(argument)?;
    let kinds: Vec<TypeInfo> = shell.world.types().into_iter().filter(|ty| ty.kind == "domain").collect();
    if kinds.is_empty() {
        return Err(Failure::Refused("this world has no domains\nhelp: declare one with `domain`".into()));
    }
    let mut nodes = Vec::new();
    for ty in &kinds {
        nodes.extend(read(shell, ty)?);
    }
    nodes.sort_by(|a, b| b.rank().partial_cmp(&a.rank()).unwrap_or(std::cmp::Ordering::Equal));
    let mut tree = Tree(HashMap::new());
    nodes.iter().for_each(|node| tree.0.entry(key(&node.owner)).or_default().push(node));
    let (tops, is_table, mut lines) = (tops(shell, &nodes, words)?, shell.printer.format == Format::Table, Vec::new());
    tree.walk(&tops, limit.unwrap_or(if is_table { LIMIT } else { usize::MAX }), &[], &mut lines);
    if !is_table {
        return shell.printer.rows(&sheet(&lines), None);
    }
    let legend = Legend::of(&mut shell.world, shell.at);
    let text: String = lines.iter().map(|(way, line)| drawn(&legend, &way[1..], line)).collect();
    shell.printer.text(if text.is_empty() { "there are none at this tick\n" } else { &text })
}

fn split_limit(argument: &str) -> Result<(&str, Option<usize>)> {
    let Some((words, limit)) = argument.rsplit_once("--limit").filter(|(_, limit)| !limit.contains('"')) else {
        return Ok((argument, None));
    };
    match limit.trim_start_matches('=').trim().parse() {
        Ok(limit @ 1..) => Ok((words.trim(), Some(limit))),
        _ => Err(Failure::Refused("`--limit` takes a number from 1".into())),
    }
}

/// Where the tree begins: at the roots, at those of a type, or at one domain.
fn tops<'n>(shell: &Shell, nodes: &'n [Node], words: &str) -> Result<Vec<&'n Node>> {
    if words.is_empty() {
        return Ok(nodes.iter().filter(|node| node.owner == Value::None).collect());
    }
    let (name, id) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
    if types::named(&shell.world, name)?.kind != "domain" {
        return Err(Failure::Refused(format!("`{name}` is not a domain\nhelp: `.types` shows which are")));
    }
    let is_of = |value: &Value| matches!(value, Value::Ref { of, .. } if **of == *name);
    let all = nodes.iter().filter(|node| is_of(&node.domain));
    if id.is_empty() {
        return Ok(all.filter(|node| !is_of(&node.owner)).collect());
    }
    let id = super::unquoted(id.trim());
    all.into_iter().find(|node| node.domain.to_string() == id).map(|node| vec![node]).ok_or_else(|| {
        let help = "a child of a domain that sleeps is reached with `inside`";
        Failure::Refused(format!("there is no `{name} {id}` among the roots and the awake\nhelp: {help}"))
    })
}

fn read(shell: &mut Shell, ty: &TypeInfo) -> Result<Vec<Node>> {
    let parts = |shape: &str| if shape == "bounds" { &[".mean", ".lo", ".hi"][..] } else { &[""] };
    let fields = ty.summary.iter().flat_map(|(name, shape)| parts(shape).iter().map(move |it| format!("{name}{it}")));
    let reads = ty.owner.iter().cloned().chain(fields).enumerate().map(|(at, read)| format!(", v{at} = d.{read}"));
    let (name, reads) = (&ty.name, reads.collect::<String>());
    let answer = shell.ask(&format!("{name}(d), {name}.status(d, {}){reads}", STATUS.join(", ")))?;
    let node = |at: usize| {
        let mut values = row(&answer, at).into_iter();
        let mut next = || values.next().unwrap_or(Value::None);
        let (domain, status) = (next(), STATUS.map(|_| next()));
        let owner = if ty.owner.is_some() { next() } else { Value::None };
        let field = |(name, shape): &(String, &str)| (name.clone(), parts(shape).iter().map(|_| next()).collect());
        Node { domain, owner, status, summary: ty.summary.iter().map(field).collect() }
    };
    Ok((0..answer.len()).map(node).collect())
}

/// `Herd 7`, which tells one domain from all others.
fn key(domain: &Value) -> String {
    match domain {
        Value::Ref { of, id } => format!("{of} {}", literal(id)),
        _ => String::new(),
    }
}
