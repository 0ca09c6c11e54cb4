//! Signed authority for one task, which can only narrow.
//!
//! Trusted code mints a [`Chain`] of warrants, and each holder may add a narrower link. The last holder signs each
//! call. A [`Verifier`] gives a [`Verdict`], which says what must be [spent](Spend) before the call runs. The bytes are
//! those of Tenuo's wire format, version 1. Nothing here reads a clock, a file or a socket: the caller passes the time.
//!
//! ```
//! use serde_json::json;
//! use wardsmith_warrant::*;
//!
//! let (root, agent, now) = (SigningKey::generate()?, SigningKey::generate()?, 1_800_000_000);
//! let up_to_1200 = Constraint::Range(Range::between(Some(0.0), Some(1200.0)));
//! let mut terms = Terms::for_tools([("pay", ArgumentSet::of([("amount", up_to_1200)]))]);
//! terms.budgets.push(Budget::calls(["pay"], 1));
//! let chain = Chain::mint(&root, Draft::new(terms, agent.public(), 300), now)?;
//!
//! let (verifier, ledger) = (Verifier::new(Trust::roots([root.public()])), Ledger::default());
//! let pay = |amount: i64| -> Result<(), Box<dyn std::error::Error>> {
//!     let arguments = json!({"amount": amount});
//!     let presented = chain.present(&agent, "pay", &arguments, now)?;
//!     Ok(ledger.spend(verifier.check(&presented, "pay", &arguments, now).outcome()?, now)?)
//! };
//! assert!(pay(75_000).is_err()); // outside the warrant
//! assert!(pay(1_200).is_ok());
//! assert!(pay(1_200).is_err()); // the budget is spent
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod approval;
mod budget;
mod cache;
mod carrier;
mod cbor;
mod chain;
mod constraint;
mod delegation;
mod denial;
mod extensions;
mod gate;
mod grant;
mod keys;
mod ledger;
pub mod limits;
mod mint;
mod payload;
mod proof;
mod receipt;
mod request;
mod revocation;
mod serial;
mod template;
mod terms;
mod text;
mod trust;
mod value;
mod verdict;
mod verifier;

pub use approval::{Approval, ApprovalTerms};
pub use budget::{Budget, Charge, Once, Spend};
pub use carrier::{HEADERS, Presented};
pub use cbor::Malformed;
pub use chain::{Chain, Link, VerifiedChain};
pub use constraint::{Constraint, Range, Subpath, Undecided, UrlPattern, UrlSafe};
pub use denial::{Code, Denial, Wanted};
pub use gate::{Gate, Trigger};
pub use keys::{Hash, NoRandomness, PublicKey, SigningKey};
pub use ledger::Ledger;
pub use mint::{Draft, MintError};
pub use payload::{Warrant, WarrantId};
pub use receipt::{Receipt, ReceiptFields, RunCheck, RunError};
pub use request::{REQUEST_HEADERS, Request};
pub use revocation::{RevocationError, RevocationList, RevocationRequest};
pub use rust_decimal::Decimal;
pub use serial::SERIAL_HEADER;
pub use template::{FactError, Filled, Template, ToolUse, Unknown, Unprotected, parse_duration, suggest_template};
pub use terms::{ArgumentSet, Authority, Issuing, Terms};
pub use text::timestamp;
pub use trust::Trust;
pub use value::ANY_TOOL;
pub use value::Value;
pub use verdict::Verdict;
pub use verifier::Verifier;
