//! Text as editors save it.

/// For any text that comes from a file or a peer.
pub trait Saved {
    /// Without the byte order mark that some editors put first.
    fn without_bom(&self) -> &str;
}

impl Saved for str {
    fn without_bom(&self) -> &str {
        self.trim_start_matches('\u{feff}')
    }
}
