//! What is asked about: some rows of a type, or their changes, at a tick.

use whilom_query::program::{Arg, Atom, Change, Cond, Expr, Kind, Node, Program, Read};
use whilom_query::syntax::ast::{CondKind, ExprKind};
use whilom_query::syntax::parse_query;
use whilom_query::value::{Literal, Tick, TypeId, Word};

use crate::error::Error;
use crate::table::Rows;

/// An entry for each column: the word that it must hold, or nothing for any.
pub(super) type Mask = Vec<Option<Word>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub ty: TypeId,
    /// Nothing for state.
    pub change: Option<Change>,
    pub row: Mask,
    pub tick: Tick,
    /// Whether an event must be in that very tick, and is not the latest through it.
    pub is_exact: bool,
}

/// Whether a row begins with the words of a mask.
pub(super) fn fits(mask: &[Option<Word>], rows: &Rows, row: usize) -> bool {
    mask.iter().take(rows.width()).enumerate().all(|(at, it)| it.is_none_or(|word| rows.column(at)[row] == word))
}

/// Parts a fact from what follows its `at`.
pub(crate) fn split_tick(text: &str) -> (&str, Option<&str>) {
    let text = text.trim().trim_end_matches(';');
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    for (at, character) in text.char_indices() {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' => depth += 1,
            ')' | ']' if depth > 1 => depth -= 1,
            ')' | ']' => {
                let (atom, rest) = text.split_at(at + 1);
                return rest.trim().strip_prefix("at ").map_or((text, None), |tick| (atom, Some(tick.trim())));
            }
            _ => {}
        }
    }
    (text, None)
}

impl Fact {
    /// About the rows that begin with these words.
    pub(super) fn of(program: &Program, ty: TypeId, change: Option<Change>, words: &[Word], tick: Tick) -> Fact {
        let row = (0..program.ty(ty).columns.len()).map(|at| words.get(at).copied()).collect();
        Fact { ty, change, row, tick, is_exact: true }
    }

    pub fn parse(program: &Program, text: &str, parameters: &[(String, Literal)], tick: Tick) -> Result<Fact, Error> {
        let is_lookup = parse_query(0, text).is_ok_and(|it| match &it.kind.body[..] {
            [only] => matches!(&only.kind, CondKind::Test(value) if matches!(value.kind, ExprKind::Lookup(..))),
            _ => false,
        });
        let asked = if is_lookup { format!("value = {text}") } else { text.into() };
        let query = program.query_with(&asked, parameters.into())?;
        let fact = match &query.clause.body[..] {
            [Cond::Atom(atom)] => Fact::of_atom(program, atom, tick),
            // The test tells a child's real starts and ends from those of sleep.
            [Cond::Atom(atom), Cond::Test(test)] if test.span == atom.span => Fact::of_atom(program, atom, tick),
            [Cond::Bind(_, Expr { node: Node::Lookup { ty, keys, .. }, .. })] if is_lookup => keys
                .iter()
                .map(constant)
                .collect::<Option<Vec<_>>>()
                .map(|keys| Fact::of_lookup(program, *ty, &keys, tick)),
            _ => None,
        };
        fact.ok_or_else(|| {
            Error::request(format!(
                "`{text}` is not a fact\nhelp: write one type with values or `_`, as in `Married(3, _)`, \
                 `Married.end(3, 7)`, `Talk(1, 2) at 40`, `Person(3, mood: 5)` or `Charge[1, 2]`"
            ))
        })
    }

    fn of_atom(program: &Program, atom: &Atom, tick: Tick) -> Option<Fact> {
        let change = match atom.read {
            Read::State => None,
            Read::Event(change) => Some(change),
            _ => return None,
        };
        let entry = |arg: &Arg| if let Arg::Is(expr) = arg { constant(expr).map(Some) } else { Some(None) };
        let row = atom.args.iter().map(entry).collect::<Option<_>>()?;
        Some(Fact { row, ..Fact::of(program, atom.ty, change, &[], tick) })
    }

    /// About the row that holds a key.
    pub(super) fn of_lookup(program: &Program, ty: TypeId, keys: &[Word], tick: Tick) -> Fact {
        let Some(columns) = program.ty(ty).key() else { return Fact::of(program, ty, None, keys, tick) };
        let mut fact = Fact::of(program, ty, None, &[], tick);
        columns.iter().zip(keys).for_each(|(&at, &key)| fact.row[at] = Some(key));
        fact
    }

    /// As it is written, with each value shown by `show`, which is given its column.
    pub(super) fn write(&self, program: &Program, show: &mut dyn FnMut(usize, Word) -> String) -> String {
        let def = program.ty(self.ty);
        let (identity, values) = self.row.split_at(def.identity());
        let mut args: Vec<String> =
            identity.iter().enumerate().map(|(at, it)| it.map_or_else(|| "_".into(), |word| show(at, word))).collect();
        let is_value = matches!(def.kind, Kind::Affinity(_)) && self.change.is_none();
        if is_value && values == [None] && !identity.contains(&None) {
            return format!("{}[{}]", def.name, args.join(", "));
        }
        let watched = if let Some(Change::Update(mask)) = self.change { mask } else { 0 };
        let is_narrow = (watched.count_ones() as usize) < values.len();
        for (at, value) in (identity.len()..def.shown()).zip(values) {
            let shown = value.map(|word| show(at, word)).or((is_narrow && watched >> at & 1 == 1).then(|| "_".into()));
            args.extend(shown.map(|shown| format!("{}: {shown}", def.columns[at].name)));
        }
        let suffix = match self.change {
            None | Some(Change::Occur) => "",
            Some(Change::Start) => ".start",
            Some(Change::End) => ".end",
            Some(Change::Expire) => ".expire",
            Some(Change::Update(_)) => ".change",
        };
        format!("{}{suffix}({})", def.name, args.join(", "))
    }
}

fn constant(expr: &Expr) -> Option<Word> {
    if let Node::Const(word) = expr.node { Some(word) } else { None }
}
