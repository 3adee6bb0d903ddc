//! Matches the names in a program with those in a file.

/// How well two names agree. Later is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// In their letters and digits, as `birth-date` or `# id` do.
    Letters,
    /// But for case, spaces and underscores.
    Loose,
    Exact,
}

/// How well two names agree, if they do.
pub(super) fn likeness(a: &str, b: &str) -> Option<Likeness> {
    let agree_in = |counts: fn(&char) -> bool| {
        let folded = |name| str::chars(name).map(narrow).filter(counts).flat_map(char::to_lowercase);
        folded(a).next().is_some() && folded(a).eq(folded(b))
    };
    if a == b {
        Some(Likeness::Exact)
    } else if agree_in(|&c| c != '_' && !c.is_whitespace()) {
        Some(Likeness::Loose)
    } else {
        agree_in(|c| c.is_alphanumeric()).then_some(Likeness::Letters)
    }
}

/// A character as ASCII if it is the full-width form of one, which East Asian keyboards type.
pub(super) fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
        '\u{3000}' => ' ',
        _ => character,
    }
}

/// The positions of the names that agree best with `wanted`.
pub(super) fn best_matches(wanted: &str, names: &[String]) -> Vec<usize> {
    let best = names.iter().filter_map(|name| likeness(wanted, name)).max();
    (0..names.len()).filter(|&at| best.is_some() && likeness(wanted, &names[at]) == best).collect()
}

/// The name that `wanted` may be a misspelling of.
pub(crate) fn closest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    let near = names.filter(|name| name.len() <= 2 * wanted.len() + 2);
    let distances = near.map(|name| (strsim::damerau_levenshtein(&wanted, &name.to_lowercase()), name));
    distances.min().filter(|&(distance, _)| distance <= wanted.len().div_ceil(3)).map(|(_, name)| name)
}
