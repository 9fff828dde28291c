//! Random sequences of the built-in passes, with random options, on generated programs.

use arbitrary::Unstructured;
use loopwright::Module;
use loopwright::check::{self, CheckError};
use loopwright::generate;
use loopwright::transform::{Pass, Passes, Pipeline};

use super::{below, invariants, pick};

/// Texts to try for an option, whatever its type.
const VALUES: &[&str] = &[
    "true", "false", "0", "1", "2", "2", "3", "3", "4", "5", "-2", "0,1", "1,0", "2,2", "3,2",
    "1,4", "2,0,1", "2,3,2",
];
/// The attribute on each generated loop, for `only`.
const MARK: &str = "marked";
/// The most ops that a further pass is run on.
const MAX_OPS: usize = 1500;

/// Checks the module after each pass. Returns the name of each pass, and whether it fired.
pub fn run(bytes: &[u8]) -> Vec<(String, bool)> {
    let (choices, program) = bytes.split_at(bytes.len().min(48));
    let choices = &mut Unstructured::new(choices);
    let options = generate::Options { loop_attribute: Some(MARK.into()), ..Default::default() };
    let mut module = options.program_from_bytes(program);
    let passes = Passes::default();
    let candidates: Vec<&Pass> =
        passes.iter().filter(|pass| !pass.name().starts_with("test-")).collect();
    let mut fired = Vec::new();
    for _ in 0..=below(choices, 6) {
        let pass = candidates[below(choices, candidates.len())];
        let options = random_options(choices, &passes, pass);
        let (mut pipeline, before) = (Pipeline::new(), module.clone());
        pipeline.push(&passes, pass.name(), &options).expect("each option was accepted");
        let applied = match pipeline.run(&mut module) {
            Ok(reports) => Some(reports[0].applied),
            // Options may make a pass fail, as a bad order of loops does. The module must stay right.
            Err(_) if options.replace(&format!("only={MARK}"), "").contains('=') => None,
            Err(error) => panic!("{error}\n{before}"),
        };
        let fail = |fault: &dyn std::fmt::Display| {
            panic!("{}{{{options}}}: {fault}\n{before}\n{module}", pass.name())
        };
        invariants::assert_consistent(&module);
        if let Err(fault) = module.verify() {
            fail(&fault);
        } else if applied == Some(0) {
            if module.to_string() != before.to_string() {
                fail(&"it changed the module without firing");
            }
        } else if let Err(CheckError::Differs(fault)) = check(&before, &module) {
            fail(&fault);
        }
        fired.push((pass.name().into(), applied > Some(0)));
        if module.ops().count() > MAX_OPS {
            break;
        }
    }
    fired
}

/// Few and short runs: a generated `@main` holds the inputs that matter.
fn check(before: &Module, after: &Module) -> Result<(), CheckError> {
    let mut options = check::Options::default();
    (options.inputs, options.fuel) = (4, 200_000);
    check::compare(before, after, &options).expect("the functions match").into_result()
}

fn random_options(choices: &mut Unstructured<'_>, passes: &Passes, pass: &Pass) -> String {
    let mut given = Vec::new();
    for option in pass.options() {
        let values = if option.name == "only" { &[MARK] } else { VALUES };
        let texts = values.iter().map(|value| format!("{}={value}", option.name));
        let accepted: Vec<String> =
            texts.filter(|text| Pipeline::new().push(passes, pass.name(), text).is_ok()).collect();
        if below(choices, 2) == 1 {
            given.extend(pick(choices, &Vec::from_iter(&accepted)).cloned());
        }
    }
    given.join(" ")
}
