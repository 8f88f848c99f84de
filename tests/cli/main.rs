//! The binary, driven from outside. Most of these need Docker; none needs a package registry
//! once the default image is built.

mod adding;
mod bad_input;
mod gate;
mod harness;
mod mock_upstream;
mod pipeline;
mod proving;
mod sandbox;
mod scoring;
mod stored;
