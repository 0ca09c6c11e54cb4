//! Messages on a byte stream, one to a line, with a bound on their size.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::wire::{Malformed, Message};

const BUFFER_BYTES: usize = 64 << 10;
/// How much of each end of an oversized line is kept, to find its id.
const END_BYTES: usize = 256;

pub(crate) struct Lines<R> {
    reader: BufReader<R>,
    limit: usize,
    line: Vec<u8>,
    oversized: bool,
    parse: fn(&[u8]) -> Result<Message, Malformed>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(crate) fn new(reader: R, limit: usize) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, reader);
        Self { reader, limit, line: Vec::new(), oversized: false, parse: Message::parse }
    }

    /// For a server's output, which may have banners and logs among its messages.
    pub(crate) fn lenient(self) -> Self {
        Self { parse: Message::parse_leniently, ..self }
    }

    /// The next message, or `None` at the end. A line past the limit spoils only itself. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Option<Result<Message, Malformed>> {
        loop {
            let more = self.fill_line().await.ok()?;
            let message = if std::mem::take(&mut self.oversized) {
                Some(Err(Malformed::too_large(&self.line, self.limit)))
            } else {
                (!self.line.trim_ascii().is_empty()).then(|| (self.parse)(&self.line))
            };
            self.line.clear();
            self.line.shrink_to(BUFFER_BYTES);
            if message.is_some() || !more {
                return message;
            }
        }
    }

    /// Reads to the next line break. False at the end of the stream.
    async fn fill_line(&mut self) -> io::Result<bool> {
        loop {
            let chunk = self.reader.fill_buf().await?;
            if chunk.is_empty() {
                return Ok(false);
            }
            let end = chunk.iter().position(|byte| *byte == b'\n');
            self.line.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            let used = end.map_or(chunk.len(), |end| end + 1);
            self.reader.consume(used);
            self.oversized |= self.line.len() > self.limit;
            if self.oversized && self.line.len() > 2 * END_BYTES {
                self.line.drain(END_BYTES..self.line.len() - END_BYTES);
            }
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

/// Writes each message as a line, until the senders or the reader are gone.
pub(crate) async fn write_lines(mut writer: impl AsyncWrite + Unpin, mut messages: mpsc::Receiver<Message>) {
    while let Some(message) = messages.recv().await {
        let mut line = message.to_bytes();
        line.push(b'\n');
        if writer.write_all(&line).await.is_err() || writer.flush().await.is_err() {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_line_past_the_limit_spoils_only_itself() {
        let huge = format!(r#"{{"result":{{"text":"{}"}},"jsonrpc":"2.0","id":4}}"#, "x".repeat(300_000));
        let stream = format!(
            "\u{feff}{{\"jsonrpc\":\"2.0\",\"method\":\"a\"}}\r\n\n{huge}\n{{\"jsonrpc\":\"2.0\",\"method\":\"b\"}}"
        );
        let mut lines = Lines::new(stream.as_bytes(), 1000);
        assert_eq!(lines.next().await.unwrap().unwrap(), Message::notification("a", Default::default()));
        assert_eq!(lines.next().await.unwrap().unwrap_err().id, 4);
        assert_eq!(lines.next().await.unwrap().unwrap(), Message::notification("b", Default::default()));
        assert!(lines.next().await.is_none());
    }
}
