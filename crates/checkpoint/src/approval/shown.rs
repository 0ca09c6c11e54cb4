//! A held call in a person's words, with nothing in it that could deceive the eye.

use std::fmt;

use serde::Serialize;
use serde_json::Value;
use wardsmith_policy::{Approved, Cover, Width};
use wardsmith_scan::is_invisible;

use super::Approval;

/// Real scripts stack three or four. More spill over the lines around them.
const MAX_MARKS: usize = 4;

/// Spells out what would hide or reorder text. Line breaks, and the marks and joiners that a script is written with, stay.
pub fn visible(text: &str) -> String {
    let (mut shown, mut base, mut marks) = (String::with_capacity(text.len()), ' ', 0);
    let mut rest = text.chars().peekable();
    let mut before = ' ';
    while let Some(c) = rest.next() {
        let is_joiner = |c| matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0f}');
        let is_plain = c.escape_debug().len() == 1 || matches!(c, '\n' | '\t' | '"' | '\'' | '\\');
        // After a letter, `str::escape_debug` leaves a combining mark as it is.
        let is_mark = !is_plain && String::from_iter(['a', c]).escape_debug().count() == 2;
        (base, marks) = if is_mark || is_joiner(c) { (base, marks + 1) } else { (c, 0) };
        let stays = match c {
            '\r' if rest.peek() == Some(&'\n') => continue,
            // Persian, Indic scripts and emoji need these. In Latin text they only make one name pass for another.
            _ if is_joiner(c) => base > '\u{5ff}' && marks <= MAX_MARKS && c != before,
            '\u{a0}' | '\u{3000}' => !before.is_ascii() && c != before,
            _ if is_invisible(c) || c == '\u{2800}' => false,
            _ => is_plain || (is_mark && base.is_alphabetic() && marks <= MAX_MARKS),
        };
        if stays {
            shown.push(c)
        } else {
            shown.extend(c.escape_unicode())
        }
        before = c;
    }
    shown
}

fn line(text: &str) -> String {
    visible(text).replace('\n', "\\n")
}

/// What an approval trusts, as a phrase.
pub fn describe(approved: &Approved) -> String {
    let phrase = |(cover, entry): (Cover, &str)| match cover {
        Cover::Value => format!("the value {entry}"),
        Cover::Site => format!("fetching from {entry}"),
        Cover::Host => format!("fetching from and sending to {entry}"),
        Cover::Repository => format!("work in the repository {entry}"),
        Cover::Folder => format!("reading and writing under {entry}"),
        Cover::Command => format!("commands of the form `{entry} …`"),
        Cover::Tool => format!("calling {entry} when the request did not ask for it"),
        Cover::Code => format!("running the code that the agent has written ({entry:.8})"),
    };
    line(&approved.entries().map(phrase).collect::<Vec<_>>().join("; "))
}

/// What may be said of a held call to those who have not signed in. It has no argument, and no value from one.
#[derive(Serialize)]
pub struct Announcement {
    pub id: String,
    pub tool: String,
    pub server: Option<String>,
    pub caller: String,
    pub rule: String,
    pub reason: String,
    /// Whoever approves must be among each of these.
    pub approvers: Vec<String>,
    /// RFC 3339, in UTC.
    pub opened: String,
    pub expires: String,
}

impl Approval {
    pub fn announcement(&self) -> Announcement {
        let safe = |text: &str| line(&format!("{:.300}", wardsmith_effects::secrets::redact_text(text)));
        let time = |at| format!("{:.0}", jiff::Timestamp::from_millisecond(at).unwrap_or_default());
        Announcement {
            id: self.id.clone(),
            tool: safe(&self.call.tool),
            server: self.server_shown().map(safe),
            caller: safe(&self.caller),
            rule: safe(&self.rule),
            reason: safe(&self.reason),
            approvers: self.grounds.approvers.iter().map(super::approver::names).collect(),
            opened: time(self.opened),
            expires: time(self.expires),
        }
    }

    /// Each argument, by its path, with its text as it would be read. The third member says that it is a string.
    pub fn arguments(&self) -> Vec<(String, String, bool)> {
        let (mut all, whole) = (Vec::new(), wardsmith_core::json::spelled(&self.call.arguments));
        let mut left: Vec<(String, &Value)> = vec![(String::new(), &whole)];
        while let Some((path, value)) = left.pop() {
            match value {
                Value::Object(members) if !members.is_empty() || path.is_empty() => {
                    let dot = if path.is_empty() { "" } else { "." };
                    left.extend(
                        members.iter().rev().map(|(key, member)| (format!("{path}{dot}{}", line(key)), member)),
                    );
                }
                Value::Array(items) if !items.is_empty() => {
                    left.extend(items.iter().enumerate().rev().map(|(at, item)| (format!("{path}[{at}]"), item)));
                }
                Value::String(text) => all.push((path, visible(text), true)),
                Value::Null if path.is_empty() => {}
                other => all.push((path, other.to_string(), false)),
            }
        }
        all
    }

    /// Why it is held and what is at stake, each fact on one line under its label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let grounds = &self.grounds;
        let listed = |label, all: &[String]| (!all.is_empty()).then(|| (label, all.join("; ")));
        let approvers: Vec<String> = grounds.approvers.iter().map(super::approver::names).collect();
        let recipients = match self.server_shown() {
            Some(server) if grounds.recipients.is_empty() && !grounds.secrets.is_empty() => {
                vec![format!("the server {server}")]
            }
            _ => grounds.recipients.clone(),
        };
        let facts = [
            self.refused_before().map(|before| ("Asked again", format!("the same call was {before}"))),
            Some(("Held because", format!("{} (rule {})", self.reason, self.rule))),
            listed("Also held by", &grounds.also),
            self.origin.clone().map(|origin| ("Origin", origin)),
            listed("Secrets read", &grounds.secrets),
            listed("Would go to", &recipients),
            Some(("Caller", format!("{} (scope {})", self.caller, self.scope))),
            listed("Approvers", &approvers),
        ];
        facts.into_iter().flatten().map(|(label, text)| (label, line(&text))).collect()
    }

    /// The secrets that were read and where the call would go, as sentences to add to a short question.
    pub fn stakes(&self) -> String {
        let at_stake = self.facts().into_iter().filter(|(label, _)| matches!(*label, "Secrets read" | "Would go to"));
        at_stake
            .filter(|_| !self.grounds.secrets.is_empty())
            .map(|(label, text)| format!(" {label}: {text}."))
            .collect()
    }

    /// What a lasting approval would trust, at each width that differs.
    pub fn offers(&self) -> impl Iterator<Item = (Width, String)> {
        let all = [(Width::Exact, &self.grounds.exact), (Width::Wide, &self.grounds.wide)];
        all.into_iter().filter_map(|(width, offer)| Some((width, describe(offer.as_ref()?))))
    }
}

/// The arguments come last, and each of their lines has a margin, so that none can pass for one of our own.
impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = self.server_shown().map(|server| format!(" on {server}")).unwrap_or_default();
        writeln!(f, "Call: {}{}", line(&self.call.tool), line(&server))?;
        self.facts().iter().try_for_each(|(label, text)| writeln!(f, "{label}: {text}"))?;
        write!(f, "Arguments:{}", if self.call.arguments.is_null() { " not kept" } else { "" })?;
        self.arguments().iter().try_for_each(|(name, text, is_text)| match (text.contains('\n'), is_text) {
            (true, _) => write!(f, "\n  \"{name}\":\n    | {}", text.replace('\n', "\n    | ")),
            (false, true) => write!(f, "\n  \"{name}\": \"{text}\""),
            (false, false) => write!(f, "\n  \"{name}\": {text}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn writing_stays_and_what_deceives_is_spelled_out() {
        for text in ["مَرْحَبًا بِكُمْ", "नमस्ते क्\u{200d}ष", "สวัสดีที่นี่", "می\u{200c}خواهم", "one\n\ttwo", "e\u{301}", "❤\u{fe0f}"]
        {
            assert_eq!(visible(text), text);
        }
        let deceptions = [
            ("a\u{202e}gnp.exe", r"a\u{202e}gnp.exe"),
            ("pay\u{200d}pal", r"pay\u{200d}pal"),
            ("hi\u{e0041}\u{200b}", r"hi\u{e0041}\u{200b}"),
            ("safe\rrm \u{1b}[2K", r"safe\u{d}rm \u{1b}[2K"),
            ("a\u{a0}b /\u{338}", r"a\u{a0}b /\u{338}"),
            ("क\u{200d}\u{200d}", "क\u{200d}\\u{200d}"),
        ];
        deceptions.iter().for_each(|(text, shown)| assert_eq!(visible(text), *shown));
        assert!(visible(&format!("z{}", "\u{301}".repeat(9))).ends_with(&r"\u{301}".repeat(5)));
    }
}
