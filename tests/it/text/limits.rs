//! Deep and huge input, on a stack as small as a spawned thread's.

use loopwright::ir::{Attribute, InsertPoint, Location, Type};
use loopwright::text::{MAX_NESTING, MAX_REGION_DEPTH};
use loopwright::{Builder, Module};

use super::LOCATED;

fn on_small_stack(work: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

fn nest([open, core, close]: [&str; 3], depth: usize) -> String {
    [open.repeat(depth), core.into(), close.repeat(depth)].concat()
}

fn holding(attribute: &str) -> String {
    format!("\"t.op\"() {{a = {attribute}}} : () -> ()")
}

/// Each way to nest inside an attribute: what is around the nest, and the nest.
const NESTS: [([&str; 2], [&str; 3]); 13] = [
    (["", ""], ["[", "1", "]"]),
    (["", ""], ["{a = ", "1", "}"]),
    (["", ""], ["tuple<", "i1", ">"]),
    (["", ""], ["memref<", "i1", ">"]),
    (["", ""], ["(", "i1", ") -> ()"]),
    (["", ""], ["() -> (", "i1", ")"]),
    (["loc(", ")"], ["\"a\"(", "unknown", ")"]),
    (["loc(", ")"], ["callsite(unknown at ", "unknown", ")"]),
    (["loc(", ")"], ["fused[", "unknown", "]"]),
    (["affine_map<(i) -> (", ")>"], ["(", "i", ")"]),
    (["affine_map<(i) -> (", ")>"], ["-", "i", ""]),
    (["affine_map<(i) -> (", ")>"], ["", "i", " ceildiv 2"]),
    (["affine_set<(i) : (", " >= 0)>"], ["(", "i", " floordiv 3)"]),
];

const REGIONS: [[&str; 2]; 7] = [
    ["\"t.op\"() ({\n", "}) : () -> ()\n"],
    ["builtin.module {\n", "}\n"],
    ["scf.for %# = %n to %n step %n {\n", "}\n"],
    ["scf.index_switch %n default {\n", "}\n"],
    ["scf.while : () -> () {\n", "scf.condition(%c) } do { scf.yield }\n"],
    ["scf.forall (%#) in (%n) {\n", "}\n"],
    ["scf.parallel (%#) = (%n) to (%n) step (%n) {\n", "}\n"],
];

fn regions([open, close]: [&str; 2], core: &str, depth: usize) -> String {
    let opens: String = (0..depth).map(|level| open.replace('#', &format!("i{level}"))).collect();
    format!("%n, %c = \"t.op\"() : () -> (index, i1)\n{opens}{core}\n{}", close.repeat(depth))
}

#[test]
fn the_deepest_text_fits_a_small_stack() {
    on_small_stack(|| {
        let deepest =
            NESTS.map(|(around, parts)| holding(&around.join(&nest(parts, MAX_NESTING - 3))));
        for kind in REGIONS {
            let module =
                loopwright::parse(&regions(kind, &deepest.join("\n"), MAX_REGION_DEPTH - 1))
                    .unwrap();
            let printed = module.display(LOCATED).to_string();
            assert_eq!(loopwright::parse(&printed).unwrap().ops().count(), module.ops().count());
        }
    });
}

#[test]
fn deeper_text_is_refused() {
    on_small_stack(|| {
        let deep_regions = REGIONS.map(|kind| regions(kind, "", MAX_REGION_DEPTH + 1));
        let deep_attributes =
            NESTS.map(|(around, parts)| holding(&around.join(&nest(parts, 50_000))));
        let literal = holding(&format!("dense<{}> : tensor<i1>", nest(["[", "1", "]"], 50_000)));
        let chain = (1..1000).map(|link| format!("#a{link} = [#a{}]\n", link - 1));
        let chain = format!("#a0 = 1\n{}", chain.collect::<String>());
        for text in deep_regions.into_iter().chain(deep_attributes).chain([literal, chain]) {
            let error = loopwright::parse(&text).unwrap_err();
            assert!(error.message.contains("nest more than"), "{error}");
            assert!(error.to_string().len() < 1000);
        }
    });
}

#[test]
fn what_would_be_huge_is_refused() {
    let doublings = (1..60).map(|link| format!("!t{link} = tuple<!t{0}, !t{0}>\n", link - 1));
    let error =
        loopwright::parse(&format!("!t0 = i1\n{}", doublings.collect::<String>())).unwrap_err();
    assert!(error.message.ends_with("is too long when written out"), "{error}");
    let error = loopwright::parse(&holding("1 : i16777215")).unwrap_err();
    assert!(error.message.contains("limit of 65536 bits"), "{error}");
    let splat = holding("dense<1> : tensor<1000000000x1000000000xi64>");
    assert!(loopwright::parse(&splat).unwrap().to_string().contains(&splat));
}

#[test]
fn what_only_the_api_can_nest_is_printed() {
    on_small_stack(|| {
        let mut module = Module::default();
        let (mut block, mut attribute, mut location) =
            (module.body(), Attribute::UNIT, Location::UNKNOWN);
        let mut ty = Type::I1;
        for _ in 0..10_000 {
            attribute = module.array_attr(&[attribute]);
            location = module.named_location("x", location);
            ty = module.function_type(&[ty], &[]);
            let b = &mut Builder::new(&mut module, InsertPoint::End(block), Location::UNKNOWN);
            let region = b.op("t.op").regions(1).build().region(b, 0);
            block = b.append_block(region, &[]);
        }
        Builder::new(&mut module, InsertPoint::End(block), location)
            .op("t.op")
            .attribute("a", attribute)
            .value(ty);
        let printed = module.display(LOCATED).to_string();
        assert_eq!(printed.matches("\"t.op\"").count(), 10_001);
        assert_eq!(printed.matches("<<nested too deeply>>").count(), 3);
    });
}
