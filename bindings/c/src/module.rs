//! Modules: reading, printing and running passes.

use std::ffi::{c_char, c_void};

use loopwright::embed::{AtRest, ModuleCell};
use loopwright::text::{PrintOptions, SourceFile};
use loopwright::transform::{Passes, Pipeline};
use loopwright::{Diagnostic, Module, Source};

use crate::boundary::{In, LwTextCallback, Out, Sink, callback_failed};
use crate::handle::{Handle, LwBlock, LwOp};
use crate::registry::{LwModule, register};
use crate::status::{LwStatus, call, give};

/// Prints every op in generic form.
pub const LW_PRINT_GENERIC: u32 = 1;
/// Prints locations.
pub const LW_PRINT_DEBUG_INFO: u32 = 2;

/// Makes an empty module.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_create(module: Out<LwModule>) -> LwStatus {
    give(module, || register(|context| Ok(Module::new(context))))
}

/// Parses and verifies `length` bytes of MLIR text.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_parse(
    text: In<c_char>,
    length: usize,
    module: Out<LwModule>,
) -> LwStatus {
    give(module, || {
        register(|context| Ok(Source::new("<string>", text.text(length)?).parse(context)?))
    })
}

/// Reads, parses and verifies a file, which the locations and errors name.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_parse_file(path: In<c_char>, module: Out<LwModule>) -> LwStatus {
    give(module, || {
        let file = SourceFile::read(path.string()?).map_err(Diagnostic::from)?;
        register(|context| Ok(file.source().parse(context)?))
    })
}

/// Makes a copy, which has handles of its own.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_clone(module: LwModule, copy: Out<LwModule>) -> LwStatus {
    give(copy, || module.read(|module| Ok(ModuleCell::copy_of(module))).map(LwModule::new))
}

/// Frees a module. Every handle into it is stale from now on.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_destroy(module: LwModule) -> LwStatus {
    call(|| module.destroy())
}

/// Fails with `LW_STATUS_INVALID_IR` and the first fault, unless the module is valid.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_verify(module: LwModule) -> LwStatus {
    call(|| module.read(|module| Ok(module.valid().map(drop)?)))
}

/// The `builtin.module` op that holds everything else.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_operation(module: LwModule, op: Out<LwOp>) -> LwStatus {
    give(op, || module.read(|m| Ok(module.wrap(m.root()))))
}

/// The block of top-level ops.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_body(module: LwModule, block: Out<LwBlock>) -> LwStatus {
    give(block, || module.read(|m| Ok(module.wrap(m.body()))))
}

fn flagged(module: &AtRest, flags: u32) -> PrintOptions {
    module.print_options(flags & LW_PRINT_GENERIC != 0, flags & LW_PRINT_DEBUG_INFO != 0)
}

/// Prints the module. `flags` is a sum of `LW_PRINT_…`. The callback must not edit the module.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_print(
    module: LwModule,
    flags: u32,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    call(|| {
        let sink = Sink::new(callback, user_data)?;
        module.read(|module| {
            module.write_to(sink, flagged(module, flags)).map_err(|_| callback_failed())
        })
    })
}

/// Prints one op, as `lw_module_print` does.
#[unsafe(no_mangle)]
pub extern "C" fn lw_op_print(
    op: LwOp,
    flags: u32,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    crate::boundary::give_text(callback, user_data, || {
        op.read(|m, op| op.display_with(m, flagged(m, flags)).to_string())
    })
}

/// Runs passes, such as `cse,scf-for-loop-unroll{factor=2}`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_module_run_pipeline(module: LwModule, pipeline: In<c_char>) -> LwStatus {
    call(|| {
        let pipeline = Pipeline::parse(&Passes::default(), pipeline.string()?);
        let pipeline = pipeline.map_err(|error| LwStatus::InvalidArgument.because(error))?;
        module.exclusively(|cell| {
            cell.read()?.valid()?;
            module.edit(|module, _| match pipeline.run(module) {
                Ok(_) => Ok(()),
                Err(error) => Err(LwStatus::Refused.at(module, error.location, error)),
            })
        })
    })
}
