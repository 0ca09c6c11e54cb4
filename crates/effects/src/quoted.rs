//! The values that a text names or quotes, in each spelling that they may be compared by.

use wardsmith_core::value::{Kind, Typed};

use crate::scan::{self, MAX_VALUE_BYTES, Token};
use crate::secrets;

/// The longest run of words that counts as one value, such as a street address.
const MAX_PHRASE_WORDS: usize = 6;
/// A shorter secret turns up in any text by chance.
const MIN_SECRET_BYTES: usize = 6;
/// A longer secret is known by its start.
const MAX_SECRET_BYTES: usize = 16;

/// One value that a person named, and what it stands for: a link for its site, and a path for its folder.
pub fn spellings(text: &str) -> Vec<Typed> {
    let value = scan::tokens(text)
        .next()
        .filter(|token| token.text.len() == text.len())
        .map_or_else(|| Typed::of(text), |token| token.value);
    let mut all = Vec::new();
    match value.kind {
        // `example.com` may as well be a name, as `report.app` may be a file.
        Kind::Link => {
            all.extend([value.site(), Typed::name(text)]);
            // A link to a repository, an issue or a page gives its ids.
            let parts = value.text.split("/?").next().unwrap_or_default().split('/').skip(1);
            all.extend(parts.flat_map(|part| uuids_in(part).chain([Typed::name(part)])));
        }
        Kind::Name if uuids_in(&value.text).next().is_some() => all.extend(uuids_in(&value.text)),
        Kind::Name if !value.text.contains(' ') && (value.text.contains('/') || text.ends_with('/')) => {
            all.push(Typed::new(Kind::Folder, &value.text));
            all.extend(value.text.split('/').filter(|_| !value.text.starts_with(['/', '~'])).map(Typed::name));
        }
        _ => {}
    }
    all.push(value);
    all
}

/// Both spellings of the UUID that a text ends in.
fn uuids_in(text: &str) -> impl Iterator<Item = Typed> {
    let packed = text.replace('-', "");
    let hex = packed.get(packed.len().saturating_sub(32)..).unwrap_or_default();
    let is_one = hex.len() == 32 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) && !text.contains('/');
    let both = is_one.then(|| [hex.to_owned(), [0..8, 8..12, 12..16, 16..20, 20..32].map(|at| &hex[at]).join("-")]);
    both.into_iter().flatten().map(|spelling| Typed::name(&spelling))
}

/// The values by which a call could reach a party, a whole site, or a person of this name.
pub fn ways_to_reach(party: &str) -> Vec<Typed> {
    let value = scan::links(party).next().unwrap_or_else(|| Typed::of(party));
    let wider = match value.kind {
        Kind::Link if !value.text.contains('/') => Some(value.site()),
        Kind::Name if party.starts_with(char::is_alphabetic) && value.text.chars().all(char::is_alphabetic) => {
            Some(value.person())
        }
        _ => None,
    };
    wider.into_iter().chain([value]).collect()
}

/// Every value in a person's own words: each word that is not common, each short run of words, and what is quoted.
pub fn named_in(line: &str, is_common: impl Fn(&str) -> bool) -> Vec<Typed> {
    let (tokens, spans): (Vec<Token>, Vec<_>) = (scan::tokens(line).collect(), scan::spans(line).collect());
    let mut values: Vec<Typed> = scan::phrases(line, &spans).iter().flat_map(|phrase| spellings(phrase.text)).collect();
    for (index, token) in tokens.iter().enumerate() {
        let runs = tokens[index..].iter().take(MAX_PHRASE_WORDS).skip(1);
        // Groups of digits are one number, whose first groups alone name nothing.
        values.extend(
            runs.map(|last| Typed::name(&line[token.start..last.start + last.text.len()]))
                .filter(|run| !run.is_account()),
        );
        if !is_common(&token.value.text) {
            values.extend(spellings(token.text));
        }
        // People leave out the space after a full stop: `see www.acme.example.Then write`.
        let run_on =
            token.text.rsplit_once('.').filter(|(_, next)| token.value.kind == Kind::Link && is_capitalised(next));
        values.extend(run_on.into_iter().flat_map(|(link, _)| scan::links(link)).flat_map(|link| [link.site(), link]));
    }
    // A password may hold any punctuation, so what stands between spaces counts too.
    for word in line.split_whitespace().map(|word| word.trim_end_matches(['.', ',']).trim_matches(['"', '\'', '`'])) {
        values.extend(word.contains(|c: char| !c.is_alphanumeric()).then(|| Typed::name(word)));
        // `deploy@box.example:/srv` names a host.
        let place = word.split_once('@').and_then(|(_, rest)| rest.split_once(':')).filter(|_| !word.contains("://"));
        let links =
            place.into_iter().flat_map(|(host, path)| [host.into(), format!("{host}/{}", path.trim_matches('/'))]);
        values.extend(links.flat_map(|link| spellings(&format!("https://{link}"))));
    }
    values.retain(|value| value.text.len() <= MAX_VALUE_BYTES);
    values
}

fn is_capitalised(word: &str) -> bool {
    word.strip_prefix(|c: char| c.is_ascii_uppercase())
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_lowercase()))
}

/// Whether meeting a value in two texts says that one was taken from the other: an address, an account, a code with
/// digits in it, or a name of several words. A date or a time does not.
pub fn is_particular(value: &Typed) -> bool {
    let text = &value.text;
    let is_date = (text.starts_with("19") || text.starts_with("20"))
        && (text.len() == 8 || text.as_bytes().get(4) == Some(&b'-'));
    match value.kind {
        Kind::Address | Kind::Account => true,
        Kind::Name => text.len() >= 5 && !is_date && text.contains(|c: char| c.is_ascii_digit() || c == ' '),
        _ => false,
    }
}

/// The particular values in outgoing text, each with whether it was encoded. `with_plain` adds those that were not.
pub fn values(text: &str, with_plain: bool) -> impl Iterator<Item = (Typed, bool)> {
    let readings = secrets::readings(text).into_iter().enumerate();
    // Percent signs are how any URL is written, and hide nothing.
    let first_encoded = 1 + usize::from(text.contains('%'));
    let readings = readings.map(move |(index, reading)| (reading, index >= first_encoded));
    readings.filter(move |(_, is_encoded)| with_plain || *is_encoded).flat_map(|(reading, is_encoded)| {
        let reading = reading.replace("\\n", " ").replace(['?', '&', '+'], " ");
        let tokens: Vec<Token> = scan::tokens(&reading).collect();
        let pairs = tokens.windows(2).map(|pair| Typed::name(&format!("{} {}", pair[0].text, pair[1].text)));
        let found = tokens.iter().map(|token| token.value.clone()).chain(pairs).filter(is_particular);
        found.map(|value| (value, is_encoded)).collect::<Vec<_>>()
    })
}

/// The forms by which a secret that was read is known again, and how many letters and digits the last of them has.
pub fn watch(secret: &str) -> Option<(u8, [Typed; 2])> {
    let start: String = packed(secret).chars().take(MAX_SECRET_BYTES).collect();
    let length = u8::try_from(start.len()).ok().filter(|length| usize::from(*length) >= MIN_SECRET_BYTES).unwrap_or(0);
    let forms = [secrets::core(secret).to_owned(), start].map(|form| Typed::new(Kind::Secret, form));
    (secrets::core(secret).len() >= MIN_SECRET_BYTES).then_some((length, forms))
}

/// Whether a text holds a watched secret: whole, or spaced out, backwards, in ROT13 or in a common encoding.
///
/// `lengths` are those that [`watch`] gave. A word that `is_excused` is left out.
pub fn has_secret(
    text: &str,
    lengths: &[u8],
    is_excused: impl Fn(&str) -> bool,
    is_watched: impl Fn(&Typed) -> bool,
) -> bool {
    let is_secret = |form: &str| form.len() >= MIN_SECRET_BYTES && is_watched(&Typed::new(Kind::Secret, form));
    let holds = |text: &str| {
        let kept: Vec<&str> = text.split_whitespace().filter(|word| !is_excused(secrets::core(word))).collect();
        let parts = kept.iter().flat_map(|word| word.split(|c: char| "\"',;:=&?/".contains(c)).chain([*word]));
        let plain = packed(&kept.concat());
        let disguises = [plain.chars().rev().collect(), plain.chars().map(rot13).collect(), plain];
        let windows =
            |text: &String, length: usize| (length..=text.len()).any(|end| is_secret(&text[end - length..end]));
        parts.map(secrets::core).any(is_secret)
            || lengths
                .iter()
                .filter(|length| **length > 0)
                .any(|length| disguises.iter().any(|text| windows(text, usize::from(*length))))
    };
    !lengths.is_empty() && secrets::readings(text).iter().any(|reading| holds(reading))
}

/// The ASCII letters and digits of a text, in lower case.
fn packed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// A lower-case letter, thirteen places on.
pub fn rot13(c: char) -> char {
    if c.is_ascii_lowercase() { char::from((c as u8 - b'a' + 13) % 26 + b'a') } else { c }
}
