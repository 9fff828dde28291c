//! The threads of a campaign, and the loop that watches them.
//!
//! They are not scoped: a closure that never returns cannot be stopped, only left behind.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Campaign;
use super::finding::{Fault, Finding, Kind};
use super::ledger::{Ledger, Report};
use super::subject::{Outcome, Subject};
use super::trial::Trial;
use crate::ir::Module;

/// About the most ops in one call of a tool. An `mlir-opt` takes ten times as long on them as to start.
const MAX_BATCH_OPS: usize = 50_000;
/// How long reductions may go on after a campaign's time is up.
const GRACE: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(50);

struct Shared {
    campaign: Campaign,
    subject: Subject<'static>,
    started: Instant,
    ledger: Mutex<Ledger>,
    cancelled: AtomicBool,
}

/// What a worker is doing, in case that it never comes back.
#[derive(Default)]
struct Post {
    busy_since: Mutex<Option<Instant>>,
    /// The seed, and its fault once it is being reduced.
    task: Mutex<(u64, Option<Fault>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn run(
    campaign: &Campaign,
    subject: Subject<'static>,
    observe: &mut dyn FnMut(&Report),
) -> Report {
    let mut ledger = Ledger::default();
    ledger.report.seeds = campaign.first_seed..campaign.first_seed;
    let (started, cancelled) = (Instant::now(), AtomicBool::new(false));
    let shared = Arc::new(Shared {
        campaign: campaign.clone(),
        subject,
        started,
        ledger: ledger.into(),
        cancelled,
    });
    let (presence, all_gone) = mpsc::channel::<Infallible>();
    let start = |_| {
        let (shared, post, presence) =
            (shared.clone(), Arc::new(Post::default()), presence.clone());
        let own = post.clone();
        let work = move || {
            shared.work(&own);
            drop(presence);
        };
        (
            thread::Builder::new()
                .stack_size(8 << 20)
                .spawn(work)
                .expect("a thread can be started"),
            post,
        )
    };
    let mut workers: Vec<(JoinHandle<()>, Arc<Post>)> =
        (0..campaign.jobs.get()).map(start).collect();
    drop(presence);
    loop {
        let is_over = all_gone.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected);
        if campaign.stop.load(Ordering::Relaxed) || shared.is_past(GRACE) {
            shared.cancelled.store(true, Ordering::Relaxed);
        }
        for (worker, _) in workers.extract_if(.., |(worker, _)| is_over || worker.is_finished()) {
            if let Err(panic) = worker.join() {
                shared.cancelled.store(true, Ordering::Relaxed);
                std::panic::resume_unwind(panic);
            }
        }
        workers.retain(|(_, post)| !shared.gives_up_on(post));
        let mut ledger = lock(&shared.ledger);
        ledger.report.elapsed = started.elapsed();
        observe(&ledger.report);
        if workers.is_empty() {
            shared.cancelled.store(true, Ordering::Relaxed);
            return ledger.report.clone();
        }
    }
}

impl Shared {
    fn is_past(&self, grace: Duration) -> bool {
        self.campaign
            .duration
            .is_some_and(|duration| self.started.elapsed().saturating_sub(grace) >= duration)
    }

    fn is_late(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed) || self.is_past(Duration::ZERO)
    }

    /// Whether a worker's closure is past the time limit. If so, its program becomes a finding.
    fn gives_up_on(&self, post: &Post) -> bool {
        let is_stuck =
            lock(&post.busy_since).is_some_and(|since| since.elapsed() > self.campaign.time_limit);
        if is_stuck {
            let (seed, earlier) = lock(&post.task).clone();
            let (program, mut ledger) = (self.campaign.program(seed), lock(&self.ledger));
            let fault = earlier.unwrap_or_else(|| {
                let hang = Fault::new(Kind::Hang, "the transformation does not end in time");
                ledger.count(program.ops().count(), 0, &Outcome::Failed(hang.clone()));
                hang
            });
            ledger.settle(&fault.symptom.clone(), Some(Finding::new(program, seed, fault)));
        }
        is_stuck
    }

    /// Up to `count` seeds that no worker has had.
    fn next_seeds(&self, count: usize) -> Vec<u64> {
        let (campaign, mut ledger, mut seeds) = (&self.campaign, lock(&self.ledger), Vec::new());
        let end =
            campaign.count.map_or(u64::MAX, |count| campaign.first_seed.saturating_add(count));
        while seeds.len() < count && ledger.report.seeds.end < end {
            let seed = ledger.report.seeds.end;
            ledger.report.seeds.end += 1;
            if campaign.count.is_some() || ledger.favours(campaign.shape(seed), seed) {
                seeds.push(seed);
            }
        }
        seeds
    }

    fn work(&self, post: &Post) {
        let (campaign, subject) = (&self.campaign, &self.subject);
        let is_generated = campaign.corpus.is_empty();
        let trial = Trial {
            campaign,
            subject,
            is_generated,
            cancelled: &self.cancelled,
            busy_since: &post.busy_since,
        };
        let sizes = campaign.corpus.iter().map(|module| module.ops().count());
        let size = sizes.sum::<usize>().checked_div(campaign.corpus.len());
        let size = size.unwrap_or(campaign.programs.size).max(50);
        let widest = if subject.is_tool() { MAX_BATCH_OPS.div_ceil(size) } else { 1 };
        let (mut width, mut growth) = (1, 8);
        while !self.is_late() {
            let seeds = self.next_seeds(width);
            let Some(&first) = seeds.first() else { return };
            let programs: Vec<Module> = seeds.iter().map(|&seed| campaign.program(seed)).collect();
            *lock(&post.task) = (first, None);
            let started = Instant::now();
            let outcomes = trial.outcomes(&programs, first);
            // A batch should as a rule go through whole, and well within the time limit.
            let share = started.elapsed().div_duration_f64(campaign.time_limit);
            (width, growth) = match outcomes.iter().any(Outcome::spoils_batch) {
                true => (width.div_ceil(growth), 2),
                false if share > 0.5 => (width.div_ceil(2), 2),
                false if share > 0.25 => (width, 2),
                false if share > 0.1 => (widest.min(2 * width), growth),
                false => (widest.min(growth * width), growth),
            };

            let cases = || seeds.iter().zip(&programs).zip(&outcomes);
            for ((&seed, program), outcome) in cases() {
                let (ops, shape) = (program.ops().count(), campaign.shape(seed));
                lock(&self.ledger).count(ops, shape, outcome);
            }
            for ((&seed, program), outcome) in cases() {
                if let Outcome::Failed(fault) = outcome
                    && lock(&self.ledger).claim(fault, program, self.is_late())
                {
                    *lock(&post.task) = (seed, Some(fault.clone()));
                    let finding = trial.investigate(program, seed, fault);
                    lock(&self.ledger).settle(&fault.symptom, finding);
                }
            }
        }
    }
}
