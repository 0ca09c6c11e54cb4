//! CBOR as the wire format wants it: shortest heads and floats out, bounded and repeat-free maps in.

use std::collections::BTreeMap;

use minicbor::Decoder;
use minicbor::data::Type;

/// Bytes or text that are not what the format describes.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub(crate) String);

impl From<minicbor::decode::Error> for Malformed {
    fn from(error: minicbor::decode::Error) -> Self {
        Self(format!("bad CBOR: {error}"))
    }
}

pub(crate) type Decoded<T> = Result<T, Malformed>;

pub(crate) fn malformed<T>(reason: impl Into<String>) -> Decoded<T> {
    Err(Malformed(reason.into()))
}

/// A field that the format requires.
pub(crate) fn needed<T>(field: Option<T>, name: &str) -> Decoded<T> {
    field.ok_or_else(|| Malformed(format!("`{name}` is missing")))
}

pub(crate) fn at_most(count: usize, limit: usize, what: &str) -> Decoded<()> {
    if count > limit { malformed(format!("over the limit of {limit} {what}")) } else { Ok(()) }
}

/// Refuses any version of `what` but the first, by name.
pub(crate) fn version_one(version: u64, what: &str) -> Decoded<()> {
    if version == 1 {
        Ok(())
    } else {
        malformed(format!("{what} version {version} is not supported; we read version 1"))
    }
}

/// Reads one item that must fill `bytes`.
pub(crate) fn whole<'a, T>(bytes: &'a [u8], read: impl FnOnce(&mut Decoder<'a>) -> Decoded<T>) -> Decoded<T> {
    let mut decoder = Decoder::new(bytes);
    let item = read(&mut decoder)?;
    if decoder.position() == bytes.len() { Ok(item) } else { malformed("there are bytes after the end") }
}

/// The format's compound shapes. No length on the wire is trusted for an allocation.
pub(crate) trait Read<'a>: Sized {
    /// Calls `read` for each of `length` members, or up to the break of an indefinite container.
    fn members(&mut self, length: Option<u64>, read: impl FnMut(&mut Self) -> Decoded<()>) -> Decoded<()>;
    fn list<T>(&mut self, read: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<Vec<T>>;
    /// A map keyed by names of the writer's choice.
    fn named<T>(&mut self, read: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<BTreeMap<String, T>>;
    /// A map with the fixed text keys `keys`, in any order.
    fn record(&mut self, keys: &[&str], read: impl FnMut(&mut Self, &'a str) -> Decoded<()>) -> Decoded<()>;
    /// A map with numbered keys, in any order. `read` refuses those that it does not know.
    fn numbered(&mut self, read: impl FnMut(&mut Self, u64) -> Decoded<()>) -> Decoded<()>;
    fn tuple(&mut self, length: u64) -> Decoded<()>;
    fn nullable<T>(&mut self, read: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<Option<T>>;
    fn text(&mut self) -> Decoded<String>;
    /// Bytes, written as a byte string or as an array of numbers.
    fn octets(&mut self) -> Decoded<Vec<u8>>;
    fn fixed<const N: usize>(&mut self) -> Decoded<[u8; N]>;
}

impl<'a> Read<'a> for Decoder<'a> {
    fn members(&mut self, length: Option<u64>, mut read: impl FnMut(&mut Self) -> Decoded<()>) -> Decoded<()> {
        if let Some(length) = length {
            return (0..length).try_for_each(|_| read(self));
        }
        while self.datatype()? != Type::Break {
            read(self)?;
        }
        self.set_position(self.position() + 1);
        Ok(())
    }

    fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<Vec<T>> {
        let length = self.array()?;
        let mut items = Vec::with_capacity(length.unwrap_or(0).min(32) as usize);
        self.members(length, |d| read(d).map(|item| items.push(item)))?;
        Ok(items)
    }

    fn named<T>(&mut self, mut read: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<BTreeMap<String, T>> {
        let mut entries = BTreeMap::new();
        let length = self.map()?;
        self.members(length, |d| {
            let name = d.str()?;
            match entries.insert(name.to_owned(), read(d)?) {
                None => Ok(()),
                Some(_) => malformed(format!("the key {name:.64?} is repeated")),
            }
        })?;
        Ok(entries)
    }

    fn record(&mut self, keys: &[&str], mut read: impl FnMut(&mut Self, &'a str) -> Decoded<()>) -> Decoded<()> {
        let mut seen = 0u32;
        let length = self.map()?;
        self.members(length, |d| {
            let key = d.str()?;
            match keys.iter().position(|known| *known == key) {
                Some(index) if seen & (1 << index) == 0 => seen |= 1 << index,
                Some(_) => return malformed(format!("the key `{key}` is repeated")),
                None => return malformed(format!("the key `{key:.64}` is not one of {}", keys.join(", "))),
            }
            read(d, key)
        })
    }

    fn numbered(&mut self, mut read: impl FnMut(&mut Self, u64) -> Decoded<()>) -> Decoded<()> {
        let mut seen = Vec::with_capacity(20);
        let length = self.map()?;
        self.members(length, |d| {
            let key = d.u64()?;
            if seen.contains(&key) {
                return malformed(format!("field {key} is repeated"));
            }
            seen.push(key);
            read(d, key)
        })
    }

    fn tuple(&mut self, length: u64) -> Decoded<()> {
        if self.array()? == Some(length) { Ok(()) } else { malformed(format!("expected an array of {length}")) }
    }

    fn nullable<T>(&mut self, read: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<Option<T>> {
        if self.datatype()? == Type::Null { Ok(self.null().map(|()| None)?) } else { read(self).map(Some) }
    }

    fn text(&mut self) -> Decoded<String> {
        Ok(self.str()?.to_owned())
    }

    fn octets(&mut self) -> Decoded<Vec<u8>> {
        if self.datatype()? == Type::Bytes { Ok(self.bytes()?.to_vec()) } else { self.list(|d| Ok(d.u8()?)) }
    }

    fn fixed<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let bytes = if self.datatype()? == Type::Bytes {
            self.bytes()?.try_into().ok()
        } else {
            self.octets()?.try_into().ok()
        };
        bytes.ok_or_else(|| Malformed(format!("expected {N} bytes")))
    }
}

/// Writes items in the order given, each in its shortest form.
#[derive(Default)]
pub(crate) struct Writer(Vec<u8>);

/// The bytes that `write` produces.
pub(crate) fn encode(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer(Vec::with_capacity(256));
    write(&mut writer);
    writer.0
}

impl Writer {
    fn head(&mut self, major: u8, number: u64) -> &mut Self {
        let (info, width) = match number {
            0..24 => (number as u8, 0),
            24..0x100 => (24, 1),
            0x100..0x1_0000 => (25, 2),
            0x1_0000..0x1_0000_0000 => (26, 4),
            _ => (27, 8),
        };
        self.raw(&[major << 5 | info]).raw(&number.to_be_bytes()[8 - width..])
    }

    /// Bytes that are CBOR already.
    pub(crate) fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub(crate) fn uint(&mut self, number: impl Into<u64>) -> &mut Self {
        self.head(0, number.into())
    }

    pub(crate) fn int(&mut self, number: i64) -> &mut Self {
        if number < 0 { self.head(1, !number as u64) } else { self.head(0, number as u64) }
    }

    pub(crate) fn float(&mut self, number: f64) -> &mut Self {
        let half = half::f16::from_f64(number);
        if half.to_f64().to_bits() == number.to_bits() {
            self.raw(&[0xf9]).raw(&half.to_be_bytes())
        } else if f64::from(number as f32) == number {
            self.raw(&[0xfa]).raw(&(number as f32).to_be_bytes())
        } else {
            self.raw(&[0xfb]).raw(&number.to_be_bytes())
        }
    }

    pub(crate) fn bool(&mut self, value: bool) -> &mut Self {
        self.raw(&[0xf4 + u8::from(value)])
    }

    pub(crate) fn null(&mut self) -> &mut Self {
        self.raw(&[0xf6])
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.head(2, bytes.len() as u64).raw(bytes)
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.head(3, text.len() as u64).raw(text.as_bytes())
    }

    pub(crate) fn array(&mut self, length: usize) -> &mut Self {
        self.head(4, length as u64)
    }

    pub(crate) fn map(&mut self, length: usize) -> &mut Self {
        self.head(5, length as u64)
    }

    pub(crate) fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&T, &mut Self)) -> &mut Self {
        self.array(items.len());
        items.iter().for_each(|item| write(item, self));
        self
    }

    pub(crate) fn texts(&mut self, texts: &[String]) -> &mut Self {
        self.list(texts, |text, w| _ = w.text(text))
    }

    pub(crate) fn octets(&mut self, bytes: &[u8]) -> &mut Self {
        self.list(bytes, |byte, w| _ = w.uint(*byte))
    }

    /// Keys ascend by their bytes, which is not the length-first order of RFC 8949.
    pub(crate) fn named<T>(
        &mut self,
        entries: &BTreeMap<String, T>,
        mut write: impl FnMut(&T, &mut Self),
    ) -> &mut Self {
        self.map(entries.len());
        entries.iter().for_each(|(name, value)| write(value, self.text(name)));
        self
    }

    pub(crate) fn nullable<T>(&mut self, item: Option<T>, write: impl FnOnce(&mut Self, T) -> &mut Self) -> &mut Self {
        match item {
            Some(item) => write(self, item),
            None => self.null(),
        }
    }
}

/// A map with numbered keys, whose length is known only once its optional fields are written.
#[derive(Default)]
pub(crate) struct Fields {
    count: usize,
    body: Writer,
}

impl Fields {
    /// Starts field `key`. The caller writes exactly one item.
    pub(crate) fn field(&mut self, key: u64) -> &mut Writer {
        self.count += 1;
        self.body.uint(key)
    }

    pub(crate) fn optional<T>(&mut self, key: u64, item: Option<T>, write: impl FnOnce(&mut Writer, T) -> &mut Writer) {
        if let Some(item) = item {
            write(self.field(key), item);
        }
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        encode(|w| _ = w.map(self.count).raw(&self.body.0))
    }
}
