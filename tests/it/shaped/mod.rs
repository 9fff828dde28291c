//! The ops of `memref`, `tensor`, `vector` and `affine`.

mod builders;
mod folds;
pub mod mutants;
pub mod runs;

use std::collections::BTreeSet;

use loopwright::Context;
use loopwright::text::PrintOptions;

/// Every op in several forms, as `mlir-opt` prints them.
pub const OPS: &str = include_str!("ops.mlir");

fn is_shaped(name: &str) -> bool {
    matches!(name.split_once('.'), Some(("memref" | "tensor" | "vector" | "affine", _)))
}

#[test]
fn every_op_is_printed_as_it_is_read() {
    let module = loopwright::parse(OPS).unwrap();
    assert_eq!(module.to_string(), OPS);
    let generic = module.display(PrintOptions { generic: true, ..PrintOptions::default() });
    assert_eq!(loopwright::parse(&generic.to_string()).unwrap().to_string(), OPS);
}

#[test]
fn the_examples_have_every_op() {
    let context = Context::default();
    let defined: BTreeSet<_> = context.definitions().iter().map(|it| it.name()).collect();
    for text in [OPS, runs::PROGRAMS] {
        let module = loopwright::parse(text).unwrap();
        let used: BTreeSet<_> = module.ops().map(|op| op.name(&module)).collect();
        let missing = defined.difference(&used).filter(|name| is_shaped(name));
        assert!(
            missing.clone().all(|name| *name == "vector.print"),
            "{:?}",
            Vec::from_iter(missing)
        );
    }
}

#[test]
fn the_manual_lists_exactly_the_defined_ops() {
    let table = include_str!("../../../docs/ops.md").split("\n## ").next().unwrap();
    let mut listed = BTreeSet::new();
    for row in table.lines().filter(|line| line.starts_with("| `")) {
        let mut words = row.split('`').skip(1).step_by(2);
        let dialect = words.next().unwrap();
        listed.extend(words.map(|op| format!("{dialect}.{op}")));
    }
    let defined = Context::default().definitions().iter().map(|it| it.name().to_owned()).collect();
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&defined)), Vec::<&String>::new());
}

#[test]
fn the_lenient_forms_of_mlir_are_accepted() {
    let text = "func.func @f(%m: memref<4xi8, strided<[1]>>, %t: tensor<?xi8>, %v: vector<1xi8>) {
      memref.expand_shape %m [[0, 1]] output_shape [2, 2]
        : memref<4xi8, strided<[1]>> into memref<2x2xi8>
      tensor.collapse_shape %t [] : tensor<?xi8> into tensor<i8>
      vector.extract %v[] : i8 from vector<1xi8>
      return
    }";
    loopwright::parse(text).unwrap();
}

#[test]
fn invalid_ops_are_refused_with_their_reason() {
    let cases = [
        ("memref.alloc() : memref<?xf32>", "expects 1 dynamic sizes, but has 0"),
        ("memref.alloc() {alignment = 3} : memref<f32>", "invalid value for the attribute"),
        ("memref.load %m[%i] : memref<4x6xf32>", "expects 2 indices, but has 1"),
        ("memref.get_global @none : memref<f32>", "finds no global 'none'"),
        ("memref.cast %m : memref<4x6xf32> to memref<5x?xf32>", "compatible shapes"),
        ("memref.subview %m[1, 0] [2, 6] [1, 1] : memref<4x6xf32> to memref<2x6xf32>", "offset"),
        ("memref.subview %m[0, 0] [2, 3] [1, 1] : memref<4x6xf32> to memref<2x3xf32>", "strides"),
        ("tensor.extract_slice %t[1] [2] [3] : tensor<4xf32> to tensor<2xf32>", "out of bounds"),
        ("tensor.collapse_shape %t [[1]] : tensor<4xf32> into tensor<4xf32>", "once, in order"),
        ("tensor.from_elements %i : tensor<4611686018427387904x4xindex>", "each element"),
        ("vector.extract %v[4] : f32 from vector<4xf32>", "out of bounds"),
        ("vector.insert %v, %v[0] : vector<4xf32> into vector<4xf32>", "position selects"),
        ("vector.reduction <xor>, %v : vector<4xf32> into f32", "cannot apply 'xor'"),
        ("affine.delinearize_index %i into (0) : index", "positive sizes"),
        ("affine.apply affine_map<(a) -> (a, a)>(%i)", "one result"),
    ];
    for (op, reason) in cases {
        let arguments = "%m: memref<4x6xf32>, %t: tensor<4xf32>, %v: vector<4xf32>, %i: index";
        let error = loopwright::parse(&format!("func.func @f({arguments}) {{\n{op}\nreturn }}"));
        let error = error.unwrap_err().to_string();
        assert!(error.contains(":2:") && error.contains(reason), "{op}: {error}");
    }
}
