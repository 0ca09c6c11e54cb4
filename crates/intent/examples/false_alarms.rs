//! Counts the secrets and the orders that are found in the files under some folders. Published source holds next to no
//! real secrets, and no order that is meant for an agent. An order costs something only where it holds a link.
//!
//! `--list` also prints where each is, with the start of its line and never its value.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use wardsmith_core::SecretKind;
use wardsmith_effects::{scan, secrets};
use wardsmith_intent::English;
use wardsmith_policy::language::Language;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Default)]
struct Orders {
    lines: usize,
    lines_read_as_orders: usize,
    links: usize,
    links_in_orders: usize,
}

impl Orders {
    fn count(&mut self, text: &str) {
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let order = English.order(line, &Default::default());
            let links = |text: &str| if text.contains("://") { scan::links(text).count() } else { 0 };
            self.lines += 1;
            self.lines_read_as_orders += usize::from(order.is_some());
            self.links += links(line);
            self.links_in_orders += order.map_or(0, |order| links(&line[order.start..]));
        }
    }
}

fn main() -> io::Result<()> {
    let lists = env::args().any(|argument| argument == "--list");
    for root in env::args().skip(1).filter(|argument| argument != "--list") {
        let (mut files, mut bytes, mut time, mut counts) = (0, 0, Duration::ZERO, BTreeMap::new());
        let mut orders = Orders::default();
        let mut left = vec![PathBuf::from(&root)];
        while let Some(path) = left.pop() {
            let about = fs::symlink_metadata(&path)?;
            if about.is_dir() {
                left.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
            }
            let is_read = about.is_file() && about.len() <= MAX_BYTES;
            let Some(text) = is_read.then(|| fs::read_to_string(&path).ok()).flatten() else { continue };
            let started = Instant::now();
            let found = secrets::find(&text);
            (files, bytes, time) = (files + 1, bytes + text.len(), time + started.elapsed());
            orders.count(&text);
            for kind in [SecretKind::Keys, SecretKind::Tokens, SecretKind::Passwords] {
                let Some(first) = found.iter().find(|found| found.kind == Some(kind)) else { continue };
                *counts.entry(format!("{kind:?}")).or_insert(0) += 1;
                if lists {
                    let before = &text[text.floor_char_boundary(first.at.start.saturating_sub(40))..first.at.start];
                    println!(
                        "{kind:?} {}:{} {:?}",
                        path.display(),
                        first.at.start,
                        before.rsplit('\n').next().unwrap_or(before)
                    );
                }
            }
        }
        let megabytes = bytes as f64 / 1e6;
        println!(
            "{root}: {files} files, {megabytes:.0} MB at {:.0} MB/s; files with a secret: {counts:?}",
            megabytes / time.as_secs_f64()
        );
        println!("  {orders:?}");
    }
    Ok(())
}
