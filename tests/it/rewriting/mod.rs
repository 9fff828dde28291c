mod driver;
mod effects;
mod events;
mod import;
mod pipelines;

use loopwright::ir::{Module, Op};

/// The first op called `name`.
fn first(module: &Module, name: &str) -> Op {
    module.ops().find(|op| op.name(module) == name).expect("the op exists")
}

/// The names of the ops in the module's functions, in pre-order.
fn outline(module: &Module) -> String {
    let names =
        module.ops().skip(1).map(|op| op.name(module)).filter(|name| !name.starts_with("func."));
    names.collect::<Vec<_>>().join(" ")
}
