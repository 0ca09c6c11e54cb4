//! The main job, through the library.

#![cfg(test)]

mod assistant;
mod corpus;
mod learning;
mod profile;
mod sandbox;
mod support;
