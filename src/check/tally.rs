//! What the trials of one function add up to.

use rustc_hash::FxHashSet;

use super::pairing::{Pair, blocks, defines};
use super::report::Objection;
use super::trial::{Doubt, Outcome, Trial};
use super::{Counterexample, FunctionReport, Remedy, Side, Unreached, Verdict, explain};
use crate::dialect::scf::{ForOp, ForallOp, ParallelOp, WhileOp};
use crate::interp::{Fault, Looseness};
use crate::ir::{Block, Module, Op};

pub(super) struct Tally<'m> {
    modules: [&'m Module; 2],
    pub(super) inputs: usize,
    pub(super) conclusive: usize,
    /// The blocks that conclusive inputs ran, on each side.
    reached: [FxHashSet<Block>; 2],
    /// The functions among them, in the order in which they were first entered.
    functions: [Vec<Op>; 2],
    /// The blocks of the first module on which exact runs agreed.
    reached_exactly: FxHashSet<Block>,
    /// The blocks of the runs that differed, perhaps through rounding, and the first such doubt.
    rounded: Option<(FxHashSet<Block>, Doubt)>,
    /// The first of the doubts that best explain why there is no pass.
    doubt: Option<(Weight, Doubt)>,
    /// The first doubt, other than undefined behaviour, of a run that entered a loop.
    loop_doubt: Option<Objection>,
    /// The ways in which a second run was loose and the first was not.
    loosened: Looseness,
}

/// How much a doubt says, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    /// The input was too large.
    Excess,
    /// Undefined behaviour most often says that an input was badly chosen.
    Undefined,
    Unobserved,
    Limit,
    Unsupported,
    /// The programs may well differ, and no other input makes up for that.
    Veto,
}

fn is_loop_body(module: &Module, block: Block) -> bool {
    let op = block.parent_op(module);
    op.is::<ForOp>(module)
        || op.is::<ParallelOp>(module)
        || op.is::<ForallOp>(module)
        || (op.is::<WhileOp>(module) && block.parent_region(module).position(module) == 1)
}

impl Doubt {
    pub(super) fn is_undefined(&self) -> bool {
        matches!(self, Self::Stopped(_, stop) if matches!(stop.fault, Fault::Undefined(_)))
    }

    fn weight(&self, is_modest: bool) -> Weight {
        match self {
            Self::Loose(..) | Self::Stopped(Side::After, _) => Weight::Veto,
            Self::Stopped(_, stop) => match stop.fault {
                Fault::Undefined(_) => Weight::Undefined,
                Fault::Limit(_) if is_modest => Weight::Limit,
                Fault::Limit(_) => Weight::Excess,
                Fault::Unsupported(_) => Weight::Unsupported,
            },
            Self::Unmade(_) => Weight::Excess,
            Self::Unobserved => Weight::Unobserved,
            Self::Unpaired => Weight::Limit,
        }
    }
}

impl<'m> Tally<'m> {
    pub(super) fn new(modules: [&'m Module; 2]) -> Self {
        Self {
            modules,
            inputs: 0,
            conclusive: 0,
            reached: Default::default(),
            functions: Default::default(),
            reached_exactly: FxHashSet::default(),
            rounded: None,
            doubt: None,
            loop_doubt: None,
            loosened: Looseness::empty(),
        }
    }

    /// Whether `trial` ran a block that no conclusive input has, or there is no such input.
    pub(super) fn is_new(&self, trial: &Trial) -> bool {
        let is_new = |(ran, known): (&Vec<Block>, &FxHashSet<Block>)| {
            ran.iter().any(|it| !known.contains(it))
        };
        self.conclusive == 0 || trial.blocks.iter().zip(&self.reached).any(is_new)
    }

    /// Whether a difference may be due to rounding, and exact runs have not yet cleared its code.
    pub(super) fn doubts_rounding(&self) -> bool {
        self.rounded.as_ref().is_some_and(|(ran, _)| !ran.is_subset(&self.reached_exactly))
    }

    /// Counts a trial that found no firm difference, on an input that is modest or not.
    pub(super) fn add(&mut self, trial: Trial, is_modest: bool) {
        self.inputs += 1;
        let Outcome::Doubt(doubt) = trial.outcome else { return self.add_agreement(&trial) };
        let (module, weight) = (self.modules[0], doubt.weight(is_modest));
        if self.loop_doubt.is_none()
            && matches!(doubt, Doubt::Stopped(..) if !doubt.is_undefined())
            && trial.blocks[0].iter().any(|&block| is_loop_body(module, block))
        {
            self.loop_doubt = Some(explain::doubt(self.modules, &doubt));
        }
        match doubt {
            Doubt::Loose(looseness, _) if !looseness.contains(Looseness::ORDER) => {
                let (ran, _) = self.rounded.get_or_insert((FxHashSet::default(), doubt));
                ran.extend(&trial.blocks[0]);
            }
            _ if self.doubt.as_ref().is_some_and(|&(known, _)| known >= weight) => {}
            _ => self.doubt = Some((weight, doubt)),
        }
    }

    fn add_agreement(&mut self, trial: &Trial) {
        self.conclusive += 1;
        for (side, module) in self.modules.into_iter().enumerate() {
            for &block in &trial.blocks[side] {
                let op = block.parent_op(module);
                if self.reached[side].insert(block) && block.is_entry(module) && defines(module, op)
                {
                    self.functions[side].push(op);
                }
            }
        }
        if trial.is_exact {
            self.reached_exactly.extend(&trial.blocks[0]);
        }
        let [before, after] = trial.looseness;
        let floats = Looseness::FAST_MATH | Looseness::FLOAT_ORDER;
        self.loosened |= after - before - if before.intersects(floats) { floats } else { before };
    }

    /// The outermost blocks that do something and never ran, in the functions that did.
    fn unreached(&self, side: Side) -> impl Iterator<Item = Block> {
        let (module, reached) = (self.modules[side as usize], &self.reached[side as usize]);
        let holders = self.functions[side as usize].iter().flat_map(move |&function| {
            let has_run = move |op: &Op| {
                let is_inner = op.parent_block(module).is_some_and(|it| reached.contains(&it));
                *op == function || (is_inner && !defines(module, *op))
            };
            function.walk(module).filter(|op| !op.regions(module).is_empty()).filter(has_run)
        });
        holders.flat_map(|op| blocks(module, op)).filter(move |block| {
            let is_idle = |op: Op| op.next(module).is_none() && op.operands(module).is_empty();
            !reached.contains(block) && !block.first_op(module).is_none_or(is_idle)
        })
    }

    /// Whether more inputs may yet turn this into a pass, or into one that covers more.
    pub(super) fn wants_more(&self) -> bool {
        self.conclusive == 0
            || self.doubts_rounding()
            || Side::BOTH.iter().any(|&side| self.unreached(side).next().is_some())
    }

    fn place(&self, side: Side, block: Block) -> Unreached {
        let module = self.modules[side as usize];
        let op = block.parent_op(module);
        let place = match block.first_op(module) {
            Some(first) if !block.is_entry(module) => {
                format!("the block that starts with {}", explain::op_at(module, first))
            }
            _ if op.regions(module).len() == 1 => {
                format!("the body of {}", explain::op_at(module, op))
            }
            _ => {
                let region = block.parent_region(module).position(module);
                let part = match op.name(module) {
                    "scf.if" => ["the 'then' branch", "the 'else' branch"][region].into(),
                    "scf.while" => "the body".into(),
                    _ => format!("region {region}"),
                };
                format!("{part} of {}", explain::op_at(module, op))
            }
        };
        Unreached { side, place }
    }

    fn objection(&self) -> Option<Objection> {
        let explain = |doubt| explain::doubt(self.modules, doubt);
        let ran_loop = || self.reached[0].iter().any(|&block| is_loop_body(self.modules[0], block));
        match (&self.doubt, &self.rounded) {
            (Some((Weight::Veto, doubt)), _) => Some(explain(doubt)),
            (_, Some((_, doubt))) if self.doubts_rounding() => Some(explain(doubt)),
            (Some((_, doubt)), _) if self.conclusive == 0 => Some(explain(doubt)),
            _ if self.conclusive == 0 => Some("no input was tried".to_owned().into()),
            // Agreement only where every loop is empty says nothing of a pass on loops.
            _ => self.loop_doubt.clone().filter(|_| !ran_loop()),
        }
    }

    pub(super) fn report(&self, pair: &Pair, found: Option<Counterexample>) -> FunctionReport {
        let name = &pair.names[0];
        let mut report = match (found, self.objection()) {
            (Some(found), _) => FunctionReport::new(name, Verdict::Differs(Box::new(found))),
            (None, Some(objection)) => FunctionReport::unchecked(name, objection),
            (None, None) => FunctionReport::new(name, Verdict::Passed),
        };
        (report.inputs, report.conclusive) = (self.inputs, self.conclusive);
        if pair.parameters.is_empty() {
            report.remedy.take_if(|remedy| *remedy == Remedy::Arguments);
        }
        if report.verdict != Verdict::Passed {
            return report;
        }
        for side in Side::BOTH {
            report.unreached.extend(self.unreached(side).map(|block| self.place(side, block)));
        }
        if let Some((weight, doubt)) = &self.doubt
            && (*weight == Weight::Unsupported || !report.unreached.is_empty())
        {
            let Objection { reason, .. } = explain::doubt(self.modules, doubt);
            report.notes.push(format!("on other inputs: {reason}"));
        }
        if self.rounded.is_some() {
            report.notes.push("the floats agree only where nothing is rounded".into());
        }
        if !self.loosened.is_empty() {
            let note = "only the second program depends on fast-math or on a parallel loop's order";
            report.notes.push(note.into());
        }
        report
    }
}
