//! A user's dialect, which declares its syntax as the built-in ones do.

use loopwright::ir::{OpDefinition, Property, Type};
use loopwright::text::{Enumeration, Spelling, Syntax};
use loopwright::{Context, Diagnostic, Source};

static MODES: Enumeration =
    Enumeration::flags("demo.mode", &["read", "write"], ", ").with_all("both");

fn reprint(op: &str) -> Result<String, Diagnostic> {
    let syntax = Syntax::format(
        "source, offsets*: index, mask?: bool(source) -> item: element(source), rest*",
        "$order $source `` mixed($offsets, $at) (`if` $mask^)? (`mode` `` $mode^)? (`lazy` $lazy^)?
         attr-dict `:` type($source) (`->` type($rest)^)?",
    )
    .spell("order", Spelling::Keyword(Type::I32, &["up", "down"]))
    .spell("mode", Spelling::Enum(&MODES))
    .spell("lazy", Spelling::Unit)
    .named(&["item", "rest"]);
    let any = |name| Property::optional(name, |_, _| true);
    let properties =
        [any("order"), any("at"), any("lazy"), any("mode").with_default("#demo.mode<none>")];
    let definition = OpDefinition::new("demo.pick").operand_segments(3).results(1..).with(syntax);
    let mut context = Context::default();
    context.register(properties.into_iter().fold(definition, OpDefinition::property));
    let text = format!("%0:3 = \"t.op\"() : () -> (vector<4xf32>, index, vector<4xi1>)\n{op}");
    let module = Source::new("demo.mlir", &text).parse(&context)?;
    Ok(module.body().terminator(&module).display(&module).to_string())
}

#[test]
fn one_declaration_parses_and_prints() {
    for op in [
        "%item = demo.pick up %0#0[] : vector<4xf32>",
        "%item, %rest:2 = demo.pick down %0#0[1, %0#1] if %0#2 mode<write> lazy {a} : vector<4xf32> -> i1, i8",
    ] {
        assert_eq!(reprint(op).unwrap(), op);
    }
    let printed =
        |mode| reprint(&format!("demo.pick up %0#0[] mode<{mode}> : vector<4xf32>")).unwrap();
    assert!(printed("write,read").contains("mode<both>"));
    assert!(!printed("none").contains("mode"));
}

#[test]
fn faults_in_the_text_are_explained() {
    for (op, message) in [
        ("demo.pick left %0#0[]", "expected one of up, down, but found 'left'"),
        (
            "demo.pick up %0#0[] mode<run>",
            "expected one of none, read, write, both, but found 'run'",
        ),
        (
            "demo.pick up %0#1[] : index",
            "'demo.pick' op cannot take the type of 'item' from 'index'",
        ),
    ] {
        assert_eq!(reprint(op).unwrap_err().message, message);
    }
}

#[test]
fn faults_in_the_declaration_are_explained() {
    for (signature, format, message) in [
        ("a", "$a attr-dict", "nothing gives the type of 'a'"),
        ("a: i1", "attr-dict", "'a' must be written if and only if it is an operand"),
        ("a: i1", "$a", "'attr-dict' is missing"),
        ("a*: i1", "($a)? attr-dict", "an optional group needs a '^'"),
        ("", "type($b)", "the signature has no 'b'"),
        ("", "(`a`", "expected an element at ''"),
    ] {
        assert_eq!(Syntax::format(signature, format).check(), Err(message.into()));
    }
}
