//! The planned inputs.

use super::{Subject, int, set, show};
use crate::check::choice::Data::{self, Diagonal, Edges, Ramp, Signed, Tame, Whole, Wide};
use crate::check::choice::Scale;
use crate::check::choice::Variation::{self, Count, Gaps, Idle, Near, Oblong, Overlap, Set, Share};
use crate::check::input::Input;

const LOOP: &str = "scf.for %i = %lower to %upper step %step : i8 {}";
const BOUNDS: &str = "%lower: i8, %upper: i8, %step: i8";
const STRIDED: &str = "memref<2xi8, strided<[1], offset: ?>>";

impl Subject {
    fn vary(&self, variation: Variation) -> String {
        show(&self.chooser().vary(Scale::new(7), variation))
    }

    fn plan(&self) -> Vec<Variation> {
        self.chooser().variations(Scale::new(7))
    }

    /// The first size of the first argument, as it grows.
    fn sizes(&self, count: i64) -> Vec<i64> {
        let scales = self.chooser().scales(count).into_iter();
        let first = |input: Input| input.arguments[0].sizes.as_ref().map_or(-1, |it| it[0]);
        scales.map(|scale| first(self.chooser().typical(scale))).collect()
    }
}

#[test]
fn the_typical_input_is_small_and_in_bounds() {
    let subject = Subject::new(
        &format!("{BOUNDS}, %x: i8, %y: i8, %m: memref<?x3xi8>, %f: tensor<2xf32>"),
        LOOP,
    );
    assert_eq!(subject.vary(Count(7)), "0 7 2 7 6 7x3:0..6 0.25..1.25");
    assert_eq!(subject.vary(Count(2)), "0 2 1 2 1 2x3:0..1 0.25..1.25");
    assert_eq!(subject.vary(Count(0)), "0 0 1 0 0 0x3:0..0 0.25..1.25");
    assert_eq!(subject.vary(Count(19)), "0 19 1 19 18 19x3:0..6 0.25..1.25");
    let other = subject.chooser().vary(Scale::new(7), Variation::Data(Diagonal));
    assert!(show(&other).starts_with("1 7 2 "), "{}", show(&other));
    let other = subject.chooser().vary(Scale::new(2), Variation::Data(Diagonal));
    assert_eq!(int(&other, 0), 0);
}

#[test]
fn each_sort_of_data() {
    let arguments = "%i: tensor<2xi8>, %f: tensor<2xf32>, %b: tensor<2xi1>, %t: tensor<2x!t.t>";
    let mut subject = Subject::new(arguments, "");
    let all: [(Data, _, _, _); 7] = [
        (Tame, "0..6", "0.25..1.25", "0.25..1.25"),
        (Diagonal, "1..99", "diagonal", "diagonal"),
        (Signed, "-9..9", "-2.0..2.0", "0.25..1.25"),
        (Whole, "whole", "whole", "whole"),
        (Ramp, "ramp", "ramp", "0.25..1.25"),
        (Wide, "-128..127", "-1000.0..1000.0", "0.25..1.25"),
        (Edges, "edges", "edges", "0.25..1.25"),
    ];
    for (data, int, strict, tolerant) in all {
        for (tolerance, float) in [(None, strict), (Some(0.1), tolerant)] {
            subject.options.float_tolerance = tolerance;
            let expected = format!("{int} {float} 0..1 0..{}", u64::MAX);
            assert_eq!(subject.vary(Variation::Data(data)), expected);
        }
    }
}

#[test]
fn a_scalar_is_drawn_from_its_data() {
    let subject = Subject::new("%x: i8, %y: f32", "");
    let mut chooser = subject.chooser();
    for (data, values) in [(Signed, -9..=9), (Ramp, 1..=3)] {
        let draw = |_| int(&chooser.vary(Scale::new(7), Variation::Data(data)), 0);
        assert_eq!(set((0..200).map(draw)), set(values));
    }
}

#[test]
fn exact_floats_are_small_whole_numbers() {
    let subject = Subject::new("%i: i8, %x: f32, %t: tensor<2xf32>", "");
    let (mut chooser, mut sorts, mut scalars) = (subject.chooser(), set([]), set([]));
    for _ in 0..99 {
        let mut input = chooser.typical(Scale::new(7));
        chooser.make_exact(&mut input);
        let text = show(&input);
        let [int, scalar, elements] = text.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        assert_eq!(int, "7");
        scalars.insert(scalar.parse::<f64>().unwrap() as i64);
        sorts.insert(Vec::from_iter(set(elements.trim_matches(['[', ']']).split(','))).join(" "));
    }
    assert_eq!(Vec::from_iter(sorts), ["-1 0 1", "-1 1", "whole"]);
    assert_eq!(scalars, set(-1..=3));
}

#[test]
fn a_precondition_replaces_what_it_does_not_allow() {
    let given = [(0, "10..14"), (1, "[20,30]"), (2, "3:5..9"), (3, "40")];
    let subject = Subject::given("%x: i8, %y: i8, %t: tensor<?xi8>, %z: i8", "", &given);
    let mut chooser = subject.chooser();
    let mut draw = |position: usize, bits| {
        let show = |input: Input| input.arguments[position].to_string();
        let all = (0..99).map(|_| show(chooser.vary(Scale::new(7), Set(position, bits))));
        Vec::from_iter(set(all)).join(" ")
    };
    assert_eq!([draw(0, 12), draw(0, 0)], ["12", "10 11 12 13 14"]);
    assert_eq!([draw(1, 30), draw(1, 0), draw(3, 0)], ["30", "20 30", "40"]);
    assert_eq!([draw(2, 6), draw(2, 0)], ["3:6", "3:5..9"]);
    assert!(subject.vary(Oblong).contains(" 3:5..9 "));

    let wide = Subject::given("%x: i32", "", &[(0, "1000..2000000")]);
    let mut chooser = wide.chooser();
    let drawn = set((0..30).map(|_| int(&chooser.typical(Scale::new(7)), 0)));
    assert!(drawn.contains(&1000) && drawn.contains(&2_000_000), "the ends are favoured");
}

#[test]
fn open_sizes_grow_through_the_sizes_that_the_function_names() {
    let body = "%k = arith.constant 300 : index";
    let matrix = Subject::new("%m: memref<?x?xi8>, %s: memref<17x16xi8>", body);
    assert_eq!(matrix.sizes(16), [16, 17, 64, 256, 300, 1024]);
    let vector = Subject::new("%m: memref<?xi8>, %s: memref<3000x3000xi8>", "");
    assert_eq!(vector.sizes(64), [64, 256, 1024, 3000, 4096, 1 << 16, 1 << 20]);
    assert_eq!(Subject::new("%m: memref<4xi8>", "").sizes(7), [-1]);
    assert_eq!(Subject::given("%m: memref<?xi8>", "", &[(0, "5:")]).sizes(7), [5]);
}

#[test]
fn only_variations_that_mean_something_are_planned() {
    let data = [Diagonal, Signed, Whole, Wide, Edges, Ramp].map(Variation::Data);
    assert_eq!(Subject::new("%m: memref<2xi8>, %n: memref<2xi16>", "").plan(), data);
    let extra = |subject: Subject| {
        Vec::from_iter(subject.plan().into_iter().filter(|it| !data.contains(it)))
    };
    let overlaps = [Overlap(0), Overlap(1), Overlap(-1)];
    let three = "%a: memref<2xi8>, %b: memref<2xi8>, %c: memref<3xi8>";
    assert_eq!(extra(Subject::given(three, "", &[(1, "0")])), overlaps);
    assert_eq!(extra(Subject::given(three, "", &[(1, "@0")])), []);
    assert_eq!(extra(Subject::new(three, ""))[3..], [Share(0, 1), Share(0, 2), Share(1, 2)]);
    assert_eq!(extra(Subject::new(&format!("%m: {STRIDED}"), "")), [Gaps]);

    let mut float = Subject::new("%x: f32", "");
    let edges = [0.0, -0.0, f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    assert_eq!(float.plan()[6..], edges.map(|it| Set(0, it.to_bits().into())));
    float.options.float_tolerance = Some(0.1);
    assert_eq!(extra(float), []);

    for arguments in ["%n: i8", "%t: tensor<?xf32>"] {
        let plan = Subject::new(arguments, "").plan();
        assert!([Count(0), Count(70), Oblong, Idle(4)].iter().all(|it| plan.contains(it)));
        assert!(!plan.iter().any(|it| matches!(it, Near(..))));
    }
    let large = Subject::new("%t: tensor<?x?x?x?xf32>", "").plan();
    assert!(large.contains(&Count(37)) && !large.contains(&Count(70)));
}

#[test]
fn loops_are_planned_at_each_edge_of_their_type() {
    let subject = Subject::new(BOUNDS, LOOP);
    let near = subject.plan().into_iter().filter(|it| matches!(it, Near(..)));
    assert_eq!(
        Vec::from_iter(near.map(|it| subject.vary(it))),
        ["3 10 2", "-3 4 2", "-12 -5 2", "116 123 2", "125 -124 2", "-128 -121 2"]
    );
}

#[test]
fn empty_loops_go_with_edge_values() {
    let subject =
        Subject::new(&format!("{BOUNDS}, %x: i8, %m: memref<?xi8>, %f: tensor<2xf32>"), LOOP);
    assert_eq!(subject.vary(Idle(4)), "0 0 1 -128 0:-128 0.25..1.25");
}

#[test]
fn oblong_sizes_differ_and_bounds_stay_within_them() {
    let body = "%e = tensor.empty(%a, %b) : tensor<?x?xi8>";
    let subject = Subject::new("%a: index, %b: index, %m: memref<?x2x?xi1>", body);
    assert_eq!(subject.vary(Oblong), "7 6 7x2x8:0..1");
}

#[test]
fn memrefs_of_one_type_overlap() {
    let arguments = format!(
        "%a: memref<2xi8>, %x: memref<2xi1>, %b: memref<2xi8>, %y: memref<2xi1>, %c: {STRIDED}"
    );
    let aliases = |body: &str, variation| {
        Subject::new(&arguments, body).vary(variation).replace("0..6", "_").replace("0..1", "_")
    };
    assert_eq!(aliases("", Overlap(0)), "_ _ _@0 _@1 _@0");
    assert_eq!(aliases("", Overlap(1)), "_ _ _@0+1 _@1+1 _@0+2");
    assert_eq!(aliases("", Overlap(-1)), "_@4+2 _@3+1 _@4+1 _ _");
    assert_eq!(aliases("", Share(2, 4)), "_ _ _ _ _@2");
    assert_eq!(aliases("", Gaps), "_ _ _ _ _/gaps");
    let sees_offsets = "%r = memref.cast %a : memref<2xi8> to memref<?xi8>";
    assert_eq!(aliases(sees_offsets, Overlap(1)), "_ _ _@0 _@1 _@0+2");
}
