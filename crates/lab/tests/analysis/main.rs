//! The main job, through the library.

#![cfg(test)]

mod assistant;
mod coding;
mod corpus;
mod everyday;
mod floor;
mod leaks;
mod learning;
mod packs;
mod profile;
mod project;
mod sandbox;
mod support;
mod ways;
