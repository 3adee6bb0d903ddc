//! Values as JSON, and references as requests give them.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use whilom::{TypeInfo, Value, World};

use crate::failure::{Failure, Result};
use crate::survey::Lens;
use crate::survey::phrases::is_existent;

/// JavaScript rounds a larger int.
const MAX_EXACT: u64 = (1 << 53) - 1;

pub fn cell(value: &Value) -> Json {
    match value {
        Value::None => Json::Null,
        Value::Int(int) if int.unsigned_abs() <= MAX_EXACT => (*int).into(),
        Value::Float(float) => (*float).into(),
        Value::Bool(bool) => (*bool).into(),
        Value::Ref { of, id } => json!({ "type": &**of, "id": id.to_string() }),
        other => other.to_string().into(),
    }
}

pub fn cells(values: &[Value]) -> Json {
    values.iter().map(cell).collect()
}

/// `[name, value]` for each, since an object would lose their order.
pub fn named_cells(values: &[(String, Value)]) -> Json {
    values.iter().map(|(name, value)| json!([name, cell(value)])).collect()
}

/// An existent. Its `label` is ignored, so that a reference can be sent back as it came.
#[derive(Deserialize)]
#[serde(expecting = "a reference such as {\"type\": \"Person\", \"id\": 7}")]
pub struct Who {
    #[serde(rename = "type")]
    ty: String,
    id: Json,
}

impl Who {
    /// Its type, and the reference.
    pub fn resolve(&self, lens: &Lens) -> Result<(TypeInfo, Value)> {
        let ty = lens.ty(&self.ty)?;
        let id = self.id.as_str().map_or_else(|| self.id.to_string(), String::from);
        let found = reference(&ty, &id).ok_or_else(|| Failure::Refused(format!("there is no {} `{id}`", ty.name)))?;
        Ok((ty, found))
    }
}

pub fn reference(ty: &TypeInfo, id: &str) -> Option<Value> {
    let (_, kind) = ty.columns.first().filter(|_| is_existent(ty))?;
    let id = if kind == "text" { Value::Text(id.into()) } else { Value::Int(id.parse().ok()?) };
    Some(Value::Ref { of: ty.name.as_str().into(), id: id.into() })
}

/// Gives each reference in an answer its `label`, if it has one. They are asked for all at once.
pub fn add_labels(world: &mut World, tick: i64, answer: &mut Json) {
    let types: HashMap<String, TypeInfo> =
        world.types().into_iter().filter(|ty| !ty.look.label.is_empty()).map(|ty| (ty.name.clone(), ty)).collect();
    let mut found = vec![];
    references(answer, &mut found);
    let value = |object: &Map<_, _>| reference(types.get(object["type"].as_str()?)?, object["id"].as_str()?);
    let (values, objects): (Vec<_>, Vec<_>) = found.into_iter().filter_map(|it| Some((value(it)?, it))).unzip();
    if !values.is_empty() {
        for (object, label) in objects.into_iter().zip(world.labels(&values, tick)) {
            object.extend(label.map(|label| ("label".into(), label.into())));
        }
    }
}

fn references<'j>(json: &'j mut Json, found: &mut Vec<&'j mut Map<String, Json>>) {
    match json {
        Json::Object(object) => match object.len() == 2 && object.contains_key("id") && object.contains_key("type") {
            true => found.push(object),
            false => object.values_mut().for_each(|inner| references(inner, found)),
        },
        Json::Array(all) => all.iter_mut().for_each(|inner| references(inner, found)),
        _ => {}
    }
}
