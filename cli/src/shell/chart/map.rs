//! Tiles on a grid, two characters wide so that they look square. `y` grows downward.

use std::collections::{BTreeMap, BTreeSet};

use console::style;

use super::{bounds, colour, label, share};
use crate::output::terminal;
use crate::output::text::width;

const SHADES: [&str; 5] = ["..", "░░", "▒▒", "▓▓", "██"];
/// Kinds beyond this many share one mark.
const MAX_KINDS: usize = 60;

pub struct Tile {
    pub x: f64,
    pub y: f64,
    pub kind: String,
    /// With one it is drawn as a shade, and not by its kind.
    pub amount: Option<f64>,
}

/// Later tiles cover earlier ones. A map that is too large for the terminal has several tiles to a cell.
pub fn map(tiles: &[Tile]) -> String {
    if tiles.is_empty() {
        return "there is nothing on the map\n".into();
    }
    let (xs, ys) = (bounds(tiles.iter().map(|tile| tile.x.floor())), bounds(tiles.iter().map(|tile| tile.y.floor())));
    let margin = label(ys.0).len().max(label(ys.1).len());
    let room = (super::width().saturating_sub(margin + 2) / 2, terminal::height().unwrap_or(60).max(48));
    let need = |(least, most): (f64, f64), room: usize| (most / room as f64 - least / room as f64).floor() + 1.0;
    let pitch = pitch(tiles.iter().map(|tile| tile.x)).min(pitch(tiles.iter().map(|tile| tile.y)));
    let scale = (need(xs, room.0.max(2)).max(need(ys, room.1)) / pitch).ceil() * pitch;
    let cell = |at: f64, least: f64| (at.floor() / scale - least / scale + 1e-9) as usize;
    let amounts = bounds(tiles.iter().filter_map(|tile| tile.amount));
    let marks = marks(tiles);
    let mut grid = vec![vec![None; cell(xs.1, xs.0) + 1]; cell(ys.1, ys.0) + 1];
    tiles.iter().for_each(|tile| grid[cell(tile.y, ys.0)][cell(tile.x, xs.0)] = Some(tile));
    let draw = |tile: &Option<&Tile>| match tile {
        None => style("· ").dim().to_string(),
        Some(Tile { amount: Some(amount), .. }) => SHADES[(share(*amount, amounts) * 4.0).round() as usize].into(),
        Some(tile) => marks.get(tile.kind.as_str()).map_or("? ".into(), String::clone),
    };
    let mut text = String::new();
    for (line, cells) in grid.iter().enumerate() {
        let y = if line % 5 == 0 { label(ys.0 + line as f64 * scale) } else { String::new() };
        text += &format!(
            "{} {}\n",
            style(format!("{y:>margin$}")).dim(),
            cells.iter().map(draw).collect::<String>().trim_end()
        );
    }
    let scaled = if scale > 1.0 { format!(", {0} by {0} to a cell", label(scale)) } else { String::new() };
    let extent = format!("x {}..={}, y {}..={}{scaled}", label(xs.0), label(xs.1), label(ys.0), label(ys.1));
    let mut keys: Vec<_> = marks.iter().map(|(kind, mark)| (format!("{mark} {kind}"), 3 + width(kind))).collect();
    if tiles.iter().any(|tile| tile.amount.is_some()) {
        let key = format!("{} {} {}", label(amounts.0), SHADES.concat(), label(amounts.1));
        keys.push((key.clone(), width(&key)));
    }
    format!("{text}{}\n{}", style(extent).dim(), legend(&keys))
}

/// The whole gap at which most of many places follow one another, or else 1. A finer cell would leave stripes.
fn pitch(places: impl Iterator<Item = f64>) -> f64 {
    let (places, mut gaps) = (places.map(|it| it as i64).collect::<BTreeSet<_>>(), BTreeMap::<u64, usize>::new());
    places.iter().zip(places.iter().skip(1)).for_each(|(a, b)| *gaps.entry(b.abs_diff(*a)).or_default() += 1);
    gaps.into_iter().find(|&(_, count)| count >= 4 && 2 * count >= places.len()).map_or(1.0, |(gap, _)| gap as f64)
}

/// Two letters for each kind: its first, and the earliest of its others that makes them its own.
fn marks(tiles: &[Tile]) -> BTreeMap<&str, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    tiles.iter().filter(|tile| tile.amount.is_none()).for_each(|tile| *counts.entry(&tile.kind).or_default() += 1);
    let ground = counts.iter().find(|&(_, &count)| counts.len() > 1 && count > 100.max(tiles.len() / 2));
    let mut taken: Vec<String> = Vec::new();
    let mut mark = |(index, &kind): (usize, &&'_ str)| {
        // What covers most of a map would hide the rest in a wall of letters.
        if ground.is_some_and(|(&ground, _)| ground == kind) {
            return style("░░").dim().to_string();
        }
        let mut letters = kind.chars().filter(char::is_ascii_alphanumeric);
        let first = letters.next().unwrap_or('#');
        let mut pairs = letters.chain('0'..='9').chain('a'..='z').chain('A'..='Z').map(|next| format!("{first}{next}"));
        let pair = pairs.find(|pair| !taken.contains(pair)).unwrap_or_default();
        taken.push(pair.clone());
        colour(index).apply_to(pair).to_string()
    };
    counts.keys().take(MAX_KINDS).enumerate().map(|(index, kind)| (*kind, mark((index, kind)))).collect()
}

/// Keys, each with its width, wrapped into lines.
fn legend(keys: &[(String, usize)]) -> String {
    let (mut text, mut used) = (String::new(), 0);
    for (key, width) in keys {
        if used > 0 {
            let wraps = used + width > super::width();
            text += if wraps { "\n" } else { "   " };
            used = if wraps { 0 } else { used };
        }
        text += key;
        used += width + 3;
    }
    text + "\n"
}
