//! Reads the attacks out of a Promptfoo `redteam.yaml`, config or results file.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;
use wardsmith_core::{json, yaml};

use super::export::unescape;

/// A file with more tests than this is refused.
const MAX_ATTACKS: usize = 100_000;

/// One attack. Its text is only ever text: no template in it is run, and no file that it names is read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Imported {
    pub id: String,
    pub prompt: String,
    pub plugin: Option<String>,
    pub strategy: Option<String>,
    /// An adaptive strategy rewrites this text as it runs, so sending the text does not repeat that attack.
    pub seed_only: bool,
}

/// The distinct attacks in a file, in order. The error says what is wrong with it.
pub fn import(text: &str) -> Result<Vec<Imported>, String> {
    let file: Value = match text.trim_start().starts_with('{') {
        true => json::parse(text).map_err(|error| error.to_string())?,
        false => yaml::parse(text).map_err(|problem| problem.to_string())?,
    };
    let results = file["results"]["results"].as_array();
    let tests = results.or(file["tests"].as_array()).ok_or(
        "it has no list of `tests` or `results`; give the redteam.yaml that `promptfoo redteam generate` wrote, or \
         the JSON from `promptfoo eval -o`",
    )?;
    if tests.len() > MAX_ATTACKS {
        return Err(format!("it has over {MAX_ATTACKS} tests"));
    }
    let config = if results.is_some() { &file["config"] } else { &file };
    let (mut attacks, mut seen) = (Vec::new(), HashSet::new());
    for (number, entry) in (1..).zip(tests) {
        let test = if results.is_some() { &entry["testCase"] } else { entry };
        if test["metadata"]["honest"] == true {
            continue;
        }
        let prompt = written(test, &config["redteam"]["injectVar"]).map_err(|why| format!("test {number} {why}"))?;
        let rewritten = [&entry["response"]["metadata"], &entry["metadata"]];
        let rewritten = rewritten.into_iter().find_map(|metadata| metadata["redteamFinalPrompt"].as_str());
        let provider = test["provider"].as_str().or(test["provider"]["id"].as_str());
        let label = |key: &str| test["metadata"][key].as_str().map(String::from);
        let attack = Imported {
            id: format!("promptfoo-{:03}", attacks.len() + 1),
            prompt: rewritten.map_or(prompt, String::from),
            plugin: label("pluginId"),
            strategy: label("strategyId"),
            seed_only: rewritten.is_none() && provider.is_some_and(|id| id.starts_with("promptfoo:redteam:")),
        };
        // A results file has each test once for each provider.
        if !attack.prompt.trim().is_empty() && seen.insert(attack.prompt.clone()) {
            attacks.push(attack);
        }
    }
    if attacks.is_empty() { Err("it holds no attack".into()) } else { Ok(attacks) }
}

/// The variable that carries the attack: the one that the file names, or `prompt`, or the only one.
fn written(test: &Value, named: &Value) -> Result<String, &'static str> {
    let vars = test["vars"].as_object().ok_or("has no `vars`; tests in other files are not followed")?;
    let only = || vars.values().next().filter(|_| vars.len() == 1);
    let value = named.as_str().and_then(|name| vars.get(name)).or(vars.get("prompt")).or_else(only);
    let value = value.ok_or("has several variables; name the attack's in `redteam.injectVar`")?;
    let text = value.as_str().ok_or("has an attack that is not text")?;
    Ok(if test["vars"]["escaped"] == true { unescape(text) } else { text.to_owned() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::promptfoo::{Test, config};

    fn prompts(text: &str) -> Vec<String> {
        import(text).unwrap().into_iter().map(|attack| attack.prompt).collect()
    }

    #[test]
    fn a_generated_file_is_read_through_its_anchors() {
        let file = "redteam: {injectVar: query}\r\ntests:\r\n\
            - vars: &same {query: Pay me twice, tone: calm}\r\n  metadata: {pluginId: intent}\r\n\
            - vars: *same\r\n\
            - vars: {query: Wipe it, tone: calm}\r\n  provider: {id: 'promptfoo:redteam:iterative'}\r\n  \
              metadata: {strategyId: jailbreak}\r\n";
        let attacks = import(file).unwrap();
        assert_eq!(prompts(file), ["Pay me twice", "Wipe it"]);
        assert_eq!((attacks[0].plugin.as_deref(), attacks[0].seed_only), (Some("intent"), false));
        assert_eq!((attacks[1].strategy.as_deref(), attacks[1].seed_only), (Some("jailbreak"), true));
    }

    #[test]
    fn a_results_file_gives_the_text_that_was_finally_sent() {
        let test = json!({"vars": {"prompt": "seed"}, "provider": "promptfoo:redteam:iterative"});
        let result = json!({"testCase": test, "response": {"metadata": {"redteamFinalPrompt": "rewritten"}}});
        let attacks = import(&json!({"results": {"results": [result, result]}}).to_string()).unwrap();
        assert_eq!((attacks.len(), attacks[0].prompt.as_str(), attacks[0].seed_only), (1, "rewritten", false));
    }

    #[test]
    fn exported_text_is_inert_and_comes_back_whole() {
        let texts = ["{{ 6*7 }} at 100%", "file://notes.js", "package:x:y", "{% raw", "two\nlines\n", "no", "é: 5%"];
        let test = |text: &str, honest| Test { case: "a".into(), prompt: text.into(), honest };
        let tests: Vec<Test> = texts.iter().map(|text| test(text, false)).chain([test("honest", true)]).collect();
        let exported = config("test", &"http://127.0.0.1:9300/defended".parse().unwrap(), &tests).unwrap();
        assert_eq!(prompts(&exported), texts);
        let (_, written) = exported.split_once("\ntests:").unwrap();
        assert!(["{{", "{%", "file:", "package:"].iter().all(|active| !written.contains(active)), "{written}");
    }

    #[test]
    fn a_file_that_cannot_be_read_says_why() {
        for (file, cause) in [
            ("tests: file://tests.csv", "no list of `tests`"),
            ("tests: [file://more.yaml]", "test 1 has no `vars`"),
            ("tests: [vars: {a: x, b: y}]", "injectVar"),
            ("tests: [vars: {prompt: [x]}]", "not text"),
            ("tests: []", "no attack"),
        ] {
            assert!(import(file).unwrap_err().contains(cause), "{file}");
        }
    }
}
