//! The open set of ops.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Module, OpDefinition};

/// The definitions of the ops that a module knows. A clone is cheap, and threads can share it.
///
/// A module keeps the definitions that its context had when the module was made.
#[derive(Clone)]
pub struct Context(Arc<Registry>);

#[derive(Clone, Default)]
struct Registry {
    definitions: Vec<OpDefinition>,
    by_name: FxHashMap<Arc<str>, u32>,
    families: Vec<(NameFilter, OpDefinition)>,
}

type NameFilter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

impl Context {
    /// A context that knows no op.
    pub fn empty() -> Self {
        Self(Arc::default())
    }

    /// [`empty`](Self::empty), with room for so many definitions.
    pub(crate) fn with_capacity(definitions: usize) -> Self {
        let mut registry = Registry::default();
        registry.definitions.reserve(definitions);
        registry.by_name.reserve(definitions);
        Self(Arc::new(registry))
    }

    /// Defines an op, in place of any earlier definition of its name.
    pub fn register(&mut self, definition: OpDefinition) {
        let registry = Arc::make_mut(&mut self.0);
        let next = registry.definitions.len() as u32;
        let index = *registry.by_name.entry(definition.name.clone()).or_insert(next);
        match registry.definitions.get_mut(index as usize) {
            Some(earlier) => *earlier = definition,
            None => registry.definitions.push(definition),
        }
    }

    /// Defines every op that has no definition of its own and whose name `includes` accepts.
    /// Of several families that include a name, the one registered last counts.
    pub fn register_family(
        &mut self,
        includes: impl Fn(&str) -> bool + Send + Sync + 'static,
        definition: OpDefinition,
    ) {
        Arc::make_mut(&mut self.0).families.push((Arc::new(includes), definition));
    }

    /// The definition registered under exactly this name.
    pub fn definition(&self, name: &str) -> Option<&OpDefinition> {
        Some(&self.0.definitions[*self.0.by_name.get(name)? as usize])
    }

    /// The definitions in the order of their registration, families aside.
    pub fn definitions(&self) -> &[OpDefinition] {
        &self.0.definitions
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").field("ops", &self.0.definitions.len()).finish_non_exhaustive()
    }
}

/// The interned name of an op. The registered names come first, in the context's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpName(u32);

impl OpName {
    /// A small number for dense side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The name as it is written.
    #[inline]
    pub fn as_str(self, module: &Module) -> &str {
        match module.context.definitions().get(self.index()) {
            Some(definition) => &definition.name,
            None => self.unregistered(module).0,
        }
    }

    /// What the context knows of ops with this name.
    #[inline]
    pub fn definition(self, module: &Module) -> Option<&OpDefinition> {
        let registry = &module.context.0;
        let family = || Some(&registry.families[self.unregistered(module).1?].1);
        registry.definitions.get(self.index()).or_else(family)
    }

    fn unregistered(self, module: &Module) -> (&str, Option<usize>) {
        let index = self.index() - module.context.definitions().len();
        let (name, family) = module.other_op_names.get_index(index).expect("a name of this module");
        (name, *family)
    }
}

impl Module {
    /// Interns the name of an op, known or not.
    #[inline(always)]
    pub fn op_name(&mut self, name: &str) -> OpName {
        // Inlined, a constant name is hashed at compile time.
        match self.context.0.by_name.get(name) {
            Some(&index) => OpName(index),
            None => self.other_op_name(name),
        }
    }

    fn other_op_name(&mut self, name: &str) -> OpName {
        let registry = &self.context.0;
        let index = self.other_op_names.get_index_of(name).unwrap_or_else(|| {
            let family = registry.families.iter().rposition(|(includes, _)| includes(name));
            self.other_op_names.insert_full(name.into(), family).0
        });
        OpName((registry.definitions.len() + index) as u32)
    }

    /// The name of an op, if it is registered or has been interned.
    #[inline]
    pub fn find_op_name(&self, name: &str) -> Option<OpName> {
        let registry = &self.context.0;
        let other = || Some(registry.definitions.len() + self.other_op_names.get_index_of(name)?);
        registry.by_name.get(name).copied().or_else(|| Some(other()? as u32)).map(OpName)
    }
}
