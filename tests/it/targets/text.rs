//! Any text is either refused at a place in it, or printed so that it reads back the same.

use arbitrary::Unstructured;
use loopwright::func::FuncOp;
use loopwright::interp::{Datum, Interpreter, Limits, Memory, Options};
use loopwright::text::PrintOptions;
use loopwright::{Context, Module, Source};

use super::{below, invariants, pick};

/// Valid files, as `mlir-opt` prints them.
pub const SAMPLES: [&str; 3] = [
    include_str!("../text/control.mlir"),
    include_str!("../text/generic.mlir"),
    include_str!("../shaped/ops.mlir"),
];

const EDGE_NUMBERS: &[&str] =
    &["0", "1", "2", "3", "64", "65", "-1", "?", "4294967296", "9223372036854775807", "0x80"];
const FRAGMENTS: &str = include_str!("../text/attributes.txt");

/// Parses raw bytes. Returns whether they are valid.
pub fn parse(bytes: &[u8]) -> bool {
    read(&String::from_utf8_lossy(bytes)).is_some()
}

/// Changes a sample, in custom or generic form, and runs it if it is still valid. Returns whether
/// it is.
pub fn mutate(bytes: &[u8]) -> bool {
    static FORMS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(forms);
    let bytes = &mut Unstructured::new(bytes);
    let mut text = FORMS[below(bytes, FORMS.len())].clone();
    for _ in 0..=below(bytes, 3) {
        text = change(&text, bytes);
    }
    read(&text).inspect(run).is_some()
}

fn forms() -> Vec<String> {
    let generic = PrintOptions { generic: true, ..PrintOptions::default() };
    let located = PrintOptions { debug_info: true, ..PrintOptions::default() };
    let forms = SAMPLES.map(|sample| {
        let module = loopwright::parse(sample).unwrap();
        [PrintOptions::default(), generic, located].map(|form| module.display(form).to_string())
    });
    forms.concat()
}

/// Names, numbers and words are one token each; so is each other character.
fn tokens(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "%^@#!._".contains(c);
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let continues = |c: char| is_word(c) && !(first.is_ascii_digit() && c == 'x');
        let len =
            if is_word(first) { rest.find(|c| !continues(c)) } else { Some(first.len_utf8()) };
        let token;
        (token, rest) = rest.split_at(len.unwrap_or(rest.len()));
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

/// Most changes keep a token's kind, so that the text gets as far as the verifier.
fn change(text: &str, bytes: &mut Unstructured<'_>) -> String {
    let mut pieces =
        if below(bytes, 6) == 0 { text.split_inclusive('\n').collect() } else { tokens(text) };
    let solid: Vec<_> = (0..pieces.len()).filter(|&at| !pieces[at].trim().is_empty()).collect();
    let (Some(at), Some(other)) = (pick(bytes, &solid), pick(bytes, &solid)) else {
        return text.into();
    };
    let kind = |piece: &str| {
        piece
            .chars()
            .next()
            .map(|c| (if c.is_ascii_digit() { '0' } else { c }, piece.contains('.')))
    };
    let near = pieces[at.saturating_sub(400)..].iter().take(800).copied();
    let alike: Vec<_> = near.filter(|piece| kind(piece) == kind(pieces[at])).collect();
    match below(bytes, 12) {
        0 => _ = pieces.remove(at),
        1 => pieces.insert(at, pieces[other]),
        2 => pieces.swap(at, other),
        3 if below(bytes, 4) == 0 => pieces.truncate(at),
        3 | 4 => {
            let fragments: Vec<_> =
                FRAGMENTS.lines().filter(|line| !line.starts_with(' ')).collect();
            pieces[at] = pick(bytes, &fragments).unwrap_or_default();
        }
        5 => {
            let (old, new) = (pieces[at], pick(bytes, &alike).unwrap_or_default());
            pieces.iter_mut().filter(|piece| **piece == old).for_each(|piece| *piece = new);
        }
        6..9 => {
            let is_number = |piece: &&mut &str| piece.starts_with(|c: char| c.is_ascii_digit());
            if let Some(number) = pieces[at..].iter_mut().find(is_number) {
                *number = pick(bytes, EDGE_NUMBERS).unwrap_or_default();
            }
        }
        _ => pieces[at] = pick(bytes, &alike).unwrap_or_default(),
    }
    pieces.concat()
}

/// The module, if `text` is valid.
fn read(text: &str) -> Option<Module> {
    let (source, context) = (Source::new("input.mlir", text), Context::default());
    let module = source.parse_unverified(&context);
    let is_valid = module.as_ref().is_ok_and(|module| module.verify().is_ok());
    if !is_valid {
        let error = source.parse(&context).expect_err("both ways of parsing agree");
        assert!((1..=text.split('\n').count()).contains(&(error.line as usize)), "{error}");
        assert!(error.to_string().starts_with("input.mlir:"), "{error}");
    }
    let module = module.ok()?;
    invariants::assert_consistent(&module);
    for (generic, debug_info) in [(false, false), (true, true)] {
        let options = PrintOptions { generic, debug_info, ..PrintOptions::default() };
        let printed = module.display(options).to_string();
        if !is_valid {
            continue;
        }
        let again = match Source::new("printed.mlir", &printed).parse(&context) {
            Ok(again) => again.display(options).to_string(),
            // The module that is put around the ops, and an implied type, each add a level.
            Err(error) if error.message.contains("nest more than") => continue,
            Err(error) => panic!("{error}\n{printed}"),
        };
        // Reading an affine expression reassociates it, here as in MLIR, so only those may change.
        assert!(again == printed || text.contains("affine_"), "{printed}\nbecame\n{again}");
    }
    is_valid.then_some(module)
}

fn run(module: &Module) {
    let mut interpreter = Interpreter::new(module, Options::default());
    interpreter.limits = Limits {
        fuel: 20_000,
        call_depth: 100,
        memory: 1 << 22,
        trace: 1 << 20,
        ..Limits::default()
    };
    for function in module.find::<FuncOp>().filter(|function| !function.is_declaration(module)) {
        let arguments =
            function.input_types(module).iter().map(|&ty| Datum::parse(module, ty, "1"));
        if let Ok(arguments) = arguments.collect::<Result<Vec<_>, _>>() {
            interpreter.run(*function, &arguments, Memory::default());
        }
    }
}
