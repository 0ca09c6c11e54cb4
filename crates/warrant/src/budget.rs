//! Budgets and single use, as plain data that any store can spend atomically.

use std::fmt;

use data_encoding::HEXLOWER;
use minicbor::Decoder;
use rust_decimal::{Decimal, RoundingStrategy};

use crate::cbor::{Decoded, Malformed, Read, Writer, encode, malformed, needed};
use crate::denial::{Code, Denial};
use crate::keys::{Hash, PublicKey, sha256};
use crate::value::{ANY_TOOL, Arguments, Value};

/// Amounts have at most this many decimal places and limits stay below 10^18, so every sum is exact in 28 digits.
const PLACES: u32 = 9;
const LIMIT_BELOW: i64 = 1_000_000_000_000_000_000;

/// A limit on a number of calls, or on the sum of one argument.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Budget {
    /// The tools whose calls count. Empty means all.
    pub tools: Vec<String>,
    /// The argument to add up. `None` counts calls.
    pub sum: Option<String>,
    pub limit: Decimal,
    /// Keeps one counter for each value of this argument.
    pub each: Option<String>,
    /// Shares the counter with the same signer's other warrants that give this name, and keeps it after they expire.
    /// All trusted roots count as one signer, so that rotating them resets nothing.
    pub shared: Option<String>,
    /// Starts the counter afresh at each multiple of this many seconds.
    pub period: Option<u64>,
}

/// What must be recorded, all of it or none, before an allowed call may run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Spend {
    /// No two have the same key.
    pub charges: Vec<Charge>,
    pub once: Vec<Once>,
}

/// Add `amount` to a counter that starts at zero, unless that would take it past `limit`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Charge {
    /// Short ASCII, and free of the call's values.
    pub key: String,
    /// Never negative, and has at most nine decimal places.
    pub amount: Decimal,
    pub limit: Decimal,
    /// When the counter may be forgotten, in Unix seconds. `None` is never.
    pub expires_at: Option<u64>,
    /// The budget in words.
    pub what: String,
    /// The name under which warrants share the counter.
    pub shared: Option<String>,
}

/// Record `key`, unless it is there already.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Once {
    pub key: String,
    /// When the key may be forgotten, in Unix seconds.
    pub expires_at: u64,
    /// `"proof"` or `"approval"`.
    pub what: &'static str,
    /// It may be there already, if whoever recorded it shared it too.
    pub is_shared: bool,
}

/// Keys are kept this long after they stop mattering, for verifiers whose clocks are behind the store's.
const CLOCK_MARGIN: u64 = 300;

impl Spend {
    pub fn is_empty(&self) -> bool {
        self.charges.is_empty() && self.once.is_empty()
    }

    /// Two budgets that name one counter spend from it once, under the stricter terms.
    pub(crate) fn charge(&mut self, charge: Charge) {
        match self.charges.iter_mut().find(|known| known.key == charge.key) {
            Some(known) => {
                known.amount = known.amount.max(charge.amount);
                known.limit = known.limit.min(charge.limit);
            }
            None => self.charges.push(charge),
        }
    }
}

impl Charge {
    /// The counter's new value, or the denial to give.
    pub fn added_to(&self, spent: Decimal) -> Result<Decimal, Denial> {
        spent.checked_add(self.amount).filter(|total| *total <= self.limit).ok_or_else(|| self.denial())
    }

    pub fn denial(&self) -> Denial {
        Code::BudgetExceeded.because(format!("the call would exceed the warrant's budget for {}", self.what))
    }
}

impl Once {
    pub(crate) fn new(what: &'static str, bytes: &[u8], good_until: u64) -> Self {
        Self { key: key(what, bytes), expires_at: good_until.saturating_add(CLOCK_MARGIN), what, is_shared: false }
    }

    pub fn denial(&self) -> Denial {
        Code::Replayed.because(format!("this {} was used before, and works only once", self.what))
    }
}

fn key(kind: &str, bytes: &[u8]) -> String {
    format!("{kind}:{}", HEXLOWER.encode(&sha256(bytes)))
}

impl Budget {
    /// At most `limit` calls to these tools together.
    pub fn calls<N: Into<String>>(tools: impl IntoIterator<Item = N>, limit: u32) -> Self {
        Self { tools: tools.into_iter().map(Into::into).collect(), limit: limit.into(), ..Self::default() }
    }

    /// At most `limit` as the sum of `argument` over these tools together.
    pub fn sum<N: Into<String>>(tools: impl IntoIterator<Item = N>, argument: &str, limit: Decimal) -> Self {
        Self { sum: Some(argument.into()), limit, ..Self::calls(tools, 0) }
    }

    pub(crate) fn covers(&self, tool: &str) -> bool {
        self.tools.is_empty() || self.tools.iter().any(|name| name == tool || name == ANY_TOOL)
    }

    /// What a call costs under this budget, which is number `index` in the link with this hash. `delegate` is
    /// that link's issuer, unless it is a root.
    pub(crate) fn charge(
        &self,
        link: &Hash,
        link_expires_at: u64,
        index: usize,
        delegate: Option<PublicKey>,
        arguments: &Arguments,
        now: u64,
    ) -> Result<Charge, Denial> {
        let unreadable = |name: &str, wanted| {
            Code::BudgetExceeded.because(format!("the warrant's budget needs `{name:.64}` to be {wanted}"))
        };
        let amount = match &self.sum {
            Some(name) => arguments.get(name).and_then(amount).ok_or_else(|| unreadable(name, "a number"))?,
            None => Decimal::ONE,
        };
        let each = self
            .each
            .as_ref()
            .map(|name| arguments.get(name).and_then(identity).ok_or_else(|| unreadable(name, "one number or text")));
        let each = each.transpose()?;
        let period = self.period.map(|length| (length, now / length));
        let counter = encode(|w| {
            match &self.shared {
                // A delegate picks its own names and ids, so neither alone may select a counter.
                Some(name) => w.text(name).nullable(delegate, |w, key| w.bytes(key.as_bytes())),
                None => w.bytes(link).uint(index as u64),
            };
            w.bool(self.sum.is_some()).nullable(each.as_deref(), Writer::text);
            w.nullable(period, |w, (length, number)| w.uint(length).uint(number));
        });
        let ends = match period {
            Some((length, number)) => Some(length.saturating_mul(number.saturating_add(1))),
            None => self.shared.is_none().then_some(link_expires_at),
        };
        let expires_at = ends.map(|time| time.saturating_add(CLOCK_MARGIN));
        Ok(Charge {
            key: key("budget", &counter),
            amount,
            limit: self.limit,
            expires_at,
            what: self.subject(),
            shared: self.shared.clone(),
        })
    }

    fn subject(&self) -> String {
        let tools = if self.tools.is_empty() { "any tool".into() } else { self.tools.join(", ") };
        let each = self.each.as_ref().map(|name| format!(", for each `{name}`")).unwrap_or_default();
        match &self.sum {
            Some(name) => format!("the sum of `{name}` in {tools}{each}"),
            None => format!("calls to {tools}{each}"),
        }
    }

    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let (mut budget, mut limit) = (Self::default(), None);
        d.record(&["tools", "sum", "limit", "each", "shared", "period"], |d, key| {
            match key {
                "tools" => budget.tools = d.list(Read::text)?,
                "sum" => budget.sum = d.nullable(Read::text)?,
                "limit" => limit = Some(d.str()?),
                "each" => budget.each = d.nullable(Read::text)?,
                "shared" => budget.shared = d.nullable(Read::text)?,
                _ => budget.period = d.nullable(|d| Ok(d.u64()?))?,
            }
            Ok(())
        })?;
        budget.limit = Decimal::from_str_exact(needed(limit, "limit")?)
            .ok()
            .filter(|limit| limit.scale() <= PLACES && (Decimal::ZERO..LIMIT_BELOW.into()).contains(limit))
            .ok_or_else(|| Malformed("a budget's limit must be from 0 to below 10^18, with at most 9 places".into()))?;
        if budget.period == Some(0) { malformed("a budget's period is zero") } else { Ok(budget) }
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        w.map(6).text("tools").texts(&self.tools).text("sum").nullable(self.sum.as_deref(), Writer::text);
        w.text("limit")
            .text(&self.limit.normalize().to_string())
            .text("each")
            .nullable(self.each.as_deref(), Writer::text);
        w.text("shared")
            .nullable(self.shared.as_deref(), Writer::text)
            .text("period")
            .nullable(self.period, Writer::uint);
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at most {} for {}", self.limit, self.subject())?;
        self.period.iter().try_for_each(|seconds| write!(f, ", every {seconds} s"))?;
        self.shared.iter().try_for_each(|name| write!(f, ", shared as {name}"))
    }
}

/// A number as a limit, rounded down. A negative one, such as a credit note's amount, allows nothing.
pub(crate) fn limit(value: &Value) -> Option<Decimal> {
    let exact = decimal(value)?.max(Decimal::ZERO);
    Some(exact.round_dp_with_strategy(PLACES, RoundingStrategy::ToZero)).filter(|limit| *limit < LIMIT_BELOW.into())
}

/// A number as the tool will read it. A negative one costs nothing, and gives nothing back.
fn amount(value: &Value) -> Option<Decimal> {
    let exact = decimal(value)?.max(Decimal::ZERO);
    Some(exact.round_dp_with_strategy(PLACES, RoundingStrategy::AwayFromZero).normalize())
}

/// One text for all the spellings that a tool may take as the same thing, so that `17` and `"017"` share a counter.
fn identity(value: &Value) -> Option<String> {
    decimal(value).map(|number| number.normalize().to_string()).or_else(|| Some(value.as_text()?.trim().to_lowercase()))
}

fn decimal(value: &Value) -> Option<Decimal> {
    wardsmith_core::matching::decimal(&value.to_json())
}
