//! Which files are read, and by which `load` statement.

use std::path::{Path, PathBuf};

use whilom_query::program::{Kind, Load, LoadOptions, LoadTime, Program};
use whilom_query::source::Span;
use whilom_query::value::TypeId;

use super::problem::Problem;
use super::{Scope, names};

/// One file, and how to read it.
pub(super) struct Job {
    pub load: Load,
    pub path: PathBuf,
    /// Nothing for a load that `--load` adds.
    pub statement: Option<Span>,
}

impl Job {
    fn new(load: &Load, path: &Path) -> Self {
        Self { load: load.clone(), path: path.into(), statement: Some(load.span) }
    }

    pub fn is_dated(&self) -> bool {
        self.load.time != LoadTime::Undated
    }

    /// What messages call the file.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }
}

/// The jobs of each type, in the order of its statements and files.
pub(super) fn list(program: &Program, files: &[(String, PathBuf)], scope: Scope) -> Result<Vec<Job>, String> {
    let render = |problem: Problem| problem.render(program, None);
    let mut given = vec![Vec::new(); program.types.len()];
    for (name, path) in files {
        given[loadable(program, name).map_err(render)?.index()].push(path.as_path());
    }
    let mut jobs = Vec::new();
    for (ty, paths) in program.type_ids().zip(given) {
        let loads: Vec<&Load> = program.loads.iter().filter(|load| load.ty == ty).collect();
        if paths.is_empty() {
            let own = loads.iter().filter(|_| scope == Scope::Program);
            jobs.extend(own.map(|load| Job::new(load, &own_path(program, load))));
        } else if loads.is_empty() {
            jobs.extend(undated(program, ty, &paths).map_err(render)?);
        } else {
            jobs.extend(swapped(program, &loads, &paths).map_err(render)?);
        }
    }
    Ok(jobs)
}

fn loadable(program: &Program, name: &str) -> Result<TypeId, Problem> {
    let Some(ty) = program.find(name) else {
        let declared = program.types.iter().filter(|def| !def.is_derived()).map(|def| def.name.as_str());
        let help = names::closest(name, declared).map(|close| format!("did you mean `{close}`?"));
        return Err(Problem { help, ..Problem::new(format!("`--load` names `{name}`, and there is no such type")) });
    };
    if program.ty(ty).is_derived() || matches!(program.ty(ty).kind, Kind::Follower { .. }) {
        return Err(Problem::new(format!("`{name}` is computed from other types, so it cannot be loaded")));
    }
    Ok(ty)
}

/// Beside the program's main file or, if it is not there, beside the file that has the `load`.
fn own_path(program: &Program, load: &Load) -> PathBuf {
    let beside = |source: &str| Path::new(source).parent().unwrap_or(Path::new("")).join(&load.path);
    let main = program.sources.0.first().map(|main| beside(&main.name)).filter(|path| path.exists());
    main.unwrap_or_else(|| beside(&program.sources.of(load.span).name))
}

fn undated(program: &Program, ty: TypeId, paths: &[&Path]) -> Result<Vec<Job>, Problem> {
    let def = program.ty(ty);
    if def.is_event() {
        return Err(Problem::new(format!("`{}` is an event, and no `load` says when its rows occur", def.name))
            .help(format!("add `load {} from \"FILE\" at COLUMN;` to the program", def.name)));
    }
    let fields = vec![vec![]; def.columns.len()];
    let load = Load {
        ty,
        path: String::new(),
        fields,
        time: LoadTime::Undated,
        options: LoadOptions::default(),
        span: def.span,
    };
    Ok(paths.iter().map(|path| Job { statement: None, ..Job::new(&load, path) }).collect())
}

/// Gives `paths` the place of the files that `loads` name.
fn swapped(program: &Program, loads: &[&Load], paths: &[&Path]) -> Result<Vec<Job>, Problem> {
    let mut by_file: Vec<Vec<&Load>> = Vec::new();
    for &load in loads {
        match by_file.iter_mut().find(|group| group[0].path == load.path) {
            Some(group) => group.push(load),
            None => by_file.push(vec![load]),
        }
    }
    let read_alike = |group: &Vec<&Load>| {
        group.len() == by_file[0].len() && group.iter().zip(&by_file[0]).all(|(a, b)| reads_like(a, b))
    };
    let paired = by_file.len() == paths.len();
    if !paired && !by_file.iter().all(read_alike) {
        let (name, count) = (&program.ty(loads[0].ty).name, by_file.len());
        return Err(Problem::new(format!("`{name}` is loaded from {count} files that are read in different ways"))
            .help(format!("give `--load {name}=FILE` once for each of them, in the program's order")));
    }
    let jobs = paths
        .iter()
        .enumerate()
        .flat_map(|(at, path)| by_file[if paired { at } else { 0 }].iter().map(|load| Job::new(load, path)));
    Ok(jobs.collect())
}

fn reads_like(a: &Load, b: &Load) -> bool {
    (&a.fields, &a.time, &a.options) == (&b.fields, &b.time, &b.options)
}
