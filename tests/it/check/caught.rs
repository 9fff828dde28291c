//! Each kind of difference is found.

use loopwright::check::Options;

use super::{differs, passes, report};

#[test]
fn a_result() {
    let found = differs(
        "func.func @f(%x: i8, %y: i8) -> i1 {
           %r = arith.cmpi «slt¦ult», %x, %y : i8
           return %r : i1 }",
        "result 0 is",
    );
    let mut shown = found.shown_arguments;
    shown.sort();
    assert_eq!(shown, ["i8 = -1", "i8 = 0"]);
}

#[test]
fn the_sign_of_a_zero() {
    differs(
        "func.func @f(%x: f32) -> f32 {
           %zero = arith.constant 0.0 : f32
           %sum = arith.addf %x, %zero : f32
           return «%sum¦%x» : f32 }",
        "result 0 is 0.0 before and -0.0 after",
    );
}

#[test]
fn reassociated_floats() {
    differs(
        "func.func @f(%x: f32, %y: f32, %z: f32) -> f32 {
           %a = arith.addf «%x¦%z», %y : f32
           %b = arith.addf %a, «%z¦%x» : f32
           return %b : f32 }",
        "result 0",
    );
}

#[test]
fn a_tensor_by_element_and_by_size() {
    differs(
        "func.func @f(%t: tensor<2x3xi32>, %x: i32) -> tensor<2x3xi32> { CONSTANTS
           %r = tensor.insert %x into %t[%c1, %c2] : tensor<2x3xi32>
           return «%r¦%t» : tensor<2x3xi32> }",
        "element [1, 2] of result 0",
    );
    differs(
        "%t = arith.constant dense<[[0, 0], [0, 0], [«0¦1», 0], [0, 0]]> : vector<4x2xi8>
         vector.print %t : vector<4x2xi8>",
        "element [2, 0] of operand 0",
    );
    differs(
        "func.func @f(%x: i32) -> tensor<?xi32> { CONSTANTS
           %r = tensor.splat %x[«%c2¦%c3»] : tensor<?xi32>
           return %r : tensor<?xi32> }",
        "result 0 has sizes [2] before and [3] after",
    );
}

#[test]
fn a_cell_of_an_argument() {
    differs(
        "func.func @f(%m: memref<?xi32>, %x: i32) { CONSTANTS
           %n = memref.dim %m, %c0 : memref<?xi32>
           scf.for %i = «%c0¦%c1» to %n step %c1 { memref.store %x, %m[%i] : memref<?xi32> }
           return }",
        "element [0] of argument 0",
    );
}

#[test]
fn a_freed_argument() {
    differs(
        "func.func @f(%m: memref<2xi8>) { «¦memref.dealloc %m : memref<2xi8>» return }",
        "freed",
    );
}

#[test]
fn a_global() {
    let program = "memref.global \"private\" @g : memref<2xi32> = dense<5>
        func.func @f(%x: i32) { CONSTANTS
          WRITE
          return }";
    let write =
        "%g = memref.get_global @g : memref<2xi32> memref.store %x, %g[%c1] : memref<2xi32>";
    differs(
        &program.replace("WRITE", &format!("«{write}¦»")),
        "element [1] of global @g is 0 before and 5",
    );
    differs(
        &program.replace("WRITE", &format!("«¦{write}»")),
        "element [1] of global @g is 5 before and 0",
    );
}

#[test]
fn a_returned_buffer() {
    differs(
        "func.func @f(%x: i32) -> memref<2xi32> { CONSTANTS
           %m = memref.alloc() : memref<2xi32>
           memref.store %x, %m[«%c0¦%c1»] : memref<2xi32>
           return %m : memref<2xi32> }",
        "element [0] of result 0 is 0 before and poison after",
    );
}

#[test]
fn events() {
    let within = |ops: &str| {
        format!(
            "func.func private @g(i32) func.func @f(%x: i32, %y: i32, %m: memref<2xi32>) {{ CONSTANTS {ops} return }}"
        )
    };
    differs(&within("«vector.print %x : i32¦»"), "and missing after");
    differs(&within("«¦call @g(%x) : (i32) -> ()»"), "event 0 is missing before");
    differs(&within("vector.print «%x¦%y» : i32"), "operand 0 of event 0");
    differs(&within(r#""t.«a¦b»"() : () -> () "t.«b¦a»"() : () -> ()"#), "event 0 is 't.a'");
    differs(&within(r#""t.a"() {n = «1¦2»} : () -> ()"#), "{n = 2 : i64}");
    differs(
        &within(
            r#"«memref.store %x, %m[%c1] : memref<2xi32>¦» "t.use"(%m) : (memref<2xi32>) -> ()"#,
        ),
        "element [1] of operand 0 of event 0",
    );
}

#[test]
fn new_poison() {
    differs(
        "func.func @f(%x: i8) -> i8 {
           %r = arith.addi %x, %x «¦overflow<nsw>» : i8
           return %r : i8 }",
        "and poison after",
    );
}

#[test]
fn a_division_hoisted_out_of_an_empty_loop() {
    let found = differs(
        "func.func @f(%n: index, %x: i32, %y: i32) -> i32 { CONSTANTS
           «¦%q = arith.divui %x, %y : i32»
           %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 {
             «%q = arith.divui %x, %y : i32¦»
             scf.yield %q : i32 }
           return %r : i32 }",
        "undefined behaviour",
    );
    assert_eq!(found.shown_arguments, ["index = 0", "i32 = 0", "i32 = 0"]);
}

#[test]
fn a_new_race() {
    differs(
        "func.func @f(%m: memref<4xi32>, %x: i32) { CONSTANTS
           «scf.for %i = %c0 to %c4 step %c1¦scf.parallel (%i) = (%c0) to (%c4) step (%c1)» {
             memref.store %x, %m[%c0] : memref<4xi32> }
           return }",
        "race",
    );
}

#[test]
fn an_endless_loop_or_recursion() {
    differs(
        "func.func @f() -> index { CONSTANTS «return %c0 : index¦cf.br ^a ^a: cf.br ^a» }",
        "hundred times",
    );
    differs(
        "func.func @f() -> index { CONSTANTS «¦%r = call @f() : () -> index» return %c0 : index }",
        "hundred times",
    );
}

#[test]
fn a_fault_behind_fast_math() {
    differs(
        "func.func @f(%m: memref<9xf32>, %x: f32) -> f32 { CONSTANTS
           %r = scf.for %i = %c0 to «%c9¦%c8» step %c1 iter_args(%sum = %x) -> f32 {
             %v = memref.load %m[%i] : memref<9xf32>
             %next = arith.addf %sum, %v fastmath<fast> : f32
             scf.yield %next : f32 }
           return %r : f32 }",
        "result 0",
    );
}

#[test]
fn a_local_buffer_if_asked() {
    let program = "func.func @f() { CONSTANTS
        %m = memref.alloc() : memref<4xf32>
        %v = memref.load %m[%c0] : memref<4xf32>
        %w = arith.«addf¦subf» %v, %v : f32
        memref.store %w, %m[%c3] : memref<4xf32>
        memref.dealloc %m : memref<4xf32>
        return }";
    super::unchecked(program, "nothing but poison");
    let options = Options { observe_allocations: true, ..Options::default() };
    let found = report(program, &options);
    assert!(found.to_string().contains("element [3] of the buffer of 'memref.alloc'"), "{found}");
    assert!(report(&program.replace("subf", "addf"), &options).passed());
}

#[test]
fn an_event_with_other_operands() {
    let constants = "%i = arith.constant 0 : i32 %f = arith.constant 0.0 : f32";
    let event = |rest: &str| format!(r#"{constants} "t.a"{rest} -> ()"#);
    differs(&event("«(%i) : (i32)¦(%f) : (f32)»"), "has another type after");
    differs(&event("«(%i) : (i32)¦(%i, %i) : (i32, i32)»"), "with 2 operand(s) after");
    differs(&event("(%i, «%i) : (i32, i32)¦%f) : (i32, f32)»"), "operand 1 of event 0");
    differs(
        "func.func @f(%g: (f32) -> ()) {
           %x = arith.constant «1.5¦2.5» : f32
           func.call_indirect %g(%x) : (f32) -> ()
           return }",
        "is 1.5 before and 2.5 after",
    );
}

#[test]
fn undefined_behaviour_comes_before_the_events_that_it_prevents() {
    let found = differs(
        "CONSTANTS «¦%q = arith.divui %c1, %c0 : index» vector.print %c0 : index",
        "it returns before, but after 'arith.divui'",
    );
    assert_eq!(&*found.stop.unwrap().name, "arith.divui");
}

#[test]
fn a_cell_between_the_elements_of_an_argument() {
    differs(
        "!m = memref<2xi8, strided<[2]>>
         func.func @f(%m: !m, %x: i8) { CONSTANTS
           %all = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [1] : !m to memref<3xi8>
           «¦memref.store %x, %all[%c1] : memref<3xi8>»
           return }",
        "cell 1 of the buffer of argument 0, outside the memref",
    );
}

#[test]
fn a_public_global_that_is_gone_or_has_another_type() {
    let program = |globals: &str, old: &str, new: &str| {
        format!(
            "{globals} func.func @f(%x: i1) -> i1 {{
               «%g = memref.get_global @g : memref<{old}>¦{new}» return %x : i1 }}"
        )
    };
    let global =
        |kind: &str, ty: &str| format!("memref.global {kind} @g : memref<{ty}> = dense<0>");
    let gone = |kind| program(&format!("«{}¦»", global(kind, "i8")), "i8", "");
    differs(&gone(""), "global @g is public and in use before, and is gone after");
    passes(&gone("\"private\""));
    passes(&gone("constant"));
    let function = format!("«{}¦func.func @g() {{ return }}»", global("", "i8"));
    differs(&program(&function, "i8", ""), "gone after");
    differs(&program(&global("", "«i8¦i16»"), "i8", ""), "global @g has another type after");
}

#[test]
fn a_local_buffer_of_another_shape_in_row_major_order() {
    let program = "!m = memref<«2x3¦6»xi8>
        func.func @f(%x: i8) { CONSTANTS
          «¦%spare = memref.alloc() : memref<i16>»
          %m = memref.alloc() : !m
          memref.store %x, %m[«%c1, %c0¦PLACE»] : !m
          return }";
    let options = Options { observe_allocations: true, ..Options::default() };
    assert!(report(&program.replace("PLACE", "%c3"), &options).passed());
    let found = report(&program.replace("PLACE", "%c4"), &options).to_string();
    assert!(found.contains("element [1, 0] of the buffer"), "{found}");
}

#[test]
fn a_wrong_stride_in_expanded_metadata() {
    let program = "!m = memref<?x?xi8, strided<[?, 1], offset: ?>>
        !row = memref<?xi8, strided<[?], offset: ?>>
        func.func @f(%m: !m) -> !row { CONSTANTS
          «%n = memref.dim %m, %c0 : !m
           %s = memref.subview %m[0, 0] [%n, 1] [1, 1] : !m to !row
          ¦%base, %offset, %n, %columns, %stride, %one = \"memref.extract_strided_metadata\"(%m)
             : (!m) -> (memref<i8>, index, index, index, index, index)
           %s = memref.reinterpret_cast %base to offset: [%offset], sizes: [%n], strides: [STRIDE] : memref<i8> to !row»
          return %s : !row }";
    passes(&program.replace("STRIDE", "%stride"));
    differs(&program.replace("STRIDE", "%columns"), "");
    for (ty, base) in [
        ("memref<2xi8, affine_map<(i) -> (2 * i)>>", "memref<i8>"),
        ("i8", "memref<i8>"),
        ("memref<2xi8>", "memref<1xi8>"),
    ] {
        let op = format!(
            r#""memref.extract_strided_metadata"(%m) : ({ty}) -> ({base}, index, index, index)"#
        );
        super::unchecked(
            &format!("func.func @f(%m: {ty}) {{ %r:4 = {op} return }}"),
            "unsupported",
        );
    }
}
