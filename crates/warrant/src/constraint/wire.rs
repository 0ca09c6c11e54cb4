//! Constraints to and from CBOR: `[type id, body]`.

use std::ops::Bound;

use minicbor::Decoder;

use super::{Constraint, Range, Subpath, UrlSafe};
use crate::cbor::{Decoded, Read, Writer, at_most, malformed, needed};
use crate::limits;
use crate::value::Value;

const URL_SAFE: [&str; 9] = [
    "schemes",
    "allow_domains",
    "deny_domains",
    "allow_ports",
    "block_private",
    "block_loopback",
    "block_metadata",
    "block_reserved",
    "block_internal_tlds",
];

impl Constraint {
    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let constraint = Self::read_nested(d, 0)?;
        at_most(constraint.weight(), limits::CONSTRAINT_WEIGHT, "parts in one constraint")?;
        Ok(constraint)
    }

    fn read_nested(d: &mut Decoder<'_>, depth: usize) -> Decoded<Self> {
        at_most(depth, limits::NESTING, "levels of nested constraints")?;
        let values = |d: &mut Decoder<'_>| d.list(|d| Value::read(d, 0));
        let parts = |d: &mut Decoder<'_>| d.list(|d| Self::read_nested(d, depth + 1));
        d.tuple(2)?;
        Ok(match d.u8()? {
            1 => Self::Exact(only(d, "value", |d| Value::read(d, 0))?),
            2 => Self::Pattern(only(d, "pattern", Read::text)?),
            3 => Self::Range(read_range(d)?),
            4 => Self::OneOf(only(d, "values", values)?),
            5 => Self::Regex(only(d, "pattern", Read::text)?),
            7 => Self::NotOneOf(only(d, "excluded", values)?),
            8 => super::network(d.str()?)
                .map_or_else(|| malformed("a network is not in CIDR form"), |net| Ok(Self::Cidr(net)))?,
            9 => Self::UrlPattern(Box::new(d.str()?.parse()?)),
            10 => Self::Contains(only(d, "required", values)?),
            11 => Self::Subset(only(d, "allowed", values)?),
            12 => Self::All(only(d, "constraints", parts)?),
            13 => Self::Any(only(d, "constraints", parts)?),
            14 => Self::Not(Box::new(only(d, "constraint", |d| Self::read_nested(d, depth + 1))?)),
            15 => Self::Cel(only(d, "expression", Read::text)?),
            16 => d.null().map(|()| Self::Wildcard)?,
            17 => Self::Subpath(read_subpath(d)?),
            18 => Self::UrlSafe(Box::new(read_url_safe(d)?)),
            128 => Self::Shlex(only(d, "allow", |d| d.list(Read::text))?),
            id => {
                let start = d.position();
                d.skip()?;
                Self::Unknown { id, body: d.input()[start..d.position()].to_vec() }
            }
        })
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        fn body<'w>(w: &'w mut Writer, id: u8, key: &str) -> &'w mut Writer {
            w.uint(id).map(1).text(key)
        }
        w.array(2);
        match self {
            Self::Exact(value) => value.write(body(w, 1, "value")),
            Self::Pattern(glob) => _ = body(w, 2, "pattern").text(glob),
            Self::Range(range) => {
                let [(min, min_inclusive), (max, max_inclusive)] = [range.min, range.max].map(|bound| match bound {
                    Bound::Included(number) => (Some(number), true),
                    Bound::Excluded(number) => (Some(number), false),
                    Bound::Unbounded => (None, true),
                });
                w.uint(3u8).map(4).text("min").nullable(min, Writer::float).text("max").nullable(max, Writer::float);
                w.text("min_inclusive").bool(min_inclusive).text("max_inclusive").bool(max_inclusive);
            }
            Self::OneOf(values) => _ = body(w, 4, "values").list(values, Value::write),
            Self::Regex(source) => _ = body(w, 5, "pattern").text(source),
            Self::NotOneOf(values) => _ = body(w, 7, "excluded").list(values, Value::write),
            Self::Cidr(network) => _ = w.uint(8u8).text(&network.to_string()),
            Self::UrlPattern(pattern) => _ = w.uint(9u8).text(pattern.as_str()),
            Self::Contains(values) => _ = body(w, 10, "required").list(values, Value::write),
            Self::Subset(values) => _ = body(w, 11, "allowed").list(values, Value::write),
            Self::All(clauses) => _ = body(w, 12, "constraints").list(clauses, Self::write),
            Self::Any(branches) => _ = body(w, 13, "constraints").list(branches, Self::write),
            Self::Not(inner) => inner.write(body(w, 14, "constraint")),
            Self::Cel(expression) => _ = body(w, 15, "expression").text(expression),
            Self::Wildcard => _ = w.uint(16u8).null(),
            Self::Subpath(path) => {
                w.uint(17u8).map(3).text("root").text(&path.root);
                w.text("case_sensitive").bool(path.case_sensitive).text("allow_equal").bool(path.allow_equal);
            }
            Self::UrlSafe(rules) => write_url_safe(rules, w.uint(18u8)),
            Self::Shlex(programs) => _ = body(w, 128, "allow").texts(programs),
            Self::Unknown { id, body } => _ = w.uint(*id).raw(body),
        }
    }
}

/// A record with one key.
fn only<'a, T>(d: &mut Decoder<'a>, key: &str, mut read: impl FnMut(&mut Decoder<'a>) -> Decoded<T>) -> Decoded<T> {
    let mut field = None;
    d.record(&[key], |d, _| read(d).map(|value| field = Some(value)))?;
    needed(field, key)
}

fn read_range(d: &mut Decoder<'_>) -> Decoded<Range> {
    let bound = |d: &mut Decoder<'_>| match d.f64()? {
        number if number.is_finite() => Ok(number),
        _ => malformed("a range's bound is not finite"),
    };
    let (mut min, mut max, mut min_inclusive, mut max_inclusive) = (None, None, None, None);
    d.record(&["min", "max", "min_inclusive", "max_inclusive"], |d, key| {
        match key {
            "min" => min = d.nullable(bound)?,
            "max" => max = d.nullable(bound)?,
            "min_inclusive" => min_inclusive = Some(d.bool()?),
            _ => max_inclusive = Some(d.bool()?),
        }
        Ok(())
    })?;
    let side = |number: Option<f64>, inclusive| {
        number.map_or(Bound::Unbounded, if inclusive { Bound::Included } else { Bound::Excluded })
    };
    Ok(Range {
        min: side(min, needed(min_inclusive, "min_inclusive")?),
        max: side(max, needed(max_inclusive, "max_inclusive")?),
    })
}

fn read_subpath(d: &mut Decoder<'_>) -> Decoded<Subpath> {
    let (mut root, mut case_sensitive, mut allow_equal) = (None, true, true);
    d.record(&["root", "case_sensitive", "allow_equal"], |d, key| {
        match key {
            "root" => root = Some(d.text()?),
            "case_sensitive" => case_sensitive = d.bool()?,
            _ => allow_equal = d.bool()?,
        }
        Ok(())
    })?;
    Ok(Subpath { root: needed(root, "root")?, case_sensitive, allow_equal })
}

fn read_url_safe(d: &mut Decoder<'_>) -> Decoded<UrlSafe> {
    let mut rules = UrlSafe::default();
    d.record(&URL_SAFE, |d, key| {
        match key {
            "schemes" => rules.schemes = d.list(Read::text)?,
            "allow_domains" => rules.allow_domains = d.nullable(|d| d.list(Read::text))?,
            "deny_domains" => rules.deny_domains = d.nullable(|d| d.list(Read::text))?,
            "allow_ports" => rules.allow_ports = d.nullable(|d| d.list(|d| Ok(d.u16()?)))?,
            "block_private" => rules.block_private = d.bool()?,
            "block_loopback" => rules.block_loopback = d.bool()?,
            "block_metadata" => rules.block_metadata = d.bool()?,
            "block_reserved" => rules.block_reserved = d.bool()?,
            _ => rules.block_internal_tlds = d.bool()?,
        }
        Ok(())
    })?;
    Ok(rules)
}

fn write_url_safe(rules: &UrlSafe, w: &mut Writer) {
    let [schemes, allow_domains, deny_domains, allow_ports, flags @ ..] = URL_SAFE;
    w.map(URL_SAFE.len()).text(schemes).texts(&rules.schemes);
    w.text(allow_domains).nullable(rules.allow_domains.as_deref(), Writer::texts);
    w.text(deny_domains).nullable(rules.deny_domains.as_deref(), Writer::texts);
    w.text(allow_ports).nullable(rules.allow_ports.as_deref(), |w, ports| w.list(ports, |port, w| _ = w.uint(*port)));
    for (key, set) in flags.iter().zip(rules.flags()) {
        w.text(key).bool(set);
    }
}
