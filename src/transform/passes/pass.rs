//! Declaring a pass, and what its body is handed.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use crate::ir::{Location, Module, Op, OpView, WalkOrder};
use crate::rewrite::{EditError, GreedyError, Rewriter};
use crate::transform::{Declined, OptionInfo, OptionValue, PassOption};

const ONLY: PassOption<Option<String>> =
    PassOption::new("only", "", "keep to the loops that carry this attribute");

type Body = dyn Fn(&mut PassRun<'_>) -> Result<(), PassError> + Send + Sync;

/// A named transformation of a whole module, with options.
///
/// ```
/// use loopwright::ir::{Attribute, WalkOrder};
/// use loopwright::scf::ForOp;
/// use loopwright::transform::{Declined, Pass, PassOption, Passes};
///
/// const LIMIT: PassOption<u64> = PassOption::new("limit", "8", "the most trips of a short loop");
///
/// let mark = Pass::new("mark-short", "Marks the loops that have few trips", |run| {
///     let limit = run.option(LIMIT);
///     run.each_loop(WalkOrder::Post, |rewriter, op: ForOp| {
///         match op.bounds(rewriter).trip_count(rewriter) {
///             Some(trips) if trips <= limit => Ok(rewriter.set_attribute(op, "short", Attribute::UNIT)?),
///             _ => Err(Declined::NothingToDo("the loop may be long")),
///         }
///     });
///     Ok(())
/// });
/// let mut passes = Passes::default();
/// passes.register(mark.option(LIMIT));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Pass {
    name: Arc<str>,
    summary: Arc<str>,
    options: Vec<OptionInfo>,
    pub(super) body: Arc<Body>,
    pub(super) is_whole_module: bool,
    /// Whether it costs less than copying the functions to a thread and back.
    pub(super) is_light: bool,
}

impl Pass {
    /// A pass that takes only the option `only=ATTR`. `summary` is one line.
    pub fn new(
        name: &str,
        summary: &str,
        body: impl Fn(&mut PassRun<'_>) -> Result<(), PassError> + Send + Sync + 'static,
    ) -> Self {
        let (name, summary, options) = (name.into(), summary.into(), vec![ONLY.info]);
        Self {
            name,
            summary,
            options,
            body: Arc::new(body),
            is_whole_module: false,
            is_light: false,
        }
    }

    /// Adds an option. Panics if its default is no value of its type.
    pub fn option<T: OptionValue>(mut self, PassOption { info, .. }: PassOption<T>) -> Self {
        assert!(T::parse(info.default).is_ok(), "the default of '{}' has another type", info.name);
        self.options.insert(self.options.len() - 1, info);
        self
    }

    /// Declares that the pass adds, erases or renames top-level ops, or changes one because of
    /// another. Such a pass is never spread over threads.
    pub fn whole_module(self) -> Self {
        Self { is_whole_module: true, ..self }
    }

    /// Declares that the pass analyses no dependences, or seldom does.
    pub(in crate::transform) fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// The name, which is also the command's flag.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the pass does, in a line.
    pub fn summary(&self) -> &str {
        &self.summary
    }

    /// The options, with `only` last.
    pub fn options(&self) -> &[OptionInfo] {
        &self.options
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pass").field(&self.name).finish()
    }
}

/// A pass that could not go on. A loop that it leaves alone is no error: see [`Declined`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PassError {
    /// Where, or else [`Location::UNKNOWN`].
    pub location: Location,
    /// What went wrong.
    pub message: String,
}

impl PassError {
    /// An error at `location`.
    pub fn new(location: Location, message: impl ToString) -> Self {
        Self { location, message: message.to_string() }
    }
}

impl From<EditError> for PassError {
    fn from(error: EditError) -> Self {
        Self::new(Location::UNKNOWN, error)
    }
}

impl From<GreedyError> for PassError {
    fn from(error: GreedyError) -> Self {
        Self::new(error.location(), error)
    }
}

/// Why one loop was left alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The loop's location.
    pub location: Location,
    /// The reason.
    pub reason: Declined,
}

/// What one run of a pass did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PassReport {
    /// The name of the pass.
    pub pass: String,
    /// How often it fired.
    pub applied: usize,
    /// The loops that it left alone, in the order in which it tried them.
    pub remarks: Vec<Remark>,
    /// How long it took.
    pub time: Duration,
}

/// One run of a pass: its options, the ops to work on, and its report. It dereferences to a
/// [`Rewriter`].
#[derive(Debug)]
pub struct PassRun<'m> {
    pub(super) rewriter: Rewriter<'m>,
    /// None holds another.
    pub(super) roots: &'m [Op],
    pub(super) options: &'m [(&'static str, String)],
    pub(super) report: PassReport,
}

impl<'m> Deref for PassRun<'m> {
    type Target = Rewriter<'m>;

    fn deref(&self) -> &Rewriter<'m> {
        &self.rewriter
    }
}

impl DerefMut for PassRun<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.rewriter
    }
}

impl PassRun<'_> {
    /// The value of an option of this pass.
    pub fn option<T: OptionValue>(&self, PassOption { info, .. }: PassOption<T>) -> T {
        let given = self.options.iter().rfind(|(name, _)| *name == info.name);
        T::parse(given.map_or(info.default, |(_, text)| text))
            .expect("the pass declares the option, with this type")
    }

    /// The ops that `only` selects, and for which `wanted` holds.
    pub fn select(&self, order: WalkOrder, wanted: impl Fn(&Module, Op) -> bool) -> Vec<Op> {
        let only = self.option(ONLY);
        let is_selected = |op: &Op| {
            wanted(self, *op) && only.as_ref().is_none_or(|name| op.attribute(self, name).is_some())
        };
        let roots = self.roots.iter().filter(|&&root| self.contains(root));
        match order {
            WalkOrder::Pre => roots.flat_map(|root| root.walk(self)).filter(is_selected).collect(),
            WalkOrder::Post => {
                roots.flat_map(|root| root.walk_post_order(self)).filter(is_selected).collect()
            }
        }
    }

    /// The `V`s that `only` selects.
    pub fn loops<V: OpView>(&self, order: WalkOrder) -> Vec<V> {
        let name = self.find_op_name(V::NAME);
        let ops = self.select(order, |module, op| Some(op.op_name(module)) == name);
        ops.into_iter().map(V::wrap).collect()
    }

    /// For a pass that works on ops of any kind, the ops inside which it may work: the module, the
    /// ops that the pipeline is nested on, or with `only` the outermost ops that it selects.
    pub fn scopes(&self) -> Vec<Op> {
        if self.option(ONLY).is_none() {
            return self.roots.to_vec();
        }
        self.outermost(|_, _| true)
    }

    /// Those of the [selected](Self::select) ops that no other of them holds.
    pub(in crate::transform) fn outermost(&self, wanted: impl Fn(&Module, Op) -> bool) -> Vec<Op> {
        let all = self.select(WalkOrder::Pre, wanted);
        let (mut selected, mut outermost) = (&all[..], Vec::new());
        while let Some(&outer) = selected.first() {
            outermost.push(outer);
            for op in outer.walk(self) {
                selected = selected.strip_prefix(&[op]).unwrap_or(selected);
            }
        }
        outermost
    }

    /// [Attempts](Self::attempt) `transform` on each of the [`loops`](Self::loops). Those that it
    /// makes are not visited.
    pub fn each_loop<V: OpView, T>(
        &mut self,
        order: WalkOrder,
        mut transform: impl FnMut(&mut Rewriter<'_>, V) -> Result<T, Declined>,
    ) {
        for op in self.loops(order) {
            self.attempt(op, &mut transform);
        }
    }

    /// [`each_loop`](Self::each_loop) on the `V`s that hold no other, or on all that `only` selects.
    pub fn each_innermost_loop<V: OpView, T>(
        &mut self,
        mut transform: impl FnMut(&mut Rewriter<'_>, V) -> Result<T, Declined>,
    ) {
        let (loops, is_chosen) = (self.loops::<V>(WalkOrder::Pre), self.option(ONLY).is_some());
        for (index, &op) in loops.iter().enumerate() {
            let holds = |&next: &V| op.into().is_ancestor(self, next.into());
            if !is_chosen && loops.get(index + 1).is_some_and(holds) {
                self.decline(
                    op,
                    Declined::NothingToDo("the loop holds another; name it with `only`"),
                );
            } else {
                self.attempt(op, &mut transform);
            }
        }
    }

    /// Runs `transform` on `op` in a transaction, unless `op` has been erased. Counts a success,
    /// and records a reason at the op's location.
    pub fn attempt<V: Copy + Into<Op>, T>(
        &mut self,
        op: V,
        transform: impl FnOnce(&mut Rewriter<'_>, V) -> Result<T, Declined>,
    ) -> Option<T> {
        if !self.contains(op.into()) {
            return None;
        }
        let outcome = self.transaction(|rewriter| transform(rewriter, op));
        self.count_applied(usize::from(outcome.is_ok()));
        outcome.map_err(|reason| self.decline(op, reason)).ok()
    }

    /// Records that the pass fired `count` more times.
    pub fn count_applied(&mut self, count: usize) {
        self.report.applied += count;
    }

    /// Records why `op` is left alone.
    pub fn decline(&mut self, op: impl Into<Op>, reason: Declined) {
        let location = op.into().location(self);
        self.report.remarks.push(Remark { location, reason });
    }
}
