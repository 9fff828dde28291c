//! Every dependence that the interpreter sees is one that the analysis reports.

use std::collections::HashMap;

use arbitrary::Unstructured;
use loopwright::Module;
use loopwright::analysis::{Dependence, DependenceKind, Distance, Footprints, dependences};
use loopwright::interp::{Access, AccessKind, Interpreter, Iteration, Memory, Options};
use loopwright::ir::Op;
use loopwright::scf::{ForOp, ParallelOp};

use super::{below, nests};

/// Each access is compared with the first to its cell, and with this many before it.
const RECENT: usize = 6;

/// Returns how many pairs of accesses it found reported.
pub fn run(bytes: &[u8]) -> usize {
    let bytes = &mut Unstructured::new(bytes);
    let module = match below(bytes, 4) {
        0 => loopwright::generate::from_bytes(bytes.peek_bytes(bytes.len()).unwrap_or_default()),
        _ => loopwright::parse(&nests::program(bytes)).expect("the nest is valid"),
    };
    assert_reported(&module)
}

/// Runs `@main`, and checks each loop of `@kernel` against the trace.
pub fn assert_reported(module: &Module) -> usize {
    let options = Options { record_accesses: true, ..Options::default() };
    let mut interpreter = Interpreter::new(module, options);
    let [main, kernel] = ["main", "kernel"].map(|name| interpreter.function(name).expect(name));
    let run = interpreter.run(main, &[], Memory::default());
    run.outcome.unwrap_or_else(|stop| panic!("{stop}\n{module}"));

    let is_loop = |op: &Op| op.is::<ForOp>(module) || op.is::<ParallelOp>(module);
    let mut pairs = 0;
    for root in kernel.walk(module).filter(is_loop) {
        let Ok(reported) = dependences(module, root, &mut Footprints::new()) else { continue };
        let mut cells = HashMap::<_, Vec<(&Access, &[Iteration])>>::new();
        for access in &run.accesses {
            let Some(start) = access.iterations.iter().position(|of| of.op == root) else {
                continue;
            };
            let later = (access, &access.iterations[start..]);
            let history = cells.entry((later.1[0].entry, access.buffer, access.cell)).or_default();
            for &earlier in history.iter().rev().take(RECENT).chain(history.first()) {
                let pair = Pair { module, root, ends: [earlier, later] };
                if pair.is_dependence() {
                    let is_reported =
                        reported.iter().any(|dependence| pair.is_instance(dependence));
                    assert!(is_reported, "{earlier:?}\n{later:?}\n{reported:?}\n{module}");
                    pairs += 1;
                }
            }
            history.push(later);
        }
    }
    pairs
}

/// Two accesses to one cell in one run of `root`, each with its iterations from `root` inward.
struct Pair<'a> {
    module: &'a Module,
    root: Op,
    ends: [(&'a Access, &'a [Iteration]); 2],
}

impl Pair<'_> {
    /// Two accesses of one op or call on one trip are that op's own affair.
    fn is_dependence(&self) -> bool {
        let inside = |op| self.root.is_ancestor(self.module, op);
        let [first, second] = self.ends.map(|(access, iterations)| {
            let own = iterations.iter().take_while(|of| inside(of.op));
            (
                Some(access.op).filter(|&op| inside(op)),
                own.map(|of| (of.op, of.induction)).collect::<Vec<_>>(),
            )
        });
        first != second && self.ends.iter().any(|(access, _)| access.kind != AccessKind::Read)
    }

    fn is_instance(&self, dependence: &Dependence) -> bool {
        let (module, [(source, from), (sink, to)]) = (self.module, self.ends);
        let holds = |ops: &[Op], access: &Access| match self.root.is_ancestor(module, access.op) {
            true => ops.contains(&access.op),
            false => ops.iter().any(|op| op.name(module).starts_with("func.call")),
        };
        let writes = [source, sink].map(|access| access.kind != AccessKind::Read);
        let is_of_kind = match dependence.kind {
            DependenceKind::Flow => writes[0] && sink.kind != AccessKind::Write,
            DependenceKind::Anti => source.kind != AccessKind::Write && writes[1],
            DependenceKind::Output => writes == [true, true],
        };
        let mut loops = dependence.distances.iter().zip(from.iter().zip(to));
        is_of_kind
            && holds(&dependence.sources, source)
            && holds(&dependence.sinks, sink)
            && loops.all(|(&distance, (from, to))| self.allows(distance, from, to))
    }

    fn allows(&self, distance: Distance, from: &Iteration, to: &Iteration) -> bool {
        let bounds = from.op.downcast::<ForOp>(self.module).map(|op| op.bounds(self.module));
        let ty = bounds.and_then(|bounds| bounds.induction_type(self.module));
        let read = |of: &Iteration| ty.map_or(of.induction.into(), |ty| ty.read(of.induction));
        let difference: i128 = read(to) - read(from);
        match bounds.and_then(|bounds| bounds.constant_step(self.module)) {
            Some(step) => distance
                .contains((difference.signum() * ((difference.abs() + step - 1) / step)) as i64),
            None => (distance.min.signum()..=distance.max.signum())
                .contains(&(difference.signum() as i64)),
        }
    }
}
