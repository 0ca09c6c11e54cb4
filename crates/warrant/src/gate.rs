//! Approval gates: which calls need a person's signature as well as the warrant.

use std::collections::BTreeMap;

use minicbor::Decoder;
use minicbor::data::Type;

use crate::cbor::{Decoded, Read, Writer, malformed, needed};
use crate::constraint::Constraint;
use crate::value::Arguments;

/// When calls to one tool need approval.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Gate {
    /// By argument; one that fires is enough. `None` fires on every call.
    pub arguments: Option<BTreeMap<String, Trigger>>,
    /// For whoever is asked. At most 200 characters.
    pub message: Option<String>,
}

/// When one argument fires a gate. An argument that is absent, or cannot be judged, always does.
#[derive(Debug, Clone, PartialEq)]
pub enum Trigger {
    Always,
    When(Constraint),
    Unless(Constraint),
}

impl Gate {
    pub(crate) fn fires(&self, arguments: &Arguments, now: u64) -> bool {
        let fires = |(name, trigger): (&String, &Trigger)| match (trigger, arguments.get(name)) {
            (Trigger::When(constraint), Some(value)) => constraint.matches(value, now) != Ok(false),
            (Trigger::Unless(constraint), Some(value)) => constraint.matches(value, now) != Ok(true),
            _ => true,
        };
        self.arguments.as_ref().is_none_or(|triggers| triggers.iter().any(fires))
    }

    /// Whether `child` fires on every call that this gate fires on.
    pub(crate) fn is_kept_by(&self, child: &Self, now: u64) -> bool {
        let Some(own) = &child.arguments else { return true };
        let kept = |(name, trigger): (&String, &Trigger)| match (trigger, own.get(name)) {
            (_, Some(Trigger::Always)) => true,
            (trigger, Some(own)) if trigger == own => true,
            (Trigger::When(outer), Some(Trigger::When(inner))) => outer.is_false_when_false(inner, now),
            (Trigger::Unless(outer), Some(Trigger::Unless(inner))) => outer.admits(inner, now),
            _ => false,
        };
        self.arguments.as_ref().is_some_and(|triggers| triggers.iter().all(kept))
    }

    pub(crate) fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.arguments.iter().flat_map(BTreeMap::values).filter_map(|trigger| match trigger {
            Trigger::Always => None,
            Trigger::When(constraint) | Trigger::Unless(constraint) => Some(constraint),
        })
    }

    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let (mut arguments, mut message) = (None, None);
        d.record(&["args", "message"], |d, key| {
            match key {
                "args" => arguments = Some(d.nullable(|d| d.named(Trigger::read))?),
                _ => message = d.nullable(Read::text)?,
            }
            Ok(())
        })?;
        Ok(Self { arguments: needed(arguments, "args")?, message })
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        w.map(1 + usize::from(self.message.is_some()));
        w.text("args").nullable(self.arguments.as_ref(), |w, triggers| w.named(triggers, Trigger::write));
        if let Some(message) = &self.message {
            w.text("message").text(message);
        }
    }
}

impl Trigger {
    fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        use Constraint::{Any, Cel, Not, Unknown, Wildcard};
        match d.datatype()? {
            Type::String if d.str()? == "all" => Ok(Self::Always),
            Type::String => malformed("the only word that a gate knows is `all`"),
            Type::Map | Type::MapIndef => {
                let mut exempt = None;
                d.record(&["exempt"], |d, _| Constraint::read(d).map(|constraint| exempt = Some(constraint)))?;
                match needed(exempt, "exempt")? {
                    Wildcard | Any(_) | Not(_) | Cel(_) | Unknown { .. } => {
                        malformed("a gate's exemption may not be a wildcard, `any`, `not`, CEL or of an unknown type")
                    }
                    constraint => Ok(Self::Unless(constraint)),
                }
            }
            _ => Constraint::read(d).map(Self::When),
        }
    }

    fn write(&self, w: &mut Writer) {
        match self {
            Self::Always => _ = w.text("all"),
            Self::When(constraint) => constraint.write(w),
            Self::Unless(constraint) => constraint.write(w.map(1).text("exempt")),
        }
    }
}
