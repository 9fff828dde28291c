//! Canonicalization: folding and small patterns, in turn with dead code elimination.
//!
//! No pattern here drops a result, an iter_arg or a block argument. It forwards their uses, and
//! dead code elimination then drops them all at once, which keeps the pass linear.

mod arith;
mod branches;
mod control_flow;
mod loops;
mod memory;
mod parallel;

use std::sync::LazyLock;

use super::dce::Liveness;
use crate::ir::{Block, InsertPoint, Module, Op, Traits, Value, Values};
use crate::rewrite::PatternError::NoMatch;
use crate::rewrite::{EditError, Greedy, GreedyError, PatternResult, Patterns, Rewriter};
use crate::transform::{OptionValue, Pass, PassError, PassOption, PassRun};

/// The patterns of [`canonicalize`], to which a caller may add their own.
pub fn canonical_patterns() -> &'static Patterns {
    static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
        let mut patterns = Patterns::new();
        patterns.extend(arith::patterns());
        patterns.extend(branches::patterns());
        patterns.extend(control_flow::patterns());
        patterns.extend(loops::patterns());
        patterns.extend(memory::patterns());
        patterns.extend(parallel::patterns());
        patterns
    });
    &PATTERNS
}

/// Simplifies `scope` until nothing is left to simplify, and returns the number of rewrites.
///
/// It folds, merges and hoists constants, simplifies loops and branches, and erases what is dead.
///
/// ```
/// # use loopwright::{Rewriter, parse, transform::*};
/// let mut module = parse("
///   func.func @f(%x: index) -> index {
///     %c1 = arith.constant 1 : index
///     %c3 = arith.constant 3 : index
///     %c4 = arith.constant 4 : index
///     %r = scf.for %i = %c3 to %c4 step %c1 iter_args(%a = %x) -> (index) {
///       %twice = arith.addi %i, %i : index
///       %next = arith.addi %twice, %a : index
///       scf.yield %next : index
///     }
///     return %r : index
///   }")?;
/// # let scope = module.root();
/// # let rewriter = &mut Rewriter::new(&mut module);
/// canonicalize(rewriter, scope)?;
/// let expected = parse("
///   func.func @f(%x: index) -> index {
///     %c6 = arith.constant 6 : index
///     %r = arith.addi %x, %c6 : index
///     return %r : index
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn canonicalize(rewriter: &mut Rewriter<'_>, scope: impl Into<Op>) -> Result<usize, PassError> {
    canonicalize_with(rewriter, scope, canonical_patterns())
}

/// [`canonicalize`] with other patterns, such as the [usual ones](canonical_patterns) and more.
pub fn canonicalize_with(
    rewriter: &mut Rewriter<'_>,
    scope: impl Into<Op>,
    patterns: &Patterns,
) -> Result<usize, PassError> {
    Canonicalizer::new(patterns).run(rewriter, scope.into())
}

struct Canonicalizer<'p> {
    driver: Greedy<'p>,
    liveness: Liveness,
    max_rounds: usize,
    /// Whether stopping at a limit is no error.
    may_stop_early: bool,
}

impl<'p> Canonicalizer<'p> {
    fn new(patterns: &'p Patterns) -> Self {
        let (driver, liveness) = (Greedy::new(patterns), Liveness::default());
        Self { driver, liveness, max_rounds: usize::MAX, may_stop_early: false }
    }

    /// Finishes one function before the next, which keeps it in the cache, and spares it the rounds
    /// that others need.
    fn run(&mut self, rewriter: &mut Rewriter<'_>, scope: Op) -> Result<usize, PassError> {
        if !rewriter.contains(scope) {
            return Err(EditError::Stale.into());
        }
        let mut rewrites = 0;
        for unit in independent_parts(rewriter, scope) {
            rewrites += self.settle(rewriter, unit)?;
        }
        Ok(rewrites)
    }

    fn settle(&mut self, rewriter: &mut Rewriter<'_>, unit: Op) -> Result<usize, PassError> {
        let (mut rewrites, mut round) = (0, 0);
        loop {
            let outcome = self.driver.apply(rewriter, unit);
            // Patterns may also circle in unreachable code, where a value can depend on itself.
            let erased = self.liveness.sweep(rewriter, unit)?;
            round += 1;
            let is_last = erased == 0 || round >= self.max_rounds;
            rewrites += erased;
            match outcome {
                Ok(count) => rewrites += count,
                Err(GreedyError::NeverSettles { rewrites: count, .. }) if self.may_stop_early => {
                    return Ok(rewrites + count);
                }
                Err(GreedyError::NeverSettles { .. }) if !is_last && round < 10 => {}
                Err(error) => return Err(error.into()),
            }
            if is_last {
                return Ok(rewrites);
            }
        }
    }
}

/// The ops in `scope` if all are named and so share no value, and otherwise `scope` itself.
fn independent_parts(module: &Module, scope: Op) -> Vec<Op> {
    let parts = scope.children(module);
    let is_table = scope.has_traits(module, Traits::SYMBOL_TABLE);
    match is_table && parts.clone().all(|op| op.is_self_contained(module)) {
        true => parts.collect(),
        false => vec![scope],
    }
}

/// MLIR's values of the option `region-simplify`.
struct SimplifiesBlocks(bool);

impl OptionValue for SimplifiesBlocks {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "normal" | "aggressive" => Ok(Self(true)),
            "disabled" => Ok(Self(false)),
            _ => Err("disabled, normal or aggressive".into()),
        }
    }
}

/// The name of one of the [`canonical_patterns`].
struct PatternName(String);

impl OptionValue for PatternName {
    fn parse(text: &str) -> Result<Self, String> {
        let names = canonical_patterns().iter().map(|pattern| pattern.name());
        if names.clone().any(|name| name == text) {
            return Ok(Self(text.into()));
        }
        let names: indexmap::IndexSet<_> = names.collect();
        Err(format!("one of {}", Vec::from_iter(names).join(", ")))
    }
}

const DISABLE: PassOption<Vec<PatternName>> =
    PassOption::new("disable-patterns", "", "the patterns to leave out");
const ENABLE: PassOption<Vec<PatternName>> =
    PassOption::new("enable-patterns", "", "the only patterns to use");
const MAX_ROUNDS: PassOption<i64> =
    PassOption::new("max-iterations", "-1", "stop a function after this many rounds; -1 for never");
const MAX_REWRITES: PassOption<i64> =
    PassOption::new("max-num-rewrites", "-1", "stop a function after this many rewrites");
const BLOCKS: PassOption<SimplifiesBlocks> = PassOption::new(
    "region-simplify",
    "normal",
    "'disabled' keeps dead blocks and their arguments",
);
const MUST_SETTLE: PassOption<bool> =
    PassOption::new("test-convergence", "false", "fail on reaching max-num-rewrites");
const TOP_DOWN: PassOption<bool> =
    PassOption::new("top-down", "true", "accepted for mlir-opt's sake; the order is top-down");

pub(super) fn pass() -> Pass {
    Pass::new("canonicalize", "Folds constants, and simplifies arithmetic, loops and branches", run)
        .option(DISABLE)
        .option(ENABLE)
        .option(MAX_ROUNDS)
        .option(MAX_REWRITES)
        .option(BLOCKS)
        .option(MUST_SETTLE)
        .option(TOP_DOWN)
}

fn run(run: &mut PassRun<'_>) -> Result<(), PassError> {
    let (disabled, enabled) = (run.option(DISABLE), run.option(ENABLE));
    let patterns = canonical_patterns().iter().filter(|pattern| {
        let is_in = |names: &[PatternName]| names.iter().any(|name| name.0 == pattern.name());
        !is_in(&disabled) && (enabled.is_empty() || is_in(&enabled))
    });
    let patterns: Patterns = patterns.cloned().collect();
    let mut canonicalizer = Canonicalizer::new(&patterns);
    canonicalizer.liveness.keeps_blocks = !run.option(BLOCKS).0;
    canonicalizer.max_rounds = run.option(MAX_ROUNDS).try_into().unwrap_or(usize::MAX);
    if let Ok(limit) = run.option(MAX_REWRITES).try_into() {
        canonicalizer.driver = canonicalizer.driver.with_max_rewrites(limit);
        canonicalizer.may_stop_early = !run.option(MUST_SETTLE);
    }
    for scope in run.scopes() {
        if run.contains(scope) {
            let rewrites = canonicalizer.run(run, scope)?;
            run.count_applied(rewrites);
        }
    }
    Ok(())
}

/// Declines unless `condition` holds.
#[inline]
fn require(condition: bool) -> PatternResult {
    if condition { Ok(()) } else { Err(NoMatch) }
}

/// Whether a constant `i1` is true.
fn as_bool(module: &Module, value: Value) -> Option<bool> {
    value.as_constant_int(module).map(|bits| bits != 0)
}

/// Whether `value`, which the terminator of `block` uses, is defined before the op around it.
fn is_from_outside(module: &Module, value: Value, block: Block) -> bool {
    value.parent_block(module).parent_region(module) != block.parent_region(module)
}

/// Whether the terminator is the only op of `block`.
fn is_bare(module: &Module, block: Block) -> bool {
    block.first_op(module) == block.last_op(module)
}

/// Moves the ops of `block` to just before `op`, but for the terminator, whose operands it returns.
fn inline_before(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    block: Block,
    arguments: &[Value],
) -> Result<Values, EditError> {
    let terminator = block.terminator(rewriter);
    rewriter.inline_block(block, InsertPoint::Before(op), arguments)?;
    let operands = Values::from_slice(terminator.operands(rewriter));
    rewriter.erase(terminator).map(|()| operands)
}

/// Replaces `op` by one run of its `block`.
fn replace_with_block(
    rewriter: &mut Rewriter<'_>,
    op: Op,
    block: Block,
    arguments: &[Value],
) -> PatternResult {
    let yielded = inline_before(rewriter, op, block, arguments)?;
    Ok(rewriter.replace_op(op, &yielded)?)
}

/// Makes the uses of `old` read what `new` builds before `anchor`, if there are any.
fn forward_to_new(
    rewriter: &mut Rewriter<'_>,
    old: Value,
    anchor: Op,
    new: impl FnOnce(&mut crate::Builder<'_>) -> Value,
) -> PatternResult {
    if old.is_used(rewriter) {
        let new = new(&mut rewriter.before(anchor));
        rewriter.replace_all_uses_with(old, new)?;
    }
    Ok(())
}

/// For each of `keys` that equals an earlier one, its position and that of the first.
fn repeats<K: Copy + Eq + std::hash::Hash>(
    keys: impl ExactSizeIterator<Item = K> + Clone,
) -> Vec<(usize, usize)> {
    // Few keys are the rule, and need no table.
    if keys.len() <= 8 {
        let first = |at, key| keys.clone().take(at).position(|earlier| earlier == key);
        return keys
            .clone()
            .enumerate()
            .filter_map(|(at, key)| Some((at, first(at, key)?)))
            .collect();
    }
    let mut firsts = rustc_hash::FxHashMap::default();
    let pairs = keys.enumerate().map(|(at, key)| (at, *firsts.entry(key).or_insert(at)));
    pairs.filter(|(at, first)| at != first).collect()
}
