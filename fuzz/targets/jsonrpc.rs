//! A byte stream gives the same messages however it is cut up, and each is forwarded as it was understood.

#![no_main]
#![allow(dead_code, reason = "the gateway's private modules are compiled in whole")]

#[path = "../../crates/gateway/src/lines.rs"]
mod lines;
#[path = "../../crates/gateway/src/wire.rs"]
mod wire;

use tokio::io::AsyncReadExt;
use wire::Message;

const LIMIT: usize = 600;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let messages = read(bytes, 0);
    assert_eq!(read(bytes, bytes.iter().map(|byte| usize::from(*byte)).sum::<usize>() % (bytes.len() + 1)), messages);
    for message in messages.into_iter().flatten() {
        let forwarded = message.to_bytes();
        assert!(!forwarded.contains(&b'\n') && !forwarded.contains(&b'\r'));
        assert_eq!(Message::parse(&forwarded).unwrap(), message);
    }
});

/// The messages of a stream that arrives in two pieces. `None` stands for one that was refused.
fn read(bytes: &[u8], cut: usize) -> Vec<Option<Message>> {
    let (first, second) = bytes.split_at(cut);
    let (mut lines, mut messages) = (lines::Lines::new(first.chain(second), LIMIT), Vec::new());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        while let Some(message) = lines.next().await {
            messages.push(message.ok());
        }
    });
    messages
}
