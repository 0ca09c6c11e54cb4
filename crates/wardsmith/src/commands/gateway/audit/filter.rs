//! Which entries are wanted.

use globset::{Glob, GlobMatcher};
use jiff::{Span, Timestamp, civil};

use super::reader::Record;

#[derive(clap::Args)]
pub(super) struct Filter {
    /// From this time: `90m`, `2h` or `7d` ago, a date or time in UTC, or an RFC 3339 time
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Up to, and not at, this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// What was decided, or what a person answered
    #[arg(long, value_delimiter = ',', value_parser = ["allow", "ask", "deny"])]
    decision: Vec<String>,
    /// The kind of entry: decision, approval, withdrawal, sign-in, clear, lost, pin, reload or roots
    #[arg(long, value_delimiter = ',')]
    event: Vec<String>,
    /// The tool, as the policy names it. Here and below, `*` stands for any run of characters
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    tool: Vec<Pattern>,
    /// The server that the call was for
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    server: Vec<Pattern>,
    /// Who made the call
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    caller: Vec<Pattern>,
    /// The scope whose taint and budgets applied
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    scope: Vec<Pattern>,
    /// The gate that refused, such as integrity or budget
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    gate: Vec<Pattern>,
    /// The rule that refused, or an `audit` rule that matched
    #[arg(long, value_name = "ID", value_parser = pattern)]
    rule: Vec<Pattern>,
    /// The id of an approval, a warrant, its root or a trace, or the digest of a call's arguments
    #[arg(long, value_name = "ID", value_parser = pattern)]
    id: Vec<Pattern>,
    /// The process that wrote it
    #[arg(long, value_name = "NAME", value_parser = pattern)]
    replica: Vec<Pattern>,
    /// Only calls that the gateway's --candidate would have decided otherwise
    #[arg(long)]
    differs: bool,
}

impl Filter {
    pub(super) fn admits(&self, Record { time, entry }: &Record) -> bool {
        let is_among =
            |words: &[String], word: Option<&String>| words.is_empty() || word.is_some_and(|w| words.contains(w));
        self.since.is_none_or(|since| *time >= since)
            && self.until.is_none_or(|until| *time < until)
            && is_among(&self.decision, entry.decision.as_ref())
            && is_among(&self.event, Some(&entry.event))
            && (!self.differs || entry.candidate_differs())
            && any_fits(&self.replica, &entry.replica)
            && any_fits(&self.tool, &entry.tool)
            && any_fits(&self.server, &entry.server)
            && any_fits(&self.caller, &entry.caller)
            && any_fits(&self.scope, &entry.scope)
            && any_fits(&self.gate, &entry.gate)
            && any_fits(&self.rule, entry.rule.iter().chain(&entry.audits))
            && any_fits(
                &self.id,
                [&entry.approval, &entry.warrant, &entry.root_warrant, &entry.trace_id, &entry.arguments_sha256]
                    .into_iter()
                    .flatten(),
            )
    }
}

#[derive(Clone)]
struct Pattern(GlobMatcher);

/// Only `*` is special, since a caller's or scope's name may hold any other character.
fn pattern(text: &str) -> Result<Pattern, globset::Error> {
    let literals: Vec<String> = text.split('*').map(|literal| globset::escape(literal).replace('\\', "[\\]")).collect();
    Ok(Pattern(Glob::new(&literals.join("*"))?.compile_matcher()))
}

fn any_fits<'a>(patterns: &[Pattern], values: impl IntoIterator<Item = &'a String>) -> bool {
    patterns.is_empty() || values.into_iter().any(|value| patterns.iter().any(|pattern| pattern.0.is_match(value)))
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let utc = jiff::tz::TimeZone::UTC;
    let ago = || Timestamp::now().to_zoned_datetime(utc.clone()).checked_sub(text.parse::<Span>().ok()?.abs()).ok();
    let dated = || text.parse::<civil::DateTime>().ok()?.to_zoned_datetime(utc.clone()).ok();
    let found = text.parse().ok().or_else(|| dated().or_else(ago).map(|zoned| zoned.timestamp()));
    found.ok_or("write it as 90m, 2h, 7d, 2026-03-01 or 2026-03-01T09:30:00+01:00")
}
