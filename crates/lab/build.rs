//! Turns the hosts' packs and the default rules into JSON. A hook loads them for every event, and YAML is ten times as
//! slow to read.

use std::error::Error;
use std::path::{Path, PathBuf};

const HOSTS: &str = "packs/hosts";
const RULES: &str = "src/synthesize/guards.yaml";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={HOSTS}\ncargo::rerun-if-changed={RULES}");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let hosts = Path::new(HOSTS).read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    for file in hosts.into_iter().filter(|file| file.extension().is_some_and(|end| end == "yaml")).chain([RULES.into()])
    {
        let text = std::fs::read_to_string(&file)?;
        let value: serde_json::Value =
            serde_saphyr::from_str(&text).map_err(|error| format!("{}: {error}", file.display()))?;
        let name = file.with_extension("json");
        std::fs::write(out.join(name.file_name().unwrap_or_default()), value.to_string())?;
    }
    Ok(())
}
