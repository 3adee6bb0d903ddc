//! An input as the fields of an entry: its text, and then the name and value of each parameter.

use whilom_query::value::Literal;

use crate::Phrase;

pub(super) fn encode(input: &Phrase) -> Vec<String> {
    let parameters = input.parameters.iter().flat_map(|(name, value)| [name.clone(), tagged(value)]);
    [input.text.clone()].into_iter().chain(parameters).collect()
}

pub(super) fn decode(fields: &[String]) -> Option<Phrase> {
    let (text, rest) = fields.split_first()?;
    let parameters = rest.chunks(2).map(|pair| Some((pair[0].clone(), untagged(pair.get(1)?)?)));
    Some(Phrase { text: text.clone(), parameters: parameters.collect::<Option<_>>()? })
}

fn tagged(value: &Literal) -> String {
    match value {
        Literal::None => "n".into(),
        Literal::Eschaton => "e".into(),
        Literal::Int(int) => format!("i{int}"),
        Literal::Float(float) => format!("f{float:e}"),
        Literal::Bool(bool) => format!("b{bool}"),
        Literal::Text(text) => format!("t{text}"),
        Literal::Variant(name) => format!("v{name}"),
        Literal::Ref(of, id) => format!("r{} {of}{}", of.len(), tagged(id)),
    }
}

fn untagged(field: &str) -> Option<Literal> {
    Some(match field.split_at_checked(1)? {
        ("n", "") => Literal::None,
        ("e", "") => Literal::Eschaton,
        ("i", int) => Literal::Int(int.parse().ok()?),
        ("f", float) => Literal::Float(float.parse().ok()?),
        ("b", bool) => Literal::Bool(bool.parse().ok()?),
        ("t", text) => Literal::Text(text.into()),
        ("v", name) => Literal::Variant(name.into()),
        ("r", rest) => {
            let (length, rest) = rest.split_once(' ')?;
            let (of, id) = rest.split_at_checked(length.parse().ok()?)?;
            Literal::Ref(of.into(), Box::new(untagged(Some(id).filter(|id| !id.starts_with('r'))?)?))
        }
        _ => return None,
    })
}
