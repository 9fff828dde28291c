//! The interpreter, which gives programs their meaning.
//!
//! It knows no op by name: each op's [`Meaning`] translates it into flat register code, once for
//! each function, and an [`Interpreter`] then runs that code on any number of inputs.
//!
//! ```
//! use loopwright::interp::{Datum, Interpreter, Memory, Options};
//!
//! let module = loopwright::parse(
//!     "func.func @square(%x: i32) -> i32 {
//!        %y = arith.muli %x, %x : i32
//!        return %y : i32
//!      }",
//! )?;
//! let mut interpreter = Interpreter::new(&module, Options::default());
//! let square = interpreter.function("square").unwrap();
//! let run = interpreter.run(square, &[Datum::from(-7)], Memory::default());
//! assert_eq!(run.outcome?, [Datum::from(49)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
mod control;
mod datum;
mod emit;
mod exactness;
mod fingerprint;
mod interpreter;
mod kind;
mod last_use;
mod machine;
mod meaning;
mod memory;
mod notation;
mod options;
mod outcome;
mod scalar;
mod state;
mod step;
mod translate;
mod unknown;
mod watch;
mod window;

pub use code::{Register, Registers};
pub use control::{Dimension, Label, Schedule};
pub use datum::{Array, Datum, Scalar, View, element_count, row_major, strided_cells};
pub(crate) use fingerprint::{Fingerprints, hash};
pub use interpreter::Interpreter;
pub use kind::{Rounding, ScalarKind};
pub use meaning::{Global, Initial, Meaning};
pub(crate) use memory::lay_out;
pub use memory::{Buffer, Memory, Storage};
pub use options::{Limits, Options};
pub use outcome::{
    Access, AccessKind, Allocation, Event, Fault, Iteration, Limit, Looseness, Run, Stop,
};
pub use scalar::{Function, Operation, Promises, Test};
pub use step::{Results, Step};
pub use translate::Translator;
