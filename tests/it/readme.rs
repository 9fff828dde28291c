//! The README's command works.

#[test]
fn the_first_command_transforms_and_checks_a_loop() {
    let mut lines = include_str!("../../README.md").lines();
    let command = lines.find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let finished = crate::support::loopwright(&command.split(' ').collect::<Vec<_>>(), "");
    assert_eq!((finished.status, finished.err.as_str()), (0, ""));
    assert_eq!(finished.out.matches("scf.for").count(), 2, "{}", finished.out);
}
