//! Saying what an unknown op does, without defining it.

use crate::interp::{Fault, Meaning, Translator};
use crate::ir::{Context, Effect, EffectList, Module, Op, OpDefinition, Traits};

/// What is known of some ops that the context does not define. Analyses, passes and the
/// interpreter all go by it. The default says nothing: such an op may do anything, and is an event.
///
/// ```
/// use loopwright::check::Declaration;
///
/// let mut context = loopwright::Context::default();
/// Declaration { pure: true, speculatable: true, ..Default::default() }.register(&mut context, "comb.*");
/// Declaration { reads: vec![0], ..Default::default() }.register(&mut context, "demo.checksum");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    /// It has no effect, and its results depend on its name, attributes and operands alone.
    pub pure: bool,
    /// It ends without undefined behaviour whatever its operands are, so it may be run early.
    pub speculatable: bool,
    /// It reads the memory of these operands. With this or `writes`, it has no other effect.
    pub reads: Vec<usize>,
    /// It writes the memory of these operands.
    pub writes: Vec<usize>,
    /// It has no effect, and its results are its operands from this one on.
    pub returns: Option<usize>,
    /// It runs its one region once, on its first operands, and returns what the region's last op
    /// is given. It has the effects of that region.
    pub runs_region: bool,
    /// It defines a function, as `func.func` does: by `sym_name`, `function_type` and a region.
    pub function: bool,
    /// It returns its operands from the function around it.
    pub ends_function: bool,
    /// A run that reaches it is inconclusive.
    pub cannot_run: bool,
}

impl Declaration {
    /// Declares the ops that `pattern` names, in which `*` stands for any text and `?` for any one
    /// character. It overrides earlier declarations, but no op's own definition.
    pub fn register(&self, context: &mut Context, pattern: &str) {
        let owned = pattern.to_owned();
        context.register_family(move |name| matches(&owned, name), self.definition(pattern));
    }

    pub(super) fn definition(&self, name: &str) -> OpDefinition {
        let mut definition = OpDefinition::opaque(name);
        let touches_memory = !(self.reads.is_empty() && self.writes.is_empty());
        if self.speculatable {
            definition = definition.traits(Traits::SPECULATABLE);
        }
        if touches_memory {
            let declaration = self.clone();
            definition = definition.effects(move |module, op| declaration.effects(module, op));
        }
        if self.runs_region {
            definition = definition.traits(Traits::RECURSIVE_EFFECTS);
        } else if !touches_memory && (self.pure || self.returns.is_some()) {
            definition = definition.traits(Traits::NO_EFFECT);
        }
        match *self {
            Self { cannot_run: true, .. } => definition.with(Meaning::unsupported()),
            Self { function: true, .. } => definition.with(Meaning::definition()),
            Self { ends_function: true, .. } => definition.with(Meaning::translate(end_function)),
            Self { runs_region: true, .. } => definition.with(Meaning::run_once()),
            Self { returns: Some(first), .. } => definition.with(Meaning::forward(first)),
            _ if self.pure || touches_memory => definition.with(Meaning::translate(stand_in)),
            _ => definition,
        }
    }

    fn effects(&self, module: &Module, op: Op) -> EffectList {
        // Memory that is not a memref's cannot be followed, so nothing is promised of such an op.
        let memref = |&index: &usize| {
            op.operands(module).get(index).copied().filter(|it| it.ty(module).is_memref(module))
        };
        let is_value = |index: &&usize| {
            op.operands(module).get(**index).is_some_and(|it| it.ty(module).is_tensor(module))
        };
        let effects = |indices: &[usize], effect: fn(_) -> Effect| -> EffectList {
            let touched = indices.iter().filter(|index| !is_value(index));
            touched.map(|index| memref(index).map_or(Effect::Unknown, effect)).collect()
        };
        effects(&self.reads, Effect::Read)
            .into_iter()
            .chain(effects(&self.writes, Effect::Write))
            .collect()
    }
}

/// Runs an op of which only the effects are known.
fn stand_in(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let module = t.module();
    if !op.regions(module).is_empty() || !op.successors(module).is_empty() {
        return Err(Fault::unsupported("nothing says how control flows through it"));
    }
    match op.own_effects(module).contains(&Effect::Unknown) {
        true => t.event(),
        false => t.uninterpreted(),
    }
    Ok(())
}

fn end_function(t: &mut Translator<'_>, op: Op) -> Result<(), Fault> {
    let module = t.module();
    let ty =
        op.parent_op(module).and_then(|it| it.attribute(module, "function_type")?.as_type(module));
    let results = ty.and_then(|ty| ty.as_function(module)).map(|(_, results)| results);
    if !results.is_some_and(|results| op.operand_types(module).eq(results.iter().copied())) {
        return Err(Fault::unsupported("it does not fit a function around it"));
    }
    let results = t.operands(op);
    t.return_from_function(&results);
    Ok(())
}

/// Whether `name` matches the glob `pattern`.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern.chars(), name.chars());
    // What follows the last `*`, and the text that this has been tried on.
    let mut retry: Option<(std::str::Chars<'_>, std::str::Chars<'_>)> = None;
    loop {
        match (pattern.next(), name.clone().next()) {
            (Some('*'), _) => retry = Some((pattern.clone(), name.clone())),
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == found || wanted == '?' => _ = name.next(),
            _ => {
                let Some((rest, text)) = &mut retry else { return false };
                if text.next().is_none() {
                    return false;
                }
                (pattern, name) = (rest.clone(), text.clone());
            }
        }
    }
}
