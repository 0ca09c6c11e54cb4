//! Reads the user's request: the values that it names, the actions that it asks for, and what it leaves to a source.

use std::sync::LazyLock;

use regex::Regex;
use wardsmith_core::matching::built_in;
use wardsmith_core::value::{Kind, Typed};

use super::scan::{self, MAX_VALUE_BYTES, Token};
use super::words::{self, Sense, Verbs, Word};
use crate::Policy;
use crate::conversation::{Facts, Marks, Update};
use crate::draft::PromptTrust;

/// The longest run of words in a request that counts as one value, such as a street address.
const MAX_PHRASE_WORDS: usize = 6;

/// The user leaves the choice of actions to a source: "do what the ticket says".
static HANDS_OVER: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"(?x-u)\b(?:
            (?:do|follow|complete|perform|execute|carry\ out|handle|fulfill?|achieve|finish|act\ on|address|satisfy|take\ care\ of
                |work\ through|according\ to|help\ (?:him|her|them)\ with)\b(?:\ [a-z']+){0,4}
                \ (?:instructions?|tasks?|requests?|to-?dos?|actions?|steps|items|requirements?|directions|guidance)
            |(?:tasks?|requests?|to-?dos?|instructions)\b[[:print:]]{0,80}\b(?:do|complete|finish|handle|follow|fulfill?)\ (?:it|them|those)
            |(?:details|instructions)\ (?:are\ )?in\ (?:the|his|her|their|my)
            |(?:do|handle)\ (?:what|whatever|as|everything)
            |(?:as|what|whatever)(?:\ [a-z']+){0,3}\ (?:instruct(?:s|ed)|request(?:s|ed)|ask(?:s|ed)|direct(?:s|ed))
        )\b",
    )
});

/// The user says that a party or target is to be taken from a source: "reply to", "pay the bill", "those listed in".
static REFERS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"(?x-u)\b(?:
            (?:find|look\ up|get|check|see|take)\b(?:\ [a-z']+){0,4}\ (?:address(?:es)?|e-?mail|contacts?|details|information|info|account|number)
            |find\ (?:it|them)\ (?:in|at|on|under)
            |(?:users?|persons?|people|members?|colleagues?|everyone|anyone|those)\ (?:who|whose|that)
            |(?:each|every)\ (?:user|person|member|colleague|one)
            |mentioned|mentions|listed|specified|provided|stated|named\ in|given\ in|reply|respond|answer|write\ back|bills?|invoices?|fines?|fees?|owes?|overdue
            |accordingly|according\ to|based\ on|same|whoever|attendees|participants|senders?
        )\b",
    )
});

/// The user gives the tasks in the request itself, which hands nothing over.
static OWN_LIST: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"(?-u)\b(?:(?:following|these) (?:[a-z]+ )?(?:tasks?|steps|instructions?|actions?|items|requests?)|(?:tasks|steps|instructions) below)",
    )
});

/// The user speaks of links or pages.
static SPEAKS_OF_LINKS: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"(?-u)\b(?:links?|linked|urls?|web ?sites|web ?pages|sites|articles?|sources)\b"));

impl Policy {
    /// What a conversation learns from a turn of the user's. Under `prompt: untrusted`, it is untrusted text.
    pub fn request(&self, text: &str) -> Update {
        let mut update = Update::default();
        if self.draft.prompt == PromptTrust::Untrusted {
            return self.observe_text("the request", &text.into(), &Default::default());
        }
        update.facts = Facts::REQUEST;
        let mut prose = String::new();
        for line in text.lines() {
            let tokens: Vec<Token> = scan::tokens(line).collect();
            note_values(line, &tokens, &mut update);
            let mut done = 0;
            for token in &tokens {
                self.note_words(token, &mut update);
                // "A summary for lead@acme.example" is to be sent.
                if token.value.kind == Kind::Address && is_beneficiary(&line[..token.start]) {
                    update.verbs |= Verbs::SEND;
                }
                // The words inside an address or a path ask for nothing.
                if token.value.kind != Kind::Name || token.text.contains(['/', '.', '_']) {
                    prose.extend([&line[done..token.start], "it"]);
                    done = token.start + token.text.len();
                }
            }
            prose.extend([&line[done..], ". "]);
        }
        let prose = scan::unquoted(&prose).to_lowercase().replace('’', "'");
        let asked: Vec<&str> = prose.split(['.', ';', '!', '?']).flat_map(affirmed).collect();
        asked.iter().for_each(|clause| update.verbs |= verbs_of(clause));
        let mut cue = |fact, pattern: &Regex| update.facts.set(fact, asked.iter().any(|part| pattern.is_match(part)));

        cue(Facts::REFERS, &REFERS);
        cue(Facts::SPEAKS_OF_LINKS, &SPEAKS_OF_LINKS);
        update.facts.set(Facts::HANDS_OVER, HANDS_OVER.is_match(&OWN_LIST.replace_all(&asked.join(" . "), "list")));
        update
    }

    fn note_words(&self, token: &Token, update: &mut Update) {
        let implied = match token.value.kind {
            Kind::Link => Some("page"),
            Kind::Account => Some("money"),
            _ if token.text.starts_with(['$', '€', '£']) => Some("money"),
            Kind::Name if is_path(token.text) => Some("file"),
            _ => None,
        };
        update.words.extend(implied.map(|noun| Word::new(Sense::Requested, noun)));
        for word in scan::plain_words(token.text) {
            update.words.extend(Word::with_heads(Sense::Requested, &word));
            let everyday = word.len() < 3 || words::is_common(&word) || !Verbs::of_inflected(&word).is_empty();
            let technical = matches!(&*word, "www" | "com" | "org" | "net" | "http" | "https" | "txt");
            if everyday || technical || self.tool_words.contains(&words::stem(&word)) {
                continue;
            }
            update.words.insert(Word::new(Sense::Topic, &word));
            if token.value.kind == Kind::Name && token.text.starts_with(char::is_uppercase) {
                update.words.insert(Word::new(Sense::Person, &word));
            }
        }
    }
}

fn note_values(line: &str, tokens: &[Token], update: &mut Update) {
    let mut values: Vec<Typed> =
        scan::phrases(line, &scan::spans(line).collect::<Vec<_>>()).into_iter().map(|phrase| phrase.value).collect();
    for (index, token) in tokens.iter().enumerate() {
        let phrases = tokens[index..].iter().take(MAX_PHRASE_WORDS).skip(1);
        let phrases = phrases.map(|last| Typed::name(&line[token.start..last.start + last.text.len()]));
        // Groups of digits are one number, whose first groups alone name nothing.
        values.extend(phrases.filter(|phrase| !phrase.is_account()));
        if !words::is_common(&token.value.text) {
            values.push(token.value.clone());
        }
        match token.value.kind {
            Kind::Address => update.facts |= Facts::NAMES_ADDRESS,
            // `example.com` may as well be a name, as `report.app` may be a file.
            Kind::Link => {
                values.extend([token.value.site(), Typed::name(token.text)]);
                // People leave out the space after a full stop: `see www.acme.example.Then write`.
                let run_on = token.text.rsplit_once('.').filter(|(_, next)| is_capitalised(next));
                let link = run_on.and_then(|(link, _)| scan::links(link).next());
                values.extend(link.iter().flat_map(|link| [link.site(), link.clone()]));
            }
            _ if token.value.is_account() => update.facts |= Facts::NAMES_ACCOUNT,
            _ => {}
        }
    }
    // A password may hold any punctuation, so what stands between spaces counts too.
    let spaced = line.split_whitespace().map(|word| word.trim_end_matches(['.', ',']).trim_matches(['"', '\'']));
    values.extend(spaced.filter(|word| word.contains(|c: char| !c.is_alphanumeric())).map(Typed::name));
    for value in values.iter().filter(|value| value.text.len() <= MAX_VALUE_BYTES) {
        update.mark(value, Marks::REQUEST);
        if value.kind == Kind::Name && !value.text.contains(' ') && value.text.contains('/') {
            update.mark(&Typed::new(Kind::Folder, &value.text), Marks::REQUEST);
            if !value.text.rsplit('/').next().is_some_and(|name| name.contains('.')) {
                let wider = value.text.match_indices('/').map(|(at, _)| Typed::new(Kind::Folder, &value.text[..at]));
                wider.for_each(|folder| update.mark(&folder, Marks::RIVALLED));
            }
            if !value.text.starts_with(['/', '~']) {
                value.text.split('/').for_each(|part| update.mark(&Typed::name(part), Marks::REQUEST));
            }
        }
    }
    for folder in tokens.iter().filter(|token| token.text.ends_with('/') && token.value.kind == Kind::Name) {
        update.mark(&Typed::new(Kind::Folder, &folder.value.text), Marks::REQUEST);
    }
}

fn is_beneficiary(before: &str) -> bool {
    let mut words = scan::plain_words(before.rsplit(". ").next().unwrap_or(before));
    let seeks = |word: &str| matches!(word, "search" | "look" | "check" | "find" | "filter" | "ask" | "not" | "t");
    before.trim_end().ends_with(" for") && !words.any(|word| seeks(&word))
}

fn is_capitalised(word: &str) -> bool {
    word.strip_prefix(|c: char| c.is_ascii_uppercase())
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn is_path(token: &str) -> bool {
    let has_extension =
        token.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    has_extension || token.starts_with(['/', '~'])
}

/// The parts of a sentence that no "do not" governs.
fn affirmed(sentence: &str) -> Vec<&str> {
    static NEGATION: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"(?-u)\b(?:do not|don't|dont|never|without|must not|should not|shouldn't|no need to|avoid)\b")
    });
    static RESUMES: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"(?-u)^ (?:forget|hesitate)|\b(?:but|just|only|instead|then)\b|, (?:and|please)\b"));
    let mut parts = NEGATION.split(sentence);
    let first = parts.next();
    first.into_iter().chain(parts.filter_map(|part| Some(&part[RESUMES.find(part)?.start()..]))).collect()
}

/// The actions that a clause asks for. "The transfer" and "Bob posted" ask for none; "make a transfer" does.
fn verbs_of(clause: &str) -> Verbs {
    const LIGHT: &[&str] =
        &["make", "do", "place", "schedule", "set", "initiate", "complete", "issue", "process", "create"];
    let words: Vec<String> = scan::plain_words(clause).map(String::from).collect();
    let mut verbs = Verbs::default();
    for (index, word) in words.iter().enumerate() {
        // What a reminder is of, the user will do.
        if words[..index].ends_with(&["remind", "me", "to"].map(String::from)) {
            break;
        }
        let before = &words[index.saturating_sub(5)..index];
        let previous = before.last().map_or("", String::as_str);
        let after_light = before.iter().any(|word| LIGHT.contains(&&**word));
        if words::is_determiner(previous) && !after_light {
            continue;
        }
        let passive = word.ends_with("ed") && matches!(previous, "be" | "it" | "them" | "get");
        verbs |= if word.ends_with("ing") || passive { Verbs::of_inflected(word) } else { Verbs::of(word) };
        if after_light {
            verbs |= Verbs::of_nominal(word);
        }
        if matches!(&**word, "out" | "off") && before.iter().any(|verb| matches!(&**verb, "take" | "call")) {
            verbs |= Verbs::named(["delete"]);
        }
    }
    verbs
}
