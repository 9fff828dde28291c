//! What the last of a few ops folds to.

use loopwright::ir::FoldResult;

const PRELUDE: &str = "
    func.func @f(%m: memref<?x8xf32>, %s: memref<4xf32>, %t: tensor<4xf32>, %u: tensor<?xf32>,
                 %p: tensor<2xf32>, %v: vector<4xf32>, %x: f32, %i: index, %j: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c7 = arith.constant 7 : index";

/// The argument or the constants that the last of `ops` folds to; nothing if it does not.
fn folded(ops: &str) -> String {
    let mut m = loopwright::parse(&format!("{PRELUDE}\n{ops}\nreturn }}")).unwrap();
    let body = m.body().first_op(&m).unwrap().body(&m, 0);
    let results = body.terminator(&m).previous(&m).unwrap().fold(&mut m).unwrap_or_default();
    let shown = results.iter().map(|result| match *result {
        FoldResult::Constant(constant) => constant.display(&m).to_string(),
        FoldResult::Value(value) if value.defining_op(&m).is_some() => {
            value.display(&m).to_string()
        }
        FoldResult::Value(value) => format!("%{}", &"mstupvxij"[value.position(&m)..][..1]),
    });
    shown.collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (ops, expected) in cases {
        assert_eq!(folded(ops), *expected, "{ops}");
    }
}

#[test]
fn sizes() {
    check(&[
        ("memref.dim %m, %c1 : memref<?x8xf32>", "8 : index"),
        ("memref.dim %m, %c0 : memref<?x8xf32>", ""),
        ("memref.dim %m, %c7 : memref<?x8xf32>", ""),
        ("memref.rank %m : memref<?x8xf32>", "2 : index"),
        ("%a = memref.alloc(%i, %j) : memref<?x?xi8> memref.dim %a, %c1 : memref<?x?xi8>", "%j"),
        ("%a = tensor.splat %x[%j] : tensor<2x?xf32> tensor.dim %a, %c1 : tensor<2x?xf32>", "%j"),
        (
            "%a = tensor.cast %t : tensor<4xf32> to tensor<*xf32>
          tensor.dim %a, %c0 : tensor<*xf32>",
            "4 : index",
        ),
        (
            "%a = memref.subview %m[0, 0] [1, %j] [1, 1] : memref<?x8xf32> to memref<?xf32>
          memref.dim %a, %c0 : memref<?xf32>",
            "%j",
        ),
    ]);
}

#[test]
fn casts_and_reshapes() {
    check(&[
        ("memref.cast %s : memref<4xf32> to memref<4xf32>", "%s"),
        ("%a = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
          tensor.cast %a : tensor<?xf32> to tensor<4xf32>", "%t"),
        ("%a = tensor.expand_shape %u [[0, 1]] output_shape [%i, %j] : tensor<?xf32> into tensor<?x?xf32>
          tensor.collapse_shape %a [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>", "%u"),
        ("%e = tensor.empty(%i, %j) : tensor<?x?xf32>
          %a = tensor.collapse_shape %e [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
          tensor.expand_shape %a [[0, 1]] output_shape [%j, %i] : tensor<?xf32> into tensor<?x?xf32>", ""),
        ("vector.transpose %v, [0] : vector<4xf32> to vector<4xf32>", "%v"),
        ("%a = vector.broadcast %x : f32 to vector<2x2xf32>
          vector.transpose %a, [1, 0] : vector<2x2xf32> to vector<2x2xf32>", ""),
    ]);
}

#[test]
fn slices() {
    check(&[
        ("memref.subview %s[0] [4] [1] : memref<4xf32> to memref<4xf32>", "%s"),
        ("tensor.extract_slice %t[%c0] [4] [%c1] : tensor<4xf32> to tensor<4xf32>", "%t"),
        ("tensor.extract_slice %t[3] [4] [-1] : tensor<4xf32> to tensor<4xf32>", ""),
        ("tensor.extract_slice %u[0] [%i] [1] : tensor<?xf32> to tensor<?xf32>", ""),
        ("%a = tensor.insert_slice %p into %t[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>
          tensor.extract_slice %a[%i] [2] [%c1] : tensor<4xf32> to tensor<2xf32>", "%p"),
        ("%a = tensor.insert_slice %p into %t[0] [2] [%j] : tensor<2xf32> into tensor<4xf32>
          tensor.extract_slice %a[0] [2] [%j] : tensor<4xf32> to tensor<2xf32>", ""),
        ("%a = tensor.extract_slice %t[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
          tensor.insert_slice %a into %t[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>", "%t"),
        ("%a = tensor.extract_slice %t[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
          tensor.insert_slice %a into %t[%j] [2] [1] : tensor<2xf32> into tensor<4xf32>", ""),
        ("%a = vector.transfer_write %v, %u[%i] {in_bounds = [true]} : vector<4xf32>, tensor<?xf32>
          vector.transfer_read %a[%i], %x {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>", "%v"),
        ("%a = vector.transfer_write %v, %u[%i] : vector<4xf32>, tensor<?xf32>
          vector.transfer_read %a[%i], %x : tensor<?xf32>, vector<4xf32>", ""),
    ]);
}

#[test]
fn elements() {
    check(&[
        (
            "%a = tensor.insert %x into %t[%i] : tensor<4xf32> tensor.extract %a[%i] : tensor<4xf32>",
            "%x",
        ),
        (
            "%a = tensor.insert %x into %t[%i] : tensor<4xf32> tensor.extract %a[%j] : tensor<4xf32>",
            "",
        ),
        (
            "%a = tensor.extract %t[%i] : tensor<4xf32> tensor.insert %a into %t[%i] : tensor<4xf32>",
            "%t",
        ),
        (
            "%a = tensor.from_elements %i, %j : tensor<2xindex> tensor.extract %a[%c1] : tensor<2xindex>",
            "%j",
        ),
        (
            "%a = tensor.from_elements %i, %j : tensor<2xindex> tensor.extract %a[%c7] : tensor<2xindex>",
            "",
        ),
        ("tensor.from_elements %c7, %c1 : tensor<2xindex>", "dense<[7, 1]> : tensor<2xindex>"),
        ("tensor.splat %c7[%c1] : tensor<?xindex>", ""),
        ("vector.broadcast %c7 : index to vector<3xindex>", "dense<7> : vector<3xindex>"),
        (
            "%a = arith.constant dense<[[1, 2], [3, -4]]> : vector<2x2xi8>
          vector.extract %a[1, %c1] : i8 from vector<2x2xi8>",
            "-4 : i8",
        ),
        (
            "%a = vector.insert %x, %v[2] : f32 into vector<4xf32>
          vector.extract %a[2] : f32 from vector<4xf32>",
            "%x",
        ),
    ]);
}

#[test]
fn affine() {
    check(&[
        (
            "affine.apply affine_map<(a)[b] -> ((-a) floordiv 2 + (-a) mod 4 + b)>(%c7)[%c1]",
            "-2 : index",
        ),
        ("affine.apply affine_map<(a)[b] -> (a mod b)>(%c7)[%c0]", ""),
        ("affine.apply affine_map<(a)[b] -> (b)>(%i)[%j]", "%j"),
        ("affine.min affine_map<(a, b) -> (a, 5)>(%c7, %i)", "5 : index"),
        ("affine.max affine_map<(a, b) -> (a, b)>(%j, %i)", ""),
        ("affine.linearize_index [%c1, %c7] by (8) : index", "15 : index"),
        ("affine.delinearize_index %c7 into (3) : index, index", "2 : index, 1 : index"),
        ("affine.delinearize_index %c7 into (%c0) : index, index", ""),
    ]);
}
