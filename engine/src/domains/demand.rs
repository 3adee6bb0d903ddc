//! What the rules have asked of the scheduler, in the order in which the budget goes to it.

use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{NONE, Texts, Tick, TypeId, Word};

use super::Node;
use super::desk::Desk;
use super::status::Score;
use crate::table::Slot;

/// A reason to be awake.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub node: Node,
    /// How many children it asks for.
    pub count: i64,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub(super) enum Cause {
    /// `wake`, with the text that names its rule.
    Trigger(Word),
    /// `attend`, with the attention and the rule that gave the greatest interest.
    Attention(f64, Word),
    /// A child has `none` in this field.
    Blank(usize),
}

/// What the `attend`s on one domain give together.
pub(super) struct Terms {
    /// Visibility, gameplay, narrative and importance, or `none`.
    given: [Word; 4],
    interest: Word,
    pub rule: Word,
}

impl Terms {
    fn join(&mut self, other: &Terms, texts: &Texts) {
        self.given = [0, 1, 2, 3].map(|at| self.given[at].max(other.given[at]));
        if other.interest.cmp(&self.interest).then_with(|| texts.compare(self.rule, other.rule)).is_gt() {
            (self.interest, self.rule) = (other.interest, other.rule);
        }
    }

    pub fn over(&self, score: Score) -> Score {
        let term =
            |at: usize, absent: f64| if self.given[at] == NONE { absent } else { to_float(self.given[at]).max(0.0) };
        Score { interests: [0, 1, 2].map(|at| term(at, 0.0)), importance: term(3, 1.0), ..score }
    }
}

impl Desk<'_> {
    /// The `wake`s in force, oldest first.
    pub fn triggers(&self) -> Vec<Demand> {
        let (site, mut all) = (self.site, Vec::<(Tick, Demand)>::new());
        for kin in &site.tree().kin {
            let table = site.scene.state.table(kin.wanted);
            for slot in table.slots() {
                let [id, count, _, rule, since] = [0, 1, 2, 3, 4].map(|at| table.rows().column(at)[slot as usize]);
                let (node, count) = (Node { ty: kin.ty, id }, if count == NONE { i64::MAX } else { count });
                all.extend(
                    (count > 0 && id != NONE).then_some((since, Demand { node, count, cause: Cause::Trigger(rule) })),
                );
            }
        }
        let rule = |it: &Demand| {
            if let Cause::Trigger(rule) = it.cause { Some(site.scene.program.vocabulary.texts.get(rule)) } else { None }
        };
        all.sort_by_cached_key(|(since, it)| (*since, it.node.ty, site.rank(it.node), it.count, rule(it)));
        all.into_iter().map(|it| it.1).collect()
    }

    /// The `attend`s in force, in the order of ties.
    pub fn attended(&self) -> Vec<(Node, Terms)> {
        let (site, mut all) = (self.site, vec![]);
        for kin in &site.tree().kin {
            let table = site.scene.state.table(kin.attended);
            all.extend(table.slots().into_iter().map(|slot| {
                let [id, visibility, gameplay, narrative, importance, _, rule] =
                    [0, 1, 2, 3, 4, 5, 6].map(|at| table.rows().column(at)[slot as usize]);
                let (given, interest) =
                    ([visibility, gameplay, narrative, importance], visibility.max(gameplay).max(narrative));
                (Node { ty: kin.ty, id }, Terms { given, interest, rule })
            }));
        }
        all.retain(|it| it.0.id != NONE);
        all.sort_by_cached_key(|it| (it.0.ty, site.rank(it.0), it.0.id));
        all.dedup_by(|(node, next), (same, terms)| {
            if node == same {
                terms.join(next, &site.scene.program.vocabulary.texts);
            }
            node == same
        });
        all
    }

    /// A rule that asks `for` a time in every tick starts a row each time. This gives those that are alike, oldest
    /// first, where there are several.
    pub fn repeated(&self) -> Vec<(TypeId, Vec<Slot>)> {
        let of_type = |ty: TypeId| {
            let table = self.site.scene.state.table(ty);
            let (rows, mut slots) = (table.rows(), table.slots());
            let asked = rows.width() - 3;
            slots.retain(|&slot| rows.column(asked)[slot as usize] != 0);
            let key = |slot: Slot| (0..asked).chain([asked + 1]).map(move |at| rows.column(at)[slot as usize]);
            slots.sort_by(|&a, &b| {
                key(a).cmp(key(b)).then(rows.column(asked)[a as usize].cmp(&rows.column(asked)[b as usize]))
            });
            let groups = slots.chunk_by(|&a, &b| key(a).eq(key(b))).filter(|alike| alike.len() > 1);
            groups.map(|alike| (ty, alike.to_vec())).collect::<Vec<_>>()
        };
        self.site.tree().kin.iter().flat_map(|kin| [kin.attended, kin.wanted]).flat_map(of_type).collect()
    }

    /// Puts the highest attention first.
    pub fn sort_by_attention(&self, demands: &mut [Demand]) {
        let attention =
            |it: &Demand| if let Cause::Attention(attention, _) = it.cause { from_float(attention) } else { -1 };
        demands.sort_by_cached_key(|it| (!attention(it), it.node.ty, self.site.rank(it.node)));
    }

    /// A field in which one of a domain's awake members has `none`, which no summary can stand for.
    pub fn blank_field(&mut self, node: Node) -> Option<usize> {
        let (site, mut columns) = (self.site, [vec![], vec![]]);
        site.domain(node.ty).kinds.iter().find_map(|&kind| {
            let (child, def) = (site.child(kind), site.scene.program.ty(kind));
            child.seats.iter().position(|seat| {
                seat.filter(|&at| def.columns[at].ty.optional).is_some_and(|at| {
                    let places = self.places(node.id, kind);
                    self.gather(kind, &places, at, &mut columns[0]);
                    self.gather(kind, &places, child.awake, &mut columns[1]);
                    columns[0].iter().zip(&columns[1]).any(|(&word, &awake)| word == NONE && awake == 1)
                })
            })
        })
    }
}
