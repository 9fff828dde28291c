use super::Subject;
use crate::check::argument::join;
use crate::check::shrink::{simpler, toward_zero};

#[test]
fn integers_near_zero_come_first_and_then_a_binary_search() {
    for (value, tried) in
        [(0, ""), (1, "0"), (-1, "0 1"), (-2, "0 1 -1 2 -1"), (9, "0 1 -1 2 5 7 8")]
    {
        assert_eq!(join(toward_zero(value), " "), tried);
    }
}

#[test]
fn what_is_simpler_than_an_argument() {
    for (ty, argument, tried) in [
        ("f64", "0.2567", "0 1 2 0.0 0.3 0.257"),
        ("f64", "0.3", "0 1 2 0.0"),
        ("f64", "3.0", "0 1 2 3"),
        ("f64", "1e15", "0 1 2"),
        ("f64", "1e16", "0 1 2"),
        ("f64", "nan", "0 1 2"),
        ("tensor<2xf64>", "edges", "0 1 2 ramp whole"),
        ("tensor<2xf64>", "ramp", "0 1 2"),
        ("tensor<2x?xi8>", "2x2:0", "2x0:0 2x1:0 2x1:0"),
        ("memref<2xi8, strided<[?]>>", "0@1/gaps", "0/gaps 0@1"),
    ] {
        let subject = Subject::new(&format!("%x: {ty}"), "");
        let found = simpler(&subject.pair.parameters[0], &argument.parse().unwrap());
        assert_eq!(join(found, " "), tried, "{argument}");
    }
}

#[test]
fn a_scalar_shrinks_within_its_list() {
    let subject = Subject::given("%x: i8", "", &[(0, "[9,2]")]);
    assert_eq!(join(simpler(&subject.pair.parameters[0], &"9".parse().unwrap()), " "), "2");
}
