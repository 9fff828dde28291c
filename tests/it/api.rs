//! What the public types promise beyond their signatures.

use std::error::Error;
use std::fmt::Debug;

use loopwright::*;

fn is_error<T: Error + Send + Sync + 'static>() {}
fn is_shareable<T: Clone + Debug + Send + Sync>() {}

macro_rules! each {
    ($property:ident: $($ty:ty),* $(,)?) => { $(_ = $property::<$ty>;)* };
}

// These hold if they compile.
const _: () = {
    each!(is_error:
        Diagnostic, analysis::NotAReduction, analysis::TooComplex, campaign::Finding,
        campaign::ToolError, check::ArgumentSyntaxError, check::CheckError, check::CommandError,
        check::SetupError, embed::Busy, func::EntryError, interp::Fault, interp::Stop,
        ir::VerifyError, rewrite::EditError, rewrite::GreedyError, rewrite::ImportError,
        rewrite::PatternError, scf::NewYieldsError, text::ReadError, text::SyntaxError,
        transform::Declined, transform::PassError, transform::PipelineError,
    );
    each!(is_shareable:
        Context, Module, campaign::Campaign, campaign::Report, check::Options, check::Report,
        generate::Options, interp::Datum, interp::Memory, ir::OpDefinition, rewrite::Patterns,
        text::SourceFile, transform::Pass, transform::PassReport, transform::Passes,
        transform::Pipeline,
    );
};

#[test]
fn an_error_that_leaves_main_can_be_read() {
    let constant = |n| {
        parse(&format!("func.func @f() -> i8 {{ %n = arith.constant {n} : i8 return %n : i8 }}"))
    };
    let differs = check(&constant(1).unwrap(), &constant(2).unwrap()).unwrap_err();
    let errors: [Box<dyn Error>; 3] =
        [differs.into(), parse("?").unwrap_err().into(), parse_file("missing").unwrap_err().into()];
    for error in errors {
        assert_eq!(format!("{error:?}"), error.to_string());
    }
}
