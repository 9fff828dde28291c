func.func @constants_merge_and_rise(%c: i1) -> i32 {
  "t.first"() : () -> ()
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  scf.if %c {
    %five = arith.constant 5 : i32
    vector.print %five : i32
  }
  %sum = arith.addi %two, %three : i32
  return %sum : i32
}

func.func @offsets(%x: i8) -> (i8, i8, i8, i8, i8) {
  %c3 = arith.constant 3 : i8
  %c100 = arith.constant 100 : i8
  %a = arith.addi %c100, %x overflow<nsw> : i8
  %keeps_flag = arith.addi %a, %c3 overflow<nsw> : i8
  %drops_flag = arith.addi %a, %c100 overflow<nsw> : i8
  %back = arith.subi %a, %c100 : i8
  %flipped = arith.subi %c3, %a : i8
  %again = arith.subi %c100, %flipped : i8
  return %keeps_flag, %drops_flag, %back, %flipped, %again : i8, i8, i8, i8, i8
}

func.func @associative(%x: i8) -> (i8, i8, i8) {
  %c6 = arith.constant 6 : i8
  %c50 = arith.constant 50 : i8
  %m = arith.muli %x, %c6 overflow<nsw> : i8
  %product = arith.muli %c50, %m : i8
  %a = arith.andi %x, %c6 : i8
  %masked = arith.andi %a, %c50 : i8
  %f = arith.xori %x, %c6 : i8
  %flipped = arith.xori %f, %c50 : i8
  return %product, %masked, %flipped : i8, i8, i8
}

func.func @casts(%x: i8) -> (i64, i64, i16, i4, i8) {
  %signed = arith.extsi %x : i8 to i32
  %unsigned = arith.extui %x : i8 to i32
  %one_cast = arith.extsi %unsigned : i32 to i64
  %two_casts = arith.extui %signed : i32 to i64
  %wider = arith.trunci %signed : i32 to i16
  %narrower = arith.trunci %signed : i32 to i4
  %widened_again = arith.extsi %narrower : i4 to i8
  return %one_cast, %two_casts, %wider, %narrower, %widened_again : i64, i64, i16, i4, i8
}

func.func @conditions(%c: i1, %x: i32, %y: i32) -> (i1, i32, i32, i32) {
  %true = arith.constant true
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %less = arith.cmpi ult, %c1, %x : i32
  %not_less = arith.xori %less, %true : i1
  %not = arith.xori %c, %true : i1
  %swapped = arith.select %not, %x, %y : i32
  %nested = arith.select %c, %swapped, %c1 : i32
  %number = arith.select %c, %c1, %c0 : i32
  return %not_less, %swapped, %nested, %number : i1, i32, i32, i32
}

func.func @only_freed(%c: i1) {
  %m = memref.alloc() : memref<4xi32>
  scf.if %c {
    memref.dealloc %m : memref<4xi32>
  } else {
    memref.dealloc %m : memref<4xi32>
  }
  return
}

func.func @a_cycle_in_a_graph_region() {
  "t.graph"() ({
    %c1 = arith.constant 1 : i32
    %a = arith.addi %b, %c1 : i32
    %b = arith.addi %a, %c1 : i32
    %c = arith.addi %b, %c1 : i32
    "t.use"(%c) : (i32) -> ()
  }) : () -> ()
  return
}
