//! What the trials of one function add up to.

use rustc_hash::FxHashSet;

use super::pairing::{Pair, blocks};
use super::trial::{Doubt, Outcome, Trial};
use super::{FunctionReport, Side, Unreached, Verdict, explain};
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
    /// The doubt that best explains why there is no pass.
    doubt: Option<Doubt>,
    /// Whether that doubt stands whatever other inputs show.
    is_vetoed: bool,
    /// The first doubt, other than undefined behaviour, of a run that entered a loop.
    loop_doubt: Option<String>,
    /// The ways in which a second run was loose and the first was not.
    loosened: Looseness,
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

    /// Undefined behaviour most often says that an input was badly chosen, and so says least.
    fn weight(&self) -> u8 {
        match self {
            _ if self.is_undefined() => 1,
            Self::Unmade(_) => 0,
            Self::Stopped(_, stop) if matches!(stop.fault, Fault::Unsupported(_)) => 4,
            Self::Unobserved => 2,
            _ => 3,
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
            is_vetoed: false,
            loop_doubt: None,
            loosened: Looseness::empty(),
        }
    }

    /// Whether `trial` ran a block that no conclusive input has.
    pub(super) fn is_new(&self, trial: &Trial) -> bool {
        let is_new = |(ran, known): (&Vec<Block>, &FxHashSet<Block>)| {
            ran.iter().any(|it| !known.contains(it))
        };
        trial.blocks.iter().zip(&self.reached).any(is_new)
    }

    /// Whether a difference may be due to rounding, and exact runs have not yet cleared its code.
    pub(super) fn doubts_rounding(&self) -> bool {
        self.rounded.as_ref().is_some_and(|(ran, _)| !ran.is_subset(&self.reached_exactly))
    }

    /// Counts a trial that found no firm difference.
    pub(super) fn add(&mut self, trial: Trial) {
        self.inputs += 1;
        let Outcome::Doubt(doubt) = trial.outcome else { return self.add_agreement(&trial) };
        let module = self.modules[0];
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
            _ if self.is_vetoed => {}
            // Here the programs may well differ, and no other input makes up for that.
            Doubt::Loose(..) | Doubt::Stopped(Side::After, _) => {
                (self.doubt, self.is_vetoed) = (Some(doubt), true);
            }
            _ if self.doubt.as_ref().is_some_and(|known| known.weight() >= doubt.weight()) => {}
            _ => self.doubt = Some(doubt),
        }
    }

    fn add_agreement(&mut self, trial: &Trial) {
        self.conclusive += 1;
        for (side, module) in self.modules.into_iter().enumerate() {
            self.reached[side].reserve(trial.blocks[side].len());
            for &block in &trial.blocks[side] {
                let op = block.parent_op(module);
                if self.reached[side].insert(block)
                    && block.is_entry(module)
                    && op.parent_block(module).is_none_or(|outer| {
                        op.symbol_name(module).is_some() || !self.reached[side].contains(&outer)
                    })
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
                *op == function
                    || (is_inner
                        && op.symbol_name(module).is_none()
                        && !op.has_traits(module, crate::ir::Traits::SYMBOL_TABLE))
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

    fn objection(&self) -> Option<String> {
        let explain = |doubt| explain::doubt(self.modules, doubt);
        let ran_loop = || self.reached[0].iter().any(|&block| is_loop_body(self.modules[0], block));
        match (&self.doubt, &self.rounded) {
            (Some(doubt), _) if self.is_vetoed => Some(explain(doubt)),
            (_, Some((_, doubt))) if self.doubts_rounding() => Some(explain(doubt)),
            (Some(doubt), _) if self.conclusive == 0 => Some(explain(doubt)),
            _ if self.conclusive == 0 => Some("no input was tried".into()),
            // Agreement only where every loop is empty says nothing of a pass on loops.
            _ => self.loop_doubt.clone().filter(|_| !ran_loop()),
        }
    }

    pub(super) fn report(&self, pair: &Pair, verdict: Option<Verdict>) -> FunctionReport {
        let verdict = verdict.or_else(|| self.objection().map(Verdict::Unchecked));
        let mut report = FunctionReport::new(&pair.names[0], verdict.unwrap_or(Verdict::Passed));
        (report.inputs, report.conclusive) = (self.inputs, self.conclusive);
        if report.verdict != Verdict::Passed {
            return report;
        }
        for side in Side::BOTH {
            report.unreached.extend(self.unreached(side).map(|block| self.place(side, block)));
        }
        let is_telling = |doubt: &&Doubt| doubt.weight() == 4 || !report.unreached.is_empty();
        if let Some(doubt) = self.doubt.as_ref().filter(is_telling) {
            report.notes.push(format!("on other inputs: {}", explain::doubt(self.modules, doubt)));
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
