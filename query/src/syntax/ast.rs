//! The tree of a program as it was written. Nothing in it is resolved or computed.
#![allow(missing_docs, reason = "each field is the part of the syntax of that name")]

use crate::program::{Assignment, FileColumn, LoadOptions, TimeFormat};
use crate::source::Span;
use crate::value::scalar::Op;

/// A source file.
#[derive(Clone, Debug, Default)]
pub struct File {
    pub statements: Vec<Statement>,
    pub comments: Vec<Span>,
}

/// A statement, query or input, with what the parser learned on its way through it.
#[derive(Clone, Debug)]
pub struct Phrase<T> {
    pub kind: T,
    pub span: Span,
    /// A hash of its tokens, which spacing and comments do not change.
    pub fingerprint: u64,
    pub mentions: Vec<Mention>,
}

pub type Statement = Phrase<StatementKind>;

/// Something that a phrase needs, by which definitions are put in order.
#[derive(Clone, Debug)]
pub enum Mention {
    /// The type or `def` of an atom.
    Type(Name),
    /// A constant or variant.
    Value(Name),
    Function(Name),
    Unit(Name),
    /// The period of an `every`.
    Clock(Expr),
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Include(Name),
    Const(Name, Expr),
    Unit(Name, Expr),
    Calendar {
        tick: Expr,
        start: Expr,
    },
    Fn(Definition<Expr>),
    Extern(Box<Extern>),
    Enum(Name, Vec<Name>),
    Type(Declaration),
    Follower(Box<Follower>),
    Def(Definition<Body>),
    View(Definition<Body>),
    Pattern(Box<Definition<Pattern>>),
    Tell(Box<Tell>),
    Show(Show),
    Load(Box<Load>),
    Never(Box<Expr>, Body),
    Refine(Box<Refine>),
    Budget(Expr),
    /// Also a fact.
    Rule(Rule),
    /// One that could not be read, with the names that it seems to declare.
    Broken(Vec<Name>),
}

/// `Name(parameters)`, and what it stands for.
#[derive(Clone, Debug)]
pub struct Definition<T> {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: T,
}

/// `extern fn name(parameters): result`.
#[derive(Clone, Debug)]
pub struct Extern {
    pub name: Name,
    pub parameters: Vec<Column>,
    pub result: Name,
    pub optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKeyword {
    Event,
    Existent,
    Relation,
    Table,
    Affinity,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub transient: bool,
    pub keyword: TypeKeyword,
    pub name: Name,
    pub columns: Vec<Column>,
    /// Each with its first word.
    pub options: Vec<(Name, TypeOption)>,
    /// A domain is an existent with a summary.
    pub is_domain: bool,
    pub summary: Vec<SummaryField>,
}

#[derive(Clone, Debug)]
pub struct SummaryField {
    pub column: Column,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Population,
    Total,
    Bounds { drift: Option<Box<[Expr; 2]>>, tolerance: Option<Expr> },
    Shares,
}

/// `refine Owner(owner_args) into count Kind(args) of size when body`.
#[derive(Clone, Debug)]
pub struct Refine {
    pub owner: Name,
    pub owner_args: Vec<Arg>,
    pub count: Option<Expr>,
    pub kind: Name,
    pub args: Vec<Arg>,
    pub size: Option<Expr>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub ty: Name,
    pub optional: bool,
    pub default: Option<Expr>,
    pub range: Option<[Expr; 2]>,
}

#[derive(Clone, Debug)]
pub enum TypeOption {
    Symmetric,
    Exclusive,
    Key(Vec<Name>),
    Range([Expr; 2]),
    In(Name),
    Remember(Vec<Name>),
    Cadence(Expr),
    /// `wake above A sleep below B`.
    Thresholds(Expr, Option<Expr>),
    /// `half_life` has no rate.
    Decay {
        rate: Option<Expr>,
        period: Expr,
        toward: Option<Expr>,
    },
}

/// `show Town(label: [title, county], observer)` or `show Soil(Clay: "#b5651d")`.
#[derive(Clone, Debug)]
pub struct Show {
    pub name: Name,
    /// A role with its columns, or a variant with its colour.
    pub entries: Vec<(Name, Vec<Name>)>,
}

/// `relation R = A start >= 50 end < 40`.
#[derive(Clone, Debug)]
pub struct Follower {
    pub transient: bool,
    pub name: Name,
    pub affinity: Name,
    pub start: (Op, Expr),
    pub end: (Op, Expr),
}

#[derive(Clone, Debug, Default)]
pub struct Pattern {
    pub within: Option<Expr>,
    pub once: Vec<Name>,
    pub while_alive: bool,
    pub steps: Vec<Step>,
    pub score: Option<Expr>,
    /// Its own `tell`.
    pub headline: Option<Expr>,
}

/// A stage or `unless`.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    /// Without its `tell`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Stage(Box<Stage>),
    Unless { body: Body, until: Option<Name> },
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub first: bool,
    pub times: Option<Expr>,
    /// Several are joined by `and`.
    pub parts: Vec<Body>,
    pub after: Option<Expr>,
    pub within: Option<Expr>,
    pub tell: Option<Expr>,
}

/// `tell Event(a, b) "sentence" when body`.
#[derive(Clone, Debug)]
pub struct Tell {
    pub event: Atom,
    pub event_span: Span,
    pub sentence: Expr,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Load {
    pub ty: Name,
    pub fields: Vec<(Name, Vec<FileColumn>)>,
    pub path: String,
    /// None, the one of `at`, or the two of `during`, each with its alternatives.
    pub times: Vec<Vec<Time>>,
    pub options: LoadOptions,
}

#[derive(Clone, Debug)]
pub struct Time {
    pub column: FileColumn,
    pub format: Option<TimeFormat>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub initially: bool,
    pub heads: Vec<Head>,
    pub body: Option<Body>,
}

#[derive(Clone, Debug)]
pub struct Head {
    pub kind: HeadKind,
    pub lasts: Option<Box<Expr>>,
    pub after: Option<Box<Expr>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum HeadKind {
    /// An event or a fact.
    Bare(Name, Vec<Arg>),
    Start(Name, Vec<Arg>),
    End(Name, Vec<Arg>),
    Set(Box<Expr>, Assignment, Box<Expr>),
    Attend(Box<Expr>, Vec<Arg>),
    /// With its `count`.
    Wake(Box<Expr>, Option<Box<Expr>>),
    Keep(Box<Expr>),
    Budget(Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Query {
    pub body: Body,
    /// Each with whether it is `desc`.
    pub order: Vec<(Expr, bool)>,
    pub limit: Option<Expr>,
}

pub type Body = Vec<Cond>;

#[derive(Clone, Debug)]
pub struct Cond {
    pub kind: CondKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum CondKind {
    Atom(Atom),
    Bind(Name, Expr),
    Test(Expr),
    In(Expr, Domain),
    Not(Body),
    /// A chain of `or`, or of `else` if `first`.
    Any {
        branches: Vec<Body>,
        first: bool,
    },
    Choice(Name, Vec<Expr>, Body),
    Every(Expr),
    Inside(Expr, Body),
}

#[derive(Clone, Debug)]
pub struct Atom {
    pub name: Name,
    /// Such as `start` or `partial`.
    pub suffixes: Vec<Name>,
    pub args: Vec<Arg>,
    pub when: When,
}

#[derive(Clone, Debug)]
pub enum When {
    Present,
    At(Box<Expr>),
    During(Box<[Expr; 2]>),
}

#[derive(Clone, Debug)]
pub struct Arg {
    pub name: Option<Name>,
    pub value: Expr,
}

/// What follows `in`.
#[derive(Clone, Debug)]
pub enum Domain {
    Range { bounds: Box<[Expr; 2]>, inclusive: bool, step: Option<Box<Expr>> },
    List(Vec<Expr>),
    Enum(Name),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// Its digits, without `_`.
    Number(String),
    Duration(String, Name),
    Text(String),
    /// A text with something inserted, in pieces.
    Template(Vec<Expr>),
    Bool(bool),
    None,
    Now,
    Eschaton,
    Wildcard,
    Variable(String),
    /// A constant, a variant, or an enum before `.`.
    Capital(String),
    /// `$who`, with its `$`.
    Parameter(String),
    /// `new c`.
    New(Name),
    /// Parentheses. More than one expression makes a tuple.
    Group(Vec<Expr>),
    Prefix(Op, Box<Expr>),
    Infix(Infix, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Field(Box<Expr>, Name),
    Lookup(Name, Vec<Expr>),
    /// `h.motive[Flee]`.
    Index(Box<[Expr; 2]>),
    /// `lo..=hi`, for a domain's bounds.
    Bounds(Box<[Expr; 2]>),
    Call(Name, Vec<Expr>),
    /// `p per D`, as an argument.
    Per(Box<[Expr; 2]>),
    Aggregate(Name, Vec<Expr>, Body),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Infix {
    Strict(Op),
    And,
    Or,
    Otherwise,
}

impl Expr {
    /// The name of the variable that it is, if it is only one.
    pub fn as_variable(&self) -> Option<&str> {
        if let ExprKind::Variable(name) = &self.kind { Some(name) } else { None }
    }

    /// Whether it reads, outside any aggregate, a variable for whose name the test holds.
    pub fn uses(&self, test: &impl Fn(&str) -> bool) -> bool {
        let parts: &[Expr] = match &self.kind {
            ExprKind::Variable(name) => return test(name),
            ExprKind::Template(all) | ExprKind::Group(all) | ExprKind::Lookup(_, all) | ExprKind::Call(_, all) => all,
            ExprKind::Prefix(_, one) | ExprKind::Field(one, _) => std::slice::from_ref(one),
            ExprKind::Infix(_, two) | ExprKind::Per(two) | ExprKind::Index(two) | ExprKind::Bounds(two) => &two[..],
            ExprKind::If(three) => &three[..],
            _ => &[],
        };
        parts.iter().any(|part| part.uses(test))
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.kind, ExprKind::Wildcard)
    }
}

/// The words that begin a choice.
pub const CHOICES: &[&str] = &["argmax", "argmin", "pick", "pair", "assign"];
