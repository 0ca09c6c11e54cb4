//! The main job, through the library.

#![cfg(test)]

mod assistant;
mod coding;
mod corpus;
mod floor;
mod leaks;
mod learning;
mod profile;
mod sandbox;
mod support;
