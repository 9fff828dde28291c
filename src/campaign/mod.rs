//! Tests a transformation on many programs: generate, transform, check, reduce, on every core.
//!
//! ```
//! use loopwright::campaign;
//! use loopwright::transform::{Passes, Pipeline};
//!
//! let pipeline = Pipeline::parse(&Passes::default(), "scf-for-loop-unroll{factor=2}")?;
//! campaign::fuzz(100, move |module| drop(pipeline.run(module))).assert_clean();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod finding;
mod judge;
mod ledger;
mod panics;
mod stderr;
mod subject;
mod tool;
mod trial;
mod unchanged;
mod visibility;
mod workers;

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use finding::{Finding, Kind};
pub use ledger::Report;
pub use subject::Subject;
pub use tool::ToolError;

use crate::check;
use crate::generate::{self, scramble};
use crate::ir::Module;
use subject::Outcome;
use trial::Trial;

/// Which programs to try, and for how long.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// The programs to generate.
    pub programs: generate::Options,
    /// Valid modules to [mutate](generate::mutate) instead, if there are any.
    pub corpus: Vec<Module>,
    /// How outputs are compared with inputs. In a generated program, only `@main` is compared.
    pub check: check::Options,
    /// The seed of the first program.
    pub first_seed: u64,
    /// How many seeds to try, one after another: 1,000 by default. Without a count, the campaign
    /// skips more and more of the seeds whose kind of program the transformation leaves alone.
    pub count: Option<u64>,
    /// When to stop trying programs. Reductions that are under way get five more seconds.
    pub duration: Option<Duration>,
    /// The number of threads: one for each core by default.
    pub jobs: NonZeroUsize,
    /// How long one call of a closure may take: 10 seconds by default. Past that, its program is a
    /// finding that is not reduced, and its thread is left behind.
    pub time_limit: Duration,
    /// Set this, from any thread, to end the campaign. Findings are kept as far as they are reduced.
    pub stop: Arc<AtomicBool>,
}

impl Default for Campaign {
    fn default() -> Self {
        Self {
            programs: generate::Options::default(),
            corpus: Vec::new(),
            check: check::Options { inputs: 16, fuel: 2_000_000, ..check::Options::default() },
            first_seed: 0,
            count: Some(1000),
            duration: None,
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            time_limit: Duration::from_secs(10),
            stop: Arc::default(),
        }
    }
}

impl Campaign {
    /// Tests `subject` until the count or the time is used up.
    pub fn run(&self, subject: Subject<'static>) -> Report {
        self.run_observed(subject, |_| {})
    }

    /// [`run`](Self::run), with a call of `observe` twenty times a second, and at the end.
    pub fn run_observed(
        &self,
        subject: Subject<'static>,
        mut observe: impl FnMut(&Report),
    ) -> Report {
        workers::run(self, subject, &mut observe)
    }

    /// The program that the campaign tries for `seed`.
    pub fn program(&self, seed: u64) -> Module {
        match self.corpus.get(self.shape(seed)) {
            Some(module) => generate::mutate(module, seed),
            None => self.programs.program_from_seed(seed),
        }
    }

    /// A number that programs of one kind share.
    fn shape(&self, seed: u64) -> usize {
        match self.corpus.len() as u64 {
            0 => self.programs.shape_of_seed(seed),
            files => (scramble(seed, u64::MAX / 2) % files) as usize,
        }
    }

    /// Tests `subject` on one valid program, on this thread, and reduces the program if it fails.
    /// Otherwise returns whether the program was changed and checked.
    pub fn test(&self, subject: &Subject<'_>, program: &Module) -> Result<bool, Box<Finding>> {
        let (cancelled, busy_since) = (&self.stop, &Mutex::default());
        let trial = Trial { campaign: self, subject, is_generated: false, cancelled, busy_since };
        let seed = self.first_seed;
        match trial.outcomes(std::slice::from_ref(program), seed).pop() {
            Some(Outcome::Failed(fault)) => {
                let reduced = trial.investigate(program, seed, &fault);
                let finding = reduced.unwrap_or_else(|| Finding::new(program.clone(), seed, fault));
                Err(Box::new(Finding { seed: None, ..finding }))
            }
            outcome => Ok(matches!(outcome, Some(Outcome::Agreed))),
        }
    }
}

/// Tests `transform` on the programs of the first `count` seeds.
pub fn fuzz(count: u64, transform: impl Fn(&mut Module) + Send + Sync + 'static) -> Report {
    Campaign { count: Some(count), ..Campaign::default() }.run(Subject::closure(transform))
}

/// Tests `transform` on one program, as [`Campaign::test`] does: for property tests and fuzz targets.
pub fn test(
    program: &Module,
    transform: impl Fn(&mut Module) + Send + Sync,
) -> Result<bool, Box<Finding>> {
    Campaign::default().test(&Subject::closure(transform), program)
}
