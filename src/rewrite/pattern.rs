//! Local rewrites, and sets of them.

use std::borrow::Cow;
use std::sync::Arc;

use super::{EditError, Rewriter};
use crate::ir::{Op, OpView};

/// Why a pattern rewrote nothing. Whatever it edited before is rolled back.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// The pattern does not apply to this op. The driver tries the next one.
    #[error("the pattern does not apply")]
    NoMatch,
    /// An edit was refused. The driver stops.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// Something else went wrong. The driver stops.
    #[error(transparent)]
    Failed(#[from] Box<dyn std::error::Error + Send + Sync>),
}

/// What a pattern returns. `Ok` without an edit counts as [`NoMatch`](PatternError::NoMatch).
pub type PatternResult = Result<(), PatternError>;

/// A pattern as a type. [`Patterns::add`] takes it like a [`Pattern`].
pub trait RewritePattern: Send + Sync + 'static {
    /// The kind of op that it is tried on.
    type Root: OpView;

    /// Of two patterns for one op, that with the higher benefit is tried first.
    const BENEFIT: u16 = 1;

    /// Rewrites `op`, or anything else.
    fn rewrite(&self, rewriter: &mut Rewriter<'_>, op: Self::Root) -> PatternResult;
}

type Rewrite = dyn Fn(&mut Rewriter<'_>, Op) -> PatternResult + Send + Sync;

/// A named rewrite that is tried on ops of one kind. It may replace or erase any op.
#[derive(Clone)]
#[must_use]
pub struct Pattern {
    pub(super) name: Cow<'static, str>,
    /// `None` for ops of every kind.
    pub(super) root: Option<Cow<'static, str>>,
    pub(super) benefit: u16,
    pub(super) rewrite: Arc<Rewrite>,
}

impl Pattern {
    /// A pattern for the ops that `V` views.
    pub fn new<V: OpView>(
        name: impl Into<Cow<'static, str>>,
        rewrite: impl Fn(&mut Rewriter<'_>, V) -> PatternResult + Send + Sync + 'static,
    ) -> Self {
        Self::on(V::NAME, name, move |rewriter, op| rewrite(rewriter, V::wrap(op)))
    }

    /// A pattern for the ops called `root`, known or not.
    pub fn on(
        root: impl Into<Cow<'static, str>>,
        name: impl Into<Cow<'static, str>>,
        rewrite: impl Fn(&mut Rewriter<'_>, Op) -> PatternResult + Send + Sync + 'static,
    ) -> Self {
        Self { root: Some(root.into()), ..Self::on_any(name, rewrite) }
    }

    /// A pattern for every op.
    pub fn on_any(
        name: impl Into<Cow<'static, str>>,
        rewrite: impl Fn(&mut Rewriter<'_>, Op) -> PatternResult + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), root: None, benefit: 1, rewrite: Arc::new(rewrite) }
    }

    /// This pattern with another benefit than 1. Of two patterns for one op, that with the higher
    /// benefit is tried first, and otherwise that which was added first.
    pub fn with_benefit(self, benefit: u16) -> Self {
        Self { benefit, ..self }
    }

    /// The name by which errors speak of the pattern.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl<P: RewritePattern> From<P> for Pattern {
    fn from(pattern: P) -> Self {
        Self::new(std::any::type_name::<P>(), move |rewriter, op| pattern.rewrite(rewriter, op))
            .with_benefit(P::BENEFIT)
    }
}

impl std::fmt::Debug for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Pattern").field(&self.name).finish()
    }
}

/// Patterns to be applied together by a [`Greedy`](super::Greedy) driver. Threads can share them.
#[derive(Clone, Debug, Default)]
pub struct Patterns(pub(super) Vec<Pattern>);

impl Patterns {
    /// No patterns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pattern.
    pub fn add(&mut self, pattern: impl Into<Pattern>) -> &mut Self {
        self.0.push(pattern.into());
        self
    }

    /// The patterns in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Pattern> + Clone {
        self.0.iter()
    }
}

impl Extend<Pattern> for Patterns {
    fn extend<I: IntoIterator<Item = Pattern>>(&mut self, patterns: I) {
        self.0.extend(patterns);
    }
}

impl FromIterator<Pattern> for Patterns {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        Self(patterns.into_iter().collect())
    }
}
