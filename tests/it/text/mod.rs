//! Reading and printing text.

mod limits;
pub mod tables;
mod user_syntax;

use expect_test::expect;
use loopwright::ir::{
    AffineExpr, InsertPoint, Location, LocationKind, Resource, ResourceKey, Type,
};
use loopwright::text::{PrintOptions, Syntax};
use loopwright::{Builder, Context, Module, Source, arith, builtin, cf, func, scf};

use crate::support::{seeded_bytes, seeds};
use crate::targets::text::{self as target, SAMPLES};

const GENERIC: PrintOptions =
    PrintOptions { generic: true, debug_info: false, assume_verified: false };
const LOCATED: PrintOptions =
    PrintOptions { generic: false, debug_info: true, assume_verified: false };

fn reprint(text: &str) -> String {
    loopwright::parse(text).unwrap().to_string()
}

#[test]
fn samples_survive_every_form() {
    for sample in SAMPLES {
        let module = loopwright::parse(sample).unwrap();
        assert_eq!(module.to_string(), sample);
        assert_eq!(reprint(&module.display(GENERIC).to_string()), sample);
        let located = module.display(LOCATED).to_string();
        assert_eq!(reprint(&located), sample);
        let mut written = Vec::new();
        module.write_to(&mut written, LOCATED).unwrap();
        assert_eq!(written, located.as_bytes());
    }
}

#[test]
fn files_read_alike_however_they_are_saved() {
    for sample in SAMPLES {
        let commented = sample.replace('\n', " // größe ✓\n\n");
        let crlf = format!("\u{feff}{}", commented.replace('\n', "\r\n"));
        for saved in
            [&crlf, &commented.replace('\n', "\r"), &sample.replace("  ", "\t"), sample.trim_end()]
        {
            assert_eq!(reprint(saved), sample);
        }
    }
}

#[test]
fn every_built_in_format_is_well_formed() {
    for definition in Context::default().definitions() {
        let syntax = definition.hook::<Syntax>().unwrap_or_else(|| panic!("{definition:?}"));
        assert_eq!(syntax.check(), Ok(()), "{definition:?}");
    }
}

#[test]
fn errors_show_their_line() {
    let text = "\"a.b\"() : () -> ()\r\n// -----\r\n\r\n\t\"é\"() {a = } : () -> ()\r\n// -----\n\
                func.return loc(\"elsewhere\":9:9)";
    let parts = Source::new("a.mlir", text).split();
    let results: Vec<_> =
        parts.iter().map(|part| part.parse(&Context::default()).map(drop)).collect();
    assert_eq!(results[0], Ok(()));
    let shown = |index: usize| results[index].clone().unwrap_err().to_string();
    assert_eq!(
        shown(1),
        "a.mlir:4:14: error: expected an attribute, but found '}'\n\t\"é\"() {a = } : () -> ()\n\t           ^"
    );
    assert!(shown(2).starts_with("a.mlir:6:1: error: 'func.return' op expects"), "{}", shown(2));
}

#[test]
fn locations_and_errors_name_the_file() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/text/control.mlir");
    let module = loopwright::parse_file(path).unwrap();
    let function = func::FuncOp::named(&module, "declared").unwrap();
    let range = function.location(&module).file_range(&module).unwrap();
    assert_eq!((range.file.as_str(&module), range.start_line, range.start_column), (path, 2, 3));
    let error = loopwright::parse_file("no/such.mlir").unwrap_err().to_string();
    assert!(error.starts_with("no/such.mlir: error: "), "{error}");
}

#[test]
fn locations_are_read_built_and_printed() {
    let text = r#"func.func @f(%a: i1 loc(#argument)) { return loc(callsite("g" at #argument2)) }
                  #argument = loc("a.c":1:2 to :5)"#;
    let mut module = loopwright::parse(&format!("#argument2 = loc(\"b.c\":3:4)\n{text}")).unwrap();
    let entry = func::FuncOp::named(&module, "f").unwrap().entry(&module).unwrap();
    let (argument, call) =
        (entry.argument(&module, 0).location(&module), entry.terminator(&module).location(&module));
    assert!(matches!(*call.kind(&module), LocationKind::CallSite { .. }));
    let named = module.named_location("x", argument);
    let fused = module.fused_location(&[named, Location::UNKNOWN, call, named], None);
    expect![[r#"loc(fused["x"("a.c":1:2 to :5), callsite("g" at "b.c":3:4)])"#]]
        .assert_eq(&fused.display(&module).to_string());
}

#[test]
fn aliases_that_another_dialect_names_are_kept() {
    let text = r#"#map = affine_map<(i) -> (i + 1)>
                  !cell = i8
                  #unused = #my.wrap<!cell>
                  #inner = #my.wrap<#map, distinct[7]<>>
                  "my.op"() {a = #my.wrap<#inner>, b = affine_map<() -> (0)>, c = distinct[7]<>} : () -> ()"#;
    expect![[r##"
        #map = affine_map<(d0) -> (d0 + 1)>
        #inner = #my.wrap<#map, distinct[7]<>>
        #map1 = affine_map<() -> (0)>
        module {
          "my.op"() {a = #my.wrap<#inner>, b = #map1, c = distinct[7]<>} : () -> ()
        }
    "##]]
    .assert_eq(&reprint(text));
    assert_eq!(reprint(&reprint(text)), reprint(text));
}

#[test]
fn resources_are_readable() {
    let module = loopwright::parse(SAMPLES[1]).unwrap();
    let blob = Resource::Blob { alignment: 2, data: [1, 0, 2, 0].into() };
    assert_eq!(module.resource(&ResourceKey::builtin("weights")), Some(&blob));
}

#[test]
fn a_terminator_with_attributes_is_not_left_out() {
    let text = "func.func @f(%c: i1) { scf.if %c { scf.yield {my.note} } return }";
    assert!(reprint(text).contains("scf.yield {my.note}"));
}

#[test]
fn parts_are_displayed_with_the_names_of_the_whole() {
    let module = loopwright::parse(SAMPLES[0]).unwrap();
    let (outer, branch) =
        (module.find::<scf::ForOp>().next().unwrap(), module.find::<scf::IfOp>().next().unwrap());
    assert_eq!(outer.result(&module, 1).display(&module).to_string(), "%0#1");
    expect![[r#"
        %5 = scf.if %arg2 -> (f32) {
          scf.yield %arg4 : f32
        } else {
          scf.yield %cst_0 : f32
        }"#]]
    .assert_eq(&branch.display(&module).to_string());
}

#[test]
fn an_invalid_module_is_printed_in_generic_form() {
    let mut module = Module::default();
    let body = module.body();
    Builder::new(&mut module, InsertPoint::End(body), Location::UNKNOWN).op("scf.for").build();
    expect![[r#"
        "builtin.module"() ({
          "scf.for"() : () -> ()
        }) : () -> ()
    "#]]
    .assert_eq(&module.to_string());
}

#[test]
fn builders_make_valid_functions_and_branches() {
    let mut module = Module::default();
    let body = module.body();
    let b = &mut Builder::new(&mut module, InsertPoint::End(body), Location::UNKNOWN);
    builtin::ModuleOp::create(b, Some("inner"));
    let callee = func::FuncOp::declare(b, "g", &[Type::I8], &[Type::I1]);
    let function = func::FuncOp::create(b, "f", &[Type::I8], &[Type::I8]);
    let (entry, region) = (function.entry(b).unwrap(), function.region(b, 0));
    let [choose, again] = [(); 2].map(|()| b.append_block(region, &[]));
    let exit = b.append_block(region, &[Type::I8]);
    let (x, result) = (entry.argument(b, 0), exit.argument(b, 0));
    b.set_insertion_point(InsertPoint::End(entry));
    let direct = func::call(b, callee, &[x]).result(b, 0);
    let pointer = func::constant(b, callee);
    let indirect = func::call_indirect(b, pointer, &[x]).result(b, 0);
    cf::assert(b, direct, "holds");
    cf::cond_br(b, indirect, (choose, &[]), (exit, &[x]));
    b.set_insertion_point(InsertPoint::End(choose));
    let switch = cf::switch(b, x, (again, &[]), &[(-2, (exit, &[x])), (5, (again, &[]))]);
    b.set_insertion_point(InsertPoint::End(again));
    let index = arith::constant_index(b, 4);
    let cast = builtin::unrealized_conversion_cast(b, &[index], &[Type::I8]).result(b, 0);
    cf::br(b, exit, &[cast]);
    b.set_insertion_point(InsertPoint::End(exit));
    func::return_values(b, &[result]);
    let cases: Vec<_> = switch.cases(&module).collect();
    assert_eq!(cases, [(-2, (exit, &[x][..])), (5, (again, &[]))]);
    expect![[r#"
        module {
          module @inner {
          }
          func.func private @g(i8) -> i1
          func.func @f(%arg0: i8) -> i8 {
            %0 = call @g(%arg0) : (i8) -> i1
            %f = constant @g : (i8) -> i1
            %1 = call_indirect %f(%arg0) : (i8) -> i1
            cf.assert %0, "holds"
            cf.cond_br %1, ^bb1, ^bb3(%arg0 : i8)
          ^bb1:  // pred: ^bb0
            cf.switch %arg0 : i8, [
              default: ^bb2,
              254: ^bb3(%arg0 : i8),
              5: ^bb2
            ]
          ^bb2:  // 2 preds: ^bb1, ^bb1
            %c4 = arith.constant 4 : index
            %2 = builtin.unrealized_conversion_cast %c4 : index to i8
            cf.br ^bb3(%2 : i8)
          ^bb3(%3: i8):  // 3 preds: ^bb0, ^bb1, ^bb2
            return %3 : i8
          }
        }
    "#]]
    .assert_eq(&module.to_string());
}

#[test]
fn simplifying_an_affine_expression_keeps_its_value() {
    use loopwright::ir::AffineOperator::*;
    const POINT: [i64; 4] = [-7, 12, 5, 3];
    fn value(expr: &AffineExpr) -> Option<i64> {
        match expr {
            AffineExpr::Constant(number) => Some(*number),
            AffineExpr::Dim(index) => Some(POINT[*index as usize]),
            AffineExpr::Symbol(index) => Some(POINT[2 + *index as usize]),
            AffineExpr::Binary(operator, both) => {
                operator.checked(value(&both[0])?, value(&both[1])?)
            }
        }
    }
    assert_eq!(
        [FloorDiv, CeilDiv, Mod].map(|operator| operator.checked(-7, 2)),
        [-4, -3, 1].map(Some)
    );
    for seed in seeds(300) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pool: Vec<_> =
            (0..2).flat_map(|index| [AffineExpr::Dim(index), AffineExpr::Symbol(index)]).collect();
        pool.extend([-4, -2, -1, 0, 1, 2, 4].map(AffineExpr::from));
        for _ in 0..30 {
            let operator = random.choice([Add, Add, Mul, Mod, FloorDiv, CeilDiv]).unwrap();
            let both = [(); 2].map(|()| random.choice(&pool).unwrap().clone());
            let plain = AffineExpr::Binary(operator, Box::new(both.clone()));
            if let Some(expected @ -9999..9999) = value(&plain) {
                let [left, right] = both;
                pool.push(AffineExpr::binary(operator, left, right));
                assert_eq!(pool.last().and_then(value), Some(expected), "{plain}");
            }
        }
    }
}

#[test]
fn changed_text_is_refused_or_survives() {
    let valid = seeds(300).filter(|&seed| target::mutate(&seeded_bytes(seed, 64))).count();
    assert!((15..).contains(&valid), "only {valid} changed texts are valid");
}

#[test]
fn cut_and_garbled_text_is_refused_or_survives() {
    let lines = tables::ATTRIBUTES.cases().chain(tables::PROGRAMS.cases()).collect::<Vec<_>>();
    let mut valid = 0;
    for seed in seeds(4000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let [mut bytes, other] =
            [(); 2].map(|()| random.choice(&lines).unwrap().clone().into_bytes());
        let (at, from) = (random.usize(..bytes.len()), random.usize(..other.len()));
        match random.u8(..8) {
            0 => bytes.truncate(at),
            1 => bytes[at] = random.u8(..),
            2 | 3 => bytes[at] = other[from],
            4 | 5 => _ = bytes.remove(at),
            _ => _ = bytes.splice(at..at, other[from..].iter().copied().take(random.usize(..12))),
        }
        valid += usize::from(target::parse(&bytes));
    }
    assert!(valid > 200, "only {valid} garbled texts are valid");
}
