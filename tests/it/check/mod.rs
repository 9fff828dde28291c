mod allowed;
mod caught;
#[cfg(feature = "cli")]
mod cli;
#[cfg(unix)]
mod command;
#[cfg(feature = "toml")]
mod declarations;
mod inputs;
mod pairing;
mod search;
mod words;

use loopwright::check::{Counterexample, Options, Report, Verdict, compare};
use loopwright::{Context, Source};

/// The two sides of a text in which `«old¦new»` marks each place where they differ.
/// `%c0` to `%c9` are `index` constants in each function that writes `CONSTANTS`.
fn sides(text: &str) -> [String; 2] {
    let constants: String =
        (0..10).map(|it| format!("%c{it} = arith.constant {it} : index ")).collect();
    let text = text.replace("CONSTANTS", &constants);
    [0, 1].map(|side| {
        let pieces = text.split(['«', '»']).enumerate();
        pieces.map(|(at, piece)| piece.split('¦').nth(side * (at % 2)).unwrap()).collect()
    })
}

#[track_caller]
fn report_in(context: &Context, text: &str, options: &Options) -> Report {
    let [before, after] = sides(text);
    let before = Source::new("before", &before).parse(context).unwrap();
    let after = Source::new("after", &after).parse(context).unwrap();
    let report = compare(&before, &after, options).unwrap();
    if let Some(found) = report.counterexample() {
        // Each counterexample replays, from its text, on the first input.
        let entry = format!("{}={}", found.function, found.function_after);
        let arguments = found.arguments.iter().map(|it| it.to_string().parse().unwrap());
        let (entries, arguments) = (vec![entry.as_str().into()], arguments.enumerate().collect());
        let replay = Options { entries, arguments, seed: found.seed, ..options.clone() };
        let replayed = compare(&before, &after, &replay).unwrap();
        assert_eq!(replayed.counterexample().map(|it| &it.difference), Some(&found.difference));
        assert_eq!(replayed.functions[0].inputs, 1);
    }
    report
}

#[track_caller]
fn report(text: &str, options: &Options) -> Report {
    report_in(&Context::default(), text, options)
}

#[track_caller]
fn passes(text: &str) {
    report(text, &Options::default()).into_result().unwrap();
}

#[track_caller]
fn differs(text: &str, difference: &str) -> Counterexample {
    let report = report(text, &Options::default());
    let found = report.counterexample().unwrap_or_else(|| panic!("{report}"));
    assert!(found.difference.contains(difference), "{report}");
    found.clone()
}

#[track_caller]
fn assert_unchecked(report: &Report, reason: &str) {
    let mut unchecked = report.functions.iter().filter(|it| it.verdict != Verdict::Passed);
    assert!(unchecked.any(|it| it.to_string().contains(reason)), "{report}");
    assert!(report.counterexample().is_none() && !report.passed(), "{report}");
}

#[track_caller]
fn unchecked(text: &str, reason: &str) {
    assert_unchecked(&report(text, &Options { fuel: 100_000, ..Options::default() }), reason);
}

fn given(arguments: &[(usize, &str)]) -> Options {
    let arguments = arguments.iter().map(|(position, text)| (*position, text.parse().unwrap()));
    Options { arguments: arguments.collect(), ..Options::default() }
}
