//! Reads YAML within limits, and finds where in the text a value stands.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Error, Location, Options, Spanned, UserMessageFormatter};

use crate::{Diagnostic, Position};

/// Parses one YAML document. Repeated keys, more than 64 levels and runaway aliases are refused.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    serde_saphyr::from_str_with_options(text, options(64)).map_err(|error| diagnose(&error))
}

/// As [`parse`], with at most 20 levels: reading a policy's nested conditions takes much stack for each.
pub fn parse_policy<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    serde_saphyr::from_str_with_options(text, options(20)).map_err(|error| diagnose(&error))
}

/// Parses every document in a YAML stream, leaving out the empty ones.
pub fn parse_all<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, Diagnostic> {
    serde_saphyr::from_multiple_with_options(text, options(64)).map_err(|error| diagnose(&error))
}

fn options(max_depth: usize) -> Options {
    serde_saphyr::options! {
        budget: serde_saphyr::budget! { max_depth: max_depth, max_recorded_anchor_events: 100_000, max_nodes: 4_000_000, max_events: 8_000_000, max_documents: 10_000 },
        strict_booleans: true,
        with_snippet: false,
    }
}

fn diagnose(error: &Error) -> Diagnostic {
    let diagnostic = match error.without_snippet() {
        Error::SerdeUnknownField { field, expected, .. } => {
            Diagnostic::error(format!("unknown key `{field}`")).suggesting(field, expected.iter().copied())
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            Diagnostic::error(format!("unknown value `{variant}`")).suggesting(variant, expected.iter().copied())
        }
        Error::DuplicateMappingKey { key, .. } => {
            Diagnostic::error(format!("repeated key `{}`", key.as_deref().unwrap_or_default()))
                .with_help("keep one of the two")
        }
        other => {
            let message = other.render_with_formatter(&UserMessageFormatter);
            Diagnostic::error(message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
        }
    };
    Diagnostic { position: error.location().and_then(position), ..diagnostic }
}

fn position(location: Location) -> Option<Position> {
    (location.line() > 0).then(|| Position {
        line: location.line() as usize,
        column: location.column() as usize,
        length: location.span().len() as usize,
    })
}

/// The places of a document's keys and items.
#[derive(Default)]
pub struct Outline(Vec<(String, Location, Outline)>);

impl Outline {
    /// A text that does not parse has an empty outline.
    pub fn of(text: &str) -> Self {
        parse(text).unwrap_or_default()
    }

    /// Where the key or item at `path` stands, or else its nearest ancestor. An item is named by its index.
    pub fn find(&self, path: &[String]) -> Option<Position> {
        let (first, rest) = path.split_first()?;
        let (_, location, inner) = self.0.iter().find(|(name, ..)| name == first)?;
        inner.find(rest).or_else(|| position(*location))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OutlineVisitor)
    }
}

struct OutlineVisitor;

macro_rules! scalars_have_no_parts {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, _: $type) -> Result<Outline, E> {
            Ok(Outline::default())
        })*
    };
}

impl<'de> Visitor<'de> for OutlineVisitor {
    type Value = Outline;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    scalars_have_no_parts!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Outline, E> {
        Ok(Outline::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Outline, A::Error> {
        let mut parts = Vec::new();
        while let Some(item) = items.next_element::<Spanned<Outline>>()? {
            parts.push((parts.len().to_string(), item.referenced, item.value));
        }
        Ok(Outline(parts))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Outline, A::Error> {
        let mut parts = Vec::new();
        while let Some((key, inner)) = entries.next_entry::<Spanned<String>, Outline>()? {
            parts.push((key.value, key.referenced, inner));
        }
        Ok(Outline(parts))
    }
}

/// Lets a list of one be written without its brackets.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    struct Many<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Many<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("text, or a list of texts")
        }

        fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            T::deserialize(text.into_deserializer()).map(|one| vec![one])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(Many(PhantomData))
}
