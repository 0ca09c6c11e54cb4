//! Values compared by type: two spellings of one address, link, account or name have one fingerprint.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::FixedState;
use regex::Regex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::matching::{self, built_in};
use crate::{net, path};

/// What a value is. Stored state depends on the order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name, id, number or path.
    Name,
    Address,
    Link,
    Account,
    /// The host of a link.
    Site,
    /// A path that the request names, standing for all that is under it.
    Folder,
    /// The first word of an address.
    Person,
    /// A secret that is watched for.
    Secret,
    /// One budget's counter.
    Counter,
    /// A tool that a mandate asks for by name.
    Tool,
    /// Code that the agent wrote, or a way of running code, which a person can approve.
    Code,
    /// A repository, channel or the like, which has readers of its own.
    Place,
}

/// A value in the one spelling that is compared. Only ASCII case is folded, so a look-alike stays different.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Typed {
    pub kind: Kind,
    pub text: String,
}

/// 128 bits of a value's SHA-256, so that state holds no text and nobody can craft a second value with the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint(u64, u64);

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| built_in(r#"^[^\s@<>(),;:"\[\]\\%!]+@[^\s@<>(),;:"\[\]\\/%?#]+$"#));

impl Typed {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }

    /// Reads a whole value whose type is not declared.
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        let link = || text.contains("://").then(|| net::parse_url(text)).flatten().map(|url| Self::link(&url));
        link().or_else(|| Self::address(text)).or_else(|| Self::account(text)).unwrap_or_else(|| Self::name(text))
    }

    /// Reads one party or several, such as `Doe <doe@a.example>, roe@b.example`.
    pub fn parties(text: &str) -> Vec<Self> {
        if !text.contains('@') || text.contains("://") {
            return vec![Self::of(text)];
        }
        let mut quoted = false;
        let pieces = text.split(|c| {
            quoted ^= c == '"';
            !quoted && matches!(c, ',' | ';' | '\n' | '\r')
        });
        let mut parties = Vec::new();
        for piece in pieces.map(str::trim).filter(|piece| !piece.is_empty()) {
            // Mailers disagree on which address in one entry counts, so all do, a display name's included.
            let words = piece.split(|c: char| c.is_whitespace() || matches!(c, '<' | '>' | '(' | ')'));
            let addresses: Vec<&str> = words.filter(|word| word.contains('@')).collect();
            let bracketed =
                piece.split('<').skip(1).all(|inside| inside.split('>').next().is_some_and(|a| a.contains('@')));
            if addresses.is_empty() || !bracketed {
                parties.push(Self::of(piece));
            }
            parties.extend(addresses.into_iter().map(|address| Self::of(address.trim_matches(['"', '\'']))));
        }
        parties
    }

    pub fn address(text: &str) -> Option<Self> {
        let text = text.strip_prefix("mailto:").unwrap_or(text);
        (text.contains('@') && ADDRESS.is_match(text)).then(|| Self::new(Kind::Address, text.to_ascii_lowercase()))
    }

    /// An account number in the international form, with or without its spaces.
    pub fn account(text: &str) -> Option<Self> {
        let starts = matches!(text.as_bytes(), [a, b, c, d, ..]
            if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && c.is_ascii_digit() && d.is_ascii_digit());
        let packed = starts.then(|| text.replace([' ', '-'], "").to_ascii_uppercase())?;
        let fits = (12..=34).contains(&packed.len()) && packed.bytes().all(|byte| byte.is_ascii_alphanumeric());
        (fits && packed.bytes().filter(u8::is_ascii_digit).count() * 2 > packed.len())
            .then(|| Self::new(Kind::Account, packed))
    }

    /// A link, without the `http` or `https`, `www.` and final `/` that people leave out.
    pub fn link(url: &Url) -> Self {
        if !matches!(url.scheme(), "http" | "https") {
            return Self::new(Kind::Link, url.as_str());
        }
        let host = net::host_of(url);
        let mut text = host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host).to_owned();
        text.extend(url.port().map(|port| format!(":{port}")));
        text.push_str(url.path().trim_end_matches('/'));
        let extras =
            [("/?", url.query()), ("/#", url.fragment()), ("/@", Some(url.username())), ("/:", url.password())];
        for (mark, extra) in extras {
            text.extend(extra.filter(|extra| !extra.is_empty()).into_iter().flat_map(|extra| [mark, extra]));
        }
        Self::new(Kind::Link, text)
    }

    pub fn name(text: &str) -> Self {
        let text = text.trim().trim_start_matches(['#', '@']);
        let numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '+');
        let digits = || text.replace([' ', '-', '+'], "");
        let mut spelling = if text.contains(['/', '\\']) {
            path::resolve(text, None)
        } else if numeric && text.len() > 8 && digits().bytes().all(|byte| byte.is_ascii_digit()) {
            digits()
        } else if let Some((whole, "0" | "00")) = text.split_once('.').filter(|_| numeric) {
            whole.to_owned()
        } else if text.contains(char::is_whitespace) {
            text.split_whitespace().collect::<Vec<_>>().join(" ")
        } else {
            text.to_owned()
        };
        spelling.make_ascii_lowercase();
        Self::new(Kind::Name, spelling)
    }

    /// The host and port of a link.
    pub fn site(&self) -> Self {
        Self::new(Kind::Site, self.text.split('/').next().unwrap_or_default())
    }

    /// The host of a link or an address.
    pub fn host(&self) -> Option<&str> {
        match self.kind {
            Kind::Address => self.text.rsplit('@').next(),
            Kind::Link => {
                let site = self.text.split('/').next()?;
                Some(site.rsplit_once(':').filter(|_| !site.ends_with(']')).map_or(site, |(host, _)| host))
            }
            _ => None,
        }
    }

    /// The name that an address starts with.
    pub fn person(&self) -> Self {
        Self::new(Kind::Person, self.text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default())
    }

    /// A bank account in any form.
    pub fn is_account(&self) -> bool {
        self.kind == Kind::Account || (self.text.len() > 8 && self.text.bytes().all(|byte| byte.is_ascii_digit()))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        // One value is looked up in several tables, and texts repeat their words, so short ones are remembered.
        const SLOTS: usize = 1024;
        thread_local!(static KNOWN: RefCell<Vec<([u8; 32], Fingerprint)>> = RefCell::new(vec![([!0; 32], Fingerprint(0, 0)); SLOTS]));
        let mut key = [0; 32];
        let [kind, length, letters @ ..] = &mut key;
        let Some(letters) = letters.get_mut(..self.text.len()) else { return self.hashed() };
        letters.copy_from_slice(self.text.as_bytes());
        (*kind, *length) = (self.kind as u8, self.text.len() as u8);
        KNOWN.with_borrow_mut(|known| {
            let slot = &mut known[FixedState::default().hash_one(key) as usize % SLOTS];
            if slot.0 != key {
                *slot = (key, self.hashed());
            }
            slot.1
        })
    }

    fn hashed(&self) -> Fingerprint {
        let digest = Sha256::new().chain_update([self.kind as u8]).chain_update(&self.text).finalize();
        let half = |bytes: &[u8]| bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
        Fingerprint(half(&digest[..8]), half(&digest[8..16]))
    }
}

/// A policy's list of addresses, hosts, accounts and names.
#[derive(Debug, Clone, Default)]
pub struct Parties(Vec<Party>);

#[derive(Debug, Clone)]
enum Party {
    /// An exact value.
    One(Typed),
    /// `*@acme.example`.
    Mailboxes(String),
    /// `acme.example` or `*.acme.example`, for links.
    Hosts(String),
    /// `team-*`.
    Names(String),
}

impl Parties {
    pub fn new(entries: &[String]) -> Self {
        let read = |entry: &String| {
            let (lower, typed) = (entry.trim().to_ascii_lowercase(), Typed::of(entry));
            match typed.kind {
                Kind::Address if lower.contains('*') => vec![Party::Mailboxes(lower)],
                Kind::Name if lower.starts_with("*.") => vec![Party::Hosts(lower)],
                Kind::Name if lower.contains('*') => vec![Party::Names(typed.text)],
                Kind::Name if !lower.contains('/') => {
                    vec![Party::Hosts(lower.strip_prefix("www.").unwrap_or(&lower).to_owned()), Party::One(typed)]
                }
                _ => vec![Party::One(typed)],
            }
        };
        Self(entries.iter().flat_map(read).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, value: &Typed) -> bool {
        self.0.iter().any(|party| match (party, value.kind) {
            (Party::One(one), _) => one == value,
            (Party::Mailboxes(pattern), Kind::Address) => matching::wildcard(pattern, &value.text),
            (Party::Names(pattern), Kind::Name) => {
                !value.text.contains('@') && matching::wildcard(pattern, &value.text)
            }
            (Party::Hosts(pattern), Kind::Link) => {
                value.host().is_some_and(|host| matching::host_covers(pattern, host))
            }
            _ => false,
        })
    }
}
