//! Where a setting comes from. Strongest first: a flag, the environment, `--config`, `./.env`.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use clap::ValueEnum;
use serde_json::Value;
use wardsmith_core::{nearest, yaml};

use crate::exit::Failure;
use crate::files::read_text;
use crate::terminal::one_line;

/// Every key that has an effect. Its environment variable is the key in upper case.
const KEYS: &str = "default_model attacker_model agent_model grader_model openai_api_key openai_base_url \
    openai_api_base anthropic_api_key anthropic_base_url anthropic_api_base azure_api_key azure_api_base \
    azure_api_version ollama_base_url agent_endpoint agent_auth_token agent_mode agent_max_steps agent_llm_model \
    max_iterations refine_patience refine_min_improvement attack_success_threshold attack_parallelism attack_breadth \
    n_repeats baseline_attacks attack_taxonomy hardening_rounds hardening_target_success_rate heldout_eval benign_dir \
    output_dir max_model_calls max_model_tokens model_retries model_timeout model_price";

/// agent-hardener's keys that have none, and why.
const IGNORED: &[(&str, &str)] = &[
    ("agent_transport", "agents are reached over HTTP"),
    ("enforce_prior_policy", "`harden` always attacks the guarded agent, and reports the unguarded one beside it"),
    ("enable_signature_memory", "an attack that is skipped cannot be counted as stopped"),
];

/// Stands for `$` while `./.env` is parsed.
const DOLLAR: &str = "\u{e000}";
const IN_DOTENV: &str = " in ./.env";

/// The settings that are not flags. An empty value counts as unset.
pub(crate) struct Sources {
    config: Option<(String, BTreeMap<String, String>)>,
    dotenv: HashMap<String, String>,
}

impl Sources {
    /// Reads the files, and names each key of `config` that has no effect.
    pub(crate) fn load(config: Option<&Path>) -> Result<Self, Failure> {
        let config = config.map(|path| read_config(path).map(|keys| (path.display().to_string(), keys))).transpose()?;
        // The file belongs to whatever else lives in this folder, so what cannot be read in it is not our error.
        let text = read_text(Path::new(".env")).unwrap_or_default();
        // The parser would fill in `$NAME` from our environment, and so could copy any secret into an address.
        let text = if config.is_none() { text.replace('$', DOLLAR) } else { text };
        let pairs = dotenvy::from_read_iter(text.as_bytes()).flatten();
        let mut dotenv: HashMap<String, String> =
            pairs.map(|(key, value)| (key.to_lowercase(), value.replace(DOLLAR, "$"))).collect();
        for key in ["default_model", "agent_model", "agent_endpoint"].into_iter().filter(|_| config.is_none()) {
            if dotenv.remove(key).is_some() {
                let variable = key.to_uppercase();
                eprintln!(
                    "warning: {variable} in ./.env is ignored without --config, since it may be another program's"
                );
            }
        }
        Ok(Self { config, dotenv })
    }

    /// Names each key that is set outside the config file and has no effect.
    pub(crate) fn mention_ignored(&self) {
        let in_config = |key: &str| self.config.as_ref().is_some_and(|(_, keys)| keys.contains_key(key));
        for (key, _) in IGNORED.iter().filter(|(key, _)| !in_config(key)) {
            self.find(key).into_iter().for_each(|(_, place)| warn_if_ignored(key, &place));
        }
    }

    /// Fails if `./.env` would choose where a provider's key from the environment goes. That file may have come with
    /// somebody else's repository.
    pub(crate) fn keep_key_home(&self, provider: &str) -> Result<(), Failure> {
        let place = |setting: &str| self.find(&format!("{provider}_{setting}")).map(|(_, place)| place);
        let in_dotenv = |place: &String| place.ends_with(IN_DOTENV);
        let base_url = place("base_url").filter(|_| provider != "azure");
        match (base_url.or(place("api_base")).filter(in_dotenv), place("api_key")) {
            (Some(address), Some(key)) if self.config.is_none() && !in_dotenv(&key) && provider != "ollama" => {
                Err(Failure::input(format!(
                    "{address} would be sent your {key}, and that file may be another program's; set both in the same place"
                )))
            }
            _ => Ok(()),
        }
    }

    /// A value, and the words for where it was set.
    fn find(&self, key: &str) -> Option<(String, String)> {
        let variable = key.to_uppercase();
        let in_config = self.config.as_ref().map(|(file, keys)| (keys.get(key).cloned(), format!("`{key}` in {file}")));
        let in_dotenv = (self.dotenv.get(key).cloned(), format!("{variable}{IN_DOTENV}"));
        let places = [(std::env::var(&variable).ok(), variable)].into_iter().chain(in_config).chain([in_dotenv]);
        places.filter_map(|(value, place)| Some((value?.trim().to_owned(), place))).find(|(value, _)| !value.is_empty())
    }

    pub(crate) fn text(&self, key: &str, flag: &Option<String>) -> Option<String> {
        flag.clone().filter(|text| !text.is_empty()).or_else(|| Some(self.find(key)?.0))
    }

    pub(crate) fn number<T>(&self, key: &str, flag: Option<T>, range: RangeInclusive<T>) -> Result<Option<T>, Failure>
    where
        T: FromStr + PartialOrd + Display,
    {
        let given = flag.map(|flag| (Some(flag), format!("--{}", key.replace('_', "-"))));
        match given.or_else(|| self.find(key).map(|(text, place)| (text.parse().ok(), place))) {
            None => Ok(None),
            Some((Some(number), _)) if range.contains(&number) => Ok(Some(number)),
            Some((_, place)) => {
                Err(Failure::input(format!("{place} must be a number from {} to {}", range.start(), range.end())))
            }
        }
    }

    pub(crate) fn choice<T: ValueEnum>(&self, key: &str, flag: Option<T>) -> Result<Option<T>, Failure> {
        let Some((text, place)) = self.find(key).filter(|_| flag.is_none()) else { return Ok(flag) };
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        let words: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        let wrong = |_| Failure::input(format!("{place} must be one of: {}", words.join(", ")));
        T::from_str(&text, true).map(Some).map_err(wrong)
    }

    pub(crate) fn is_on(&self, key: &str) -> Result<bool, Failure> {
        let Some((text, place)) = self.find(key) else { return Ok(false) };
        match text.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(Failure::input(format!("{place} must be true or false"))),
        }
    }
}

/// Says why `key`, which was set at `place`, has no effect, if it is one of agent-hardener's that have none.
pub(super) fn warn_if_ignored(key: &str, place: &str) {
    let reasons = IGNORED.iter().filter(|(ignored, _)| *ignored == key);
    reasons.for_each(|(_, why)| eprintln!("warning: {place} is ignored: {why}"));
}

fn read_config(path: &Path) -> Result<BTreeMap<String, String>, Failure> {
    // The line is not shown, since it may hold a key.
    let unreadable = |line: Option<usize>| {
        let place = line.map(|line| format!(", line {line}")).unwrap_or_default();
        Failure::input(format!("{}{place}: expected `key: value` lines of YAML, with each key once", path.display()))
    };
    let keys: Option<BTreeMap<String, Value>> =
        yaml::parse(&read_text(path)?).map_err(|problem| unreadable(problem.position.map(|at| at.line)))?;
    let mut settings = BTreeMap::new();
    for (key, value) in keys.unwrap_or_default() {
        let place = format!("`{}` in {}", one_line(&key), path.display());
        let is_known = KEYS.split(' ').any(|known| known == key);
        warn_if_ignored(&key, &place);
        if !is_known && IGNORED.iter().all(|(ignored, _)| *ignored != key) {
            let hint = nearest(&key, KEYS.split(' ')).map(|near| format!("; did you mean `{near}`?"));
            eprintln!("warning: {place} is ignored: there is no such setting{}", hint.unwrap_or_default());
        }
        let text = match value {
            Value::Null => continue,
            Value::String(text) => text,
            Value::Array(_) | Value::Object(_) if is_known => {
                return Err(Failure::input(format!("{place} must be a single value")));
            }
            other => other.to_string(),
        };
        settings.insert(key, text);
    }
    Ok(settings)
}
