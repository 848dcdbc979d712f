//! The lowering toolkit, from its public API to what every tier of the engine computes.

mod control;
mod data;
mod functions;
mod generated;
mod harness;
mod in_place;
mod matching;
mod operators;
mod passes;
mod pipelines;
mod programs;
mod refusals;
mod scale;
mod shorthand;
