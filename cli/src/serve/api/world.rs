//! `world` and `tick`: what is served, and what it is made of.

use serde_json::{Value as Json, json};
use whilom::TypeInfo;
use whilom_query::value::{Calendar, TickLength};

use super::{Call, Desk, Exhibit, Fields, Nothing};
use crate::failure::Result;

pub fn describe(desk: &mut Desk, _: i64, mut fields: Fields) -> Result<Json> {
    let Nothing {} = fields.read()?;
    let mut main = exhibit(&mut desk.main)?;
    desk.beside.iter_mut().try_for_each(|beside| beside.world.follow_writer())?;
    main["beside"] = desk.beside.as_mut().map(exhibit).transpose()?.into();
    Ok(main)
}

pub fn tick(mut call: Call) -> Result<Json> {
    let Nothing {} = call.fields.read()?;
    Ok(json!({ "tick": call.lens.tick, "date": call.lens.world.date(call.lens.tick) }))
}

fn exhibit(Exhibit { name, world, may_change, .. }: &mut Exhibit) -> Result<Json> {
    let (info, colours) = (world.info()?, world.colours());
    let changes = |ty: &TypeInfo| info.types.iter().find(|it| it.name == ty.name).map(|it| it.rows);
    let types: Vec<Json> = world.types().iter().map(|ty| describe_type(ty, changes(ty))).collect();
    let describe_enum = |(name, variants): (String, Vec<String>)| {
        let colour = |variant: &String| colours.iter().rfind(|it| it[0] == name && it[1] == *variant).map(|it| &it[2]);
        json!({ "name": name, "colours": variants.iter().map(colour).collect::<Vec<_>>(), "variants": variants })
    };
    Ok(json!({
        "name": name,
        "now": info.now,
        "first": info.trimmed_before.unwrap_or(0),
        "seed": info.seed.to_string(),
        "parent": crate::worlds::origin(&info),
        "saved": world.is_saved(),
        "writable": may_change,
        "calendar": world.calendar().map(calendar),
        "types": types,
        "enums": world.enums().into_iter().map(describe_enum).collect::<Json>(),
    }))
}

fn calendar(Calendar { start, length }: Calendar) -> Json {
    match length {
        TickLength::Nanoseconds(each) => json!({ "start": start.to_string(), "seconds": each as f64 / 1e9 }),
        TickLength::Months(each) => json!({ "start": start.to_string(), "months": each }),
    }
}

fn describe_type(ty: &TypeInfo, changes: Option<u64>) -> Json {
    let look = &ty.look;
    json!({
        "name": ty.name,
        "kind": ty.kind,
        "columns": ty.columns.iter().map(|(name, ty)| json!({ "name": name, "type": ty })).collect::<Json>(),
        "declaration": ty.declaration,
        "transient": ty.transient,
        "symmetric": ty.symmetric,
        "owner": ty.owner,
        "summary": ty.summary.iter().map(|(name, kind)| json!({ "name": name, "kind": kind })).collect::<Json>(),
        "changes": changes,
        "show": {
            "label": look.label, "x": look.x, "y": look.y, "size": look.size, "on": look.on, "colour": look.colour,
            "born": look.born, "parents": look.parents, "child": look.child, "partners": look.partners,
            "observer": look.observer,
        },
    })
}
