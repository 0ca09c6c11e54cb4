//! Every bound on size, nesting and work. Past one, the answer is a quick refusal.

/// Bytes in one link.
pub const LINK_BYTES: usize = 64 << 10;
/// Bytes in a chain.
pub const CHAIN_BYTES: usize = 256 << 10;
/// Tools in one link.
pub const TOOLS: usize = 256;
/// Constrained arguments of one tool.
pub const ARGUMENTS: usize = 64;
/// Levels of `All`, `Any` and `Not`.
pub const NESTING: usize = 32;
/// Parts and listed values in one argument's constraint. A regular expression or CEL expression counts as 64.
pub const CONSTRAINT_WEIGHT: usize = 4096;
/// Bytes in a glob, a regular expression or a CEL expression.
pub const PATTERN_BYTES: usize = 4 << 10;
/// Extensions in one link.
pub const EXTENSIONS: usize = 64;
/// Bytes in one extension.
pub const EXTENSION_BYTES: usize = 8 << 10;

/// Delegations below a root, when minting.
pub const DEPTH: u8 = 64;
/// Seconds of life, when minting.
pub const LIFETIME: u64 = 90 * 24 * 60 * 60;
/// Bytes in a tool's name, when minting.
pub const TOOL_NAME_BYTES: usize = 256;
/// Characters in an approval gate's message, when minting.
pub const GATE_MESSAGE_CHARS: usize = 200;

/// Bytes of a chain's text in an MCP call.
pub const MCP_CHAIN_TEXT: usize = 64 << 10;
/// Bytes of a proof's text.
pub const PROOF_TEXT: usize = 4 << 10;
/// Bytes of an approval's text.
pub const APPROVAL_TEXT: usize = 8 << 10;
/// Approvals presented with one call.
pub const APPROVALS: usize = 64;
/// Bytes in a revocation list.
pub const REVOCATION_LIST_BYTES: usize = 16 << 20;

/// Bytes of all the names and texts in a call's arguments.
pub const ARGUMENT_TEXT_BYTES: usize = 64 << 10;
/// Values in a call's arguments, the object around them included.
pub const ARGUMENT_NODES: usize = 4096;
/// Members of one list or object in a call's arguments.
pub const ARGUMENT_ITEMS: usize = 256;
/// Lists and objects around a value in one argument.
pub const ARGUMENT_NESTING: usize = 8;
