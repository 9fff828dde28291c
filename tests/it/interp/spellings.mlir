func.func @spellings(%a: i32, %f: f32, %v: vector<4xi32>, %i: index, %m: memref<4xi32>, %c: i1, %vc: vector<4xi1>, %d: f64, %s: f8E8M0FNU, %t: tensor<?xf32>) {
 %0 = arith.constant true
 %1 = arith.constant -3 : i32
 %2 = arith.constant 200 : i8
 %3 = arith.constant -1 : index
 %4 = arith.constant 100000000000000000000000 : i128
 %5 = arith.constant {a} dense<1> : vector<4xi32>
 %50 = arith.constant 0 : i0
 %6 = index.constant -4
 %7 = index.bool.constant true
 %8 = index.cmp slt(%i, %i) {b}
 %9 = index.sizeof
 %10 = ub.poison : i32
 %11 = ub.poison {a} <#ub.poison> : i32
 %12:2 = arith.addui_extended %a, %a : i32, i1
 %13:2 = arith.mulsi_extended %a, %a : i32
 %14:2 = math.sincos %f fastmath<fast> : f32
 %15 = math.clampf %f to [%f, %f] fastmath<nnan,ninf> : f32
 %16 = arith.select %vc, %v, %v {a} : vector<4xi1>, vector<4xi32>
 %17 = arith.truncf %d downward fastmath<none> : f64 to f32
 %18 = math.isnan %f {fastmath = #arith.fastmath<nnan>} : f32
 %19 = arith.divsi %a, %a exact : i32
 %20 = arith.addi %a, %a overflow<nuw, nsw> : i32
 %21 = arith.scaling_extf %f, %s : f32, f8E8M0FNU to f64
 %22 = index.casts %i : index to si32
 %23 = arith.extf %f fastmath<none> : f32 to f64
 %24 = arith.addf %f, %f fastmath<none> : f32
 ub.unreachable
}
