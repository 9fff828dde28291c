//! Pipelines drawn from a seed, for `fuzz --random-passes`.

use super::subject::Named;
use crate::campaign::{Campaign, Finding, Kind, Subject};
use crate::generate::{Choices, expand};
use crate::transform::{Passes, Pipeline};

/// What is tried for an option. A pass refuses those that do not fit the option's type.
const VALUES: [&str; 12] =
    ["true", "false", "1", "2", "2", "3", "5", "2,3", "3,2,2", "1,0", "0,1", "2,0,1"];

/// From one to four passes, with their options. `test-*` passes may change what a program computes.
fn draw(passes: &Passes, seed: u64) -> Vec<(&str, String)> {
    let bytes = expand(!seed, 128);
    let mut choices = Choices::new(&bytes);
    let eligible: Vec<_> = passes.iter().filter(|pass| !pass.name().starts_with("test-")).collect();
    let length = choices.pick(&[1, 2, 2, 3, 3, 4]).min(eligible.len());
    let step = |_| {
        let (pass, mut options) = (choices.pick(&eligible), String::new());
        for option in pass.options().iter().filter(|option| option.name != "only") {
            let attempts = if choices.odds(5) { 4 } else { 0 };
            let mut longer = (0..attempts)
                .map(|_| format!("{options} {}={}", option.name, choices.pick(&VALUES)));
            let accepted =
                longer.find(|text| Pipeline::new().push(passes, pass.name(), text).is_ok());
            options = accepted.unwrap_or(options);
        }
        (pass.name(), options)
    };
    (0..length).map(step).collect()
}

fn pipeline(passes: &Passes, steps: &[(&str, String)]) -> Pipeline {
    let mut pipeline = Pipeline::new();
    for (name, options) in steps {
        pipeline.push(passes, name, options).expect("the options were tried");
    }
    pipeline
}

pub(super) fn subject(passes: &Passes) -> Subject<'static> {
    let passes = passes.clone();
    Subject::seeded(move |module, seed| {
        for step in draw(&passes, seed) {
            // A pass may count on a valid module, so the one that breaks it is the last.
            if pipeline(&passes, &[step]).run(module).is_err() || module.verify().is_err() {
                break;
            }
        }
    })
}

/// `finding` with the command that repeats it, without the passes that it does not need.
pub(super) fn explain(
    program: &str,
    passes: &Passes,
    campaign: &Campaign,
    mut finding: Finding,
) -> Finding {
    let mut steps = draw(passes, finding.seed.unwrap_or_default());
    for at in (0..steps.len()).rev().filter(|_| finding.kind != Kind::Hang).collect::<Vec<_>>() {
        let fewer = [&steps[..at], &steps[at + 1..]].concat();
        let subject = Named::of_pipeline(program, pipeline(passes, &fewer)).subject;
        if let Err(mut smaller) = campaign.test(&subject, &finding.program) {
            smaller.seed = finding.seed;
            (steps, finding) = (fewer, *smaller);
        }
    }
    finding.command = Some(Named::of_pipeline(program, pipeline(passes, &steps)).command);
    finding
}
