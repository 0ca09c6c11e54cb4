//! The text forms of the format's bytes: base64 in either alphabet, and PEM.

use data_encoding::{BASE64, BASE64URL, BASE64URL_NOPAD};
use jiff::Timestamp;

use crate::cbor::{Decoded, Malformed, malformed};

/// Reads standard base64 with its padding, or URL-safe base64 with or without. White space is dropped.
pub(crate) fn unbase64(text: &str) -> Decoded<Vec<u8>> {
    if let Ok(bytes) = BASE64.decode(text.as_bytes()).and_then(|bytes| one_run(text.as_bytes(), bytes)) {
        return Ok(bytes);
    }
    let packed: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    [&BASE64URL_NOPAD, &BASE64, &BASE64URL]
        .iter()
        .find_map(|alphabet| alphabet.decode(&packed).and_then(|bytes| one_run(&packed, bytes)).ok())
        .ok_or_else(|| Malformed("not base64".into()))
}

/// `data_encoding` also reads padded texts joined end to end, which the format does not allow.
fn one_run(text: &[u8], bytes: Vec<u8>) -> Result<Vec<u8>, data_encoding::DecodeError> {
    if text[..text.len().saturating_sub(2)].contains(&b'=') {
        return Err(data_encoding::DecodeError { position: 0, kind: data_encoding::DecodeKind::Padding });
    }
    Ok(bytes)
}

/// The label and content of each PEM block. Text between blocks is skipped, as RFC 7468 allows.
pub(crate) fn pem_blocks(text: &str) -> Decoded<Vec<(&str, Vec<u8>)>> {
    let read = |block| {
        let Some((label, rest)) = str::split_once(block, "-----") else {
            return malformed("a PEM BEGIN line is cut short");
        };
        match rest.split_once(&format!("-----END {label}-----")) {
            Some((body, _)) => Ok((label, unbase64(body)?)),
            None => malformed("a PEM block has no END line"),
        }
    };
    text.split("-----BEGIN ").skip(1).map(read).collect()
}

pub(crate) fn pem(label: &str, base64: &str) -> String {
    let rows: Vec<_> = base64.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", rows.join("\n"))
}

/// Unix seconds as a time that can be written in the form of RFC 3339. That form ends with the year 9999.
pub fn timestamp(seconds: u64) -> Timestamp {
    i64::try_from(seconds).ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).unwrap_or(Timestamp::MAX)
}
