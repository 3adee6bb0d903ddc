//! Values. Each is one [`Word`] whose meaning comes from its [`Ty`], so columns are plain arrays.

mod calendar;
mod literal;
pub mod random;
pub mod scalar;
mod sum;
mod texts;
pub mod word;

pub use calendar::{Calendar, Ratio, TickLength};
pub use literal::Literal;
pub use sum::ExactSum;
pub use texts::Texts;
pub use word::{ESCHATON, NONE, Tick, Word};

/// A temporal type's index in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub u32);

impl TypeId {
    /// For indexing tables that have an entry for each type.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An enum's index in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnumId(pub u32);

/// A type without its `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// Also ticks, durations and `eschaton`.
    Int,
    /// Always finite.
    Float,
    /// An index into [`Texts`].
    Text,
    /// 0 or 1.
    Bool,
    /// The variant's position.
    Enum(EnumId),
    /// The word of an existent's id, so converting either way costs nothing.
    Ref {
        /// The existent.
        of: TypeId,
        /// Whether its id is a text.
        text: bool,
    },
    /// The type of a bare `none`.
    Nothing,
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    /// What it is when it is not `none`.
    pub base: Base,
    /// Whether it can be `none`. If this is false, it never is.
    pub optional: bool,
}

impl Ty {
    /// `int`.
    pub const INT: Ty = Ty::of(Base::Int);
    /// `float`.
    pub const FLOAT: Ty = Ty::of(Base::Float);
    /// `text`.
    pub const TEXT: Ty = Ty::of(Base::Text);
    /// `bool`.
    pub const BOOL: Ty = Ty::of(Base::Bool);

    /// The type that is never `none`.
    pub const fn of(base: Base) -> Ty {
        Ty { base, optional: false }
    }

    /// `T?`.
    pub const fn or_none(self) -> Ty {
        Ty { optional: true, ..self }
    }

    /// Whether its words index [`Texts`]. Words of every other type order as their values do.
    pub fn is_interned(self) -> bool {
        matches!(self.base, Base::Text | Base::Ref { text: true, .. })
    }
}

/// An enum's name and variants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// In the order declared.
    pub variants: Vec<String>,
}

/// All that is needed to compute with words and to print them.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// Shared by every revision of a world's program, and by its queries.
    pub texts: std::sync::Arc<Texts>,
    /// By [`EnumId`].
    pub enums: Vec<Enum>,
    /// If the program has one.
    pub calendar: Option<Calendar>,
}

impl Vocabulary {
    /// A value as it prints inside a text.
    pub fn show(&self, ty: Ty, value: Word) -> String {
        match ty.base {
            _ if value == NONE => "none".into(),
            _ if ty.is_interned() => self.texts.get(value).to_string(),
            Base::Float => word::show_float(word::to_float(value)),
            Base::Bool => (value != 0).to_string(),
            Base::Enum(id) => self.enums[id.0 as usize].variants[value as usize].clone(),
            _ if value == ESCHATON => "eschaton".into(),
            _ => word::to_int(value).to_string(),
        }
    }

    /// A value as it would be written in a program.
    pub fn quote(&self, ty: Ty, value: Word) -> String {
        let shown = self.show(ty, value);
        if ty.is_interned() && value != NONE { format!("{shown:?}") } else { shown }
    }

    /// The language's order of values.
    pub fn compare(&self, ty: Ty, a: Word, b: Word) -> std::cmp::Ordering {
        if ty.is_interned() { self.texts.compare(a, b) } else { a.cmp(&b) }
    }

    /// What stands for a value in draws and digests: the same in every process.
    pub fn stable(&self, ty: Ty, value: Word) -> u64 {
        if ty.is_interned() && value != NONE { self.texts.hash(value) } else { value as u64 }
    }
}
