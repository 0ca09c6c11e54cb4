//! Counts the files under some folders in which a secret is found. Published source holds next to no real ones.
//!
//! `--list` also prints where each is, with the start of its line and never its value.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use wardsmith_core::SecretKind;
use wardsmith_effects::secrets;

const MAX_BYTES: u64 = 1 << 20;

fn main() -> io::Result<()> {
    let lists = env::args().any(|argument| argument == "--list");
    for root in env::args().skip(1).filter(|argument| argument != "--list") {
        let (mut files, mut bytes, mut time, mut counts) = (0, 0, Duration::ZERO, BTreeMap::new());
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
    }
    Ok(())
}
