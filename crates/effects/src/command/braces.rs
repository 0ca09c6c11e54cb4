//! Brace expansion.

use crate::marks::PLAIN;

const MAX_BRACED: usize = 256;
const MAX_BRACES: usize = 32;

/// The words that `a{b,c}` and `{1..3}` stand for, unless they are too many.
pub(super) fn braced(word: &str) -> Option<Vec<String>> {
    let (mut done, mut left) = (Vec::new(), vec![word.to_owned()]);
    while let Some(word) = left.pop() {
        match first_braces(&word)? {
            Some((start, members, end)) => {
                left.extend(members.iter().rev().map(|member| format!("{}{member}{}", &word[..start], &word[end..])));
            }
            None => done.push(word),
        }
        if done.len() + left.len() > MAX_BRACED {
            return None;
        }
    }
    Some(done)
}

/// Where the first braces to close start, their members, and where they end.
fn first_braces(word: &str) -> Option<Option<(usize, Vec<String>, usize)>> {
    let (mut is_quoted, mut open, mut seen) = (false, Vec::<Vec<usize>>::new(), 0);
    for (at, byte) in word.bytes().enumerate() {
        is_quoted ^= byte == b'"';
        match byte {
            _ if is_quoted => {}
            b'{' if seen == MAX_BRACES => return None,
            b'{' => {
                seen += 1;
                open.push(vec![at]);
            }
            b',' => open.last_mut().into_iter().for_each(|cuts| cuts.push(at)),
            b'}' => {
                let Some(mut cuts) = open.pop() else { continue };
                cuts.push(at);
                let members: Vec<String> = cuts.windows(2).map(|pair| word[pair[0] + 1..pair[1]].to_owned()).collect();
                let members = if let [only] = &members[..] { sequence(only) } else { Some(members) };
                if let Some(members) = members {
                    return Some(Some((cuts[0], members, at + 1)));
                }
            }
            _ => {}
        }
    }
    Some(None)
}

fn sequence(range: &str) -> Option<Vec<String>> {
    let mut ends = range.split("..");
    let (from, to) = (ends.next()?, ends.next()?);
    match (from.as_bytes(), to.as_bytes()) {
        (&[a], &[b]) if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() => {
            Some((a.min(b)..=a.max(b)).map(|byte| char::from(byte).to_string()).collect())
        }
        _ => (from.parse::<i64>().is_ok() && to.parse::<i64>().is_ok()).then(|| vec![PLAIN.into()]),
    }
}
