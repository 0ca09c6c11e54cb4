//! Commands that make and check warrants, and the issuer service.

mod batch;
mod call;
mod check;
mod input;
mod inspect;
mod issuer;
mod keys;
mod mint;
mod prove;
mod receipts;
mod revoke;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make, narrow and check warrants: signed authority for one task
    #[command(subcommand, after_help = EXAMPLE)]
    Warrant(Warrant),
    /// Run the service that holds the root key and mints warrants from templates
    Issuer(issuer::Serve),
}

const EXAMPLE: &str = "\
Example:
  wardsmith warrant keygen root.key > root.pub
  wardsmith warrant keygen agent.key > agent.pub
  wardsmith warrant mint --key root.key --holder agent.pub --template pay.yaml \\
      --tools tools.lock.json --facts invoice.json > task.warrant
  wardsmith warrant sign task.warrant --key agent.key --tool pay --arguments '{\"amount\": 90}' > call.json
  wardsmith warrant check call.json --root root.pub";

#[derive(clap::Subcommand)]
pub(crate) enum Warrant {
    /// Make a private key in a new file, and print its public key
    Keygen(keys::Keygen),
    /// Print the public key of a private key
    Pubkey(keys::Pubkey),
    /// Check a template against its facts' types and the tools' schemas
    Template(mint::CheckTemplate),
    /// Sign a root warrant, from a template and facts
    Mint(mint::Mint),
    /// Add a narrower link to a chain
    Narrow(mint::Narrow),
    /// Show a chain, and what each link removed
    Inspect(inspect::Inspect),
    /// Sign a call, and print it as the params of an MCP `tools/call`
    Sign(call::Sign),
    /// Sign a request to the model proxy, and print its headers
    Prove(prove::Prove),
    /// Judge a signed call, or a file of them, offline
    Check(check::Check),
    /// Approve one exact call that a warrant holds back
    Approve(call::Approve),
    /// Add warrants to a signed revocation list, or ask an issuer to
    Revoke(revoke::Revoke),
    /// Verify a run of receipts, offline
    Receipts(receipts::Receipts),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Issuer(command) => command.run(),
            Self::Warrant(Warrant::Keygen(command)) => command.run(),
            Self::Warrant(Warrant::Pubkey(command)) => command.run(),
            Self::Warrant(Warrant::Template(command)) => command.run(),
            Self::Warrant(Warrant::Mint(command)) => command.run(),
            Self::Warrant(Warrant::Narrow(command)) => command.run(),
            Self::Warrant(Warrant::Inspect(command)) => command.run(),
            Self::Warrant(Warrant::Sign(command)) => command.run(),
            Self::Warrant(Warrant::Prove(command)) => command.run(),
            Self::Warrant(Warrant::Check(command)) => command.run(),
            Self::Warrant(Warrant::Approve(command)) => command.run(),
            Self::Warrant(Warrant::Revoke(command)) => command.run(),
            Self::Warrant(Warrant::Receipts(command)) => command.run(),
        }
    }
}
