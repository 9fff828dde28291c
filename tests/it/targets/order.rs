//! The passes that reorder trips keep what a nest computes, and add no race.

use arbitrary::Unstructured;
use loopwright::Module;
use loopwright::interp::{Datum, Interpreter, Memory, Options};
use loopwright::transform::{Passes, Pipeline};

use super::{below, nests, pick};

/// Each pass with the options that it is tried with.
pub const PASSES: &[(&str, &[&str])] = &[
    (
        "scf-for-loop-interchange",
        &["order=1,0", "order=1,0", "order=2,0,1", "order=1,2,0", "order=2,1,0"],
    ),
    (
        "scf-for-loop-tiling",
        &["sizes=2,2", "sizes=3,2,2", "sizes=0,3", "sizes=1,2", "sizes=2,0,2", "sizes=4"],
    ),
    ("scf-for-loop-unroll-and-jam", &["factor=2", "factor=3", "factor=7"]),
    ("scf-for-loop-fusion", &[""]),
    ("scf-for-loop-distribution", &[""]),
    ("scf-for-to-parallel", &[""]),
    ("scf-parallel-loop-fusion", &[""]),
];

/// Returns how often each of [`PASSES`] fired.
pub fn run(bytes: &[u8]) -> [usize; PASSES.len()] {
    let bytes = &mut Unstructured::new(bytes);
    let (first, is_sequence) = (below(bytes, PASSES.len()), below(bytes, 2) == 0);
    let options = std::array::from_fn::<_, { PASSES.len() }, _>(|at| pick(bytes, PASSES[at].1));
    let original = loopwright::parse(&nests::program(bytes)).expect("the nest is valid");
    let (passes, expected) =
        (Passes::default(), results(&original).expect("the nest is well defined"));
    let (mut fired, mut module) = ([0; PASSES.len()], original.clone());
    for at in (first..PASSES.len()).chain(0..first) {
        if !is_sequence {
            module = original.clone();
        }
        let options = options[at].expect("there are options");
        let (before, name, mut pipeline) = (module.clone(), PASSES[at].0, Pipeline::new());
        if name == "scf-parallel-loop-fusion" {
            pipeline.push(&passes, "scf-for-to-parallel", "only=k").expect("the pass exists");
        }
        pipeline.push(&passes, name, &format!("{options} only=k")).expect("the pass exists");
        let reports = pipeline.run(&mut module).expect("no pass fails");
        fired[at] += reports[reports.len() - 1].applied;
        if reports.iter().all(|report| report.applied == 0) {
            assert_eq!(module.to_string(), before.to_string(), "{name} declined, yet edited");
            continue;
        }
        let found =
            module.verify().map_err(|fault| fault.to_string()).and_then(|()| results(&module));
        assert!(found.as_ref() == Ok(&expected), "{name} {options}: {found:?}\n{before}\n{module}");
    }
    fired
}

fn results(module: &Module) -> Result<Vec<Datum>, String> {
    let mut interpreter =
        Interpreter::new(module, Options { detect_races: true, ..Options::default() });
    let main = interpreter.function("main").expect("there is a @main");
    interpreter.run(main, &[], Memory::default()).outcome.map_err(|stop| stop.to_string())
}
