// The carried values are assigned all at once.
// run rotate(0) => (1; 2; 3; 4)
// run rotate(1) => (2; 3; 1; 5)
// run rotate(3) => (1; 2; 3; 10)
func.func @rotate(%n: i8) -> (i8, i8, i8, i8) {
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %c3 = arith.constant 3 : i8
  %c4 = arith.constant 4 : i8
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c1, %b = %c2, %c = %c3, %sum = %c4) -> (i8, i8, i8, i8) : i8 {
    %more = arith.addi %sum, %a : i8
    scf.yield %b, %c, %a, %more : i8, i8, i8, i8
  }
  return %r#0, %r#1, %r#2, %r#3 : i8, i8, i8, i8
}

// A carried value is read before the last op overwrites it.
// run fibonacci(10) => (55; 89)
func.func @fibonacci(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {
    %next = arith.addi %a, %b : index
    scf.yield %b, %next : index, index
  }
  return %r#0, %r#1 : index, index
}

// run swap([1, 2]; [3, 4]; 3) => ([3, 4]; [1, 2]; [1, 2])
func.func @swap(%x: vector<2xi8>, %y: vector<2xi8>, %n: index) -> (vector<2xi8>, vector<2xi8>, vector<2xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %y) -> (vector<2xi8>, vector<2xi8>) {
    scf.yield %b, %a : vector<2xi8>, vector<2xi8>
  }
  return %r#0, %r#1, %x : vector<2xi8>, vector<2xi8>, vector<2xi8>
}

// -----

// run signed(-100; 100; 25) => (8)
// run signed(5; -5; 1) => (0)
// run signed(120; 127; 7) => (1)
// run signed(120; 127; 8) => 'scf.for' op has undefined behaviour: the induction variable overflows
// run signed(5; 5; 0) => 'scf.for' op has undefined behaviour: the step is not positive
// run signed(5; 0; -1) => 'scf.for' op has undefined behaviour: the step is not positive
// run signed(0; poison; 1) => 'scf.for' op has undefined behaviour: a bound or the step is poison
func.func @signed(%lower: i8, %upper: i8, %step: i8) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r = scf.for %i = %lower to %upper step %step iter_args(%n = %c0) -> (i32) : i8 {
    %more = arith.addi %n, %c1 : i32
    scf.yield %more : i32
  }
  return %r : i32
}

// run unsigned(100; 200; 10) => (-66)
// run unsigned(3; 100; 200) => (3)
// run unsigned(250; 255; 5) => (-6)
// run unsigned(250; 255; 6) => 'scf.for' op has undefined behaviour: the induction variable overflows
func.func @unsigned(%lower: i8, %upper: i8, %step: i8) -> i8 {
  %r = scf.for unsigned %i = %lower to %upper step %step iter_args(%last = %step) -> (i8) : i8 {
    scf.yield %i : i8
  }
  return %r : i8
}

// run wide(9223372036854775805; 2) => ()
// run wide(9223372036854775805; 3) => 'scf.for' op has undefined behaviour: the induction variable overflows
// run wide(0; 1) => 'scf.for' op exceeds the limit on steps
func.func @wide(%lower: index, %step: index) {
  %most = arith.constant 9223372036854775807 : index
  scf.for %i = %lower to %most step %step {
  }
  return
}

// -----

// run collatz(27) => (111; 1)
// run collatz(0) => 'scf.while' op exceeds the limit on steps
// run collatz(poison) => 'scf.while' op has undefined behaviour: it branches on poison
func.func @collatz(%start: i64) -> (i64, i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %r:2 = scf.while (%x = %start, %n = %c0) : (i64, i64) -> (i64, i64) {
    %go = arith.cmpi ne, %x, %c1 : i64
    scf.condition(%go) %n, %x : i64, i64
  } do {
  ^bb0(%n: i64, %x: i64):
    %odd = arith.trunci %x : i64 to i1
    %next = scf.if %odd -> i64 {
      %triple = arith.muli %x, %c3 : i64
      %up = arith.addi %triple, %c1 : i64
      scf.yield %up : i64
    } else {
      %half = arith.shrui %x, %c1 : i64
      scf.yield %half : i64
    }
    %more = arith.addi %n, %c1 : i64
    scf.yield %next, %more : i64, i64
  }
  return %r#0, %r#1 : i64, i64
}

// run choose(3) => (10)
// run choose(-1) => (20)
// run choose(4294967299) => (30)
// run choose(poison) => 'scf.index_switch' op has undefined behaviour: it branches on poison
func.func @choose(%k: index) -> i8 {
  %r = scf.index_switch %k -> i8
  case 3 {
    %c = arith.constant 10 : i8
    scf.yield %c : i8
  }
  case -1 {
    %c = arith.constant 20 : i8
    scf.yield %c : i8
  }
  default {
    %c = arith.constant 30 : i8
    scf.yield %c : i8
  }
  return %r : i8
}

// A comparison that a branch reads has another reader.
// run shared(1; 2) => (1; 1)
func.func @shared(%a: i8, %b: i8) -> (i8, i1) {
  %less = arith.cmpi slt, %a, %b : i8
  %least = arith.select %less, %a, %b : i8
  return %least, %less : i8, i1
}

// The blocks do not stand in the order in which they run.
// run gcd(84; 36) => (12)
func.func @gcd(%x: i32, %y: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.br ^start
  ^done:
    scf.yield %a : i32
  ^step:
    %rest = arith.remui %a, %b : i32
    cf.br ^test(%b, %rest : i32, i32)
  ^test(%a: i32, %b: i32):
    %end = arith.cmpi eq, %b, %zero : i32
    cf.cond_br %end, ^done, ^step
  ^start:
    %zero = arith.constant 0 : i32
    cf.br ^test(%x, %y : i32, i32)
  }
  return %r : i32
}

// run switch(255; 7) => (7)
// run switch(1; 7) => (1)
// run switch(2; 7) => 'ub.unreachable' op has undefined behaviour: it is reached
// run switch(3; 7) => 'cf.assert' op has undefined behaviour: the assertion "never" fails
func.func @switch(%flag: i8, %x: i8) -> i8 {
  cf.switch %flag : i8, [default: ^fail, -1: ^end(%x : i8), 1: ^end(%flag : i8), 2: ^never]
^fail:
  %false = arith.constant false
  cf.assert %false, "never"
  cf.br ^never
^never:
  ub.unreachable
^end(%r: i8):
  return %r : i8
}

// -----

// run sum(4000) => (8002000)
// run sum(-1) => 'func.call' op exceeds the limit on call depth
func.func @sum(%n: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %end = arith.cmpi eq, %n, %c0 : i64
  %r = scf.if %end -> i64 {
    scf.yield %c0 : i64
  } else {
    %less = arith.subi %n, %c1 : i64
    %rest = func.call @sum(%less) : (i64) -> i64
    %all = arith.addi %rest, %n : i64
    scf.yield %all : i64
  }
  return %r : i64
}

// run indirect(true) => (6)
// run indirect(false) => (3)
// run indirect(poison) => 'func.call_indirect' op has undefined behaviour: the callee is poison
func.func @indirect(%which: i1) -> i64 {
  %c3 = arith.constant 3 : i64
  %sum = func.constant @sum : (i64) -> i64
  %same = func.constant @same : (i64) -> i64
  %f = arith.select %which, %sum, %same : (i64) -> i64
  %r = func.call_indirect %f(%c3) : (i64) -> i64
  return %r : i64
}

// run same(poison) => (poison)
func.func @same(%x: i64) -> i64 {
  %cast = builtin.unrealized_conversion_cast %x : i64 to index
  %back = builtin.unrealized_conversion_cast %cast : index to i64
  return %back : i64
}

// -----

// Poison spreads, but not from the operand that a select passes over.
// run spread(127; true) => (poison; 127)
// run spread(127; false) => (poison; poison)
// run spread(1; poison) => (0; poison)
// run spread(1; false) => (0; 2)
func.func @spread(%x: i8, %c: i1) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %twice = arith.addi %x, %x overflow<nsw> : i8
  %masked = arith.andi %twice, %zero : i8
  %chosen = arith.select %c, %x, %twice : i8
  return %masked, %chosen : i8, i8
}

// run divide(poison; 2) => (poison)
// run divide(poison; 0) => 'arith.divsi' op has undefined behaviour: division by zero
// run divide(poison; -1) => 'arith.divsi' op has undefined behaviour: poison is divided by -1
// run divide(1; poison) => 'arith.divsi' op has undefined behaviour: the divisor is poison
func.func @divide(%a: i8, %b: i8) -> i8 {
  %r = arith.divsi %a, %b : i8
  return %r : i8
}

// A register that held poison holds a number in the next iteration.
// run recover() => (1)
func.func @recover() -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %bad = ub.poison : i64
  %r:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %bad, %b = %bad) -> (i64, i64) : i64 {
    %sum = arith.addi %a, %i : i64
    scf.yield %i, %sum : i64, i64
  }
  return %r#1 : i64
}

// run nan(-nan) => (2143289344; 1.0)
func.func @nan(%x: f32) -> (i32, f32) {
  %one = arith.constant -1.0 : f32
  %bits = arith.bitcast %x : f32 to i32
  %signed = math.copysign %one, %x : f32
  return %bits, %signed : i32, f32
}

// run zeros(0.0; -0.0) => (0.0; -0.0) FAST_MATH
func.func @zeros(%a: f32, %b: f32) -> (f32, f32) {
  %most = arith.maxnumf %b, %a : f32
  %least = arith.minnumf %a, %b fastmath<nnan> : f32
  return %most, %least : f32, f32
}

// run rounding(-1.00048828125) => (-1.0; -1.0009765625; -1.0; -1.0; -1.0009765625)
func.func @rounding(%x: f32) -> (f16, f16, f16, f16, f16) {
  %0 = arith.truncf %x to_nearest_even : f32 to f16
  %1 = arith.truncf %x downward : f32 to f16
  %2 = arith.truncf %x upward : f32 to f16
  %3 = arith.truncf %x toward_zero : f32 to f16
  %4 = arith.truncf %x to_nearest_away : f32 to f16
  return %0, %1, %2, %3, %4 : f16, f16, f16, f16, f16
}

// run shapes([1, 2]; [3, poison]) => ([4, poison])
// run shapes([1, 2]; [3]) => 'arith.addi' op has undefined behaviour: the operands differ in shape
func.func @shapes(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {
  %r = arith.addi %a, %b : tensor<?xi8>
  return %r : tensor<?xi8>
}

// -----

// run load([[1, 2], [3, poison]]; 1; 0) => (3)
// run load([[1, 2], [3, poison]]; 1; 1) => (poison)
// run load([[1, 2], [3, 4]]; 0; 2) => 'memref.load' op has undefined behaviour: index 2 is out of bounds: dimension 1 has size 2
// run load([[1, 2], [3, 4]]; -1; 0) => 'memref.load' op has undefined behaviour: index -1 is out of bounds: dimension 0 has size 2
// run load([[1, 2], [3, 4]]; poison; 0) => 'memref.load' op has undefined behaviour: an index is poison
func.func @load(%m: memref<?x2xi8, strided<[7, 3], offset: 5>>, %i: index, %j: index) -> i8 {
  %r = memref.load %m[%i, %j] : memref<?x2xi8, strided<[7, 3], offset: 5>>
  return %r : i8
}

// A new buffer in the place of a freed one does not revive it.
// run freed() => 'memref.load' op has undefined behaviour: the memory has been freed
func.func @freed() -> i8 {
  %m = memref.alloc() : memref<i8>
  memref.dealloc %m : memref<i8>
  %n = memref.alloc() : memref<i8>
  %r = memref.load %m[] : memref<i8>
  return %r : i8
}

// run escape(0) => (poison)
// run escape(1) => 'memref.load' op has undefined behaviour: the memory has been freed
func.func @escape(%n: index) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %outer = scf.execute_region -> memref<i8> {
    %m = memref.alloca() : memref<i8>
    scf.yield %m : memref<i8>
  }
  scf.for %i = %c0 to %c1 step %c1 {
    %unused = memref.alloca() : memref<i8>
    %called = func.call @local() : () -> memref<i8>
  }
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%m = %outer) -> memref<i8> {
    %inner = memref.alloca() : memref<i8>
    scf.yield %inner : memref<i8>
  }
  %r = memref.load %last[] : memref<i8>
  return %r : i8
}

func.func @local() -> memref<i8> {
  %m = memref.alloca() : memref<i8>
  return %m : memref<i8>
}

// run dangling() => 'memref.load' op has undefined behaviour: the memory has been freed
func.func @dangling() -> i8 {
  %m = func.call @local() : () -> memref<i8>
  %r = memref.load %m[] : memref<i8>
  return %r : i8
}

// run huge(4611686018427387904) => 'memref.alloc' op exceeds the limit on memory
// run huge(0) => 'arith.constant' op exceeds the limit on memory
func.func @huge(%n: index) {
  %m = memref.alloc(%n, %n) : memref<?x?xi8>
  %t = arith.constant dense<1> : tensor<1000000x1000000xi8>
  return
}

// -----

// A tensor is updated in place, or this would handle too many elements; and never while it is needed.
// run in_place(20000) => (19999; 7)
func.func @in_place(%n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %last = arith.subi %n, %c1 : index
  %start = tensor.splat %c7[%n] : tensor<?xindex>
  %end = scf.for %i = %c0 to %n step %c1 iter_args(%t = %start) -> tensor<?xindex> {
    %odd = arith.index_cast %i : index to i1
    %next = scf.if %odd -> tensor<?xindex> {
      %u = tensor.insert %i into %t[%i] : tensor<?xindex>
      scf.yield %u : tensor<?xindex>
    } else {
      scf.yield %t : tensor<?xindex>
    }
    scf.yield %next : tensor<?xindex>
  }
  %new = tensor.extract %end[%last] : tensor<?xindex>
  %old = tensor.extract %start[%last] : tensor<?xindex>
  return %new, %old : index, index
}

// The only use of a tensor is in a loop, or in a block that runs again.
// run again([1, 2]) => ([1, 9]; [2, 4])
func.func @again(%t: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : i8
  %true = arith.constant true
  %false = arith.constant false
  %twice = arith.addi %t, %t : tensor<2xi8>
  %source = arith.andi %t, %t : tensor<2xi8>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%last = %t) -> tensor<2xi8> {
    %u = tensor.insert %c9 into %source[%i] : tensor<2xi8>
    scf.yield %u : tensor<2xi8>
  }
  cf.br ^loop(%true : i1)
^loop(%more: i1):
  %copy = tensor.cast %twice : tensor<2xi8> to tensor<2xi8>
  cf.cond_br %more, ^loop(%false : i1), ^end
^end:
  return %r, %copy : tensor<2xi8>, tensor<2xi8>
}

// -----

// run exact(3; 2) => (9; 2)
// run exact(0; 0) => 'scf.parallel' op has undefined behaviour: the step is not positive
func.func @exact(%n: index, %step: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:2 = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c3) step (%c1, %step) init (%c3, %c0) -> (index, index) {
    scf.reduce(%i, %j : index, index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %b, %a : index
      scf.reduce.return %sum : index
    }, {
    ^bb0(%a: index, %b: index):
      %less = arith.cmpi slt, %a, %b : index
      %most = arith.select %less, %b, %a : index
      scf.reduce.return %most : index
    }
  }
  return %r#0, %r#1 : index, index
}

// run loose(0; 0.5) => (0.5; 0)
// run loose(3; 0.5) => (2.0; -3) FLOAT_ORDER ORDER
func.func @loose(%n: index, %x: f32) -> (f32, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x, %c0) -> (f32, index) {
    scf.reduce(%x, %i : f32, index) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }, {
    ^bb0(%a: index, %b: index):
      %difference = arith.subi %a, %b : index
      scf.reduce.return %difference : index
    }
  }
  return %r#0, %r#1 : f32, index
}

// run event() => () ORDER
func.func @event() {
  scf.forall (%i) in (2) {
    vector.print %i : index
  }
  return
}

// Iteration i reads cell `from[i]` and writes cell `to[i]`, twice over.
// run race([3, 3, 3]; [0, 1, 2]) => ()
// run race([0, 1, 2]; [0, 1, 2]) => ()
// run race([3, 3, 3]; [0, 1, 0]) => 'memref.store' op has undefined behaviour: two parallel iterations race on cell 0 of a buffer
// run race([3, 3, 0]; [0, 1, 2]) => 'memref.load' op has undefined behaviour: two parallel iterations race on cell 0 of a buffer
// run race([2, 3, 2]; [0, 1, 2]) => 'memref.store' op has undefined behaviour: two parallel iterations race on cell 2 of a buffer
func.func @race(%from: tensor<3xindex>, %to: tensor<3xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.alloc() : memref<4xi8>
  scf.for %round = %c0 to %c2 step %c1 {
    scf.forall (%i) in (3) {
      %source = tensor.extract %from[%i] : tensor<3xindex>
      %target = tensor.extract %to[%i] : tensor<3xindex>
      %own = memref.alloca() : memref<i8>
      %x = memref.load %m[%source] : memref<4xi8>
      memref.store %x, %own[] : memref<i8>
      memref.store %x, %m[%target] : memref<4xi8>
    }
  }
  return
}

// The iterations of an inner loop race with those of another instance of it.
// run nested(1) => ()
// run nested(2) => 'memref.store' op has undefined behaviour: two parallel iterations race on cell 0 of a buffer
func.func @nested(%n: index) {
  %m = memref.alloc() : memref<2xindex>
  scf.forall (%i) in (%n) {
    scf.forall (%j) in (2) {
      memref.store %i, %m[%j] : memref<2xindex>
    }
    scf.forall (%j) in (2) {
      memref.store %j, %m[%j] : memref<2xindex>
    }
  }
  return
}

// run atomic(0; 0.0) => (3; 3.0) FLOAT_ORDER
func.func @atomic(%count: memref<i8>, %sum: memref<f32>) -> (i8, f32) {
  %one = arith.constant 1 : i8
  %unit = arith.constant 1.0 : f32
  scf.forall (%i) in (3) {
    %0 = memref.atomic_rmw addi %one, %count[] : (i8, memref<i8>) -> i8
    %1 = memref.atomic_rmw addf %unit, %sum[] : (f32, memref<f32>) -> f32
  }
  %a = memref.load %count[] : memref<i8>
  %b = memref.load %sum[] : memref<f32>
  return %a, %b : i8, f32
}

// run slices([7, 7, 7]; 1) => ([0, 1, 7]; [7, 7, 7]; [7, 7, 7])
// run slices([7, 7, 7]; 0) => ([1, 7, 7]; [7, 7, 7]; [7, 7, 7]) ORDER
func.func @slices(%t: tensor<3xindex>, %stride: index) -> (tensor<3xindex>, tensor<3xindex>, tensor<3xindex>) {
  %r:2 = scf.forall (%i) in (2) shared_outs(%out = %t, %read = %t) -> (tensor<3xindex>, tensor<3xindex>) {
    %at = arith.muli %i, %stride : index
    %unused = arith.addi %read, %t : tensor<3xindex>
    %piece = tensor.from_elements %i : tensor<1xindex>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %piece into %out[%at] [1] [1] : tensor<1xindex> into tensor<3xindex>
    }
  }
  return %r#0, %r#1, %t : tensor<3xindex>, tensor<3xindex>, tensor<3xindex>
}

// -----

// What cannot be run matters only when it is reached.
// run lazy(0; 5) => (token(0x5))
// run lazy(1; 5) => 'demo.region' op is unsupported: nothing says how control flows through it
// run lazy(2; 5) => 'arith.addi' op is unsupported: only integers of 1 to 64 bits, f16, bf16, f32 and f64 are computed on
// run lazy(3; 5) => 'scf.for' op is unsupported: its induction variable does not have 1 to 64 bits
func.func @lazy(%k: index, %x: i128) -> i128 {
  scf.index_switch %k
  case 1 {
    "demo.region"() ({ "demo.end"() : () -> () }) : () -> ()
    scf.yield
  }
  case 2 {
    %y = arith.addi %x, %x : i128
    scf.yield
  }
  case 3 {
    scf.for %i = %x to %x step %x : i128 {
    }
    scf.yield
  }
  default {
  }
  return %x : i128
}

// run ends() => ()
func.func @ends() {
  "demo.end"() : () -> ()
}

// run owes() => 'demo.end' op is unsupported: nothing says what is returned after it
func.func @owes() -> i8 {
  "demo.end"() : () -> ()
}

// -----

// run module() => 'arith.divui' op has undefined behaviour: division by zero
%one = func.call @one() : () -> i8
func.func @one() -> i8 {
  %c = arith.constant 1 : i8
  return %c : i8
}
"demo.symbol"() ({}) {sym_name = "other"} : () -> ()
%zero = arith.subi %one, %one : i8
%r = arith.divui %one, %zero : i8

// -----

// run module() => 'arith.addi' op is unsupported: it uses a value before its definition
%early = arith.addi %late, %late : i8
%late = arith.constant 1 : i8

// -----

// run module() => ()

// -----

// A later block, or a later combiner, needs the tensor that an earlier one updates.
// run later_block([1, 2]) => ([9, 2]; [1, 2])
func.func @later_block(%t: tensor<2xi8>) -> (tensor<2xi8>, tensor<2xi8>) {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : i8
  %r:2 = scf.execute_region -> (tensor<2xi8>, tensor<2xi8>) {
    %u = tensor.insert %c9 into %t[%c0] : tensor<2xi8>
    cf.br ^next
  ^next:
    scf.yield %u, %t : tensor<2xi8>, tensor<2xi8>
  }
  return %r#0, %r#1 : tensor<2xi8>, tensor<2xi8>
}

// run later_combiner([1, 2]) => ([3, 6]; [3, 6]) ORDER
func.func @later_combiner(%t: vector<2xi8>) -> (vector<2xi8>, vector<2xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%t, %t) -> (vector<2xi8>, vector<2xi8>) {
    %twice = arith.addi %t, %t : vector<2xi8>
    scf.reduce(%t, %t : vector<2xi8>, vector<2xi8>) {
    ^bb0(%a: vector<2xi8>, %b: vector<2xi8>):
      %sum = arith.addi %a, %twice : vector<2xi8>
      scf.reduce.return %sum : vector<2xi8>
    }, {
    ^bb0(%a: vector<2xi8>, %b: vector<2xi8>):
      %sum = arith.addi %a, %twice : vector<2xi8>
      scf.reduce.return %sum : vector<2xi8>
    }
  }
  return %r#0, %r#1 : vector<2xi8>, vector<2xi8>
}

// A product and the sum after it are rounded each, and a product may have other readers.
// run fused(1.000244140625; -1.00048828125; 3) => (0.0; 12; 9; 12; 0)
func.func @fused(%x: f32, %y: f32, %n: i64) -> (f32, i64, i64, i64, i1) {
  %square = arith.mulf %x, %x : f32
  %error = arith.addf %y, %square : f32
  %product = arith.muli %n, %n : i64
  %sum = arith.addi %product, %n : i64
  %again = arith.muli %n, %n : i64
  %low, %carry = arith.addui_extended %again, %n : i64, i1
  return %error, %sum, %product, %low, %carry : f32, i64, i64, i64, i1
}

// One number is stored as poison is, and must be told from it.
// run rare(0xfff5c3a96e1b47d2; poison) => (-2881092279646254; poison)
// run rare(poison; 0xfff5c3a96e1b47d2) => (poison; -2881092279646254)
func.func @rare(%x: i64, %y: i64) -> (i64, i64) {
  %c0 = arith.constant 0 : index
  %m = memref.alloca() : memref<1x1x1xi64>
  memref.store %x, %m[%c0, %c0, %c0] : memref<1x1x1xi64>
  %first = memref.load %m[%c0, %c0, %c0] : memref<1x1x1xi64>
  memref.store %y, %m[%c0, %c0, %c0] : memref<1x1x1xi64>
  %second = memref.load %m[%c0, %c0, %c0] : memref<1x1x1xi64>
  return %first, %second : i64, i64
}
