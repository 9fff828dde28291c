//! The random inputs: each sort of change happens, and stays in its range.

use super::{Subject, int, set, show};
use crate::check::choice::{Scale, Variation};
use crate::check::input::Input;
use crate::interp::ScalarKind;

impl Subject {
    fn random(&self, count: usize, pool: &[Input]) -> Vec<Input> {
        let mut chooser = self.chooser();
        (0..count).map(|_| chooser.random(Scale::new(7), pool)).collect()
    }

    fn with_value(&self, position: usize, bits: u64) -> Input {
        self.chooser().vary(Scale::new(7), Variation::Set(position, bits))
    }
}

#[test]
fn two_in_three_come_from_the_pool_and_most_of_those_from_its_end() {
    let subject = Subject::new(
        &Vec::from_iter((0..4).map(|it| format!("%t{it}: tensor<2xi32>"))).join(", "),
        "",
    );
    let pool = [1001, 1002].map(|mark| {
        let mut input = subject.with_value(0, mark);
        input.seed = mark;
        input
    });
    let inputs = subject.random(1_200, &pool);
    for (seed, expected) in [(0, 400), (1001, 200), (1002, 600)] {
        let count = inputs.iter().filter(|it| it.seed == seed).count();
        assert!(count.abs_diff(expected) < 70, "{seed}: {count}");
    }
}

#[test]
fn a_function_with_more_arguments_gets_more_changes() {
    let arguments = Vec::from_iter((0..12).map(|it| format!("%t{it}: tensor<2xi32>")));
    let subject = Subject::new(&arguments.join(", "), "");
    let marked = Input { arguments: vec!["1001".parse().unwrap(); 12], seed: 1 };
    let inputs = subject.random(600, &[marked]).into_iter().filter(|it| it.seed == 1);
    assert_eq!(set(inputs.map(|it| 12 - show(&it).matches("1001").count())), set(1..=6));
}

#[test]
fn sizes_and_gaps_change_where_the_type_allows() {
    let subject = Subject::new("%m: memref<?x?xi8>, %s: memref<2xi16, strided<[?]>>", "");
    let inputs = subject.random(2_000, &[]);
    let sizes = inputs.iter().map(|it| it.arguments[0].sizes.clone().unwrap());
    assert_eq!(set(sizes.filter(|it| it[0] != it[1]).map(|it| it[0])), set(0..11));
    let squares = inputs.iter().filter(|it| it.arguments[0].sizes.as_deref() == Some(&[7, 7]));
    assert!(squares.count() < 400, "a fresh input has a size of its own");
    let gaps = inputs.iter().map(|it| [0, 1].map(|position| it.arguments[position].has_gaps));
    assert_eq!(set(gaps), set([[false, false], [false, true]]));
    assert!(inputs.iter().all(|it| it.arguments[1].sizes.is_none()));
}

#[test]
fn an_owner_of_a_buffer_lies_in_no_other() {
    let subject = Subject::new("%a: memref<2xi8>, %b: memref<2xi8>, %c: memref<2xi8>", "");
    let shared = subject.chooser().vary(Scale::new(7), Variation::Share(0, 1));
    let mut aliases = set([]);
    for input in subject.random(2_000, &[shared]) {
        for alias in input.arguments.iter().filter_map(|it| it.alias) {
            assert_eq!(input.arguments[alias.argument].alias, None, "{}", show(&input));
            aliases.insert((alias.argument, alias.offset));
        }
    }
    assert_eq!(aliases, set((0..3).flat_map(|owner| [0, 1, 2, 5].map(|offset| (owner, offset)))));
}

#[test]
fn turning_points_are_tried() {
    let body = "%k = arith.constant 7000 : i32 %y = arith.addi %x, %k : i32 %r = arith.cmpi eq, %y, %k2 : i32";
    let subject = Subject::new("%x: i32", &format!("%k2 = arith.constant 12000 : i32 {body}"));
    let found = set(subject.random(400, &[]).iter().map(|it| int(it, 0)));
    assert!(found.is_superset(&set([4999, 5000, 5001, 7000])));
}

#[test]
fn both_bounds_move_to_within_twelve_of_an_edge() {
    let arguments = "%lower: i32, %upper: i32, %a: tensor<2xi8>, %b: tensor<2xi8>, %step: i32";
    let subject = Subject::new(arguments, "scf.for %i = %lower to %upper step %step : i32 {}");
    let distance = |it: &Input, position| (int(it, position) as i32).wrapping_sub(i32::MIN);
    let inputs = subject.random(6_000, &[]);
    let near = inputs.iter().filter(|it| distance(it, 1).unsigned_abs() < 999);
    let near = near.map(|it| distance(it, 0)).filter(|it| it.unsigned_abs() < 999);
    let near: Vec<_> = near.collect();
    assert_eq!(set(near.iter().copied()), set(-13..12));
    assert!((100..400).contains(&near.len()), "{}", near.len());
}

#[test]
fn integers_come_from_many_sources() {
    let subject = Subject::new("%x: i64", "%k = arith.constant 5000 : i64");
    let (mut chooser, input) = (subject.chooser(), subject.with_value(0, 9000));
    let drawn = (0..12_000).map(|_| chooser.random_int(&input, ScalarKind::Int(64)) as i64);
    let drawn = set(drawn);
    let sources = (-9..70).chain(4999..=5001).chain(8999..=9001).chain([i64::MIN, i64::MAX]);
    assert_eq!(set(sources).difference(&drawn).next(), None);
    let odd_lengths = drawn.iter().filter(|&it| it % 2 == 1).map(|it| it.ilog2());
    assert!(set(odd_lengths).len() > 50, "large numbers have every length");
}
