//! `canonicalize`, `cse` and `dce` on generated programs, some of which another pass has left in a
//! state that needs cleaning up.

use loopwright::Module;
use loopwright::check::{self, compare};
use loopwright::generate::{Features, Options};
use loopwright::transform::{Passes, Pipeline};

const PREPARATIONS: [&str; 8] = [
    "",
    "",
    "convert-scf-to-cf",
    "scf-for-to-while",
    "scf-for-to-while,scf-rotate-while",
    "scf-for-loop-unroll{factor=2}",
    "scf-for-loop-peeling{peel-front},scf-for-loop-unswitch",
    "scf-parallel-loop-tiling,scf-for-loop-tiling,cse",
];

fn apply(module: &mut Module, passes: &Passes, pipeline: &str) -> usize {
    let reports = Pipeline::parse(passes, pipeline).unwrap().run(module).unwrap();
    reports.iter().map(|report| report.applied).sum()
}

/// Returns how often each of the three passes fired.
pub fn run(bytes: &[u8]) -> [usize; 3] {
    let (&choice, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let passes = Passes::default();
    let mut before =
        Options { features: Features::all(), ..Options::default() }.program_from_bytes(bytes);
    apply(&mut before, &passes, PREPARATIONS[usize::from(choice) % PREPARATIONS.len()]);
    ["canonicalize", "cse", "dce"].map(|pass| {
        let mut after = before.clone();
        let fired = apply(&mut after, &passes, pass);
        let report = after.verify().map(|()| {
            compare(&before, &after, &check::Options { inputs: 8, ..Default::default() }).unwrap()
        });
        let fault = match report {
            Ok(report) => report.counterexample().map(ToString::to_string),
            Err(invalid) => Some(invalid.to_string()),
        };
        // `cse` erases only the last op of a dead chain.
        let is_settled = pass == "cse" || apply(&mut after.clone(), &passes, pass) == 0;
        let fault = fault.or((!is_settled).then(|| "a second run finds more".into()));
        assert!(fault.is_none(), "{pass}: {}\n{before}\n{after}", fault.unwrap_or_default());
        fired
    })
}
