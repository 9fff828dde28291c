//! `loopwright loops`.

#![cfg(feature = "cli")]

use expect_test::expect_file;

use crate::support::loopwright;

#[test]
fn nests_are_drawn_with_what_is_legal() {
    let source = [include_str!("interchange.mlir"), include_str!("fusion.mlir")].concat();
    let finished = loopwright(&["loops", "-"], &source);
    assert_eq!((finished.status, &*finished.err), (0, ""));
    expect_file!["loops.txt"].assert_eq(&finished.out);
}

#[test]
fn every_kind_of_loop_is_drawn() {
    let source = "func.func @f(%go: i1) {
                    scf.while : () -> () {
                      scf.forall (%i, %j) in (3, 4) {}
                      scf.condition(%go)
                    } do {
                      scf.yield
                    }
                    return
                  }";
    let drawn = loopwright(&["loops", "-"], source).out;
    assert!(
        drawn.contains("└─ scf.while  (<stdin>:2:21)") && drawn.contains("trips: 3 x 4"),
        "{drawn}"
    );
    assert_eq!(loopwright(&["loops", "-"], "").out, "no loops\n");
    assert_eq!(loopwright(&["loops", "-"], "func.func").status, 2);
}
