use super::set;
use crate::check::argument::edges;
use crate::check::input::Input;
use crate::check::{Number, Values};
use crate::interp::ScalarKind::{self, F32, F64, Int};

fn values(text: &str) -> Values {
    text.parse().unwrap()
}

fn ints(text: &str, kind: ScalarKind, count: usize) -> Vec<i64> {
    values(text).cells(kind, count, 1, 0).into_iter().map(|bits| bits as i64).collect()
}

fn floats(text: &str, count: usize, row: usize) -> Vec<f64> {
    values(text).cells(F64, count, row, 0).into_iter().map(f64::from_bits).collect()
}

#[test]
fn fixed_values_repeat() {
    assert_eq!(ints("[1,200,3]", Int(8), 7), [1, -56, 3, 1, -56, 3, 1]);
    assert_eq!(ints("[1,2]", Int(8), 1), [1]);
    assert_eq!(ints("ramp", Int(2), 5), [0, 1, -2, -1, 0]);
    assert_eq!(ints("9223372036854775806", Int(64), 2), [i64::MAX - 1; 2]);
    assert_eq!(floats("[3,0.5]", 3, 1), [3.0, 0.5, 3.0]);
    assert_eq!(Number::Float(-2.5).bits(Int(8)) as i64, -2);
    assert_eq!(Number::of(Int(1), u64::MAX), Number::Int(1));
    assert_eq!(Number::of(Int(1), 0), Number::Int(0));
    assert_eq!(Number::of(Int(8), u64::MAX), Number::Int(-1));
    assert_eq!(Number::of(F32, 1.5_f32.to_bits().into()), Number::Float(1.5));
}

#[test]
fn random_integers_cover_their_range() {
    assert_eq!(set(ints("-3..2", Int(32), 200)), set(-3..=2));
    assert_eq!(set(ints("5..6", Int(32), 200)), set(5..=6));
    assert_eq!(set(ints("whole", Int(32), 200)), set(1..=3));
    assert_eq!(set(ints("edges", Int(8), 200)), set([-128, -127, -1, 0, 1, 16, 126, 127]));
    assert_eq!(ints("whole", Int(32), 20_000).len(), 20_000);
}

#[test]
fn random_floats_spread_evenly() {
    let mut all = floats("2..6", 1_000, 1);
    all.sort_by(f64::total_cmp);
    for (place, expected) in [(0, 2.0), (250, 3.0), (500, 4.0), (750, 5.0), (999, 6.0)] {
        assert!((all[place] - expected).abs() < 0.25, "{}", all[place]);
    }
    assert!(all[0] > 2.0 && all[999] < 6.0 && all.iter().all(|it| it.fract() != 0.0));
    assert!(floats("-1e308..1e308", 99, 1).iter().all(|it| it.is_finite()));
}

#[test]
fn a_diagonal_dominates() {
    let cells = floats("diagonal", 30 * 31, 30).into_iter().enumerate();
    let (on, off): (Vec<_>, Vec<_>) = cells.partition(|(cell, _)| cell / 30 == cell % 30);
    assert_eq!(set(on.iter().map(|&(_, it)| it as i64)), set(60..64));
    assert!(off.iter().all(|(_, it)| (0.0..=1.0).contains(it)));
}

#[test]
fn the_edges_of_a_type() {
    let bytes: Vec<_> = edges(Int(8)).into_iter().map(|bits| bits as i64).collect();
    assert_eq!(bytes, [0, 1, -1, 127, -128, 126, -127, 16]);
    let floats: Vec<_> = edges(F32).into_iter().map(|bits| f32::from_bits(bits as u32)).collect();
    assert_eq!(
        format!("{floats:?}"),
        "[0.0, -0.0, NaN, inf, -inf, 1.0, -1.0, 3.4028235e38, 1e-45]"
    );
}

#[test]
fn which_values_fit_a_type() {
    let fitting = ["-128", "255", "[0,255]", "-128..255", "3..3", "ramp"];
    let others = ["-129", "256", "0.5", "[0,256]", "-129..0", "0..256", "4..3", "0..1.0"];
    for (texts, fits) in [(&fitting[..], true), (&others, false)] {
        texts.iter().for_each(|text| assert_eq!(values(text).fit(Int(8)), fits, "{text}"));
    }
    for (text, fits) in [("0.5..1", true), ("1..0.5", false), ("0..inf", false), ("nan..0", false)]
    {
        assert_eq!(values(text).fit(F32), fits, "{text}");
    }
    assert!(!Values::List(Vec::new()).fit(F32));
    assert!(!values("9007199254740993..9007199254740992").fit(Int(64)));
}

#[test]
fn which_numbers_a_precondition_allows() {
    for (text, inside, outside) in [
        ("0..9007199254740992", "9007199254740992", "9007199254740993"),
        ("0.5..2", "1", "0.25"),
        ("[1,5]", "5", "2"),
    ] {
        let allows = |number: &str| values(text).allow(number.parse().unwrap());
        assert!(allows(inside) && !allows(outside), "{text}");
    }
}

#[test]
fn what_is_known_of_an_input() {
    let subject = super::Subject::new("%i: tensor<2xi32>, %x: tensor<2xf32>", "");
    for (text, ignores_seed, is_modest, is_whole) in [
        ("100 2", true, true, true),
        ("-101 2.5", true, false, false),
        ("ramp [1,2]", true, true, true),
        ("[1] [1,0.5]", true, true, false),
        ("0..100 whole", false, true, true),
        ("0..101 ramp", false, false, true),
        ("-101..0 0.0..1000.0", false, false, false),
        ("edges 1", false, false, true),
    ] {
        let arguments = text.split(' ').map(|it| it.parse().unwrap()).collect();
        let input = Input { arguments, seed: 0 };
        let found =
            (input.ignores_seed(), input.is_modest(), input.is_whole(&subject.pair.parameters));
        assert_eq!(found, (ignores_seed, is_modest, is_whole), "{text}");
    }
}
