//! Software pipelining: overlapping the stages of successive trips.
//!
//! In each step of the new loop, the kernel, an op of stage `s` works for the trip that started `s`
//! steps ago: it *lags* by `s`. A value that is used at a greater lag than it is made is carried
//! along, once for each step between. The prologue fills these carried values and the epilogue
//! drains them, so all three are the same walk over the schedule, at different lags.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::{Dependence, EffectKinds, Effects, Interval};
use crate::ir::{Block, Module, Op, OpView, Value, ValueOwner, Values, WalkOrder};
use crate::rewrite::{Builder, EditError, Mapping, Rewriter};
use crate::scf::{self, ForOp};
use crate::transform::copies::{check_growth, empty_loop_like, rebound, stack_buffers, version};
use crate::transform::legality::refuse;
use crate::transform::motion::may_stop;
use crate::transform::number::{Arithmetic, Number};
use crate::transform::trips::Trips;
use crate::transform::{Declined, Legality, Pass, PassOption};

/// The most stages that a schedule for [`software_pipeline`] may have.
pub const MAX_STAGES: u32 = 256;

const STAGES: PassOption<u32> =
    PassOption::new("stages", "2", "the number of stages, of which loads take the first");

pub(super) fn pass() -> Pass {
    let summary = "Issues the loads of each innermost loop ahead of their trip";
    let pass = Pass::new("scf-for-loop-pipelining", summary, |run| {
        let (stages, legality) = (run.option(STAGES), &mut Legality::proven());
        let effects = &mut Effects::new();
        run.each_loop(WalkOrder::Pre, |rewriter, op: ForOp| {
            if op.find::<ForOp>(rewriter).nth(1).is_some() {
                return Err(Declined::NothingToDo("the loop is not innermost"));
            }
            let schedule = early_loads(rewriter, op, stages, effects, legality)?;
            software_pipeline(rewriter, op, &schedule, legality)
        });
        Ok(())
    });
    pass.option(STAGES)
}

/// Overlaps the trips of `op` by a schedule, and returns the new loop; `op` is erased.
///
/// `schedule` lists each op of the body but the yield once, with its stage, in the order in which
/// the new loop runs them. It is checked against the uses of values and, as `legality` asks, the
/// dependences. Where the loop may have too few trips to fill the pipeline, a branch falls back on
/// a copy of it. [`schedule_early_loads`] makes a schedule.
///
/// ```
/// use loopwright::transform::{Legality, schedule_early_loads, software_pipeline};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @f(%m: memref<8xf32>) {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %c8 = arith.constant 8 : index
///        scf.for %i = %c0 to %c8 step %c1 {
///          %x = memref.load %m[%i] : memref<8xf32>
///          vector.print %x : f32
///        }
///        return
///      }",
/// )?;
/// let (op, legality) = (module.find::<ForOp>().next().unwrap(), &mut Legality::proven());
/// let schedule = schedule_early_loads(&module, op, 2, legality)?;
/// software_pipeline(&mut Rewriter::new(&mut module), op, &schedule, legality)?;
/// assert!(module.to_string().contains(
/// "    %0 = memref.load %arg0[%c0] : memref<8xf32>
///     %1 = scf.for %arg1 = %c1 to %c8 step %c1 iter_args(%arg2 = %0) -> (f32) {
///       %2 = memref.load %arg0[%arg1] : memref<8xf32>
///       vector.print %arg2 : f32
///       scf.yield %2 : f32
///     }
///     vector.print %1 : f32"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn software_pipeline(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    schedule: &[(Op, u32)],
    legality: &mut Legality,
) -> Result<ForOp, Declined> {
    let plan = Plan::new(rewriter, op, schedule)?;
    let dependences = legality.dependences(rewriter, op)?;
    let is_broken =
        |of: &&Dependence| !overtaken_sinks(rewriter, op, of, |op| plan.times[&op]).is_empty();
    refuse(rewriter, dependences.iter().find(is_broken))?;

    let arithmetic = Arithmetic::new(rewriter, op);
    let trips = Trips::of(&arithmetic, rewriter, op.bounds(rewriter))?;
    let filling = i128::from(plan.last_stage);
    if trips.count.range.max < filling {
        return Err(Declined::NothingToDo("the loop has too few trips to fill the pipeline"));
    }
    let fills = if filling == 1 {
        trips.runs()
    } else {
        trips.count.constant(filling - 1).less_than(trips.count)
    };
    let with_count = |range| Trips { count: trips.count.within(range), ..trips };
    let long = with_count(Interval::new(filling, trips.count.range.max));

    rewriter.transaction(|rewriter| {
        if fills.known() != Some(1) {
            let condition = fills.emit(&mut rewriter.before(op));
            let (_, copy) = version(rewriter, *op, condition, &mut Mapping::new())?;
            rebound(rewriter, ForOp::wrap(copy), with_count(Interval::new(0, filling - 1)))?;
        }
        let (kernel, results) = plan.emit(&mut rewriter.before(op), long)?;
        rewriter.replace_op(op, &results)?;
        Ok(kernel)
    })
}

/// The step, counted from its trip's first, and then the place in the schedule, at which an op runs.
type Time = (u64, usize);

/// The values of the body at each lag.
type Frame = FxHashMap<(Value, u32), Value>;

/// A schedule in which every value is made before it is used.
struct Plan {
    op: ForOp,
    /// Each op with its stage, and the values of the body that it reads.
    steps: Vec<(Op, u32, Values)>,
    times: FxHashMap<Op, Time>,
    last_stage: u32,
    /// What the kernel carries: values of the body, each at a lag. The iter_args come first.
    carried: Vec<(Value, u32)>,
}

impl Plan {
    fn new(module: &Module, op: ForOp, schedule: &[(Op, u32)]) -> Result<Self, Declined> {
        let body = op.body(module);
        let times = schedule.iter().enumerate().map(|(at, &(op, stage))| (op, (stage.into(), at)));
        let times: FxHashMap<Op, Time> = times.collect();
        let mut ops = body.ops_without_terminator(module);
        if ops.clone().count() != schedule.len() || !ops.all(|op| times.contains_key(&op)) {
            return Err(Declined::IncompleteSchedule);
        }
        let last_stage = schedule.iter().map(|&(_, stage)| stage).max().filter(|&stage| stage > 0);
        let last_stage = last_stage.ok_or(Declined::NothingToDo("the schedule has one stage"))?;
        if last_stage >= MAX_STAGES {
            return Err(Declined::TooManyStages);
        }
        check_growth(module, op, u128::from(last_stage) + 2)?;
        if stack_buffers(module, body.ops(module)).next().is_some() {
            return Err(Declined::Shape("an alloca in the body does not outlive its trip"));
        }
        let steps = schedule.iter().map(|&(op, stage)| (op, stage, reads(module, body, op)));
        let mut plan = Self { op, steps: steps.collect(), times, last_stage, carried: Vec::new() };

        let mut last_lags = IndexMap::<Value, u32, FxBuildHasher>::default();
        let terminator = (*op.yield_op(module), last_stage, op.yielded(module).into());
        for (at, (user, stage, values)) in plan.steps.iter().chain([&terminator]).enumerate() {
            for (value, lag) in values.iter().map(|&value| plan.origin(module, value, *stage)) {
                let Some(&made) = value.defining_op(module).and_then(|op| plan.times.get(&op))
                else {
                    continue;
                };
                if made >= (lag.into(), at) {
                    return Err(Declined::UsedTooEarly(user.location(module)));
                }
                last_lags.entry(value).and_modify(|last| *last = lag.max(*last)).or_insert(lag);
            }
        }
        plan.carried.extend(op.iter_args(module).iter().map(|&iter_arg| (iter_arg, last_stage)));
        for (value, last_lag) in last_lags {
            let stage = value.defining_op(module).map_or(0, |op| plan.times[&op].0 as u32);
            plan.carried.extend((stage + 1..=last_lag).map(|lag| (value, lag)));
        }
        Ok(plan)
    }

    /// What `value` is at `lag`: an iter_arg is what the trip before yielded, as far back as the
    /// oldest trip under way.
    fn origin(&self, module: &Module, mut value: Value, mut lag: u32) -> (Value, u32) {
        while lag < self.last_stage
            && let Some(yielded) = yielded_for(module, self.op, value)
        {
            (value, lag) = (yielded, lag + 1);
        }
        (value, lag)
    }

    /// Builds the prologue, the kernel and the epilogue, for trips that fill the pipeline.
    /// Returns the kernel, and what replaces the results.
    fn emit(&self, b: &mut Builder<'_>, trips: Trips<'_>) -> Result<(ForOp, Values), EditError> {
        let last = self.last_stage;
        let steady = trips.split_after(i128::from(last)).1;
        let frame =
            |values: &[Value]| self.carried.iter().copied().zip(values.iter().copied()).collect();

        // Lags count back from the trip that the kernel starts first.
        let mut prologue = Stretch::new(self, frame(self.op.inits(b)), |lag| {
            trips.value_at(i128::from(last - lag))
        });
        for step in 0..last {
            prologue.run(b, |stage| (stage <= step).then(|| last - (step - stage)));
        }
        let inits: Values =
            self.carried.iter().map(|&(value, lag)| prologue.get(b, value, lag)).collect();

        let kernel = empty_loop_like(b, self.op, steady, &inits)?;
        let (body, variable) = (kernel.body(b), steady.induction_var(kernel.induction_var(b)));
        let behind = |from, lag: u32| -> Number<'_> { from - trips.step * i128::from(lag) };
        let mut step = Stretch::new(self, frame(kernel.iter_args(b)), |lag| behind(variable, lag));
        let inner = &mut b.at_end(body);
        step.run(inner, Some);
        let next: Values =
            self.carried.iter().map(|&(value, lag)| step.get(inner, value, lag - 1)).collect();
        scf::yield_values(inner, &next);

        // Lags count back from the trip after the last.
        let mut epilogue =
            Stretch::new(self, frame(kernel.results(b)), |lag| behind(trips.end(), lag));
        for step in 0..last {
            epilogue.run(b, |stage| (stage > step).then(|| stage - step));
        }
        let iter_args = Values::from_slice(self.op.iter_args(b));
        Ok((kernel, iter_args.into_iter().map(|iter_arg| epilogue.get(b, iter_arg, 0)).collect()))
    }
}

/// The prologue, one step of the kernel, or the epilogue.
struct Stretch<'p, F> {
    plan: &'p Plan,
    frame: Frame,
    /// The induction value at a lag.
    induction: F,
}

impl<'p, 'a, F: Fn(u32) -> Number<'a>> Stretch<'p, F> {
    fn new(plan: &'p Plan, frame: Frame, induction: F) -> Self {
        Self { plan, frame, induction }
    }

    fn get(&mut self, b: &mut Builder<'_>, value: Value, lag: u32) -> Value {
        let (value, lag) = self.plan.origin(b, value, lag);
        if value == self.plan.op.induction_var(b) {
            return *self
                .frame
                .entry((value, lag))
                .or_insert_with(|| (self.induction)(lag).emit(b));
        }
        self.frame.get(&(value, lag)).copied().unwrap_or(value)
    }

    /// Copies the ops of the stages to which `lag_of` gives a lag.
    fn run(&mut self, b: &mut Builder<'_>, lag_of: impl Fn(u32) -> Option<u32>) {
        for (op, stage, values) in &self.plan.steps {
            let Some(lag) = lag_of(*stage) else { continue };
            let mapping = &mut Mapping::new();
            values.iter().for_each(|&value| mapping.insert(value, self.get(b, value, lag)));
            let copy = b.clone_op(*op, mapping);
            let results = op.results(b).iter().zip(copy.results(b));
            self.frame.extend(results.map(|(&old, &new)| ((old, lag), new)));
        }
    }
}

/// The values of `body` that `op`, or an op in it, reads.
fn reads(module: &Module, body: Block, op: Op) -> Values {
    let operands = op.walk(module).flat_map(|op| op.operands(module)).copied();
    operands.filter(|value| value.parent_block(module) == body).collect()
}

/// What `op` yields for `value`, if that is one of its iter_args.
fn yielded_for(module: &Module, op: ForOp, value: Value) -> Option<Value> {
    let is_argument = value.owner(module) == ValueOwner::Block(op.body(module));
    Some(op.yielded(module)[value.position(module).checked_sub(1).filter(|_| is_argument)?])
}

/// The ops of the body of `op` that hold a sink of `dependence`, and would run it before a source.
fn overtaken_sinks(
    module: &Module,
    op: ForOp,
    dependence: &Dependence,
    time: impl Fn(Op) -> Time,
) -> Vec<Op> {
    let in_body = |inner: &Op| op.body(module).ancestor_of(module, *inner);
    let distance = dependence.distances.first().map_or(0, |distance| distance.min.max(0) as u64);
    let mut sources = dependence.sources.iter().filter_map(in_body).peekable();
    let mut latest = None;
    let is_overtaken = |sink: &Op| {
        // Within one trip, only the sources that come earlier in the text count.
        let counts = |source: &Op| {
            dependence.carrier() == Some(0) || source.is_before_in_block(module, *sink)
        };
        while let Some(source) = sources.next_if(counts) {
            latest = latest.max(Some(time(source)));
        }
        let (stage, place) = time(*sink);
        latest > Some((stage + distance, place))
    };
    dependence.sinks.iter().filter_map(in_body).filter(is_overtaken).collect()
}

/// A schedule for [`software_pipeline`] in `stages` stages. The loads that nothing stops, and the ops
/// that they need, are in the first stage; all else is in the last.
pub fn schedule_early_loads(
    module: &Module,
    op: ForOp,
    stages: u32,
    legality: &mut Legality,
) -> Result<Vec<(Op, u32)>, Declined> {
    early_loads(module, op, stages, &mut Effects::new(), legality)
}

fn early_loads(
    module: &Module,
    op: ForOp,
    stages: u32,
    effects: &mut Effects,
    legality: &mut Legality,
) -> Result<Vec<(Op, u32)>, Declined> {
    const NO_LOAD: Declined = Declined::NothingToDo("no load can run ahead of its trip");
    let (body, last_stage) = (op.body(module), stages.checked_sub(1).ok_or(Declined::ZeroFactor)?);
    let ops: Vec<Op> = body.ops_without_terminator(module).collect();
    let is_load =
        |op: &Op| op.regions(module).is_empty() && effects.of_op(module, *op) == EffectKinds::READ;
    let loads: FxHashSet<Op> = ops.iter().copied().filter(is_load).collect();
    // A load may be in bounds only because the program would have ended before it.
    if loads.is_empty() || ops.iter().any(|&op| may_stop(module, op, effects)) {
        return Err(NO_LOAD);
    }

    let mut pending: Vec<Op> = ops.clone();
    pending.retain(|op| !loads.contains(op) && !effects.of_op(module, *op).is_empty());
    let dependences = legality.dependences(module, op)?;
    let mut obstacle = None;
    for dependence in &dependences {
        let time = |op| if loads.contains(&op) { (0, 0) } else { (last_stage.into(), 1) };
        let held_back = overtaken_sinks(module, op, dependence, time);
        obstacle = obstacle.or((!held_back.is_empty()).then_some(dependence));
        pending.extend(held_back);
    }

    // What needs a late op is late, and what an early load needs is early.
    let mut users = FxHashMap::<Value, Vec<Op>>::default();
    ops.iter().for_each(|&op| {
        reads(module, body, op).into_iter().for_each(|v| users.entry(v).or_default().push(op))
    });
    let mut carriers = FxHashMap::<Value, Values>::default();
    op.yielded(module)
        .iter()
        .zip(op.iter_args(module))
        .for_each(|(&y, &arg)| carriers.entry(y).or_default().push(arg));
    let mut late = FxHashSet::default();
    while let Some(op) = pending.pop() {
        let mut values = Values::from_slice(if late.insert(op) { op.results(module) } else { &[] });
        while let Some(value) = values.pop() {
            pending.extend(users.remove(&value).unwrap_or_default());
            values.extend(carriers.remove(&value).unwrap_or_default());
        }
    }
    let mut early: FxHashSet<Op> = loads.difference(&late).copied().collect();
    let mut needed: Vec<Value> = early.iter().flat_map(|&load| reads(module, body, load)).collect();
    let mut seen = FxHashSet::default();
    while let Some(value) = needed.pop() {
        if value.parent_block(module) != body || !seen.insert(value) {
            continue;
        }
        needed.extend(yielded_for(module, op, value));
        if let Some(definition) = value.defining_op(module).filter(|&op| early.insert(op)) {
            needed.extend(reads(module, body, definition));
        }
    }
    if early.is_empty() {
        refuse(module, obstacle)?;
        return Err(NO_LOAD);
    }
    let mut schedule: Vec<_> =
        ops.iter().map(|op| (*op, if early.contains(op) { 0 } else { last_stage })).collect();
    schedule.sort_by_key(|&(_, stage)| stage);
    Ok(schedule)
}
