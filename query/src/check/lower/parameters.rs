//! The `$name`s of a query or input. Each becomes a constant, so no value is ever read as source text.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Checked, Lower, constant, refusal, refuse};
use crate::check::names::Item;
use crate::program::Expr;
use crate::source::Span;
use crate::suggest::{did_you_mean, listed, nearest_or_all};
use crate::value::{Base, Literal, NONE, Ty};

impl Lower<'_> {
    /// Gives the parameters their values. Draws depend on these as they do on the statement's tokens.
    pub fn give(&mut self, mut parameters: Vec<(String, Literal)>) {
        parameters.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, value) in &parameters {
            self.fingerprint = absorb(xxh3_64_with_seed(name.as_bytes(), self.fingerprint), value);
        }
        self.parameters = parameters;
    }

    fn given(&self, parameter: &str) -> Option<&Literal> {
        self.parameters.iter().find(|(name, _)| *name == parameter[1..]).map(|(_, value)| value)
    }

    pub(super) fn is_given_text(&self, parameter: &str) -> bool {
        matches!(self.given(parameter), Some(Literal::Text(_)))
    }

    /// Whether it takes its type from each place where it stands.
    pub(super) fn may_be_variant(&self, parameter: &str) -> bool {
        let Some(Literal::Text(name) | Literal::Variant(name)) = self.given(parameter) else { return false };
        self.program.names.variants.contains_key(&**name)
    }

    pub(super) fn parameter(&self, parameter: &str, hint: Option<Base>, span: Span) -> Checked<Expr> {
        let Some(value) = self.given(parameter) else {
            let help = did_you_mean(&parameter[1..], self.parameters.iter().map(|(name, _)| name.as_str()));
            let usual = || format!("pass one beside the text, under the name `{}`", &parameter[1..]);
            return refuse(span, format!("no value is given for `{parameter}`"), help.unwrap_or_else(usual));
        };
        let unfit = |(what, help): (String, String)| {
            let shown: String = value.to_string().chars().take(80).collect();
            refusal(span, format!("`{parameter}` is {shown}, which is not {what}"), help)
        };
        let base = self.base_of(value, hint).map_err(unfit)?;
        let word = self.program.word_of(value, base).ok_or_else(|| unfit(self.wanted(value, base)))?;
        if Ty::of(base).is_interned() && word != NONE {
            self.program.vocabulary.texts.pin([word]);
        }
        Ok(constant(word, base, span))
    }

    /// A value's type, or what it is not and the advice.
    fn base_of(&self, value: &Literal, hint: Option<Base>) -> Result<Base, (String, String)> {
        let (names, enums) = (&self.program.names, &self.program.vocabulary.enums);
        Ok(match (value, hint) {
            (Literal::Text(_) | Literal::Variant(_), Some(base @ Base::Enum(_))) => base,
            (Literal::None, _) => Base::Nothing,
            (Literal::Int(_) | Literal::Eschaton, _) => Base::Int,
            (Literal::Float(_), _) => Base::Float,
            (Literal::Bool(_), _) => Base::Bool,
            (Literal::Text(_), _) => Base::Text,
            (Literal::Variant(name), _) => match names.variants.get(&**name).map_or(&[][..], Vec::as_slice) {
                [(only, _)] => Base::Enum(*only),
                [] => return Err(("a variant".into(), "pass a text as a text".into())),
                several => {
                    let owners = listed(several.iter().map(|(of, _)| &*enums[of.0 as usize].name));
                    return Err((format!("of one enum but of {owners}"), "compare it with a column".into()));
                }
            },
            (Literal::Ref(of, _), _) => match names.items.get(&**of) {
                Some(Item::Type(id)) if names.references.contains_key(id) => names.references[id],
                _ => return Err(("a reference".into(), "name an existent as its type".into())),
            },
        })
    }

    /// What a value that has no word in its type is not, and the advice.
    fn wanted(&self, value: &Literal, base: Base) -> (String, String) {
        match (value, base) {
            (Literal::Text(name) | Literal::Variant(name), Base::Enum(id)) => {
                let variants = self.program.vocabulary.enums[id.0 as usize].variants.iter().map(String::as_str);
                (format!("a variant of {}", self.describe(base)), nearest_or_all(name, "the variants", variants))
            }
            (_, Base::Ref { text, .. }) => {
                let help = format!("its id is {}", if text { "a text" } else { "an int" });
                (format!("a reference to {}", self.describe(base)), help)
            }
            _ => ("a number that a world can hold".into(), "pass another, or `none`".into()),
        }
    }
}

/// It is the same in every release, as the escapes with which a value prints need not be.
fn absorb(hash: u64, value: &Literal) -> u64 {
    let of = |kind: u64, bytes: &[u8]| xxh3_64_with_seed(bytes, hash.wrapping_add(kind));
    match value {
        Literal::None => of(0, &[]),
        Literal::Eschaton => of(1, &[]),
        Literal::Int(int) => of(2, &int.to_le_bytes()),
        Literal::Float(float) => of(3, &float.to_le_bytes()),
        Literal::Bool(bool) => of(4, &[u8::from(*bool)]),
        Literal::Text(text) | Literal::Variant(text) => of(5, text.as_bytes()),
        Literal::Ref(_, id) => absorb(hash, id),
    }
}
