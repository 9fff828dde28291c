module {
  func.func @nest(%arg0: index, %arg1: index, %arg2: tensor<8xi32>, %arg3: index) -> tensor<8xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c0_i32 = arith.constant 0 : i32
    %0 = arith.cmpi slt, %c0, %arg0 : index
    %1 = arith.cmpi slt, %c0, %arg1 : index
    %false = arith.constant false
    %2 = arith.select %0, %1, %false : i1
    %3 = tensor.empty() : tensor<4xi32>
    %4 = scf.if %2 -> (tensor<4xi32>) {
      %extracted_slice = tensor.extract_slice %arg2[%arg3] [4] [1] : tensor<8xi32> to tensor<4xi32>
      scf.yield %extracted_slice : tensor<4xi32>
    } else {
      scf.yield %3 : tensor<4xi32>
    }
    %5 = vector.transfer_read %4[%c1], %c0_i32 : tensor<4xi32>, vector<2xi32>
    %6:3 = scf.for %arg4 = %c0 to %arg0 step %c1 iter_args(%arg5 = %arg2, %arg6 = %4, %arg7 = %5) -> (tensor<8xi32>, tensor<4xi32>, vector<2xi32>) {
      %9:3 = scf.for %arg8 = %c0 to %arg1 step %c1 iter_args(%arg9 = %arg5, %arg10 = %arg6, %arg11 = %arg7) -> (tensor<8xi32>, tensor<4xi32>, vector<2xi32>) {
        %10 = arith.addi %arg11, %arg11 : vector<2xi32>
        scf.yield %arg9, %arg10, %10 : tensor<8xi32>, tensor<4xi32>, vector<2xi32>
      }
      scf.yield %9#0, %9#1, %9#2 : tensor<8xi32>, tensor<4xi32>, vector<2xi32>
    }
    %7 = vector.transfer_write %6#2, %6#1[%c1] : vector<2xi32>, tensor<4xi32>
    %8 = scf.if %2 -> (tensor<8xi32>) {
      %inserted_slice = tensor.insert_slice %7 into %6#0[%arg3] [4] [1] : tensor<4xi32> into tensor<8xi32>
      scf.yield %inserted_slice : tensor<8xi32>
    } else {
      scf.yield %6#0 : tensor<8xi32>
    }
    return %8 : tensor<8xi32>
  }
  func.func @swap(%arg0: index, %arg1: tensor<2xi32>) -> tensor<2xi32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %extracted = tensor.extract %arg1[%c0] : tensor<2xi32>
    %extracted_0 = tensor.extract %arg1[%c1] : tensor<2xi32>
    %0:3 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %arg1, %arg4 = %extracted, %arg5 = %extracted_0) -> (tensor<2xi32>, i32, i32) {
      scf.yield %arg3, %arg5, %arg4 : tensor<2xi32>, i32, i32
    }
    %inserted = tensor.insert %0#1 into %0#0[%c0] : tensor<2xi32>
    %inserted_1 = tensor.insert %0#2 into %inserted[%c1] : tensor<2xi32>
    return %inserted_1 : tensor<2xi32>
  }
  func.func @stays(%arg0: index, %arg1: tensor<4xi32>, %arg2: i32) -> (tensor<4xi32>, tensor<4xi32>, vector<2xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant dense<0> : vector<2xi32>
    %0:3 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1, %arg5 = %arg1, %arg6 = %cst) -> (tensor<4xi32>, tensor<4xi32>, vector<2xi32>) {
      %1 = vector.transfer_read %arg4[%c0], %arg2 : tensor<4xi32>, vector<2xi32>
      %2 = vector.transfer_read %arg4[%c1], %arg2 : tensor<4xi32>, vector<2xi32>
      %3 = arith.addi %1, %2 : vector<2xi32>
      %4 = vector.transfer_write %3, %arg4[%c0] : vector<2xi32>, tensor<4xi32>
      %5 = vector.transfer_read %arg5[%c3], %arg2 : tensor<4xi32>, vector<2xi32>
      %6 = arith.addi %5, %5 : vector<2xi32>
      %7 = vector.transfer_write %6, %arg5[%c3] : vector<2xi32>, tensor<4xi32>
      scf.yield %4, %7, %5 : tensor<4xi32>, tensor<4xi32>, vector<2xi32>
    }
    return %0#0, %0#1, %0#2 : tensor<4xi32>, tensor<4xi32>, vector<2xi32>
  }
}
