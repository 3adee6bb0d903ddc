//! Finds the name that someone meant to write.

/// Longer names are not compared, because the cost is the product of the lengths.
const LONGEST: usize = 64;

/// "did you mean `x`?", if one of the names is near enough. Of equally near ones the smallest is taken.
pub fn did_you_mean<'n>(written: &str, names: impl IntoIterator<Item = &'n str>) -> Option<String> {
    let length = written.chars().count();
    if length > LONGEST {
        return None;
    }
    let (folded, allowed) = (written.to_lowercase(), (length + 1) / 3);
    let near = names
        .into_iter()
        .filter(|&name| name != written && name.chars().count().abs_diff(length) <= allowed)
        .map(|name| (strsim::osa_distance(&folded, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed);
    near.min().map(|(_, name)| format!("did you mean `{name}`?"))
}

/// The nearest name, or else a list of the first few: "`what` are `a`, `b`".
pub fn nearest_or_all<'n>(written: &str, what: &str, names: impl Iterator<Item = &'n str> + Clone) -> String {
    did_you_mean(written, names.clone()).unwrap_or_else(|| match listed(names) {
        list if list.is_empty() => "there are none".into(),
        list => format!("{what} are {list}"),
    })
}

/// The first few names, quoted, with commas between them.
pub fn listed<'n>(mut names: impl Iterator<Item = &'n str>) -> String {
    let shown: Vec<String> = names.by_ref().take(12).map(|name| format!("`{name}`")).collect();
    shown.join(", ") + if names.next().is_some() { " and more" } else { "" }
}
