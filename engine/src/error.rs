//! What goes wrong, as users see it.

use std::fmt;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Program, Var, VarId};
use whilom_query::source::{Sources, Span};
use whilom_query::value::{Tick, TypeId, Word};

/// The broad cause of an [`Error`].
#[doc = example!(r#"assert_eq!(world.query("x = 1 / (now - now)").unwrap_err().kind(), ErrorKind::Run);"#)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A program, query or input is wrong as written.
    Program,
    /// A data file cannot be read or written.
    Data,
    /// A tick or query failed as it ran. The world stays as of the last tick that finished.
    Run,
    /// A world's file cannot be read or written.
    Storage,
    /// A call asks for something that cannot be, such as a tick that has not come.
    Request,
    /// A [`Canceller`](crate::Canceller) stopped the call.
    Cancelled,
}

impl ErrorKind {
    /// Its name in lower case, as `whilom pipe` and Python give it.
    ///
    /// ```
    /// assert_eq!(whilom::ErrorKind::Storage.name(), "storage");
    /// ```
    pub fn name(self) -> &'static str {
        match self {
            ErrorKind::Program => "program",
            ErrorKind::Data => "data",
            ErrorKind::Run => "run",
            ErrorKind::Storage => "storage",
            ErrorKind::Request => "request",
            ErrorKind::Cancelled => "cancelled",
        }
    }
}

/// Why a call failed. It prints as a whole report, with the source at fault.
#[doc = example!(r#"assert!(world.query("Persn(p)").unwrap_err().to_string().contains("did you mean `Person`?"));"#)]
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    report: Report,
}

/// Something that a user should know, which did not stop the work.
#[doc = example!(
    r#"world.define("fn twice(n) = 2 * m;")?;"#,
    r#"assert!(world.take_warnings()[0].to_string().contains("`m` is not bound"));"#,
)]
#[derive(Clone, Debug)]
pub struct Warning(Report);

#[derive(Clone, Debug)]
enum Report {
    Plain(String),
    Placed(Sources, Vec<Diagnostic>),
}

impl Report {
    fn render(&self, level: &str, colour: bool) -> String {
        match self {
            Report::Plain(text) if text.starts_with(level) => text.clone(),
            Report::Plain(text) => format!("{level}{text}"),
            Report::Placed(sources, all) => {
                all.iter().map(|it| it.render(sources, colour)).collect::<Vec<_>>().join("\n\n")
            }
        }
    }

    fn message(&self, level: &str) -> String {
        let report = self.render(level, false);
        report.strip_prefix(level).unwrap_or(&report).into()
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, report: Report::Plain(message.into()) }
    }

    pub(crate) fn request(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Request, message)
    }

    pub(crate) fn placed(kind: ErrorKind, sources: &Sources, diagnostic: Diagnostic) -> Error {
        Error { kind, report: Report::Placed(sources.clone(), vec![diagnostic]) }
    }

    pub(crate) fn cancelled() -> Error {
        Error::new(ErrorKind::Cancelled, "interrupted")
    }

    /// A file whose checksums hold, but whose parts do not fit together.
    pub(crate) fn inconsistent(what: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Storage, format!("the world is damaged: {what}"))
    }

    /// The broad cause.
    #[doc = example!("assert_eq!(world.step(-1).unwrap_err().kind(), ErrorKind::Request);")]
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The report without its opening `error: `, to stand in a log or inside another.
    #[doc = example!(r#"assert!(world.query("Persn(p)").unwrap_err().message().starts_with("there is no type"));"#)]
    pub fn message(&self) -> String {
        self.report.message("error: ")
    }

    /// The report, with or without a terminal's colours.
    #[doc = example!(r#"assert!(world.step(-1).unwrap_err().render(false).starts_with("error: "));"#)]
    pub fn render(&self, colour: bool) -> String {
        self.report.render("error: ", colour)
    }
}

impl Warning {
    pub(crate) fn new(message: impl Into<String>) -> Warning {
        Warning(Report::Plain(message.into()))
    }

    pub(crate) fn placed(sources: &Sources, diagnostic: Diagnostic) -> Warning {
        Warning(Report::Placed(sources.clone(), vec![diagnostic]))
    }

    /// The report without its opening `warning: `.
    #[doc = example!(
        r#"world.define("fn twice(n) = 2 * m;")?;"#,
        r#"assert!(!world.take_warnings()[0].message().starts_with("warning"));"#,
    )]
    pub fn message(&self) -> String {
        self.0.message("warning: ")
    }

    /// The report, with or without a terminal's colours.
    #[doc = example!(
        r#"world.define("fn twice(n) = 2 * m;")?;"#,
        r#"assert!(world.take_warnings()[0].render(false).starts_with("warning: "));"#,
    )]
    pub fn render(&self, colour: bool) -> String {
        self.0.render("warning: ", colour)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

/// The report again, since that is what `unwrap` and a `main` that returns an error should show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

#[doc(hidden)]
impl From<whilom_storage::Error> for Error {
    fn from(error: whilom_storage::Error) -> Error {
        Error::new(ErrorKind::Storage, error.to_string())
    }
}

#[doc(hidden)]
impl From<whilom_query::Errors> for Error {
    fn from(errors: whilom_query::Errors) -> Error {
        Error { kind: ErrorKind::Program, report: Report::Placed(errors.sources, errors.diagnostics) }
    }
}

/// A failure inside a plan, which does not yet know its statement and tick.
#[derive(Debug)]
pub(crate) enum Trouble {
    Fault(Box<Diagnostic>),
    Error(Error),
}

impl From<Diagnostic> for Trouble {
    fn from(diagnostic: Diagnostic) -> Trouble {
        Trouble::Fault(Box::new(diagnostic))
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Trouble {
        Trouble::Error(error)
    }
}

impl Trouble {
    /// The error of a statement that failed, in a tick unless it is a query.
    pub fn within(self, sources: &Sources, statement: Span, tick: Option<Tick>) -> Error {
        match self {
            Trouble::Error(error) => error,
            Trouble::Fault(mut diagnostic) => {
                if diagnostic.span == Span::default() {
                    diagnostic.span = statement;
                }
                diagnostic.notes.splice(0..0, tick.map(|tick| format!("in tick {tick}")));
                Error::placed(ErrorKind::Run, sources, diagnostic.in_statement(statement))
            }
        }
    }
}

/// `a = 1, b = "x"`.
pub(crate) fn show_bindings(
    program: &Program,
    vars: &[Var],
    bindings: impl IntoIterator<Item = (VarId, Word)>,
) -> String {
    let show = |(var, word): (VarId, Word)| {
        let Var { name, ty } = &vars[var.index()];
        format!("{name} = {}", program.vocabulary.quote(*ty, word))
    };
    bindings.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// A row, or its leading columns, as a program would write it.
pub(crate) fn show_row(program: &Program, ty: TypeId, row: impl IntoIterator<Item = Word>) -> String {
    let def = program.ty(ty);
    let values: Vec<String> =
        def.columns.iter().zip(row).map(|(it, word)| program.vocabulary.quote(it.ty, word)).collect();
    format!("{}({})", def.name, values.join(", "))
}
