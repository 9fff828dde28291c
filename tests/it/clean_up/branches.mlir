func.func @constant(%x: i32) -> (i32, i32) {
  %false = arith.constant false
  %c7 = arith.constant 7 : index
  scf.if %false { vector.print %x : i32 }
  %a = scf.if %false -> i32 {
    scf.yield %x : i32
  } else {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  }
  %b = scf.index_switch %c7 -> i32
  case 2 { scf.yield %x : i32 }
  case 7 { scf.yield %a : i32 }
  default { scf.yield %x : i32 }
  return %a, %b : i32, i32
}

func.func @results(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32, i32, i1) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %r:6 = scf.if %not -> (i32, i32, i32, i32, i1, i32) {
    %quotient = arith.divsi %x, %y : i32
    scf.yield %x, %x, %quotient, %quotient, %c, %quotient : i32, i32, i32, i32, i1, i32
  } else {
    scf.yield %x, %y, %y, %y, %c, %x : i32, i32, i32, i32, i1, i32
  }
  return %r#0, %r#1, %r#2, %r#3, %r#4 : i32, i32, i32, i32, i1
}

func.func @adjacent(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %a = scf.if %c -> i32 {
    %quotient = arith.divsi %x, %y : i32
    scf.yield %quotient : i32
  } else {
    scf.yield %y : i32
  }
  scf.if %not { vector.print %a : i32 }
  %b = scf.if %c -> i32 {
    scf.yield %a : i32
  } else {
    %rest = arith.remsi %x, %a : i32
    scf.yield %rest : i32
  }
  return %a, %b : i32, i32
}

// The inner condition is poison wherever the outer one fails.
func.func @nested(%x: i32, %amount: i32) -> i32 {
  %c32 = arith.constant 32 : i32
  %fits = arith.cmpi ult, %amount, %c32 : i32
  %shifted = arith.shli %x, %amount : i32
  %is_large = arith.cmpi sgt, %shifted, %c32 : i32
  %r = scf.if %fits -> i32 {
    %inner = scf.if %is_large -> i32 {
      %quotient = arith.divsi %x, %shifted : i32
      scf.yield %quotient : i32
    } else {
      scf.yield %x : i32
    }
    scf.yield %inner : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

func.func @nested_with_two_elses(%c: i1, %d: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %inner = scf.if %d -> i32 {
      %quotient = arith.divsi %x, %y : i32
      scf.yield %quotient : i32
    } else {
      scf.yield %y : i32
    }
    scf.yield %inner : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

func.func @execute_region(%c: i1, %x: i32) -> (i32, i32) {
  %a = scf.execute_region -> i32 {
    cf.cond_br %c, ^square, ^plain
  ^square:
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  ^plain:
    scf.yield %x : i32
  }
  %b = scf.execute_region -> i32 no_inline {
    vector.print %a : i32
    scf.yield %x : i32
  }
  return %a, %b : i32, i32
}

func.func @blocks(%c: i1, %x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  %c5 = arith.constant 5 : i32
  cf.assert %true, "holds"
  cf.switch %c5 : i32, [default: ^dead(%x : i32), 4: ^dead(%y : i32), 5: ^choose]
^dead(%count: i32):
  %more = arith.addi %count, %c5 : i32
  vector.print %more : i32
  cf.br ^dead_too
^dead_too:
  %even_more = arith.addi %more, %c5 : i32
  cf.br ^dead(%even_more : i32)
^choose:
  cf.cond_br %c, ^pass_on(%x : i32), ^end(%y : i32)
^pass_on(%passed: i32):
  cf.br ^end(%passed : i32)
^end(%r: i32):
  return %r : i32
}
