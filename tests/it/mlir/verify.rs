//! Our verifier and MLIR's agree on the general rules and on `scf`.

use super::driver::accepts_each;
use crate::verify::{INVALID, VALID, function};

#[test]
#[ignore = "needs MLIR 22"]
fn mlir_accepts_and_rejects_the_same_programs() {
    let invalid = INVALID.iter().map(|(body, _)| (*body, false));
    let cases: Vec<_> = invalid.chain(VALID.iter().map(|body| (*body, true))).collect();
    let texts: Vec<String> = cases.iter().map(|(body, _)| function(body)).collect();
    let verdicts = cases.iter().zip(accepts_each(&texts));
    let disputed: Vec<_> = verdicts.filter(|((_, valid), accepted)| valid != accepted).collect();
    assert!(disputed.is_empty(), "{disputed:#?}");
}
