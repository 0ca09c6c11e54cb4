//! `warrant check --batch`: one verdict for each line, in order.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use wardsmith_warrant::{Presented, Trust, Verifier};

use super::input::{Lines, in_file};
use crate::exit::{Failure, Finished, Outcome};

pub(super) const ALLOWED: &str = "the warrant covers the call";
const MAX_ARGUMENT_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    trusted_root: Cow<'a, str>,
    chain: String,
    proof: String,
    #[serde(borrow)]
    tool: Cow<'a, str>,
    /// Kept as text, since arguments that cannot be read are a denial and not a broken line.
    #[serde(borrow)]
    arguments: &'a RawValue,
    #[serde(default)]
    approvals: Vec<String>,
    now: u64,
}

#[derive(Deserialize)]
struct Named<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
}

#[derive(Serialize)]
struct Answer<'a> {
    id: Option<&'a RawValue>,
    decision: &'static str,
    reason: &'a str,
}

/// A line that is not a case is denied like the rest, so that answers keep step with lines, and fails the run at its end.
pub(super) fn run(path: &Path) -> Outcome {
    let (mut lines, mut output) = (Lines::open(path)?, BufWriter::new(io::stdout().lock()));
    let mut judge = Judge { verifier: Verifier::new(Trust::roots([])), root: None };
    let mut first_broken = None;
    while let Some(line) = lines.next()? {
        let case = line
            .map_err(String::from)
            .and_then(|line| serde_json::from_str::<Line>(line).map_err(|cause| cause.to_string()));
        let (id, outcome, broken) = match case {
            Ok(case) => (case.id, judge.judge(case), None),
            Err(cause) => {
                let id = line.ok().and_then(|line| serde_json::from_str::<Named>(line).ok()).map(|named| named.id);
                (id, Err(format!("the line cannot be read: {cause}")), Some(cause))
            }
        };
        let answer = match &outcome {
            Ok(()) => Answer { id, decision: "allow", reason: ALLOWED },
            Err(reason) => Answer { id, decision: "deny", reason },
        };
        serde_json::to_writer(&mut output, &answer).map_err(Failure::unfinished)?;
        output
            .write_all(b"\n")
            .and_then(|()| if lines.is_drained() { output.flush() } else { Ok(()) })
            .map_err(Failure::unfinished)?;
        first_broken = first_broken.or(broken.map(|cause| format!("line {} cannot be read: {cause}", lines.number)));
    }
    output.flush().map_err(Failure::unfinished)?;
    first_broken.map_or(Ok(Finished::Done), |cause| Err(in_file(path)(cause)))
}

struct Judge {
    verifier: Verifier,
    /// The text of the one root that the verifier now trusts.
    root: Option<String>,
}

impl Judge {
    fn judge(&mut self, case: Line<'_>) -> Result<(), String> {
        if self.root.as_deref() != Some(&case.trusted_root) {
            let root =
                case.trusted_root.parse().map_err(|cause| format!("the trusted root cannot be read: {cause}"))?;
            self.verifier.set_trust(Trust::roots([root]));
            self.root = Some(case.trusted_root.into_owned());
        }
        if case.arguments.get().len() > MAX_ARGUMENT_BYTES {
            return Err(format!("the arguments are over the limit of {MAX_ARGUMENT_BYTES} bytes"));
        }
        let arguments = wardsmith_core::json::parse(case.arguments.get());
        let arguments = arguments.map_err(|cause| format!("the arguments cannot be read: {cause}"))?;
        let mut presented = Presented::new(case.chain, case.proof);
        presented.approvals = case.approvals;
        let verdict = self.verifier.check(&presented, &case.tool, &arguments, case.now);
        verdict.outcome().map(drop).map_err(|denial| denial.to_string())
    }
}
