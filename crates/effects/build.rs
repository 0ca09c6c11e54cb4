//! Turns `data/programs/*.toml` into a sorted array, so that a process pays nothing to load the table.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data/programs");
    let mut table = BTreeMap::new();
    for file in fs::read_dir("data/programs")? {
        let file = file?.path();
        let document: toml_edit::DocumentMut =
            fs::read_to_string(&file)?.parse().map_err(|error| format!("{}: {error}", file.display()))?;
        for (names, usage) in document.iter() {
            let usage = usage.as_str().ok_or_else(|| format!("`{names}` must be a string"))?;
            for name in spellings(names) {
                if table.insert(name.clone(), usage.to_owned()).is_some() {
                    return Err(format!("`{name}` is in the table twice").into());
                }
            }
        }
    }
    let mut rows = BTreeMap::new();
    for (name, usage) in &table {
        rows.insert(name.as_str(), include(usage, &table, 0)?);
    }
    // A group such as `gh pr` that has no row is read as the nearest row above it.
    for name in table.keys() {
        let mut above = String::new();
        for (end, _) in name.match_indices(' ') {
            above.clone_from(rows.entry(&name[..end]).or_insert_with(|| above.clone()));
        }
    }
    // Offsets into one text, since each pointer in a static would have to be fixed up when a process starts.
    let (mut text, mut seen) = (String::new(), BTreeMap::new());
    let mut span = |part: &str| {
        *seen.entry(part.to_owned()).or_insert_with(|| {
            text.push_str(part);
            [text.len() - part.len(), text.len()]
        })
    };
    let names: Vec<_> = rows.keys().map(|name| span(name)).collect();
    let spans: Vec<_> = names.into_iter().zip(rows.values().map(|usage| span(usage))).collect();
    let code = format!("static TEXT: &str = {text:?};\nstatic SPANS: &[([u32; 2], [u32; 2])] = &{spans:?};\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), code)?)
}

/// `a|b c` stands for `a c` and `b c`.
fn spellings(names: &str) -> Vec<String> {
    names.split(' ').fold(vec![String::new()], |heads, word| {
        let joined = |head| word.split('|').map(move |choice| format!("{head} {choice}").trim().to_owned());
        heads.iter().flat_map(joined).collect()
    })
}

/// Puts the row `@name` in the place of that word.
fn include(usage: &str, table: &BTreeMap<String, String>, depth: usize) -> Result<String, String> {
    let words = usage.split_whitespace().map(|word| match table.get(word) {
        _ if !word.starts_with('@') => Ok(word.to_owned()),
        Some(shared) if depth < 4 => include(shared, table, depth + 1),
        _ => Err(format!("`{word}` is not in the table, or includes itself")),
    });
    Ok(words.collect::<Result<Vec<_>, _>>()?.join(" "))
}
