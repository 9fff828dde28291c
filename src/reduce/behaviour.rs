//! What running a program shows: whether it is well defined, and which values it computes.

use rustc_hash::FxHashMap;

use super::flaws::flaws;
use crate::check::{self, Entry, FunctionReport, Verdict};
use crate::dialect::func::{FuncOp, ReturnOp, Visibility};
use crate::dialect::vector;
use crate::interp::{Datum, Interpreter, Memory, Options, Run};
use crate::ir::{InsertPoint, Location, Module, Value};
use crate::rewrite::Builder;

/// The most steps that the first run of `@main` gets.
const FUEL: u64 = 10_000_000;

/// How well defined the first program is. Its reductions must be no less so.
pub(super) struct Behaviour {
    runs: Runs,
    flaws: [bool; 2],
}

impl Behaviour {
    pub(super) fn of(module: &Module) -> Self {
        Self { runs: Runs::of(module), flaws: flaws(module) }
    }

    pub(super) fn is_kept_by(&self, candidate: &Module) -> bool {
        let mut pairs = self.flaws.into_iter().zip(flaws(candidate));
        pairs.all(|(had, has)| had || !has) && self.runs.is_kept_by(candidate)
    }
}

enum Runs {
    /// `@main()` returns, within this many steps, and no poison.
    Returns { steps: u64, has_results: bool },
    /// Each of its functions returns on some of the inputs that `check` picks.
    Checkable,
    /// Nothing is known, so reductions need only be valid.
    Unknown,
}

/// Runs `@main()`, if there is one.
pub(crate) fn run_main(module: &Module, fuel: u64, detect_races: bool) -> Option<Run> {
    let mut interpreter = Interpreter::new(module, Options { detect_races, ..Options::default() });
    interpreter.limits.fuel = fuel;
    interpreter.limits.trace = 16 << 20;
    let main = interpreter.function("main")?;
    let takes_nothing = main.regions(module).first()?.entry(module)?.arguments(module).is_empty();
    takes_nothing.then(|| interpreter.run(main, &[], Memory::default()))
}

fn is_checkable(module: &Module) -> bool {
    let returns_nothing = module.find::<ReturnOp>().all(|exit| exit.operands(module).is_empty());
    let is_defined = |function: &FunctionReport| match &function.verdict {
        Verdict::Unchecked(reason) => returns_nothing && reason.contains("can be observed"),
        verdict => *verdict == Verdict::Passed,
    };
    let are_defined = |entries| {
        let options = check::Options { entries, inputs: 8, fuel: FUEL / 10, ..Default::default() };
        check::compare(module, module, &options)
            .is_ok_and(|report| report.functions.iter().all(is_defined))
    };
    // Functions that never return are slow to check, and of many, the first few will tell.
    let functions = module.body().ops(module).filter_map(|op| op.downcast::<FuncOp>(module));
    let public = functions
        .filter(|it| it.visibility(module) == Visibility::Public && !it.is_declaration(module));
    let names: Vec<_> = public.map(|function| function.sym_name(module)).collect();
    let entry = |name: &&str| Entry { before: (*name).into(), after: (*name).into() };
    let mut samples = [1, 16].into_iter().filter(|count| 4 * count < names.len());
    samples.all(|count| are_defined(names[..count].iter().map(entry).collect()))
        && are_defined(Vec::new())
}

impl Runs {
    fn of(module: &Module) -> Self {
        Self::of_main(module, FUEL)
            .unwrap_or_else(|| if is_checkable(module) { Self::Checkable } else { Self::Unknown })
    }

    fn of_main(module: &Module, fuel: u64) -> Option<Self> {
        let run = run_main(module, fuel, true)?;
        let results = run.outcome.ok().filter(|results| !results.contains(&Datum::Poison))?;
        Some(Self::Returns { steps: run.steps, has_results: !results.is_empty() })
    }

    fn is_kept_by(&self, candidate: &Module) -> bool {
        match *self {
            Self::Returns { steps, has_results } => matches!(
                Self::of_main(candidate, 2 * steps + 10_000),
                Some(Self::Returns { has_results: still, .. }) if still || !has_results
            ),
            Self::Checkable => is_checkable(candidate),
            Self::Unknown => true,
        }
    }
}

/// The bits that each of the scalar `values` holds first and last while `@main` runs.
pub(super) fn observe(module: &Module, values: &[Value]) -> FxHashMap<Value, [u64; 2]> {
    let mut probed = module.clone();
    let mut probes = FxHashMap::default();
    for &value in values {
        let start = InsertPoint::Start(value.parent_block(module));
        let point = value.defining_op(module).map_or(start, InsertPoint::After);
        probes.insert(
            *vector::print(&mut Builder::new(&mut probed, point, Location::UNKNOWN), value),
            value,
        );
    }
    let mut seen = FxHashMap::default();
    let run = probed.verify().ok().and_then(|()| run_main(&probed, FUEL / 10, false));
    for event in run.into_iter().flat_map(|run| run.events) {
        if let (Some(&value), [Datum::Scalar(bits)]) = (probes.get(&event.op), &event.operands[..])
        {
            seen.entry(value).or_insert([*bits; 2])[1] = *bits;
        }
    }
    seen
}
