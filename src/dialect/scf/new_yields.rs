//! Making a loop carry more values.
//!
//! All four functions are one algorithm on a nest of loops; a single loop is a nest of one. Each
//! runs in a transaction, so an error leaves the module as it was.

use std::error::Error;
use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{ForOp, YieldOp, yield_values};
use crate::ir::{Block, Dominance, Event, InsertPoint, Module, Op, OpView, Value, Values};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};

/// The error of a callback. `?` converts any error, and `.into()` a string, to this.
pub type CallbackError = Box<dyn Error + Send + Sync>;

/// Why a loop got no new yields. The module is as it was before the call.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NewYieldsError {
    /// A new init is not available where the loop starts.
    #[error("new init #{index} does not dominate the loop; define it before the loop")]
    InitDoesNotDominate {
        /// Which of the new inits.
        index: usize,
    },
    /// There are more or fewer values to yield than new inits.
    #[error("got {yields} value(s) to yield for {inits} new init(s); give one for each")]
    WrongCount {
        /// The number of new inits.
        inits: usize,
        /// The number of values to yield.
        yields: usize,
    },
    /// A value to yield has another type than its init.
    #[error("new yield #{index} has another type than new init #{index}")]
    WrongType {
        /// Which of the values to yield.
        index: usize,
    },
    /// A value to yield is not available at the end of the body.
    #[error("new yield #{index} does not dominate the yield; define it in the body or before it")]
    YieldDoesNotDominate {
        /// Which of the values to yield.
        index: usize,
    },
    /// The list of loops is empty, or one of them is not directly in the body of the one before.
    #[error("the loops are no nest; list them from the outside in, each directly in the last")]
    NotANest,
    /// The callback erased, moved or reshaped one of the loops, or a yield of theirs.
    #[error("the callback must leave the old and new loops, and their yields, in place")]
    LoopDisturbed,
    /// The callback returned this error.
    #[error("the callback failed: {0}")]
    Callback(#[source] CallbackError),
    /// A loop or value that was passed or returned has been erased.
    #[error(transparent)]
    Edit(#[from] EditError),
}

/// What becomes of the uses that a new init already has inside the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitUses {
    /// They read the new iter_arg instead, which may change what the program computes.
    Rewire,
    /// They stay, so the old results keep their values.
    Keep,
}

/// What becomes of the uses of the old loop's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldResults {
    /// They read the new loop's first results instead.
    Replace,
    /// They stay.
    Keep,
}

/// The [`Builder`] that a callback gets: before the new loop's yield, with the loop's location.
#[derive(Debug)]
pub struct YieldBuilder<'m> {
    builder: Builder<'m>,
    new_loop: ForOp,
}

impl YieldBuilder<'_> {
    /// The new loop, which already holds the old body. Of a nest, the innermost.
    pub fn new_loop(&self) -> ForOp {
        self.new_loop
    }

    /// What the loop yields so far.
    pub fn old_yields(&self) -> Values {
        Values::from_slice(self.new_loop.yielded(self))
    }
}

impl<'m> Deref for YieldBuilder<'m> {
    type Target = Builder<'m>;

    fn deref(&self) -> &Builder<'m> {
        &self.builder
    }
}

impl DerefMut for YieldBuilder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// Replaces `old` by a loop that also carries `new_inits`, and returns that loop.
///
/// **This changes what the program computes where the body reads a new init**: every such use is
/// rewired to the new iter_arg. Below, `%acc` grows by 3 on each trip before, and by 3, 4, 5, …
/// after. [`replace_loop_keeping_init_uses`] leaves those uses alone.
///
/// ```
/// use loopwright::{Rewriter, arith, scf};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%n: index) -> index {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %c3 = arith.constant 3 : index
///        %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %c0) -> (index) {
///          %next = arith.addi %acc, %c3 : index
///          scf.yield %next : index
///        }
///        return %sum : index
///      }",
/// )?;
/// let old = module.find::<scf::ForOp>().next().unwrap();
/// let one = old.bounds(&module).step;
/// let three = old.previous(&module).unwrap().result(&module, 0);
///
/// let mut rewriter = Rewriter::new(&mut module);
/// scf::replace_loop_with_new_yields(&mut rewriter, old, &[three], |b, args| {
///     Ok([arith::addi(b, args[0], one)])
/// })?;
///
/// assert!(module.to_string().contains(
/// "    %0:2 = scf.for %arg1 = %c0 to %arg0 step %c1 iter_args(%arg2 = %c0, %arg3 = %c3) -> (index, index) {
///       %2 = arith.addi %arg2, %arg3 : index
///       %3 = arith.addi %arg3, %c1 : index
///       scf.yield %2, %3 : index, index
///     }
///     %1 = scf.for %arg1 = %c0 to %arg0 step %c1 iter_args(%arg2 = %c0) -> (index) {
///       scf.yield %arg2 : index
///     }
///     return %0#0 : index"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Steps
///
/// 1. A new loop is made just before the old one, with its bounds, location and attributes, and
///    with its inits followed by `new_inits`.
/// 2. The old body moves into it. Nothing is cloned, so handles to its ops stay valid.
/// 3. `callback` gets a builder before the yield and the new iter_args. The values that it
///    returns, one for each new init, are added to the yield.
/// 4. Uses of the old block arguments, the callback's too, move to the new ones.
/// 5. Uses of each new init inside the new loop, the callback's too, move to its iter_arg. The
///    loop's own operands stay. Of a value that is passed twice, the first iter_arg gets the uses.
/// 6. Uses of the old loop's results move to the new loop's first results.
/// 7. The old loop stays, as a dead no-op that yields its own iter_args. Nothing is erased, so the
///    call is safe inside a pattern or a walk. Erase the old loop yourself, or leave it to `dce`.
///
/// # Errors
///
/// If an init does not dominate the loop, or the callback fails or returns values that do not fit,
/// the module is left as it was.
pub fn replace_loop_with_new_yields<Y: IntoIterator<Item = Value>>(
    rewriter: &mut Rewriter<'_>,
    old: ForOp,
    new_inits: &[Value],
    callback: impl FnOnce(&mut YieldBuilder<'_>, &[Value]) -> Result<Y, CallbackError>,
) -> Result<ForOp, NewYieldsError> {
    replace(rewriter, &[old], new_inits, InitUses::Rewire, callback, &mut Vec::new())
}

/// [`replace_loop_with_new_yields`] without step 5: whatever reads a new init goes on doing so.
/// The old results therefore always keep their values.
///
/// ```
/// # use loopwright::{parse, prelude::*};
/// let mut module = parse("
///   func.func @f(%n: index, %step: index) {
///     scf.for %i = %step to %n step %step {
///       vector.print %n : index
///     }
///     return
///   }")?;
/// # let loops: Vec<ForOp> = module.find().collect();
/// # let (op, rewriter) = (loops[0], &mut Rewriter::new(&mut module));
/// let n = op.bounds(rewriter).upper;
/// scf::replace_loop_keeping_init_uses(rewriter, op, &[n], |b, args| Ok([arith::addi(b, args[0], n)]))?;
/// rewriter.erase(op)?;
/// let expected = parse("
///   func.func @f(%n: index, %step: index) {
///     %sum = scf.for %i = %step to %n step %step iter_args(%new = %n) -> (index) {
///       vector.print %n : index
///       %next = arith.addi %new, %n : index
///       scf.yield %next : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replace_loop_keeping_init_uses<Y: IntoIterator<Item = Value>>(
    rewriter: &mut Rewriter<'_>,
    old: ForOp,
    new_inits: &[Value],
    callback: impl FnOnce(&mut YieldBuilder<'_>, &[Value]) -> Result<Y, CallbackError>,
) -> Result<ForOp, NewYieldsError> {
    replace(rewriter, &[old], new_inits, InitUses::Keep, callback, &mut Vec::new())
}

/// [`replace_loop_with_new_yields`] for a whole nest. Returns the new loops, outermost first.
///
/// `nest` lists loops from the outside in, each directly in the body of the one before; other ops
/// may stand between them. The outermost starts with `new_inits`, and every other with the new
/// iter_args of the loop around it, which in turn yields its new results. `callback` is called
/// once, in the innermost loop. With [`InitUses::Rewire`], a use of a new init moves to the
/// iter_arg of the innermost of these loops around it. Every old loop stays as a dead no-op.
///
/// ```
/// # use loopwright::{parse, prelude::*};
/// let mut module = parse("
///   func.func @f(%n: index, %step: index) {
///     scf.for %i = %step to %n step %step {
///       scf.for %j = %step to %n step %step {}
///     }
///     return
///   }")?;
/// # let loops: Vec<ForOp> = module.find().collect();
/// # let (op, rewriter) = (loops[0], &mut Rewriter::new(&mut module));
/// let (n, j) = (op.bounds(rewriter).upper, loops[1].induction_var(rewriter));
/// scf::replace_nest_with_new_yields(rewriter, &loops, &[n], scf::InitUses::Keep, |b, args| {
///     Ok([arith::addi(b, args[0], j)])
/// })?;
/// loops.iter().try_for_each(|&old| rewriter.erase(old))?;
/// let expected = parse("
///   func.func @f(%n: index, %step: index) {
///     %total = scf.for %i = %step to %n step %step iter_args(%outer = %n) -> (index) {
///       %row = scf.for %j = %step to %n step %step iter_args(%inner = %outer) -> (index) {
///         %next = arith.addi %inner, %j : index
///         scf.yield %next : index
///       }
///       scf.yield %row : index
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replace_nest_with_new_yields<Y: IntoIterator<Item = Value>>(
    rewriter: &mut Rewriter<'_>,
    nest: &[ForOp],
    new_inits: &[Value],
    init_uses: InitUses,
    callback: impl FnOnce(&mut YieldBuilder<'_>, &[Value]) -> Result<Y, CallbackError>,
) -> Result<SmallVec<[ForOp; 4]>, NewYieldsError> {
    let mut outer = Vec::new();
    let innermost = replace(rewriter, nest, new_inits, init_uses, callback, &mut outer)?;
    Ok(outer.iter().map(|replacement| replacement.new).chain([innermost]).collect())
}

/// Returns the innermost new loop, and leaves the others in `outer`.
fn replace<Y: IntoIterator<Item = Value>>(
    rewriter: &mut Rewriter<'_>,
    nest: &[ForOp],
    new_inits: &[Value],
    init_uses: InitUses,
    callback: impl FnOnce(&mut YieldBuilder<'_>, &[Value]) -> Result<Y, CallbackError>,
    outer: &mut Vec<Replacement>,
) -> Result<ForOp, NewYieldsError> {
    check_arguments(rewriter, nest, new_inits)?;
    rewriter.transaction(|rewriter| {
        let mut innermost = Replacement::start(rewriter, nest[0], new_inits);
        let mut arguments = Values::from_slice(innermost.new_arguments(rewriter));
        for &old in &nest[1..] {
            outer.push(innermost);
            innermost = Replacement::start(rewriter, old, &arguments);
            arguments = Values::from_slice(innermost.new_arguments(rewriter));
        }

        let (point, location) =
            (InsertPoint::Before(*innermost.terminator), innermost.new.location(rewriter));
        let mut b = YieldBuilder { builder: rewriter.at(point, location), new_loop: innermost.new };
        let mut yields = Values::new();
        for value in callback(&mut b, &arguments).map_err(NewYieldsError::Callback)? {
            yields.push(value);
        }

        innermost.finish(rewriter, &yields, new_inits, init_uses)?;
        let mut inner = innermost;
        for &replacement in outer.iter().rev() {
            let results = Values::from_slice(&inner.new.results(rewriter)[inner.old_count..]);
            replacement.finish(rewriter, &results, new_inits, init_uses)?;
            inner = replacement;
        }
        innermost.check_dominance(rewriter)?;
        Ok(innermost.new)
    })
}

/// Puts a copy of `old` before it that also carries `new_inits`, and returns the copy.
///
/// `new_yields` are values of the old body, or from outside it; the copy yields their
/// counterparts. Uses of the new inits in the copy are rewired as by
/// [`replace_loop_with_new_yields`], **which may change what it computes**. The old loop stays
/// whole, so the effects of its body happen twice until it is erased.
///
/// ```
/// # use loopwright::{parse, prelude::*};
/// let mut module = parse("
///   func.func @f(%n: index, %step: index, %x: i32) {
///     scf.for %i = %step to %n step %step {
///       %square = arith.muli %x, %x : i32
///     }
///     return
///   }")?;
/// # let loops: Vec<ForOp> = module.find().collect();
/// # let (op, rewriter) = (loops[0], &mut Rewriter::new(&mut module));
/// let product = op.body(rewriter).first_op(rewriter).unwrap();
/// let (x, square) = (product.operand(rewriter, 0), product.result(rewriter, 0));
/// scf::clone_with_new_yields(rewriter, op, &[x], &[square], scf::OldResults::Replace)?;
/// let expected = parse("
///   func.func @f(%n: index, %step: index, %x: i32) {
///     %power = scf.for %i = %step to %n step %step iter_args(%new = %x) -> (i32) {
///       %square = arith.muli %new, %new : i32
///       scf.yield %square : i32
///     }
///     scf.for %i = %step to %n step %step {
///       %square = arith.muli %x, %x : i32
///     }
///     return
///   }")?;
/// # assert_eq!(module.to_string(), expected.to_string());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn clone_with_new_yields(
    rewriter: &mut Rewriter<'_>,
    old: ForOp,
    new_inits: &[Value],
    new_yields: &[Value],
    old_results: OldResults,
) -> Result<ForOp, NewYieldsError> {
    check_arguments(rewriter, &[old], new_inits)?;
    rewriter.transaction(|rewriter| {
        let mut mapping = Mapping::new();
        let copy = rewriter.before(old).clone_op(old, &mut mapping);
        let copy = copy.downcast(rewriter).ok_or(NewYieldsError::LoopDisturbed)?;
        let yields = mapping.lookup_all(new_yields);
        let new = replace_loop_with_new_yields(rewriter, copy, new_inits, |_, _| Ok(yields))?;
        rewriter.erase(copy)?;
        if old_results == OldResults::Replace {
            replace_results(rewriter, old, new)?;
        }
        Ok(new)
    })
}

fn check_arguments(module: &Module, nest: &[ForOp], inits: &[Value]) -> Result<(), NewYieldsError> {
    if !nest.iter().all(|op| module.contains(**op)) || !inits.iter().all(|&v| module.contains(v)) {
        return Err(EditError::Stale.into());
    }
    let is_nested = |pair: &[ForOp]| pair[1].parent_op(module) == Some(*pair[0]);
    let Some(outermost) = nest.first().filter(|_| nest.windows(2).all(is_nested)) else {
        return Err(NewYieldsError::NotANest);
    };
    let mut dominance = Dominance::default();
    let is_unavailable = |&init: &Value| !is_available(&mut dominance, module, init, **outermost);
    match inits.iter().position(is_unavailable) {
        Some(index) => Err(NewYieldsError::InitDoesNotDominate { index }),
        None => Ok(()),
    }
}

/// Whether `user` may read `value`. In a graph region even an op's own results dominate it.
#[inline]
fn is_available(dominance: &mut Dominance, module: &Module, value: Value, user: Op) -> bool {
    module.is_defined_before(value, user)
        || (!value.defining_op(module).is_some_and(|op| op.is_ancestor(module, user))
            && dominance.value_dominates(module, value, user))
}

/// One loop on its way to being replaced.
#[derive(Clone, Copy)]
struct Replacement {
    old: ForOp,
    new: ForOp,
    old_body: Block,
    new_body: Block,
    /// The yield, which moves from the old loop to the new.
    terminator: YieldOp,
    /// How many values the old loop carries.
    old_count: usize,
}

impl Replacement {
    /// Steps 1 and 2.
    fn start(rewriter: &mut Rewriter<'_>, old: ForOp, inits: &[Value]) -> Self {
        let (old_body, old_count) = (old.body(rewriter), old.results(rewriter).len());
        let terminator = YieldOp::wrap(old_body.terminator(rewriter));
        let new = old.create_extended(rewriter, inits);
        let new_body = new.body(rewriter);
        rewriter.move_ops(old_body, new_body, None);
        Self { old, new, old_body, new_body, terminator, old_count }
    }

    #[inline]
    fn new_arguments<'m>(&self, module: &'m Module) -> &'m [Value] {
        &self.new_body.arguments(module)[1 + self.old_count..]
    }

    /// Steps 3 to 7, once the values to yield are known.
    fn finish(
        &self,
        rewriter: &mut Rewriter<'_>,
        yields: &[Value],
        inits: &[Value],
        init_uses: InitUses,
    ) -> Result<(), NewYieldsError> {
        self.check_undisturbed(rewriter, inits.len())?;
        self.append_yields(rewriter, yields)?;
        let old_arguments = Values::from_slice(self.old_body.arguments(rewriter));
        for (index, &argument) in old_arguments.iter().enumerate() {
            rewriter.replace_all_uses_with(argument, self.new_body.argument(rewriter, index))?;
        }
        if init_uses == InitUses::Rewire {
            self.rewire_inits(rewriter, inits)?;
        }
        replace_results(rewriter, self.old, self.new)?;
        let location = self.terminator.location(rewriter);
        yield_values(
            &mut rewriter.at(InsertPoint::End(self.old_body), location),
            &old_arguments[1..],
        );
        Ok(())
    }

    fn check_undisturbed(&self, module: &Module, added: usize) -> Result<(), NewYieldsError> {
        let is_whole = |op: ForOp, body: Block, carried: usize| {
            module.contains(*op)
                && op.region(module, 0).single_block(module) == Some(body)
                && body.arguments(module).len() == 1 + carried
        };
        let in_place = is_whole(self.old, self.old_body, self.old_count)
            && is_whole(self.new, self.new_body, self.old_count + added)
            && self.old_body.first_op(module).is_none()
            && self.new_body.last_op(module) == Some(*self.terminator)
            && self.terminator.operands(module).len() == self.old_count
            && self.new.is_before_in_block(module, *self.old);
        if in_place { Ok(()) } else { Err(NewYieldsError::LoopDisturbed) }
    }

    fn append_yields(
        &self,
        rewriter: &mut Rewriter<'_>,
        yields: &[Value],
    ) -> Result<(), NewYieldsError> {
        let inits = self.new_arguments(rewriter).len();
        if yields.len() != inits {
            return Err(NewYieldsError::WrongCount { inits, yields: yields.len() });
        }
        rewriter.add_operands(self.terminator, yields)?;
        let mut types =
            rewriter.types_of(yields).zip(rewriter.types_of(self.new_arguments(rewriter)));
        match types.position(|(yielded, carried)| yielded != carried) {
            Some(index) => Err(NewYieldsError::WrongType { index }),
            None => Ok(()),
        }
    }

    /// Comes last, because step 4 makes any old block argument of the nest a valid thing to yield.
    fn check_dominance(&self, module: &Module) -> Result<(), NewYieldsError> {
        let mut dominance = Dominance::default();
        let yields = &self.terminator.operands(module)[self.old_count..];
        let is_unavailable =
            |&value: &Value| !is_available(&mut dominance, module, value, *self.terminator);
        match yields.iter().position(is_unavailable) {
            Some(index) => Err(NewYieldsError::YieldDoesNotDominate { index }),
            None => Ok(()),
        }
    }

    fn rewire_inits(&self, rewriter: &mut Rewriter<'_>, inits: &[Value]) -> Result<(), EditError> {
        let new = *self.new;
        // A repeated init has no use left to give, and searching again would be quadratic.
        let mut seen = FxHashSet::default();
        for (index, &init) in inits.iter().enumerate() {
            if inits.len() <= 8 || seen.insert(init) {
                let argument = self.new_arguments(rewriter)[index];
                // Within the loop, it is a proper ancestor of every user but itself.
                rewriter.replace_uses_within_if(new, init, argument, |_, it| it.op != new)?;
            }
        }
        Ok(())
    }
}

/// [`Rewriter::replace_all_op_uses_with`], without the tests that a sibling's results always pass.
fn replace_results(rewriter: &mut Rewriter<'_>, old: ForOp, new: ForOp) -> Result<(), EditError> {
    let values = Values::from_slice(&new.results(rewriter)[..old.results(rewriter).len()]);
    rewriter.notify(Event::OpReplacing { op: *old, values: &values });
    for (index, &value) in values.iter().enumerate() {
        rewriter.replace_all_uses_with(old.result(rewriter, index), value)?;
    }
    Ok(())
}
