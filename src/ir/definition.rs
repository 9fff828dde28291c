//! What a context knows of one kind of op.

use std::any::{Any, TypeId};
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Attribute, Module, Op, SymbolTables, Value};

bitflags::bitflags! {
    /// Facts that hold for every op of a kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Ends a block.
        const TERMINATOR = 1;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 1;
        /// Each of its regions has at most one block.
        const SINGLE_BLOCK = 1 << 2;
        /// In its regions, a value may be used before its definition.
        const GRAPH_REGIONS = 1 << 3;
        /// Its regions use no value from outside.
        const ISOLATED_FROM_ABOVE = 1 << 4;
        /// The ops directly in it have distinct `sym_name`s, by which symbol references find them.
        const SYMBOL_TABLE = 1 << 5;
        /// Its one result is its property `value`.
        const CONSTANT_LIKE = 1 << 6;
        /// The order of its operands does not matter.
        const COMMUTATIVE = 1 << 7;
        /// It has no effect of its own.
        const NO_EFFECT = 1 << 8;
        /// It also has the effects of the ops that it holds.
        const RECURSIVE_EFFECTS = 1 << 9;
        /// It ends, and without undefined behaviour, whatever its operands are.
        const SPECULATABLE = 1 << 10;
        /// The allocas made in its regions are freed when it ends.
        const ALLOCATION_SCOPE = 1 << 11;
        /// Its structure is unknown, as an unregistered op's is: it is kept exactly, may be a
        /// terminator, and its regions may be of any kind.
        const OPAQUE = 1 << 12;
        /// It may be erased, merged and moved freely.
        const PURE = Self::NO_EFFECT.bits() | Self::SPECULATABLE.bits();
    }
}

/// Something that an op does besides defining its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads the memory behind a value.
    Read(Value),
    /// Writes the memory behind a value.
    Write(Value),
    /// Makes the memory behind a result.
    Allocate(Value),
    /// Frees the memory behind a value.
    Free(Value),
    /// Does something that is seen from outside, such as printing, and touches no memory.
    Output,
    /// May do anything.
    Unknown,
}

/// The effects of one op.
pub type EffectList = SmallVec<[Effect; 2]>;

/// What one result of an op folds to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldResult {
    /// A value that exists already.
    Value(Value),
    /// A constant.
    Constant(Attribute),
}

/// What each result of an op folds to.
pub type Folded = SmallVec<[FoldResult; 1]>;

/// A verifier's answer. The message continues "'op.name' op ".
pub type Verdict = Result<(), String>;

/// An inherent attribute of an op.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    /// Its name.
    pub name: &'static str,
    /// Whether the op is invalid without it.
    pub required: bool,
    /// The text of the value that it has when absent. That value is never stored, so equal ops
    /// have equal properties; the generic form prints it.
    pub default: Option<&'static str>,
    /// Whether an attribute is a valid value.
    pub accepts: fn(&Module, Attribute) -> bool,
}

impl Property {
    /// A property that every op of the kind has.
    pub const fn required(name: &'static str, accepts: fn(&Module, Attribute) -> bool) -> Self {
        Self { name, required: true, default: None, accepts }
    }

    /// A property that may be absent.
    pub const fn optional(name: &'static str, accepts: fn(&Module, Attribute) -> bool) -> Self {
        Self { name, required: false, default: None, accepts }
    }

    /// This property, with `text` as its value when absent.
    #[must_use]
    pub const fn with_default(self, text: &'static str) -> Self {
        Self { default: Some(text), required: false, ..self }
    }
}

type Reader<T> = Option<Arc<dyn Fn(&Module, Op) -> T + Send + Sync>>;
type SymbolVerifier = Arc<dyn Fn(&Module, Op, &mut SymbolTables) -> Verdict + Send + Sync>;
type Folder = Arc<dyn Fn(&mut Module, Op) -> Option<Folded> + Send + Sync>;

/// The rules and hooks of one kind of op, for [`Context::register`](super::Context::register).
///
/// A new definition has no operands, results, regions or successors, and unknown effects.
#[derive(Clone)]
#[must_use]
pub struct OpDefinition {
    pub(super) name: Arc<str>,
    pub(super) traits: Traits,
    /// The least and the most operands, results, regions and successors that the op may have.
    pub(super) counts: [(u32, u32); 4],
    pub(super) operand_segments: Option<usize>,
    pub(super) properties: Vec<Property>,
    pub(super) required_properties: usize,
    pub(super) verify: Reader<Verdict>,
    pub(super) verify_symbols: Option<SymbolVerifier>,
    fold: Option<Folder>,
    effects: Reader<EffectList>,
    speculatable: Reader<bool>,
    hooks: SmallVec<[(TypeId, Arc<dyn Any + Send + Sync>); 2]>,
}

impl OpDefinition {
    /// Starts the definition of the op `name`, such as `arith.addi`.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            traits: Traits::empty(),
            counts: [(0, 0); 4],
            operand_segments: None,
            properties: Vec::new(),
            required_properties: 0,
            verify: None,
            verify_symbols: None,
            fold: None,
            effects: None,
            speculatable: None,
            hooks: SmallVec::new(),
        }
    }

    /// Starts the definition of an op whose structure stays [unknown](Traits::OPAQUE).
    pub fn opaque(name: &str) -> Self {
        Self::new(name).traits(Traits::OPAQUE).operands(..).results(..).regions(..).successors(..)
    }

    /// Adds traits.
    pub fn traits(mut self, traits: Traits) -> Self {
        self.traits |= traits;
        self
    }

    fn count(mut self, part: usize, count: impl RangeBounds<u32>) -> Self {
        let least = match count.start_bound() {
            Bound::Included(&least) => least,
            Bound::Excluded(&below) => below + 1,
            Bound::Unbounded => 0,
        };
        self.counts[part] = match count.end_bound() {
            Bound::Included(&most) => (least, most),
            Bound::Excluded(&above) => (least, above - 1),
            Bound::Unbounded => (least, u32::MAX),
        };
        self
    }

    /// Sets the exact numbers of operands and results.
    pub fn arity(self, operands: u32, results: u32) -> Self {
        self.operands(operands..=operands).results(results..=results)
    }

    /// Sets how many operands the op may have.
    pub fn operands(self, count: impl RangeBounds<u32>) -> Self {
        self.count(0, count)
    }

    /// Sets how many results the op may have.
    pub fn results(self, count: impl RangeBounds<u32>) -> Self {
        self.count(1, count)
    }

    /// Sets how many regions the op may have.
    pub fn regions(self, count: impl RangeBounds<u32>) -> Self {
        self.count(2, count)
    }

    /// Sets how many successors the op may have.
    pub fn successors(self, count: impl RangeBounds<u32>) -> Self {
        self.count(3, count)
    }

    /// Divides the operands into `count` groups, by the property `operandSegmentSizes`.
    pub fn operand_segments(mut self, count: usize) -> Self {
        self.operand_segments = Some(count);
        self.operands(..).property(Property::required("operandSegmentSizes", |module, sizes| {
            sizes.is_dense_array_of(module, super::Type::I32)
        }))
    }

    /// Adds an inherent attribute.
    pub fn property(mut self, property: Property) -> Self {
        self.required_properties += usize::from(property.required);
        self.properties.push(property);
        self
    }

    /// Sets the verifier. It runs once the counts, properties and traits are found in order and the
    /// ops around this one are verified. The ops inside it are not verified yet.
    pub fn verify(mut self, hook: impl Fn(&Module, Op) -> Verdict + Send + Sync + 'static) -> Self {
        self.verify = Some(Arc::new(hook));
        self
    }

    /// Sets the verifier of the op's symbol references. It runs once every op is verified.
    pub fn verify_symbols(
        mut self,
        hook: impl Fn(&Module, Op, &mut SymbolTables) -> Verdict + Send + Sync + 'static,
    ) -> Self {
        self.verify_symbols = Some(Arc::new(hook));
        self
    }

    /// Sets the folder, which may intern attributes and must not edit.
    pub fn fold(
        mut self,
        hook: impl Fn(&mut Module, Op) -> Option<Folded> + Send + Sync + 'static,
    ) -> Self {
        self.fold = Some(Arc::new(hook));
        self
    }

    /// Sets the hook that lists the op's own effects.
    pub fn effects(
        mut self,
        hook: impl Fn(&Module, Op) -> EffectList + Send + Sync + 'static,
    ) -> Self {
        self.effects = Some(Arc::new(hook));
        self
    }

    /// Sets the hook that says whether one op, of a kind that is not always
    /// [speculatable](Traits::SPECULATABLE), is: a division by the constant 2, say.
    pub fn speculatable_if(
        mut self,
        hook: impl Fn(&Module, Op) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.speculatable = Some(Arc::new(hook));
        self
    }

    /// Sets the hook of type `H`, which a higher layer declares: syntax, meaning, accesses.
    pub fn with<H: Any + Send + Sync>(mut self, hook: H) -> Self {
        self.hooks.retain(|(id, _)| *id != TypeId::of::<H>());
        self.hooks.push((TypeId::of::<H>(), Arc::new(hook)));
        self
    }

    /// The op's full name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the op has all of `traits`.
    #[inline]
    pub fn has_traits(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// The op's inherent attributes.
    #[inline]
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    pub(crate) fn least_regions(&self) -> u32 {
        self.counts[2].0
    }

    /// The hook of type `H`.
    #[inline]
    pub fn hook<H: Any>(&self) -> Option<&H> {
        self.hooks.iter().find(|(id, _)| *id == TypeId::of::<H>())?.1.downcast_ref()
    }
}

impl std::fmt::Debug for OpDefinition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("OpDefinition").field(&self.name).finish()
    }
}

impl Op {
    /// Whether nothing is known of the op's structure.
    #[inline]
    pub fn is_opaque(self, module: &Module) -> bool {
        self.definition(module).is_none_or(|definition| definition.has_traits(Traits::OPAQUE))
    }

    /// The op's own effects, without those of the ops that it holds.
    #[inline]
    pub fn own_effects(self, module: &Module) -> EffectList {
        let none = Traits::NO_EFFECT | Traits::RECURSIVE_EFFECTS;
        match self.definition(module) {
            Some(OpDefinition { effects: Some(hook), .. }) => hook(module, self),
            Some(definition) if definition.traits.intersects(none) => EffectList::new(),
            _ => smallvec::smallvec![Effect::Unknown],
        }
    }

    /// Whether the op itself surely ends, without undefined behaviour, wherever its operands are
    /// defined. This says nothing of its effects, or of the ops that it holds.
    #[inline]
    pub fn is_itself_speculatable(self, module: &Module) -> bool {
        self.definition(module).is_some_and(|definition| {
            definition.has_traits(Traits::SPECULATABLE)
                || definition.speculatable.as_ref().is_some_and(|hook| hook(module, self))
        })
    }

    /// What the op's results simplify to, if they do. No op is changed.
    #[inline]
    pub fn fold(self, module: &mut Module) -> Option<Folded> {
        let hook = self.definition(module)?.fold.clone()?;
        hook(module, self)
    }
}
