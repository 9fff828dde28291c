//! Distribution: a loop falls into one loop for each group of statements that belong together.
//!
//! A statement is an op of the body that must run once. The other ops only compute, from what the
//! loop never changes, and are copied into each loop that needs them. Statements stay together
//! where a value links them, or where each depends on the other.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Dependence;
use crate::ir::{Effect, Module, Op, Value, ValueOwner, Values, WalkOrder};
use crate::rewrite::{Mapping, Rewriter};
use crate::scf::{self, ForOp};
use crate::transform::copies::keep_details;
use crate::transform::legality::refuse;
use crate::transform::{Declined, Legality, Pass};

/// How many times over the new loops may hold the ops of the old body.
const MAX_GROWTH: usize = 16;
/// The most ops of a loop that is looked at ahead of its dependences, which refuse a deep nest sooner.
const MAX_SCREENED: usize = 256;

pub(super) fn pass() -> Pass {
    let summary = "Splits each loop into as many loops as its dependences allow";
    Pass::new("scf-for-loop-distribution", summary, |run| {
        let legality = &mut Legality::proven();
        run.each_loop(WalkOrder::Post, |rewriter, op| distribute(rewriter, op, legality));
        Ok(())
    })
}

/// Splits `op` into as many loops as its dependences allow, and returns them in order.
///
/// Arithmetic, and loads of what the loop does not write, are repeated where they are needed. For a
/// caller who vouches, only values hold statements together.
///
/// ```
/// use loopwright::transform::{Legality, distribute};
/// use loopwright::{Rewriter, scf::ForOp};
///
/// let mut module = loopwright::parse(
///     "func.func @fill_and_sum(%a: memref<?xi32>, %n: index, %x: i32) -> i32 {
///        %c0 = arith.constant 0 : index
///        %c1 = arith.constant 1 : index
///        %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %x) -> i32 {
///          memref.store %x, %a[%i] : memref<?xi32>
///          %item = memref.load %a[%i] : memref<?xi32>
///          %next = arith.addi %acc, %item : i32
///          scf.yield %next : i32
///        }
///        return %sum : i32
///      }",
/// )?;
/// let op = module.find::<ForOp>().next().unwrap();
/// distribute(&mut Rewriter::new(&mut module), op, &mut Legality::proven())?;
/// assert!(module.to_string().contains(
///     "
///     scf.for %arg3 = %c0 to %arg1 step %c1 {
///       memref.store %arg2, %arg0[%arg3] : memref<?xi32>
///     }
///     %0 = scf.for %arg3 = %c0 to %arg1 step %c1 iter_args(%arg4 = %arg2) -> (i32) {
///       %1 = memref.load %arg0[%arg3] : memref<?xi32>
///       %2 = arith.addi %arg4, %1 : i32
///       scf.yield %2 : i32
///     }"
/// ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn distribute(
    rewriter: &mut Rewriter<'_>,
    op: ForOp,
    legality: &mut Legality,
) -> Result<Vec<ForOp>, Declined> {
    const ONE: Declined = Declined::NothingToDo("the body is one statement");
    let Some(_) = op.body(rewriter).ops(rewriter).nth(2) else { return Err(ONE) };
    // Dependences only hold more together, and cost far more to find.
    let is_small = op.walk(rewriter).nth(MAX_SCREENED).is_none();
    if is_small && Body::new(rewriter, op, &[], legality.is_vouched).groups().len() < 2 {
        return Err(ONE);
    }
    let dependences = legality.dependences(rewriter, op)?;
    let mut body = Body::new(rewriter, op, &dependences, legality.is_vouched);
    if body.groups().len() < 2 {
        return Err(ONE);
    }
    dependences.iter().for_each(|dependence| body.order(rewriter, dependence));
    let groups = body.groups();
    if groups.len() < 2 {
        refuse(rewriter, dependences.iter().find(|of| body.runs_backward(rewriter, of)))?;
        refuse(rewriter, dependences.first())?;
    }
    let parts = body.complete(groups)?;

    let mut results = Values::from_slice(op.inits(rewriter));
    let mut loops = Vec::with_capacity(parts.len());
    for part in parts {
        let (ops, carried) = part.split_at(part.partition_point(|&node| node < body.ops.len()));
        let carried = carried.iter().map(|node| node - body.ops.len());
        let pick = |all: &[Value]| carried.clone().map(|index| all[index]).collect::<Values>();
        let [inits, arguments, yielded] =
            [op.inits(rewriter), op.iter_args(rewriter), op.yielded(rewriter)].map(pick);
        let (bounds, variable) = (op.bounds(rewriter), op.induction_var(rewriter));
        let new = scf::for_loop(&mut rewriter.before(op), bounds, &inits, |b, counter, values| {
            let mapping = &mut Mapping::new();
            mapping.insert(variable, counter);
            mapping.insert_all(&arguments, values);
            ops.iter().for_each(|&node| _ = b.clone_op(body.ops[node], mapping));
            mapping.lookup_all(&yielded)
        });
        keep_details(rewriter, *op, *new)?;
        carried.zip(new.results(rewriter)).for_each(|(index, &result)| results[index] = result);
        loops.push(new);
    }
    rewriter.replace_op(op, &results)?;
    Ok(loops)
}

/// A graph whose nodes are the ops of the body, then its iter_args, then relays for many edges.
struct Body {
    op: ForOp,
    ops: Vec<Op>,
    nodes: FxHashMap<Op, usize>,
    /// For each op and iter_arg, whether it must be in exactly one loop.
    is_statement: Vec<bool>,
    /// For each op and iter_arg, the nodes that it uses and that may be copied.
    inputs: Vec<Vec<usize>>,
    /// For each node, those that must be in the same loop or an earlier one.
    earlier: Vec<Vec<usize>>,
}

impl Body {
    fn new(module: &Module, op: ForOp, dependences: &[Dependence], is_vouched: bool) -> Self {
        let block = op.body(module);
        let ops: Vec<Op> = block.ops_without_terminator(module).collect();
        let nodes: FxHashMap<Op, usize> = ops.iter().copied().zip(0..).collect();
        let count = ops.len() + op.inits(module).len();
        let mut groups = FxHashSet::default();
        let ends = dependences.iter().flat_map(|of| [&of.sources, &of.sinks]);
        let dependent: FxHashSet<Op> = ends
            .filter(|ops| groups.insert(ops.as_ptr()))
            .flat_map(|ops| ops.iter().copied())
            .collect();
        let node_of = |value: &Value| match value.owner(module) {
            ValueOwner::Op(op) => nodes.get(&op).copied(),
            ValueOwner::Block(owner) => {
                let index = value.position(module).checked_sub(1).filter(|_| owner == block);
                index.map(|index| ops.len() + index)
            }
        };
        let mut is_statement = vec![true; count];
        let (mut inputs, mut earlier) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for node in 0..count {
            let used: Vec<usize> = match ops.get(node) {
                Some(op) => {
                    op.walk(module).flat_map(|op| op.operands(module)).filter_map(node_of).collect()
                }
                None => node_of(&op.yielded(module)[node - ops.len()]).into_iter().collect(),
            };
            let may_repeat = |op: &Op| {
                let is_harmless = |effect| matches!(effect, Effect::Read(_)) && !is_vouched;
                op.regions(module).is_empty()
                    && op.own_effects(module).into_iter().all(is_harmless)
                    && !dependent.contains(op)
            };
            is_statement[node] = !ops.get(node).is_some_and(may_repeat)
                || used.iter().any(|&used| is_statement[used]);
            for used in used {
                if is_statement[used] {
                    earlier[node].push(used);
                    earlier[used].push(node);
                } else {
                    inputs[node].push(used);
                }
            }
        }
        Self { op, ops, nodes, is_statement, inputs, earlier }
    }

    fn node(&self, module: &Module, access: Op) -> usize {
        self.nodes[&self.op.body(module).ancestor_of(module, access).expect("it is in the loop")]
    }

    /// Keeps each sink behind its sources, through a chain of relays that stands for their prefixes.
    fn order(&mut self, module: &Module, dependence: &Dependence) {
        let is_carried = match dependence.carrier() {
            Some(1..) => return,
            carrier => carrier.is_some(),
        };
        let sources: Vec<usize> =
            dependence.sources.iter().map(|&op| self.node(module, op)).collect();
        let relays = self.earlier.len();
        for (at, &source) in sources.iter().enumerate() {
            self.earlier.push(vec![source, relays + at.saturating_sub(1)]);
        }
        for &sink in &*dependence.sinks {
            let sink = self.node(module, sink);
            let before = sources.partition_point(|&source| is_carried || source < sink);
            self.earlier[sink].extend(before.checked_sub(1).map(|last| relays + last));
        }
    }

    fn runs_backward(&self, module: &Module, dependence: &Dependence) -> bool {
        let Dependence { sources, sinks, .. } = dependence;
        dependence.carrier() == Some(0)
            && self.node(module, sinks[0]) < self.node(module, sources[sources.len() - 1])
    }

    /// The statements of each strongly connected component, after those that it must follow and
    /// otherwise in the order of the text. This is Gabow's path-based search.
    fn groups(&self) -> Vec<Vec<usize>> {
        const DONE: usize = usize::MAX;
        let is_statement = |node: &usize| self.is_statement.get(*node) == Some(&true);
        let mut heights = vec![None; self.earlier.len()];
        let (mut groups, mut open, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let mut path = Vec::new();
        let mut roots = (0..self.is_statement.len()).filter(is_statement);
        loop {
            let next = match path.last_mut() {
                None => roots.next(),
                Some((_, edges)) => Iterator::next(edges),
            };
            match next.map(|node| (node, heights[node])) {
                Some((node, None)) => {
                    heights[node] = Some(open.len());
                    starts.push(open.len());
                    open.push(node);
                    path.push((node, self.earlier[node].iter().copied()));
                }
                Some((_, Some(height))) => {
                    while starts.pop_if(|start| *start > height).is_some() {}
                }
                None => {
                    let Some((node, _)) = path.pop() else { return groups };
                    if let Some(start) = starts.pop_if(|start| Some(*start) == heights[node]) {
                        open[start..].iter().for_each(|&member| heights[member] = Some(DONE));
                        let group: Vec<usize> = open.drain(start..).filter(is_statement).collect();
                        groups.extend((!group.is_empty()).then_some(group));
                    }
                }
            }
        }
    }

    /// Each group with the ops that it needs a copy of, in order.
    fn complete(&self, mut groups: Vec<Vec<usize>>) -> Result<Vec<Vec<usize>>, Declined> {
        let (mut last_needed_by, mut total) = (vec![None; self.inputs.len()], 0);
        for (number, group) in groups.iter_mut().enumerate() {
            let mut done = 0;
            while let Some(&node) = group.get(done) {
                let is_new =
                    |&&input: &&usize| last_needed_by[input].replace(number) != Some(number);
                group.extend(self.inputs[node].iter().filter(is_new));
                done += 1;
            }
            total += done;
            if total > MAX_GROWTH * self.inputs.len() {
                return Err(Declined::NothingToDo("the statements share most of their work"));
            }
            group.sort_unstable();
        }
        Ok(groups)
    }
}
