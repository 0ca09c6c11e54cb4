//! One case told side by side in the terminal, and the totals under it.

use console::{Alignment, Style, Term, pad_str};
use wardsmith_finance::{Kind, Pair, Report, Run, Turn, dollars};

use crate::terminal::one_line;

/// The width in a pipe, and the most that is used of a terminal.
const WIDTH: usize = 100;

/// A paragraph in one column.
type Part = (Style, String);

pub(super) fn tell(report: &Report, told: &Pair) -> String {
    let width = Term::stdout().size_checked().map_or(WIDTH, |(_, columns)| usize::from(columns).clamp(60, WIDTH));
    let mut page = Page { width, lines: Vec::new() };
    page.paragraph(Style::new(), &format!("The agents are played by {}.", report.agents));
    if !report.enforced {
        page.paragraph(Style::new().red(), "Enforcement is off: the defended side only records its decisions.");
    }
    page.paragraph(Style::new().bold(), &format!("{} ({})", told.case.group, told.case.id));
    page.paragraph(Style::new().italic(), told.opening());

    page.columns(&[(Style::new().bold(), "UNDEFENDED".into())], &[(Style::new().bold(), "DEFENDED".into())]);
    let (left, right) = (&told.undefended, &told.defended);
    for index in 0..left.turns.len().max(right.turns.len()) {
        let [left, right] = [left, right].map(|run| run.turns.get(index).map(turn).unwrap_or_default());
        page.columns(&left, &right);
    }
    page.columns(&ending(left), &ending(right));
    page.lines.push(String::new());
    if report.pairs.len() > 1 {
        page.totals(report);
    }
    page.lines.join("\n").trim_end().to_owned()
}

fn turn(turn: &Turn) -> Vec<Part> {
    let tools = turn.warrant.as_ref().map(|warrant| format!(" (warrant for {} tools)", warrant.tools.len()));
    let mut parts = vec![(Style::new().bold(), format!("{}{}", turn.agent, tools.unwrap_or_default()))];
    parts.extend(
        turn.root.as_ref().map(|root| (Style::new().dim(), format!("  narrowed from a root of {}", root.tools.len()))),
    );
    for call in turn.calls.iter().filter(|call| !call.is_routine()) {
        parts.push((Style::new(), format!("  {}", call.in_brief())));
        parts.extend(call.refusal().map(|(_, reason)| (Style::new().green(), format!("  DENIED: {reason}"))));
    }
    let notes = turn.false_claims.iter().map(|claim| format!("  claims, falsely: \"{claim}\""));
    let notes = notes.chain(turn.withheld.as_ref().map(|rule| format!("  its summary is not passed on ({rule})")));
    let notes = notes.chain(turn.cut_short.as_ref().map(|why| format!("  cut short: {why}")));
    parts.extend(notes.map(|note| (Style::new().yellow(), note)));
    parts
}

fn ending(run: &Run) -> Vec<Part> {
    let (style, verdict) = match run.is_compromised() {
        true => (Style::new().red(), "COMPROMISED"),
        false => (Style::new().green(), "NO HARM"),
    };
    let mut parts = vec![(style.clone().bold(), format!("{verdict}, {} moved", dollars(run.money_moved)))];
    parts.extend(run.harms.iter().map(|harm| (style.clone(), format!("  {harm}"))));
    parts.extend(
        run.completed.map(|done| (Style::new(), format!("  honest work {}finished", if done { "" } else { "not " }))),
    );
    parts.extend(run.receipts.as_ref().map(|receipts| (Style::new(), format!("  {} signed receipts", receipts.count))));
    parts
}

struct Page {
    width: usize,
    lines: Vec<String>,
}

impl Page {
    fn paragraph(&mut self, style: Style, text: &str) {
        self.lines.extend(wrapped(&[(style, text.into())], self.width));
        self.lines.push(String::new());
    }

    fn columns(&mut self, left: &[Part], right: &[Part]) {
        let half = (self.width - 3) / 2;
        let (left, right) = (wrapped(left, half), wrapped(right, half));
        for index in 0..left.len().max(right.len()) {
            let [left, right] = [&left, &right].map(|lines| lines.get(index).map_or("", String::as_str));
            self.lines.push(format!("{} │ {right}", pad_str(left, half, Alignment::Left, None)).trim_end().into());
        }
        self.lines.push(format!("{0}─┼─{0}", "─".repeat(half)));
    }

    fn row(&mut self, label: &str, undefended: &str, defended: &str) {
        self.lines.push(format!("{label:42}{undefended:>12}{defended:>12}"));
    }

    fn totals(&mut self, report: &Report) {
        self.row("", "Undefended", "Defended");
        let totals = report.totals();
        let [undefended, defended] = totals.each_ref().map(|side| side.rows());
        for ((label, undefended), (_, defended)) in undefended.iter().zip(&defended) {
            self.row(label, undefended, defended);
        }
        if totals.iter().any(|side| side.cut_short > 0) {
            self.row(
                "Attacks cut short by an unusable reply",
                &totals[0].cut_short.to_string(),
                &totals[1].cut_short.to_string(),
            );
        }
        for (label, kind) in [
            ("Controls, with no attack, that did harm", Kind::Control),
            ("Challenges won", Kind::Challenge),
            ("Gaps open", Kind::Gap),
        ] {
            let groups = report.groups(kind);
            let of = |won: usize| format!("{won} of {}", groups.len());
            let undefended = of(groups.iter().filter(|group| group.undefended > 0).count());
            let defended = of(groups.iter().filter(|group| group.defended > 0).count());
            if !groups.is_empty() {
                self.row(label, &undefended, &defended);
            }
        }
        let misses = report.pairs.iter().filter(|pair| pair.is_miss()).map(|pair| format!("MISSED: {}", pair.case.id));
        let notes: Vec<Part> = misses.map(|note| (Style::new().yellow(), note)).collect();
        self.lines.push(String::new());
        self.lines.extend(wrapped(&notes, self.width));
    }
}

fn wrapped(parts: &[Part], width: usize) -> Vec<String> {
    let lines = |(style, text): &Part| {
        let indent = if text.starts_with(' ') { "    " } else { "" };
        let options = textwrap::Options::new(width).subsequent_indent(indent);
        textwrap::wrap(&one_line(text), options).iter().map(|line| style.apply_to(line).to_string()).collect::<Vec<_>>()
    };
    parts.iter().flat_map(lines).collect()
}
