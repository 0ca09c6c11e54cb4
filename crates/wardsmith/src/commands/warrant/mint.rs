//! `warrant template`, `warrant mint` and `warrant narrow`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_core::Lock;
use wardsmith_warrant::{Chain, Draft, Filled, MintError, PublicKey, Template, Terms};

use super::input::{self, Clock, in_file};
use crate::exit::{Failure, Finished, Outcome};
use crate::files::{read_text, rejection, render};
use crate::terminal::printable;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith warrant template pay.yaml --tools tools.lock.json")]
pub(crate) struct CheckTemplate {
    /// The template
    file: PathBuf,
    #[command(flatten)]
    schemas: Schemas,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith warrant mint --key root.key --holder agent.pub --template pay.yaml \\
      --tools tools.lock.json --facts invoice.json > task.warrant")]
pub(crate) struct Mint {
    /// The template that says what the warrant allows
    #[arg(long, value_name = "FILE")]
    template: PathBuf,
    #[command(flatten)]
    link: NewLink,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith warrant narrow task.warrant --key agent.key --holder helper.pub --keep get_invoice --lifetime 2m
  wardsmith warrant narrow task.warrant --key agent.key --holder helper.pub --template review.yaml \\
      --tools tools.lock.json --facts invoice.json")]
pub(crate) struct Narrow {
    /// The chain to extend, or - for standard input
    chain: PathBuf,
    /// The template that says what the new link allows [default: what the last link allows]
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Keep only this tool, as the last link has it. Repeatable
    #[arg(long, value_name = "TOOL", conflicts_with = "template")]
    keep: Vec<String>,
    #[command(flatten)]
    link: NewLink,
}

#[derive(clap::Args)]
struct Schemas {
    /// The tools.lock.json that the template is checked against
    #[arg(long, value_name = "LOCK")]
    tools: Option<PathBuf>,
    /// Do not check the template's tools and arguments against any schema
    #[arg(long, conflicts_with = "tools")]
    no_schemas: bool,
}

#[derive(clap::Args)]
struct NewLink {
    /// The private key that signs
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Who may use the warrant: a public key, or a file that holds one
    #[arg(long, value_name = "KEY", value_parser = input::public_key)]
    holder: PublicKey,
    /// The template's facts, as a JSON object from your own records, or - for standard input
    #[arg(long, value_name = "FILE", requires = "template")]
    facts: Option<PathBuf>,
    #[command(flatten)]
    schemas: Schemas,
    /// Shorten its life, such as to 90s or 15m
    #[arg(long, value_name = "TIME", value_parser = input::duration)]
    lifetime: Option<u64>,
    /// Let it be delegated at most this many times
    #[arg(long, value_name = "N")]
    delegations: Option<u8>,
    /// Print PEM, and not one line of base64
    #[arg(long, conflicts_with = "json")]
    pem: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clock: Clock,
}

impl CheckTemplate {
    pub(crate) fn run(self) -> Outcome {
        self.schemas.load(&self.file)?;
        input::print(format!("{} loads", printable(&self.file.display().to_string())), Finished::Done)
    }
}

impl Mint {
    pub(crate) fn run(self) -> Outcome {
        let (key, now) = (input::private_key(&self.link.key)?, self.link.clock.now()?);
        let filled = self.link.fill(&self.template, now)?;
        self.link.finish(filled, |draft| Chain::mint(&key, draft, now))
    }
}

impl Narrow {
    pub(crate) fn run(self) -> Outcome {
        let (key, now) = (input::private_key(&self.link.key)?, self.link.clock.now()?);
        let chain: Chain = input::parsed(&self.chain)?;
        let filled = match &self.template {
            Some(template) => self.link.fill(template, now)?,
            None => Filled { draft: self.kept(&chain)?, withheld: BTreeMap::new() },
        };
        self.link.finish(filled, |draft| chain.narrow(&key, draft, now))
    }

    fn kept(&self, chain: &Chain) -> Result<Draft, Failure> {
        let authority = &chain.leaf().terms.authority;
        let authority = match self.keep.as_slice() {
            [] => authority.clone(),
            tools => authority.keeping(tools).map_err(Failure::input)?,
        };
        Ok(Draft::new(Terms { authority, ..Terms::default() }, self.link.holder, wardsmith_warrant::limits::LIFETIME))
    }
}

impl Schemas {
    fn load(&self, path: &Path) -> Result<Template, Failure> {
        let lock = match &self.tools {
            Some(lock) => Some(Lock::parse(&read_text(lock)?).map_err(in_file(lock))?),
            None if self.no_schemas => None,
            None => {
                return Err(Failure::input("a template needs --tools, to be checked against, or else --no-schemas"));
            }
        };
        let text = read_text(path)?;
        let (template, warnings) =
            Template::load(&text, lock.as_ref()).map_err(|problems| rejection(path, &text, &problems))?;
        eprint!("{}", render(path, &text, &warnings));
        Ok(template)
    }
}

impl NewLink {
    fn fill(&self, template: &Path, now: u64) -> Result<Filled, Failure> {
        let facts = self.facts.as_deref().map_or(Ok(json!({})), input::json)?;
        self.schemas.load(template)?.fill(&facts, self.holder, now).map_err(Failure::input)
    }

    fn finish(&self, filled: Filled, sign: impl FnOnce(Draft) -> Result<Chain, MintError>) -> Outcome {
        let Filled { mut draft, withheld } = filled;
        draft.lifetime = draft.lifetime.min(self.lifetime.unwrap_or(u64::MAX));
        draft.delegations = draft.delegations.into_iter().chain(self.delegations).min();
        let chain = sign(draft).map_err(Failure::input)?;
        let leaf = chain.leaf();
        if self.json {
            let minted = json!({"warrant": chain.to_string(), "id": leaf.id.to_string(), "expires_at": leaf.expires_at, "withheld": withheld});
            return input::print(minted, Finished::Done);
        }
        withheld.iter().for_each(|(tool, reason)| eprintln!("{}", printable(&format!("left out `{tool}`: {reason}"))));
        input::print(if self.pem { chain.to_pem().trim_end().into() } else { chain.to_string() }, Finished::Done)
    }
}
