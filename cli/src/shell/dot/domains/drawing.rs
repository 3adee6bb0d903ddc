//! The tree of domains as lines of text, or as rows.

use std::collections::HashMap;

use whilom::Value;

use super::{Line, STATUS, key};
use crate::output::text::{harmless, wrapped};
use crate::output::{Legend, Sheet};
use crate::shell::phrases::number;

/// `way` says of each level below the top whether the line's ancestor there is the last of its siblings.
pub(super) fn drawn(legend: &Legend, way: &[bool], line: &Line) -> String {
    let stem = |way: &[bool]| way.iter().map(|&is_last| if is_last { "   " } else { "│  " }).collect::<String>();
    let branch = way.split_last().map(|(&is_last, above)| stem(above) + if is_last { "└─ " } else { "├─ " });
    let branch = branch.unwrap_or_default();
    let node = match line {
        Line::Node(node) => node,
        Line::More(nodes) => {
            let awake = nodes.iter().filter(|node| node.rank().0).count();
            return format!("{branch}and {} more, {awake} of them awake\n", nodes.len());
        }
    };
    let [state, since, why, terms @ ..] = &node.status;
    let [attention, visibility, gameplay, narrative, uncertainty, importance, cost, spent] =
        terms.each_ref().map(short);
    let name = legend.names(std::slice::from_ref(&node.domain)).pop().flatten().map(|name| format!(" {name}"));
    let field = |(name, values): &(String, Vec<Value>)| match (&values[..], width(values)) {
        ([mean, low, high], Some(width)) => {
            format!(
                "{name} {} in {}..={} (width {})",
                short(mean),
                short(low),
                short(high),
                short(&Value::Float(width))
            )
        }
        _ => format!("{name} {}", short(&values[0])),
    };
    let title = format!("{}{}: {state} since tick {since}: {why}", key(&node.domain), name.unwrap_or_default());
    let score = format!(
        "attention {attention} = max(visibility {visibility}, gameplay {gameplay}, narrative {narrative}) \
             * uncertainty {uncertainty} * importance {importance} / cost {cost}; spent {spent}"
    );
    let (summary, indent) = (node.summary.iter().map(field).collect::<Vec<_>>().join(", "), stem(way) + "   ");
    let lines = [(&branch, title, " "), (&indent, score, " "), (&indent, summary, ", ")];
    lines.map(|(first, text, joint)| wrapped(first, &harmless(&text), &format!("{indent}  "), joint)).concat()
}

fn width(values: &[Value]) -> Option<f64> {
    Some(number(values.get(2)?)? - number(&values[1])?)
}

/// A float is cut to three significant digits.
fn short(value: &Value) -> String {
    match value {
        Value::Float(float) => format!("{float:.2e}").parse().unwrap_or(*float).to_string(),
        _ => value.to_string(),
    }
}

/// A field's columns, each with its value. The dot keeps them apart from those of the status.
fn cells((name, values): &(String, Vec<Value>)) -> Vec<(String, Value)> {
    let parts = if values.len() == 1 { &[""][..] } else { &[".mean", ".lo", ".hi", ".width"] };
    let values = values.iter().cloned().chain([width(values).map_or(Value::None, Value::Float)]);
    parts.iter().map(|part| format!("d.{name}{part}")).zip(values).collect()
}

pub(super) fn sheet(lines: &[(Vec<bool>, Line)]) -> Sheet {
    let nodes = lines.iter().filter_map(|(way, line)| if let Line::Node(it) = line { Some((way, it)) } else { None });
    let mut fields: Vec<String> = Vec::new();
    for (name, _) in nodes.clone().flat_map(|(_, node)| node.summary.iter().flat_map(cells)) {
        fields.extend((!fields.contains(&name)).then_some(name));
    }
    let names = ["depth", "type", "d", "owner"].into_iter().chain(STATUS).chain(fields.iter().map(String::as_str));
    let mut sheet = Sheet::new(&names.collect::<Vec<_>>());
    for (way, node) in nodes {
        let mut has: HashMap<String, Value> = node.summary.iter().flat_map(cells).collect();
        let ty = if let Value::Ref { of, .. } = &node.domain { Value::Text(of.clone()) } else { Value::None };
        let head = [Value::Int(way.len() as i64 - 1), ty, node.domain.clone(), node.owner.clone()];
        let summary = fields.iter().map(|name| has.remove(name).unwrap_or(Value::None));
        sheet.push(head.into_iter().chain(node.status.iter().cloned()).chain(summary));
    }
    sheet
}
