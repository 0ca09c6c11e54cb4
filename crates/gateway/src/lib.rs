//! The checkpoint that enforces a policy in front of real tools.
