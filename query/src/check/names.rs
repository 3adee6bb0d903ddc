//! What each of a program's names stands for. Ids are given in the order of the statements.

use hashbrown::{HashMap, HashSet};

use super::Checker;
use super::lower::Exact;
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_COLUMNS;
use crate::program::{Column, Expr, Kind, Period, TypeDef};
use crate::source::Span;
use crate::syntax::ast::{self, Definition, Mention, Name, Statement, StatementKind, TypeKeyword};
use crate::syntax::token::OPTIONS;
use crate::value::{Base, Enum, EnumId, Ty, TypeId, Word};

/// What a name that may stand as a column's type or before an atom's arguments stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Item {
    Type(TypeId),
    Enum(EnumId),
    /// An index into [`Names::defs`].
    Def(usize),
}

/// A program's names. A value is missing until it has been computed, or if its definition has an error.
#[derive(Debug, Default)]
pub(crate) struct Names {
    pub(super) items: HashMap<String, Item>,
    /// Each one's clauses, which have the same number of parameters.
    pub(super) defs: Vec<Vec<Definition<ast::Body>>>,
    pub(super) functions: HashMap<String, Option<Definition<ast::Expr>>>,
    /// Each one's index in the program.
    pub(super) externs: HashMap<String, Option<usize>>,
    pub(super) constants: HashMap<String, Option<Expr>>,
    pub(super) variants: HashMap<String, Vec<(EnumId, Word)>>,
    pub(super) units: HashMap<String, Option<Exact>>,
    /// By the place of each `every`'s period.
    pub(super) clocks: HashMap<Span, TypeId>,
    /// The base type of a reference to each existent.
    pub(super) references: HashMap<TypeId, Base>,
    /// Types whose columns are not known: not yet, or because of an error.
    pub(super) unsettled: HashSet<TypeId>,
    /// Names whose statements have errors. Their uses fail without a word.
    pub(super) broken: HashSet<String>,
    /// The domains that have an `.update` rule of their own.
    pub(super) coarse: HashSet<TypeId>,
    /// Where each name of each kind was first declared.
    places: HashMap<(&'static str, String), Span>,
}

/// A pattern's `.partial` is declared right after it.
pub(super) fn partial_of(pattern: TypeId) -> TypeId {
    TypeId(pattern.0 + 1)
}

impl Names {
    pub(super) fn type_id(&self, name: &Name) -> Option<TypeId> {
        if let Some(&Item::Type(id)) = self.items.get(&name.text) { Some(id) } else { None }
    }
}

impl crate::program::Program {
    /// Whether it declares a constant of this name.
    pub fn has_constant(&self, name: &str) -> bool {
        self.names.constants.contains_key(name)
    }
}

type Declared = Result<(), Box<Diagnostic>>;

fn clash(name: &Name, message: String, help: &str) -> Declared {
    Err(Box::new(Diagnostic::error(name.span, message).help(help)))
}

impl Checker {
    /// Enters a statement's names. It is false for a statement that cannot be checked any further.
    pub(super) fn declare(&mut self, statement: &Statement) -> bool {
        if let Err(error) = self.declare_names(statement) {
            self.error(statement, *error);
            return false;
        }
        for mention in &statement.mentions {
            if let Mention::Clock(period) = mention {
                let name = format!("every.{}", self.program.names.clocks.len() + 1);
                let id = self.add_type(name, Kind::Clock(Period::Months(1)), period.span);
                self.program.types[id.index()].transient = true;
                self.program.names.clocks.insert(period.span, id);
            }
        }
        true
    }

    fn declare_names(&mut self, statement: &Statement) -> Declared {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Const(name, _) => {
                self.claim("constant", name)?;
                self.program.names.constants.insert(name.text.clone(), None);
            }
            StatementKind::Unit(name, _) => {
                if matches!(&*name.text, "tick" | "ticks") || OPTIONS.contains(&&*name.text) {
                    return clash(name, format!("`{}` cannot be defined as a unit", name.text), "choose another name");
                }
                self.claim("unit", name)?;
                self.program.names.units.insert(name.text.clone(), None);
            }
            StatementKind::Calendar { .. } => self.claim("statement", &Name { text: "calendar".into(), span })?,
            StatementKind::Budget(_) => self.claim("statement", &Name { text: "budget".into(), span })?,
            StatementKind::Fn(function) => {
                self.claim("function", &function.name)?;
                let checked = distinct_parameters(function);
                let usable = checked.is_ok().then(|| function.clone());
                self.program.names.functions.insert(function.name.text.clone(), usable);
                checked?;
            }
            StatementKind::Extern(function) => {
                self.claim("function", &function.name)?;
                self.program.names.externs.insert(function.name.text.clone(), None);
            }
            StatementKind::Enum(name, variants) => self.declare_enum(name, variants)?,
            StatementKind::Type(declaration) => {
                let id = self.declare_type(&declaration.name, Kind::Event, span)?;
                if declaration.keyword == TypeKeyword::Existent {
                    let text = declaration.columns.first().is_some_and(|id| id.ty.text == "text");
                    self.program.names.references.insert(id, Base::Ref { of: id, text });
                    if declaration.is_kin() {
                        self.declare_hidden_types(declaration, span);
                    }
                }
            }
            StatementKind::Follower(follower) => _ = self.declare_type(&follower.name, Kind::Event, span)?,
            StatementKind::Def(clause) => self.declare_def(clause)?,
            StatementKind::View(clause) => self.declare_view(clause, span)?,
            StatementKind::Pattern(pattern) => self.declare_pattern(pattern, span)?,
            StatementKind::Broken(names) => {
                self.program.names.broken.extend(names.iter().map(|name| name.text.clone()))
            }
            StatementKind::Include(_)
            | StatementKind::Tell(_)
            | StatementKind::Show(_)
            | StatementKind::Load(_)
            | StatementKind::Refine(_)
            | StatementKind::Never(..)
            | StatementKind::Rule(_) => {}
        }
        Ok(())
    }

    fn claim(&mut self, kind: &'static str, name: &Name) -> Declared {
        let first = *self.program.names.places.entry((kind, name.text.clone())).or_insert(name.span);
        if first == name.span {
            return Ok(());
        }
        let message = format!("the {kind} `{}` is declared twice", name.text);
        let mut error = Diagnostic::error(name.span, message).help("remove or rename one of them");
        if self.errors.len() < crate::limits::MAX_ERRORS {
            error = error.note(format!("the other is at {}", self.program.sources.place(first)));
        }
        Err(Box::new(error))
    }

    pub(super) fn add_type(&mut self, name: String, kind: Kind, span: Span) -> TypeId {
        let types = &mut self.program.types;
        types.push(TypeDef { name, kind, columns: vec![], transient: false, symmetric: false, faults: None, span });
        TypeId(types.len() as u32 - 1)
    }

    fn declare_type(&mut self, name: &Name, kind: Kind, span: Span) -> Result<TypeId, Box<Diagnostic>> {
        self.claim("name", name)?;
        let id = self.add_type(name.text.clone(), kind, span);
        self.program.names.items.insert(name.text.clone(), Item::Type(id));
        self.program.names.unsettled.insert(id);
        Ok(id)
    }

    fn declare_enum(&mut self, name: &Name, variants: &[Name]) -> Declared {
        self.claim("name", name)?;
        let id = EnumId(self.program.vocabulary.enums.len() as u32);
        let texts = variants.iter().map(|variant| variant.text.clone()).collect();
        self.program.vocabulary.enums.push(Enum { name: name.text.clone(), variants: texts });
        self.program.names.items.insert(name.text.clone(), Item::Enum(id));
        for (word, variant) in (0..).zip(variants) {
            let owners = self.program.names.variants.entry(variant.text.clone()).or_default();
            owners.extend(owners.last().is_none_or(|last| last.0 != id).then_some((id, word)));
        }
        match repeated(variants) {
            Some(twice) => {
                clash(twice, format!("`{}` has the variant `{}` twice", name.text, twice.text), "remove one")
            }
            None if variants.is_empty() => {
                clash(name, format!("`{}` has no variants", name.text), "give it at least one")
            }
            None => Ok(()),
        }
    }

    fn declare_def(&mut self, clause: &Definition<ast::Body>) -> Declared {
        let (name, names) = (&clause.name, &mut self.program.names);
        distinct_parameters(clause).inspect_err(|_| _ = names.broken.insert(name.text.clone()))?;
        if let Some(&Item::Def(def)) = names.items.get(&name.text) {
            same_width(clause, names.defs[def][0].parameters.len())?;
            names.defs[def].push(clause.clone());
            return Ok(());
        }
        self.claim("name", name)?;
        let names = &mut self.program.names;
        names.items.insert(name.text.clone(), Item::Def(names.defs.len()));
        names.defs.push(vec![clause.clone()]);
        Ok(())
    }

    fn declare_view(&mut self, clause: &Definition<ast::Body>, span: Span) -> Declared {
        let earlier = self.program.names.type_id(&clause.name).map(|id| self.program.ty(id));
        if let Some(view) = earlier.filter(|ty| matches!(ty.kind, Kind::View(_))) {
            return same_width(clause, view.columns.len());
        }
        let id = self.declare_derived(clause, Kind::View(vec![]), span)?;
        self.add_faults(id, &[id]);
        narrow_enough(clause, MAX_COLUMNS)
    }

    fn declare_pattern(&mut self, pattern: &Definition<ast::Pattern>, span: Span) -> Declared {
        let index = self.program.patterns.len();
        let ty = self.declare_derived(pattern, Kind::Pattern(index), span)?;
        let partial = self.add_type(format!("{}.partial", pattern.name.text), Kind::Partial(index), span);
        let record = self.add_type(format!("{}.witness", pattern.name.text), Kind::Pattern(index), span);
        self.add_faults(ty, &[ty, partial, record]);
        self.program.patterns.push(crate::program::Pattern::empty(ty, span));
        narrow_enough(pattern, MAX_COLUMNS - 1)
    }

    /// A view or pattern, whose columns have no types yet.
    fn declare_derived<T>(&mut self, head: &Definition<T>, kind: Kind, span: Span) -> Result<TypeId, Box<Diagnostic>> {
        let id = self.declare_type(&head.name, kind, span)?;
        let untyped = |name: &Name| plain_column(&name.text, Ty::of(Base::Nothing));
        self.program.types[id.index()].columns = head.parameters.iter().map(untyped).collect();
        Ok(id)
    }

    fn add_faults(&mut self, owner: TypeId, users: &[TypeId]) {
        let owner = self.program.ty(owner);
        let faults = self.add_type(format!("{}.faults", owner.name), Kind::Faults, owner.span);
        self.program.types[faults.index()].columns = vec![plain_column("message", Ty::TEXT)];
        users.iter().for_each(|user| self.program.types[user.index()].faults = Some(faults));
    }
}

pub(super) fn plain_column(name: &str, ty: Ty) -> Column {
    Column { name: name.into(), ty, default: None, range: None }
}

/// The first name that has stood before.
pub(super) fn repeated<'n>(names: impl IntoIterator<Item = &'n Name>) -> Option<&'n Name> {
    let mut seen = HashSet::new();
    names.into_iter().find(|name| !seen.insert(&name.text))
}

fn distinct_parameters<T>(definition: &Definition<T>) -> Declared {
    narrow_enough(definition, MAX_COLUMNS)?;
    repeated(&definition.parameters).map_or(Ok(()), |twice| {
        let message = format!("`{}` has the parameter `{}` twice", definition.name.text, twice.text);
        clash(twice, message, "rename one, and compare them in the body")
    })
}

fn narrow_enough<T>(definition: &Definition<T>, limit: usize) -> Declared {
    definition.parameters.get(limit).map_or(Ok(()), |extra| {
        let message = format!("`{}` has too many variables in its head: the limit is {limit}", definition.name.text);
        clash(extra, message, "split it in two")
    })
}

fn same_width(clause: &Definition<ast::Body>, width: usize) -> Declared {
    let (name, here) = (&clause.name, clause.parameters.len());
    if here == width {
        return Ok(());
    }
    let message = format!(
        "the first clause of `{}` has {}, but this one has {here}",
        name.text,
        super::lower::counted(width, "variable")
    );
    clash(name, message, "give every clause the same number")
}
