//! Curves in braille, which has two by four dots to a character.

use console::style;

use super::{bounds, colour, label, share};
use crate::output::text::width;

const LINES: usize = 11;
/// The bit of each dot, by its line and column within a character.
const DOTS: [[u32; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

pub struct Series {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// Curves on shared axes. Without colour to tell them apart, each gets its own.
pub fn curves(all: &[Series], x_label: &dyn Fn(f64) -> String) -> String {
    if all.len() > 1 && !console::colors_enabled() {
        return all.chunks(1).map(|one| curves(one, x_label)).collect::<Vec<_>>().join("\n");
    }
    let points = || all.iter().flat_map(|series| &series.points);
    let xs = bounds(points().map(|point| point.0));
    let ys = bounds(points().map(|point| point.1).chain([0.0]));
    let marks = [(0, ys.1), (LINES / 2, ys.0.midpoint(ys.1)), (LINES - 1, ys.0)].map(|(line, y)| (line, label(y)));
    let margin = marks.iter().map(|(_, mark)| mark.len()).max().unwrap_or(0);
    let mut canvas = Canvas::new(super::width().saturating_sub(margin + 3).max(8));
    all.iter().enumerate().for_each(|(index, series)| canvas.draw(series, index, xs, ys));
    let legend = all.iter().enumerate().map(|(index, series)| colour(index).bold().apply_to(&series.name).to_string());
    let mut text = legend.collect::<Vec<_>>().join("   ") + "\n";
    for line in 0..LINES {
        let (mark, axis) = marks.iter().find(|mark| mark.0 == line).map_or(("", "│"), |mark| (&mark.1, "┤"));
        text += &format!("{}{}\n", style(format!("{mark:>margin$} {axis}")).dim(), canvas.line(line).trim_end());
    }
    let (axis, under) =
        (format!("{:margin$} └{}", "", "─".repeat(canvas.columns)), x_axis(canvas.columns, xs, x_label));
    text + &format!("{}\n{:margin$}  {}\n", style(axis).dim(), "", style(under).dim())
}

/// The labels of both ends, and of the middle if it has room.
fn x_axis(columns: usize, (least, most): (f64, f64), x_label: &dyn Fn(f64) -> String) -> String {
    let [left, middle, right] = [least, least.midpoint(most), most].map(x_label);
    let between = columns.saturating_sub(width(&left) + width(&right)).max(1);
    let is_useful = between >= width(&middle) + 4 && middle != left && middle != right;
    if left == right { left } else { format!("{left}{:^between$}{right}", if is_useful { &middle } else { "" }) }
}

struct Canvas {
    columns: usize,
    /// Each character's dots, and the series that drew there last.
    cells: Vec<(u32, usize)>,
}

impl Canvas {
    fn new(columns: usize) -> Self {
        Self { columns, cells: vec![(0, 0); columns * LINES] }
    }

    /// Joins the points, unless two share an `x`: they are then a cloud, and not a curve.
    fn draw(&mut self, series: &Series, index: usize, xs: (f64, f64), ys: (f64, f64)) {
        let mut points = series.points.clone();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_curve = points.windows(2).all(|pair| pair[0].0 < pair[1].0);
        let (right, bottom) = ((self.columns * 2 - 1) as f64, (LINES * 4 - 1) as f64);
        let mut before = None;
        for (x, y) in points {
            let to = (share(x, xs) * right, (1.0 - share(y, ys)) * bottom);
            let from = before.replace(to).filter(|_| is_curve).unwrap_or(to);
            let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).ceil().max(1.0);
            for along in (0..=steps as usize).map(|step| step as f64 / steps) {
                let [x, y] = [(from.0, to.0), (from.1, to.1)].map(|(from, to)| (from + (to - from) * along).round());
                self.dot(x as usize, y as usize, index);
            }
        }
    }

    fn dot(&mut self, x: usize, y: usize, index: usize) {
        let cell = &mut self.cells[y / 4 * self.columns + x / 2];
        *cell = (cell.0 | DOTS[y % 4][x % 2], index);
    }

    fn line(&self, line: usize) -> String {
        let character = |&(dots, index): &(u32, usize)| match char::from_u32(0x2800 + dots) {
            Some(braille) if dots > 0 => colour(index).apply_to(braille).to_string(),
            _ => " ".into(),
        };
        self.cells[line * self.columns..][..self.columns].iter().map(character).collect()
    }
}
