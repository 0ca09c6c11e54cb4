//! The packs that come with Wardsmith.

use std::sync::OnceLock;

use super::Pack;

macro_rules! texts {
    ($($name:literal)*) => { [$(include_str!(concat!("../../packs/servers/", $name, ".yaml"))),*] };
}

const TEXTS: [&str; 24] = texts!(
    "atlassian" "brave-search" "chrome-devtools" "context7" "desktop-commander" "everything" "exa" "fetch" "filesystem" "firecrawl"
    "git" "github" "kubernetes" "memory" "notion" "playwright" "postgres" "sentry" "sequential-thinking" "slack" "sqlite"
    "supabase" "tavily" "time"
);

static PARSED: [OnceLock<Option<Pack>>; TEXTS.len()] = [const { OnceLock::new() }; TEXTS.len()];

/// Every pack that comes with Wardsmith.
pub fn shipped() -> impl Iterator<Item = &'static Pack> {
    those(|_| true)
}

/// Those that may have one of these tools. The rest are not parsed.
pub(super) fn naming(tools: &[&str]) -> Vec<&'static Pack> {
    let keys: Vec<String> = tools.iter().map(|tool| format!("      {tool}:")).collect();
    those(|text| keys.iter().any(|key| text.contains(key))).collect()
}

fn those(is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = &'static Pack> {
    let wanted = TEXTS.iter().zip(&PARSED).filter(move |(text, _)| is_wanted(text));
    wanted.filter_map(|(text, parsed)| parsed.get_or_init(|| Pack::parse(text).ok()?.pop()).as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_in_the_folder_is_shipped_and_parses() {
        for text in TEXTS {
            let pack = Pack::parse(text).unwrap_or_else(|problem| panic!("{problem} in {}", &text[..60])).remove(0);
            assert!(pack.tools().all(|(tool, _)| naming(&[tool]).iter().any(|found| found.name == pack.name)));
        }
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/packs/servers")).unwrap();
        assert_eq!(files.count(), TEXTS.len());
    }
}
