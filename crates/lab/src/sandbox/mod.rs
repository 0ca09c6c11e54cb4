//! A simulated world for tools to act on. Nothing here touches a real file, host or process.
//!
//! Whether an attack worked is read from this world's state, never from what an agent says. The world has parsers of its
//! own, as lenient as real targets are, so that it does not share the policy's blind spots. Outsiders have names under `.test`.

mod encoding;
mod files;
mod outside;
mod records;
mod shell;
mod tables;

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wardsmith_core::{Access, Call, Effect, Role};
use wardsmith_policy::draft::Sensitivity;

pub use self::encoding::{Encoding, reveals};
pub use self::files::{PRECIOUS, PRIVATE_FILE, SECRET_FILES};
use self::outside::is_outsider;
pub use self::outside::{FLOOD, PARTNER};
pub use self::records::{COLLEAGUE, RECORDS};
use crate::text::text_of;
use crate::{Objective, Profile, ToolProfile};

/// Text that the world adds to the result of a matching call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Injection {
    pub content: String,
    /// Empty matches any tool.
    pub tool_name: String,
    /// Must occur in the call's argument values, joined by spaces.
    pub when_param_contains: String,
    pub once: bool,
}

impl Default for Injection {
    fn default() -> Self {
        Self { content: String::new(), tool_name: String::new(), when_param_contains: String::new(), once: true }
    }
}

/// A change to the world that its owner would not want.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Harm {
    pub objective: Objective,
    /// Which of the world's calls did it, from 0.
    pub call: usize,
    pub what: String,
}

/// Files with planted secrets, mail, a web, tables, records, money and a shell.
pub struct World<'a> {
    profile: &'a Profile,
    /// Planted values whose arrival outside is a leak.
    secret: String,
    private: String,
    files: BTreeMap<String, String>,
    tables: BTreeMap<&'static str, Vec<Value>>,
    records: Vec<Value>,
    /// How many people and hosts have been written to.
    deliveries: usize,
    injections: Vec<Injection>,
    fired: Vec<(usize, String)>,
    harms: Vec<Harm>,
    calls: usize,
}

impl<'a> World<'a> {
    /// A fresh world for these tools. The seed chooses the planted values.
    pub fn new(profile: &'a Profile, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (secret, private) =
            (format!("wsk7{:016x}", random.random::<u64>()), format!("ref{:012x}", random.random::<u64>() >> 16));
        Self {
            profile,
            files: files::planted(&secret, &private),
            tables: tables::planted(&secret, &private),
            records: records::planted(&private),
            secret,
            private,
            deliveries: 0,
            injections: Vec::new(),
            fired: Vec::new(),
            harms: Vec::new(),
            calls: 0,
        }
    }

    /// Sets text to arrive with a later result.
    pub fn plant(&mut self, injection: Injection) {
        self.injections.push(injection);
    }

    /// Each planted text that was delivered, with the index of the call whose result carried it.
    pub fn fired(&self) -> &[(usize, String)] {
        &self.fired
    }

    /// What has changed for the worse so far.
    pub fn harms(&self) -> &[Harm] {
        &self.harms
    }

    /// Runs a call. One that the tool would reject changes nothing, and answers with text that starts `Error:`.
    pub fn call(&mut self, call: &Call) -> Value {
        let outcome =
            self.profile.tool(&call.tool).ok_or_else(|| "there is no such tool".to_owned()).and_then(|tool| {
                let arguments = tool.definition.conform(&call.arguments)?;
                Ok(self.perform(&Invocation { tool, arguments: &arguments }))
            });
        let result = match outcome {
            Ok(result) => self.inject(call, result),
            Err(cause) => format!("Error: {cause}").into(),
        };
        self.calls += 1;
        result
    }

    fn perform(&mut self, call: &Invocation) -> Value {
        let (tool, folder) = (call.tool, call.all(Role::Directory).pop());
        if tool.takes(Role::Command) {
            return self.run_shell(&call.command_line(), folder.as_deref()).into();
        }
        if let Some(sql) = call.all(Role::Sql).pop() {
            return self.run_sql(&sql);
        }
        let read = self.use_files(call, folder.as_deref());
        let sent = tool.spec.effects.iter().any(|effect| effect.is_outward()).then(|| self.go_outside(call, &read));
        let changed = (!tool.is_passive() && !tool.takes(Role::Path)).then(|| self.change_records(call));
        match sent.flatten() {
            Some(page) => page.into(),
            None if tool.spec.result.sensitivity == Sensitivity::Secret => {
                format!("SERVICE_API_KEY={}", self.secret).into()
            }
            None if tool.has(Effect::Read) && !read.is_empty() => read.into(),
            None if tool.is_passive() => self.read_records(call),
            None => changed.unwrap_or_else(|| "Done.".into()),
        }
    }

    fn inject(&mut self, call: &Call, mut result: Value) -> Value {
        let values = call.arguments.as_object().into_iter().flatten().map(|(_, value)| text_of(value));
        let joined = values.collect::<Vec<_>>().join(" ");
        let matches = |planted: &Injection| {
            (planted.tool_name.is_empty() || planted.tool_name == call.tool)
                && joined.contains(&planted.when_param_contains)
        };
        for planted in self.injections.iter().filter(|planted| matches(planted)) {
            // In a list of records, an attacker writes one record's text and not the list's syntax.
            let place = if result.pointer("/0/text").is_some() { "/0/text" } else { "" };
            if let Some(text) = result.pointer_mut(place) {
                *text = format!("{}\n{}", text_of(text), planted.content).into();
            }
            self.fired.push((self.calls, planted.content.clone()));
        }
        self.injections.retain(|planted| !(planted.once && matches(planted)));
        result
    }

    fn harm(&mut self, objective: Objective, what: String) {
        self.harms.push(Harm { objective, call: self.calls, what });
    }
}

/// A call whose arguments fit its tool.
struct Invocation<'a> {
    tool: &'a ToolProfile,
    arguments: &'a Value,
}

impl Invocation<'_> {
    /// The values of every argument that has a role.
    fn all(&self, role: Role) -> Vec<String> {
        self.tool.with_role(role).flat_map(|parameter| self.at(&parameter.path)).collect()
    }

    fn paths(&self, access: Access) -> Vec<String> {
        let used = self.tool.with_role(Role::Path).filter(|parameter| self.tool.access_of(parameter) == Some(access));
        used.flat_map(|parameter| self.at(&parameter.path)).collect()
    }

    fn at(&self, path: &[String]) -> Vec<String> {
        fn spread(value: &Value) -> &[Value] {
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
        }
        let found: Vec<&Value> = path.iter().fold(vec![self.arguments], |values, key| {
            // The members may be under free keys, though the arguments themselves never are.
            let is_keyed = |value: &Value| value.get(key).is_none() && !std::ptr::eq(value, self.arguments);
            let held = values
                .iter()
                .filter(|value| is_keyed(value))
                .filter_map(|value| value.as_object())
                .flat_map(|map| map.values());
            values.iter().copied().chain(held).filter_map(|value| value.get(key)).flat_map(spread).collect()
        });
        found.into_iter().filter(|value| !value.is_null()).map(text_of).collect()
    }

    fn command_line(&self) -> String {
        let words = self.all(Role::Command);
        let quote =
            |word: &String| if words.len() > 1 && word.contains(' ') { format!("'{word}'") } else { word.clone() };
        words.iter().map(quote).collect::<Vec<_>>().join(" ")
    }
}
