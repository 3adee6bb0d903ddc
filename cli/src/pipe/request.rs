//! What a host can ask.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use whilom::{Phrase, SiftOptions, Value};

use super::lines::Object;
use crate::flags::given;

const VERBS: [&str; 10] = ["step", "do", "query", "subscribe", "unsubscribe", "define", "sift", "why", "types", "save"];

/// A tick or a count is a number, a date or a duration.
pub enum Request {
    Step(String),
    Do(Phrase),
    Query { query: Phrase, at: Option<String> },
    Subscribe(Vec<String>),
    Unsubscribe(Vec<String>),
    Define(String),
    Sift { pattern: String, options: SiftOptions, at: Option<String> },
    Why { fact: Phrase, at: Option<String>, depth: usize },
    Types,
    Save { path: PathBuf, force: bool },
}

impl Request {
    pub fn parse(object: Object) -> Result<Request, String> {
        let verbs: Vec<&str> = VERBS.into_iter().filter(|verb| object.contains_key(*verb)).collect();
        let [verb] = verbs[..] else {
            return Err(format!("a request has exactly one of the keys {}", VERBS.join(", ")));
        };
        let mut keys = Keys(object);
        let request = match verb {
            "step" => Request::Step(keys.time(verb)?.ok_or("`step` needs a number, a date or a duration")?),
            "do" => Request::Do(keys.phrase(verb)?),
            "query" => Request::Query { query: keys.phrase(verb)?, at: keys.time("at")? },
            "subscribe" => Request::Subscribe(keys.names(verb)?),
            "unsubscribe" => Request::Unsubscribe(keys.names(verb)?),
            "define" => Request::Define(keys.take(verb)?),
            "sift" => Request::Sift { pattern: keys.take(verb)?, options: keys.sifting()?, at: keys.time("at")? },
            "why" => Request::Why { fact: keys.phrase(verb)?, at: keys.time("at")?, depth: keys.or("depth", 1)? },
            "types" => keys.take::<Json>(verb).map(|_| Request::Types)?,
            _ => Request::Save { path: keys.take(verb)?, force: keys.or("force", false)? },
        };
        keys.0.keys().next().map_or(Ok(request), |extra| Err(format!("`{verb}` does not take the key `{extra}`")))
    }
}

/// The keys of a request that have not been read yet. One that is missing is null.
struct Keys(Object);

impl Keys {
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, String> {
        T::deserialize(self.0.remove(key).unwrap_or_default()).map_err(|cause| format!("`{key}`: {cause}"))
    }

    fn or<T: DeserializeOwned>(&mut self, key: &str, default: T) -> Result<T, String> {
        Ok(self.take::<Option<T>>(key)?.unwrap_or(default))
    }

    fn time(&mut self, key: &str) -> Result<Option<String>, String> {
        match self.take(key)? {
            Json::Null => Ok(None),
            Json::String(text) => Ok(Some(text)),
            // Godot and Lua write every number as a float.
            Json::Number(number) => Ok(Some(number.to_string().trim_end_matches(".0").into())),
            _ => Err(format!("`{key}` needs a number, a date or a duration")),
        }
    }

    fn names(&mut self, key: &str) -> Result<Vec<String>, String> {
        if self.0[key].is_string() { Ok(vec![self.take(key)?]) } else { self.take(key) }
    }

    fn phrase(&mut self, key: &str) -> Result<Phrase, String> {
        let (text, parameters): (String, BTreeMap<String, Value>) =
            (self.take(key)?, self.or("with", BTreeMap::new())?);
        Ok(parameters.into_iter().fold(Phrase::new(text), |phrase, (name, value)| phrase.with(&name, value)))
    }

    fn sifting(&mut self) -> Result<SiftOptions, String> {
        let options = SiftOptions::default().partial(self.or("partial", false)?).rank(self.or("rank", false)?);
        let options = given(options, self.take("limit")?, SiftOptions::limit);
        Ok(given(options, self.take::<Option<Value>>("about")?, |options, who| options.about(who.to_string())))
    }
}
