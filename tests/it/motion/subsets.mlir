// A vector in a slice leaves the whole nest. The slice may be out of bounds if a loop is empty.
func.func @nest(%n: index, %m: index, %t: tensor<8xi32>, %at: index) -> tensor<8xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<8xi32> {
    %s = scf.for %j = %c0 to %m step %c1 iter_args(%b = %a) -> tensor<8xi32> {
      %slice = tensor.extract_slice %b[%at] [4] [1] : tensor<8xi32> to tensor<4xi32>
      %old = vector.transfer_read %slice[%c1], %pad : tensor<4xi32>, vector<2xi32>
      %new = arith.addi %old, %old : vector<2xi32>
      %updated = vector.transfer_write %new, %slice[%c1] : vector<2xi32>, tensor<4xi32>
      %c = tensor.insert_slice %updated into %b[%at] [4] [1] : tensor<4xi32> into tensor<8xi32>
      scf.yield %c : tensor<8xi32>
    }
    scf.yield %s : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

// Two elements swap. Each read names the old tensor, even after a write.
func.func @swap(%n: index, %t: tensor<2xi32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t) -> tensor<2xi32> {
    %first = tensor.extract %a[%c0] : tensor<2xi32>
    %b = tensor.insert %first into %a[%c1] : tensor<2xi32>
    %second = tensor.extract %a[%c1] : tensor<2xi32>
    %c = tensor.insert %second into %b[%c0] : tensor<2xi32>
    scf.yield %c : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// Nothing changes here: vectors that overlap, and one that is padded anew on each trip.
func.func @stays(%n: index, %t: tensor<4xi32>, %pad: i32) -> (tensor<4xi32>, tensor<4xi32>, vector<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant dense<0> : vector<2xi32>
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t, %p = %t, %last = %zero)
      -> (tensor<4xi32>, tensor<4xi32>, vector<2xi32>) {
    %low = vector.transfer_read %a[%c0], %pad : tensor<4xi32>, vector<2xi32>
    %high = vector.transfer_read %a[%c1], %pad : tensor<4xi32>, vector<2xi32>
    %sum = arith.addi %low, %high : vector<2xi32>
    %b = vector.transfer_write %sum, %a[%c0] : vector<2xi32>, tensor<4xi32>
    %edge = vector.transfer_read %p[%c3], %pad : tensor<4xi32>, vector<2xi32>
    %twice = arith.addi %edge, %edge : vector<2xi32>
    %q = vector.transfer_write %twice, %p[%c3] : vector<2xi32>, tensor<4xi32>
    scf.yield %b, %q, %edge : tensor<4xi32>, tensor<4xi32>, vector<2xi32>
  }
  return %r#0, %r#1, %r#2 : tensor<4xi32>, tensor<4xi32>, vector<2xi32>
}
