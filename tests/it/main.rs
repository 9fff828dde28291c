//! The integration tests, in one binary so that they link once.

mod check;
mod edits;
mod support;
mod targets;
