// Equal factors share a sum, which wraps as the products do and so promises no overflow.
func.func @shared(%lb: i8, %ub: i8, %step: i8, %k: i8, %c: i1) {
  scf.for unsigned %i = %lb to %ub step %step : i8 {
    %a = arith.muli %i, %k overflow<nsw> : i8
    vector.print %a : i8
    scf.if %c {
      %b = arith.muli %k, %i : i8
      vector.print %b : i8
    }
    %square = arith.muli %i, %i : i8
    vector.print %square : i8
  }
  return
}

// An extension counts only if it has the loop's signedness.
func.func @casts(%lb: i8, %ub: i8) {
  %c3 = arith.constant 3 : i8
  scf.for %i = %lb to %ub step %c3 : i8 {
    %c1000 = arith.constant 1000 : i32
    %signed = arith.extsi %i : i8 to i32
    %a = arith.muli %signed, %c1000 : i32
    vector.print %a : i32
    %unsigned = arith.extui %i : i8 to i32
    %b = arith.muli %unsigned, %c1000 : i32
    vector.print %b : i32
  }
  return
}
