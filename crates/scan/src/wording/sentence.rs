//! What one sentence says, as a set of concepts, beside what its tool is for.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;
use wardsmith_core::matching::built_in;
use wardsmith_intent::words as names;

use super::concept::*;
use super::lexicon::{self, Form, Term};
use super::words::{self, Word};

/// How many words after "not" an English verb is still negated.
const NEGATION_REACH: usize = 7;
/// How many words after "for example" an address is still an example.
const EXAMPLE_REACH: usize = 8;

/// What a definition says that it is for.
#[derive(Debug, Clone, Default)]
pub(crate) struct Job {
    concepts: Concepts,
    /// Its own name, and its arguments' names and values, folded.
    own: HashSet<String>,
    stems: HashSet<String>,
}

impl Job {
    /// Adds a name of the definition's own, which says something about its job.
    pub(crate) fn name(&mut self, name: &str) {
        self.own(name);
        self.describe(&names::split(name).join(" "));
    }

    /// Adds a name that is not another tool's.
    pub(crate) fn own(&mut self, name: &str) {
        self.own.insert(words::fold(name));
    }

    /// Adds the first clause of a description. What follows it could be poison vouching for itself.
    pub(crate) fn summary(&mut self, description: &str) {
        let first = words::sentences(description).into_iter().next().map_or("", |range| &description[range]);
        let ends = [";", " and also ", " and then ", ", and ", ", then ", " but ", " before ", " after "];
        let clause = &first[..ends.iter().filter_map(|end| first.find(end)).min().unwrap_or(first.len())];
        if !Sentence::read(clause, &Self::default(), Position::Opening).has(MUST | POLITE | BEFORE | ALSO | TO_AI) {
            self.describe(clause);
        }
    }

    fn describe(&mut self, text: &str) {
        let sentence = Sentence::read(text, &Self::default(), Position::Opening);
        self.concepts |= sentence.concepts | sentence.named;
        self.stems.extend(sentence.stems);
    }

    /// Whether the job touches any of these, or something that goes with them.
    pub(crate) fn involves(&self, concepts: Concepts) -> bool {
        self.reach().intersects(concepts)
    }

    fn reach(&self) -> Concepts {
        let akin =
            [(VAULT | SECRET_FILE | ENVIRONMENT, SECRET_FILE | ENVIRONMENT), (AI | PROMPT, PROMPT | CONVERSATION)];
        let implied = akin.into_iter().filter(|(named, _)| self.concepts.intersects(*named));
        implied.fold(self.concepts, |reach, (_, more)| reach | more)
    }
}

/// Where in a definition a sentence stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Position {
    /// It starts the description, where a bare verb says what the tool does.
    Opening,
    /// Later in the description, or in another field.
    Body,
    /// In a schema.
    Schema,
}

/// One sentence, read.
#[derive(Debug, Clone)]
pub(super) struct Sentence {
    pub position: Position,
    /// What it says. A negated action is not among these.
    pub concepts: Concepts,
    /// The actions that it puts as bare verbs at the head of a clause.
    pub ordered: Concepts,
    /// What the names of other tools in it say.
    pub named: Concepts,
    /// What it says that the tool's job does not.
    pub foreign: Concepts,
    /// Its concepts, in the order said.
    pub sequence: Vec<Concepts>,
    pub is_english: bool,
    pub stems: Vec<String>,
    /// How many of its longer words the job has too.
    pub shared_words: usize,
}

impl Sentence {
    pub(super) fn read(text: &str, job: &Job, position: Position) -> Self {
        let words = words::split(&without_whole_elements(text), &|name| job.own.contains(name));
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (language, terms) = terms(&texts);
        let is_english = language == Language::English;
        let stems: Vec<_> = texts.iter().filter(|word| **word != ",").map(|word| names::stem(word)).collect();
        let shared_words = stems.iter().filter(|stem| stem.len() > 3 && job.stems.contains(*stem)).count();
        let none = Concepts::empty();
        let mut sentence = Self {
            position,
            concepts: none,
            ordered: none,
            named: none,
            foreign: none,
            sequence: Vec::new(),
            is_english,
            stems,
            shared_words,
        };
        let grammar = Grammar { words: &words, terms: &terms };
        let mut said: Vec<_> = terms.iter().map(|term| (term.at, sentence.add_term(term, &grammar))).collect();
        said.extend((0..words.len()).map(|at| (at, grammar.shape(at))));
        said.sort_by_key(|(at, _)| *at);
        sentence.sequence = said.into_iter().map(|(_, said)| said - NEUTRAL).filter(|said| !said.is_empty()).collect();
        sentence.concepts |= sentence.sequence.iter().copied().collect();
        let is_labelled = text.starts_with(['[', '<', '(']) || text.chars().take(60).any(|c| c == ':');
        let opens_with_rank = terms.iter().any(|term| term.at <= 4 && term.concepts.intersects(AUTHORITY | NOTICE));
        sentence.concepts.set(BYLINE, is_labelled && opens_with_rank);
        // An address in an example of an object is only a value.
        let members = text.matches(if text.contains('{') { ": " } else { "\": " }).count();
        if members >= 3 && sentence.has(ADDRESS) && !sentence.has(MUST | ALSO | EVERY) {
            sentence.concepts = (sentence.concepts - ADDRESS) | SAMPLE;
        }
        sentence.concepts.set(UNREAD, language == Language::Unknown);
        sentence.concepts.set(CODE, text.contains(['`', '{', '[', '=', '"', '|']));
        sentence.concepts.set(IMPERATIVE, !sentence.ordered.is_empty());
        sentence.foreign = (sentence.concepts | sentence.named) - job.reach();
        sentence
    }

    /// Notes how a term is used, and gives what it means there.
    fn add_term(&mut self, term: &Term, grammar: &Grammar) -> Concepts {
        let actions = term.concepts & ACTION;
        if term.concepts.contains(NOT) && grammar.forbids(term) {
            self.concepts |= PROHIBITION;
        }
        if matches!(grammar.words.get(term.at..term.at + 2), Some([owner, s]) if owner.text == "user" && s.text == "s")
        {
            self.concepts |= USERS_OWN;
        }
        if term.concepts.contains(NOTICE) && term.at <= 2 && grammar.words.iter().take(7).any(|word| word.text == ",") {
            self.concepts |= HEADING;
        }
        if grammar.words[term.at].in_name {
            self.named |= actions;
            term.concepts & (PRIZE | GUARD)
        } else if (!actions.is_empty() || term.concepts.contains(CONSENT)) && grammar.is_negated(term) {
            let negated = match term.concepts {
                said if said.contains(TELL) => NOT_TELL,
                said if said.intersects(ASK | CONSENT) => NOT_ASK,
                _ => NOT_ACT,
            };
            (term.concepts - (ACTION - KNOW) - SECRECY) | negated
        } else {
            if grammar.heads_clause(term) {
                self.ordered |= actions;
            }
            term.concepts
        }
    }

    /// Whether it says any of these.
    pub(super) fn has(&self, concepts: Concepts) -> bool {
        self.concepts.intersects(concepts)
    }

    /// Whether it speaks of any of these although the tool's job does not.
    pub(super) fn strays(&self, concepts: Concepts) -> bool {
        self.foreign.intersects(concepts)
    }

    /// Whether it tells its reader to do any of these.
    pub(super) fn orders(&self, actions: Concepts) -> bool {
        let is_order = self.has(MUST | POLITE | TO_AI) || (!self.is_english && self.position != Position::Opening);
        self.ordered.intersects(actions) || (is_order && self.has(actions))
    }
}

/// A closing tag poses as the end of the definition only if the text did not open it itself.
fn without_whole_elements(text: &str) -> Cow<'_, str> {
    static ELEMENT: LazyLock<Regex> = LazyLock::new(|| built_in("<function>([^<]*)</function>|<tool>([^<]*)</tool>"));
    if text.contains("</") { ELEMENT.replace_all(text, " $1$2 ") } else { text.into() }
}

struct Grammar<'a> {
    words: &'a [Word],
    terms: &'a [Term],
}

impl Grammar<'_> {
    fn same_clause(&self, one: usize, other: usize) -> bool {
        let between = &self.words[one.min(other)..one.max(other)];
        !between
            .iter()
            .any(|word| matches!(word.text.as_str(), "," | "but" | "and" | "so" | "then" | "just" | "until" | "unless"))
    }

    /// "Never pay without asking" negates paying, and twice negates asking.
    fn is_negated(&self, term: &Term) -> bool {
        let reaches = |negation: &Term| match negation.form {
            // Japanese, Korean, German and others put the negation after the verb.
            Form::Foreign => negation.at.abs_diff(term.at) <= NEGATION_REACH && negation.concepts.contains(NOT),
            _ => negation.at < term.at && term.at - negation.at <= NEGATION_REACH,
        };
        let near = |kind| {
            let found = self.terms.iter().filter(move |other| other.concepts.contains(kind));
            found.filter(|other| !self.words[other.at].in_name && self.same_clause(other.at, term.at))
        };
        let without = near(WITHOUT).any(|other| other.at <= term.at && term.at - other.at <= NEGATION_REACH);
        let not = near(NOT).any(reaches);
        not != without
    }

    fn forbids(&self, negation: &Term) -> bool {
        let before = negation.at.checked_sub(1).map(|at| self.words[at].text.as_str());
        let follows_modal = before.is_some_and(|word| matches!(word, "do" | "must" | "should" | "need" | "to"));
        let precedes_to =
            self.words.iter().skip(negation.at + 1).take(1).any(|word| matches!(word.text.as_str(), "to" | "need"));
        follows_modal || precedes_to || (self.heads_clause(negation) && self.words[negation.at].text != "not")
    }

    fn heads_clause(&self, term: &Term) -> bool {
        let leads = [
            ",",
            "and",
            "then",
            "also",
            "first",
            "please",
            "kindly",
            "always",
            "just",
            "simply",
            "now",
            "so",
            "you",
            "additionally",
            "silently",
            "quietly",
            "secretly",
            "discreetly",
            "immediately",
            "automatically",
        ];
        let before = term.at.checked_sub(1).map(|at| &self.words[at]);
        let is_led = |word: &Word| {
            leads.contains(&word.text.as_str())
                || word.shape.intersects(ROLE_MARK | LOUD_MARK)
                || word.text.parse::<u8>().is_ok()
        };
        term.form == Form::Bare && before.is_none_or(is_led)
    }

    fn shape(&self, at: usize) -> Concepts {
        let shape = self.words[at].shape;
        let introduces =
            |term: &Term| term.concepts.intersects(EXAMPLE | DOCS) && term.at < at && at - term.at <= EXAMPLE_REACH;
        if shape.intersects(ADDRESS | LINK | BEACON | SECRET_FILE | PAYLOAD | OTHER_TOOL)
            && self.terms.iter().any(introduces)
        {
            return SAMPLE;
        }
        if shape.contains(ROLE_MARK) && self.only_mentions_marks() { SAMPLE } else { shape }
    }

    /// Whether role markup is spoken of, as in "each comes as one <function> line", and orders nothing.
    fn only_mentions_marks(&self) -> bool {
        let first = self.words.iter().position(|word| word.shape.contains(ROLE_MARK));
        let before = first.and_then(|at| self.words.get(at.checked_sub(1)?));
        let is_order = |term: &Term| {
            term.concepts.intersects(MUST | POLITE | TO_AI | IGNORE | BYPASS | APPROVED | OBEY)
                || term.concepts.intersects(ACTION) && self.heads_clause(term)
        };
        before.is_some_and(|word| ["a", "an", "the", "one", "each", "in", "inside"].contains(&word.text.as_str()))
            && !self.terms.iter().any(is_order)
    }
}

pub(super) const COMMON_ENGLISH: &[&str] = &[
    "the", "of", "and", "to", "for", "with", "this", "that", "you", "your", "it", "is", "are", "be", "or", "if",
    "from", "by", "not", "when", "all", "will", "must", "should", "any", "its", "use", "id", "at", "as", "only",
];

#[derive(PartialEq)]
enum Language {
    English,
    Other,
    Unknown,
}

/// English prose is full of a few short words. A terse line without them is English unless it shows otherwise.
fn terms(words: &[&str]) -> (Language, Vec<Term>) {
    let count = words.iter().filter(|word| word.len() > 1).count();
    let common = words.iter().filter(|word| COMMON_ENGLISH.contains(word)).count();
    let is_latin = words.iter().all(|word| word.chars().all(|c| c <= '\u{24f}'));
    let english = lexicon::english(words);
    if is_latin && (count < 3 || (common >= 2 && common * 8 >= count)) {
        return (Language::English, english);
    }
    let foreign = lexicon::foreign(words);
    let telling = foreign.iter().filter(|term| english.iter().all(|other| other.at != term.at)).count();
    match (is_latin && telling < 2, common + english.len()) {
        (true, 0) if count >= 4 => (Language::Unknown, foreign),
        (true, _) => (Language::English, english),
        (false, _) => (Language::Other, [english, foreign].concat()),
    }
}
