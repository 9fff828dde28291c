//! Passes, their options, and pipelines of them.

mod options;
mod pass;
mod pipeline;
mod threads;

pub use options::{OptionInfo, OptionValue, PassOption};
pub use pass::{Pass, PassError, PassReport, PassRun, Remark};
pub use pipeline::{Passes, Pipeline, PipelineError};
pub use threads::ThreadPool;
