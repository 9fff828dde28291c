func.func @scale(%x: i32) -> i32 {
  %always = arith.cmpi eq, %x, %x : i32
  %y = scf.if %always -> (i32) {
    %sum = arith.addi %x, %x : i32
    scf.yield %sum : i32
  } else {
    %two = arith.constant 2 : i32
    %product = arith.muli %x, %two : i32
    scf.yield %product : i32
  }
  return %y : i32
}

func.func @halve(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %y = arith.shrsi %x, %one : i32
  return %y : i32
}

func.func @launch() {
  "gpu.launch"() ({
    "gpu.terminator"() : () -> ()
  }) : () -> ()
  return
}
