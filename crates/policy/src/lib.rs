//! Checked policies for an agent's tools, and the one decision that enforces them.
