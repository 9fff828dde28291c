//! Properties that a tool may have filled in.
//!
//! A tool that knows an op prints its properties with default values, even those that the original
//! text left out. We cannot tell that from a pass that sets a property, so a difference that needs
//! one is neither a counterexample nor a pass.

use std::collections::{BTreeMap, BTreeSet};

use super::argument::join;
use super::{FunctionReport, Remedy, Verdict};
use crate::ir::{Module, Op};
use crate::rewrite::Rewriter;

pub(super) struct Defaults {
    /// The properties, in words.
    names: String,
    /// The modules without them.
    pub(super) stripped: [Module; 2],
}

fn unknown_ops(module: &Module) -> impl Iterator<Item = Op> {
    module.ops().filter(|op| op.is_opaque(module))
}

impl Defaults {
    /// Finds the properties that all unknown ops of a name have after, and some lack before.
    pub(super) fn find(modules @ [before, after]: [&Module; 2]) -> Option<Self> {
        let mut common = BTreeMap::<&str, Vec<&str>>::new();
        for op in unknown_ops(after) {
            let properties = op.properties(after).as_dictionary(after).unwrap_or_default();
            let names = || properties.iter().map(|(name, _)| name.as_str(after)).collect();
            let names = common.entry(op.name(after)).or_insert_with(names);
            names.retain(|name| op.property(after, name).is_some());
        }
        let mut added = BTreeMap::<&str, BTreeSet<&str>>::new();
        for op in unknown_ops(before).take_while(|_| !common.is_empty()) {
            let names = common.get(op.name(before)).into_iter().flatten();
            for name in names.filter(|name| op.attribute(before, name).is_none()) {
                added.entry(op.name(before)).or_default().insert(name);
            }
        }
        if added.is_empty() {
            return None;
        }
        let stripped = modules.map(|module| {
            let mut stripped = module.clone();
            let mut rewriter = Rewriter::new(&mut stripped);
            for op in unknown_ops(module) {
                for name in added.get(op.name(module)).into_iter().flatten() {
                    let removed = rewriter.set_property(op, name, None);
                    removed.and(rewriter.set_attribute(op, name, None)).expect("the op is live");
                }
            }
            stripped
        });
        let names = added.iter().map(|(op, names)| format!("{} to '{op}'", join(names, ", ")));
        Some(Self { names: join(names, "; "), stripped })
    }

    /// The report on a function, from those without the properties and with them.
    pub(super) fn judge(
        &self,
        lenient: FunctionReport,
        exact: impl FnOnce() -> FunctionReport,
    ) -> FunctionReport {
        if lenient.verdict != Verdict::Passed {
            return lenient;
        }
        let exact = exact();
        if !matches!(exact.verdict, Verdict::Differs(_)) {
            return exact;
        }
        let reason = format!(
            "it differs only if the properties count that the second module adds, which may be \
             defaults: {}",
            self.names
        );
        let unchecked = FunctionReport::unchecked(&lenient.name, Remedy::Lower.of(reason));
        FunctionReport { inputs: lenient.inputs, ..unchecked }
    }
}
