//! The warrant library, through its public interface.

mod support;
mod wire;
