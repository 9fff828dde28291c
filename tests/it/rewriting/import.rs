//! Copying between modules.

use loopwright::ir::{Location, LocationKind, Module, Type};
use loopwright::rewrite::{ImportError, Importer};
use loopwright::text::PrintOptions;
use loopwright::{Rewriter, parse};

use super::{first, outline};

const RICH: &str = r#"
func.func @f(%m: memref<4xi7, strided<[2]>, 3 : i5> loc("m"), %t: tensor<?xcomplex<f80>, "enc">) {
  "t.graph"() ({
    %a = "t.use"(%b) {all = [unit, 1.5 : f16, @a::@b, tuple<i9, vector<[2]xi3>>, array<i16: 1>]} : (i65) -> i65
    %b = "t.use"(%a) <{d = {e = dense<[1, 2]> : tensor<2xi11>, w = 7 : i99}}> : (i65) -> i65
  }) {o = #t.attr<1> : !t.type, l = loc("x":1:2 to 3:4), s = "s" : i13} : () -> ()
  cf.br ^second loc(callsite("g"("a":1:1) at fused<"why">["b":2:2, "c":3:3]))
^third:
  "t.use"(%late) : (i17) -> ()
  return
^second:
  %late = "t.late"() : () -> i17
  cf.br ^third
}"#;

#[test]
fn a_copy_prints_like_its_original() {
    let source = parse(RICH).unwrap();
    // The target has interned other things first, so that no handle means the same in both.
    let mut target = parse(r#""u.other"() {k = [3 : i21, "z"]} : () -> ()"#).unwrap();
    let rewriter = &mut Rewriter::new(&mut target);
    let (other, root) = (first(rewriter, "u.other"), rewriter.root());
    let mut importer = Importer::new(&source);
    importer.op(&mut rewriter.after(other), first(&source, "func.func")).unwrap();
    let location = importer.location(rewriter, source.root().location(&source));
    rewriter.set_location(root, location).unwrap();
    rewriter.erase(other).unwrap();
    target.verify().unwrap();
    let options = PrintOptions { debug_info: true, ..PrintOptions::default() };
    assert_eq!(target.display(options).to_string(), source.display(options).to_string());
}

#[test]
fn a_value_from_outside_must_be_mapped() {
    let source = parse("%x = \"t.def\"() : () -> i32\n\"t.use\"(%x) : (i32) -> ()").unwrap();
    let (user, mut target) = (first(&source, "t.use"), Module::default());
    let (body, mut importer) = (target.body(), Importer::new(&source));
    let mut rewriter = Rewriter::new(&mut target);
    let b = &mut rewriter.at_end(body);
    assert_eq!(importer.op(b, user), Err(ImportError { user }));
    importer.map(user.operand(&source, 0), b.op("t.other").value(Type::I32));
    importer.op(b, user).unwrap();
    assert_eq!(outline(&target), "t.other t.use");
}

#[test]
fn a_deep_location_needs_no_stack() {
    let mut source = Module::default();
    let name = source.identifier("name");
    let wrap = |child, _| source.intern_location(LocationKind::Name { name, child });
    let deep = (0..50_000).fold(Location::UNKNOWN, wrap);
    let mut target = Module::default();
    let copy = Importer::new(&source).location(&mut target, deep);
    let child = |location: &Location| match *location.kind(&target) {
        LocationKind::Name { child, .. } => Some(child),
        _ => None,
    };
    assert_eq!(std::iter::successors(Some(copy), child).count(), 50_001);
}
