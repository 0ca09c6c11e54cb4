//! Bodies that come compressed.

use std::io::{self, Read};

use axum::body::Bytes;
use axum::http::header::CONTENT_ENCODING;
use axum::http::{HeaderMap, StatusCode};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::StreamingDecoder;

use crate::rejection::Rejection;

/// Each layer may cost as much as the limit to undo.
const MAX_LAYERS: usize = 2;

/// The body as it was before it was compressed, of at most `limit` bytes. The header that said so is taken out.
pub(super) fn decode(headers: &mut HeaderMap, mut body: Bytes, limit: usize) -> Result<Bytes, Rejection> {
    let given = headers.get_all(CONTENT_ENCODING).iter().flat_map(|value| value.to_str().unwrap_or("?").split(','));
    let mut codings: Vec<String> = given.map(|coding| coding.trim().to_ascii_lowercase()).collect();
    codings.retain(|coding| !matches!(coding.as_str(), "" | "identity"));
    if codings.len() > MAX_LAYERS {
        return Err(unsupported());
    }
    for coding in codings.iter().rev() {
        let (packed, mut plain) = (&body[..], Plain { bytes: Vec::new(), limit });
        let outcome = match coding.as_str() {
            "gzip" | "x-gzip" => plain.read(MultiGzDecoder::new(packed)),
            // Some clients leave off the zlib header that the standard asks for.
            "deflate" if packed.first().is_some_and(|first| first & 0x0f == 8) => plain.read(ZlibDecoder::new(packed)),
            "deflate" => plain.read(DeflateDecoder::new(packed)),
            "br" => plain.read(brotli_decompressor::Decompressor::new(packed, 1 << 16)),
            "zstd" => plain.read_zstd(packed),
            _ => return Err(unsupported()),
        };
        if plain.bytes.len() > limit {
            return Err(Rejection::too_large(limit));
        }
        outcome.map_err(|_| Rejection::malformed(format!("the body is not {coding}, as its header says")))?;
        body = plain.bytes.into();
        // They are digests of the compressed bytes.
        ["content-digest", "content-md5", "content-encoding"].iter().for_each(|name| drop(headers.remove(*name)));
    }
    Ok(body)
}

struct Plain {
    bytes: Vec<u8>,
    limit: usize,
}

impl Plain {
    /// Stops one byte past the limit.
    fn read(&mut self, decoder: impl Read) -> io::Result<()> {
        decoder.take((self.limit + 1 - self.bytes.len()) as u64).read_to_end(&mut self.bytes).map(drop)
    }

    fn read_zstd(&mut self, mut frames: &[u8]) -> io::Result<()> {
        while !frames.is_empty() && self.bytes.len() <= self.limit {
            self.read(StreamingDecoder::new(&mut frames).map_err(io::Error::other)?)?;
        }
        Ok(())
    }
}

fn unsupported() -> Rejection {
    let why = "this `Content-Encoding` cannot be read; use gzip, deflate, br, zstd or none";
    Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "unsupported-encoding", why)
}
