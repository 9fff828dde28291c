//! Passes as flags, in `mlir-opt`'s spelling.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::{Failure, suggest};
use crate::transform::{OptionInfo, Pass, Passes, Pipeline, PipelineError};

const PIPELINE: &str = "pass-pipeline";

fn id(pass: &Pass) -> String {
    format!("pass {}", pass.name())
}

/// Adds `--pass-pipeline`, and a flag for each pass.
pub(super) fn add(command: Command, passes: &Passes) -> Command {
    let pipeline = Arg::new(PIPELINE)
        .long(PIPELINE)
        .value_name("PIPELINE")
        .action(ArgAction::Append)
        .help("Passes as text, such as 'builtin.module(func.func(cse),canonicalize)'");
    let flags = passes.iter().map(|pass| {
        let describe = |option: &OptionInfo| match option.default {
            "" => format!("\n  {}: {}", option.name, option.summary),
            default => format!("\n  {}={default}: {}", option.name, option.summary),
        };
        let own = pass.options().iter().filter(|option| option.name != "only");
        Arg::new(id(pass))
            .long(pass.name().to_owned())
            .value_name("OPTIONS")
            .action(ArgAction::Append)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("")
            .help(pass.summary().to_owned())
            .long_help(pass.summary().to_owned() + &own.map(describe).collect::<String>())
    });
    let heading =
        "Passes (run in the order given; OPTIONS is 'key=value …', and each takes only=ATTR)";
    command.next_help_heading(heading).arg(pipeline).args(flags)
}

/// The passes that the flags name, in their order.
pub(super) fn pipeline(passes: &Passes, matches: &ArgMatches) -> Result<Pipeline, Failure> {
    let occurrences = |id: &str, pass| {
        let places = matches.indices_of(id).into_iter().flatten();
        let texts = matches.get_many::<String>(id).into_iter().flatten();
        places.zip(texts).map(move |(place, text)| (place, pass, text))
    };
    let mut flags: Vec<(_, Option<&Pass>, _)> = occurrences(PIPELINE, None).collect();
    passes.iter().for_each(|pass| flags.extend(occurrences(&id(pass), Some(pass))));
    flags.sort_by_key(|&(place, ..)| place);
    let mut pipeline = Pipeline::new();
    let outcome = flags.into_iter().try_for_each(|(_, pass, text)| match pass {
        Some(pass) => pipeline.push(passes, pass.name(), text),
        None => Pipeline::parse(passes, text).map(|more| pipeline.append(more)),
    });
    outcome.map(|()| pipeline).map_err(|error| {
        let meant = match &error {
            PipelineError::UnknownPass(name) => suggest::pass(name, passes),
            PipelineError::UnknownOption { option, known, .. } => {
                Vec::from_iter(suggest::closest(option, known.iter().copied()))
            }
            _ => Vec::new(),
        };
        format!("{error}{}", suggest::tip("", &meant)).into()
    })
}

/// A better message than the parser's, for an argument that seems meant as a pass or its options.
pub(super) fn explain(error: &clap::Error, command: &Command, passes: &Passes) -> Option<Failure> {
    let typed = error.get(ContextKind::InvalidArg)?.to_string();
    let tip = match typed.strip_prefix("--") {
        _ if error.kind() != ErrorKind::UnknownArgument => return None,
        Some(name) => {
            let flags = command.get_arguments().filter_map(Arg::get_long);
            let meant = suggest::closest(name, flags).map(|flag| vec![flag]);
            let meant = meant.unwrap_or_else(|| suggest::pass(name, passes));
            Some(suggest::tip("--", &meant)).filter(|tip| !tip.is_empty())?
        }
        None if typed.contains('=') => {
            format!("\n\n  tip: a pass takes its options as --PASS='{typed}'")
        }
        None => return None,
    };
    Some(format!("unexpected argument '{typed}'{tip}").into())
}

/// Respells `-flag` as `--flag`, for the long flags of `command` and for mistyped ones.
pub(super) fn double_dashes(command: &Command, arguments: &mut [OsString]) {
    let long = |name: &str| command.get_arguments().find(|flag| flag.get_long() == Some(name));
    let short = |letter| command.get_arguments().find(|flag| flag.get_short() == Some(letter));
    let mut is_value = false;
    for argument in arguments.iter_mut().take_while(|argument| *argument != "--") {
        let text = argument.to_str().filter(|_| !std::mem::take(&mut is_value));
        let Some(text) = text.and_then(|text| text.strip_prefix('-')) else { continue };
        let name = text.trim_start_matches('-').split('=').next().unwrap_or_default();
        let letter = name.chars().next().and_then(short);
        let flag = long(name).or(letter.filter(|_| name.len() == 1));
        is_value = !text.contains('=')
            && flag.is_some_and(|flag| {
                flag.get_action().takes_values() && !flag.is_require_equals_set()
            });
        // `-j4` and `-oout.mlir` are short flags with a value, but `-outline` is not.
        let is_word = name.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
        let is_long = flag.is_some() || letter.is_none() || is_word;
        if !text.starts_with('-') && name.len() > 1 && is_long {
            *argument = format!("--{text}").into();
        }
    }
}
