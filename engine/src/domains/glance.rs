//! What can be told of a `refine` statement from its owner's row alone, without making a child.

use smallvec::SmallVec;
use whilom_query::program::{Cond, Expr, Node, Refinement, Size, VarId};
use whilom_query::value::{Ty, TypeId, Vocabulary, Word, scalar};

use super::Site;
use super::rest::Rest;

/// A statement that the row does not rule out.
#[derive(Clone, Copy)]
pub(super) struct Maker<'p> {
    /// Its position among the program's.
    pub at: usize,
    pub statement: &'p Refinement,
    /// With the value of `of`, if the row decides that.
    pub size: Size,
}

impl<'a> Site<'a> {
    /// The statements that may make the children of the domain with this row.
    pub fn makers(&self, ty: TypeId, row: &[Word]) -> Vec<Maker<'a>> {
        let vocabulary = &self.scene.program.vocabulary;
        let maker = |(at, statement): (usize, &'a Refinement)| {
            let mut known: Vec<(VarId, Word)> = statement.inputs.iter().copied().zip(row.iter().copied()).collect();
            for cond in &statement.clause.body {
                match cond {
                    Cond::Bind(var, expr) => known.extend(value(expr, &known, vocabulary).map(|word| (*var, word))),
                    Cond::Test(test) if value(test, &known, vocabulary).is_some_and(|word| word != 1) => return None,
                    _ => {}
                }
            }
            let members = known.iter().find(|it| Some(&it.0) == statement.clause.outputs.last()).map(|it| it.1);
            let size = if let Size::Of(_) = statement.size { Size::Of(members) } else { statement.size };
            (!matches!(size, Size::Of(Some(..=0)))).then_some(Maker { at, statement, size })
        };
        self.tree().refining(ty).filter_map(maker).collect()
    }

    pub fn has_only_members(&self, ty: TypeId) -> bool {
        self.domain(ty).kinds.iter().all(|&kind| self.tree().domain(kind).is_none())
    }

    /// About how many children a domain's rest would give. It is exact for members, and 0 only if there are none.
    pub fn latent(&self, ty: TypeId, row: &[Word], rest: &Rest) -> i64 {
        let has_only_members = self.has_only_members(ty);
        if rest.summary.population == 0 && (has_only_members || rest.next > 0 && rest.stored == 0) {
            return 0;
        }
        let members = if rest.stored == 0 { rest.summary.population } else { rest.founders };
        let makers = if rest.is_barren { vec![] } else { self.makers(ty, row) };
        let unmade = makers.iter().map(|maker| match maker.size {
            Size::One => members,
            Size::Of(Some(size)) => (members as u64).div_ceil(size as u64) as i64,
            Size::Of(None) => members.min(4),
            Size::Split(count) => (count - rest.next).max(members.min(1)),
        });
        match (unmade.max(), has_only_members) {
            (Some(_), true) => rest.summary.population,
            (None, true) => rest.stored.min(rest.summary.population),
            (unmade, false) => rest.stored + unmade.unwrap_or(0),
        }
    }
}

/// An expression's value, if it is made of operators on what is known.
fn value(expr: &Expr, known: &[(VarId, Word)], vocabulary: &Vocabulary) -> Option<Word> {
    let of = |part: &Expr| value(part, known, vocabulary);
    match &expr.node {
        Node::Const(word) => Some(*word),
        Node::Var(var) => known.iter().find(|it| it.0 == *var).map(|it| it.1),
        Node::Apply(op, operands) if !expr.ty.is_interned() => {
            let words: SmallVec<[Word; 2]> = operands.iter().map(of).collect::<Option<_>>()?;
            let types: SmallVec<[Ty; 2]> = operands.iter().map(|it| it.ty).collect();
            scalar::apply(*op, &words, &types, vocabulary).ok()
        }
        Node::And(sides) => of(&sides[0]).and_then(|left| if left == 1 { of(&sides[1]) } else { Some(left) }),
        Node::Or(sides) => of(&sides[0]).and_then(|left| if left == 0 { of(&sides[1]) } else { Some(left) }),
        Node::If(parts) => of(&parts[if of(&parts[0])? == 1 { 1 } else { 2 }]),
        _ => None,
    }
}
