//! Aliases such as `#map` and `#loc3`, numbered as MLIR numbers them.
//!
//! They are defined above the module, in the order in which its text uses them. So a module that
//! may need any is first printed with a mark in place of each type, attribute and location.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Printer;
use crate::ir::{Attribute, AttributeKind, Location, LocationKind, Module, Type, TypeKind};
use crate::text::MAX_NESTING;

/// Starts a mark, and is no part of UTF-8. The mark's place among those pending follows.
const MARK: u8 = 0xff;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Type(Type),
    Attribute(Attribute),
    Location(Location),
}

impl Item {
    /// A small number for each type and attribute.
    #[inline]
    pub(super) fn index(self) -> Option<usize> {
        match self {
            Self::Type(ty) => Some(2 * ty.index()),
            Self::Attribute(attribute) => Some(2 * attribute.index() + 1),
            Self::Location(_) => None,
        }
    }

    /// `attribute`, or the location that it holds.
    fn of(module: &Module, attribute: Attribute) -> Self {
        match *attribute.kind(module) {
            AttributeKind::Location(location) => Self::Location(location),
            _ => Self::Attribute(attribute),
        }
    }

    fn stem(self, module: &Module) -> Option<&'static str> {
        match self {
            Self::Type(ty) => type_stem(ty.kind(module)),
            Self::Attribute(attribute) => attribute_stem(attribute.kind(module)),
            Self::Location(_) => Some("#loc"),
        }
    }

    fn parts(self, module: &Module) -> SmallVec<[Item; 4]> {
        let mut parts = SmallVec::new();
        let attribute = |attribute: &Attribute| Self::of(module, *attribute);
        match self {
            Self::Type(ty) => match ty.kind(module) {
                TypeKind::Tuple(items) => parts.extend(items.iter().copied().map(Self::Type)),
                TypeKind::Function { inputs, results } => {
                    parts.extend(inputs.iter().chain(results).copied().map(Self::Type));
                }
                TypeKind::Tensor { encoding, .. } => parts.extend(encoding.iter().map(attribute)),
                TypeKind::MemRef { element, layout, memory_space, .. } => {
                    parts.push(Self::Type(*element));
                    parts.extend(layout.iter().chain(memory_space).map(attribute));
                }
                _ => {}
            },
            Self::Attribute(whole) => match whole.kind(module) {
                AttributeKind::Array(items) => parts.extend(items.iter().map(attribute)),
                AttributeKind::Dictionary(entries) => {
                    parts.extend(entries.iter().map(|(_, value)| attribute(value)))
                }
                AttributeKind::Distinct(_, value) => parts.push(attribute(value)),
                AttributeKind::Type(ty) => parts.push(Self::Type(*ty)),
                _ => parts.extend(whole.ty(module).map(Self::Type)),
            },
            Self::Location(location) => match &*location.kind(module) {
                LocationKind::Name { child: Location::UNKNOWN, .. } => {}
                LocationKind::Name { child, .. } => parts.push(Self::Location(*child)),
                LocationKind::CallSite { callee, caller } => {
                    parts.extend([*callee, *caller].map(Self::Location))
                }
                LocationKind::Fused { locations, metadata } => {
                    parts.extend(metadata.iter().map(attribute));
                    parts.extend(locations.iter().copied().map(Self::Location));
                }
                LocationKind::Unknown | LocationKind::File(_) | LocationKind::Opaque(_) => {}
            },
        }
        parts
    }
}

fn type_stem(kind: &TypeKind) -> Option<&'static str> {
    matches!(kind, TypeKind::Tuple(items) if items.len() > 16).then_some("!tuple")
}

fn attribute_stem(kind: &AttributeKind) -> Option<&'static str> {
    match kind {
        AttributeKind::AffineMap(_) => Some("#map"),
        AttributeKind::IntegerSet(_) => Some("#set"),
        AttributeKind::Location(_) => Some("#loc"),
        AttributeKind::Distinct(_, value) if *value != Attribute::UNIT => Some("#distinct"),
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Aliases {
    marks: Vec<(Item, bool)>,
    /// In the order of their definitions, each with whether it is defined below the module.
    chosen: Vec<(Item, Box<str>, bool)>,
    /// For each alias that may be used by now, its place in `chosen`.
    usable: FxHashMap<Item, usize>,
}

#[derive(Clone, Copy)]
struct Seen {
    /// One more than that of the deepest alias inside; else 1 for an alias and 0 for the rest.
    depth: usize,
    /// Whether only ops' locations use it.
    may_follow: bool,
}

struct Collector<'m> {
    module: &'m Module,
    seen: IndexMap<Item, Seen, FxBuildHasher>,
}

impl Collector<'_> {
    fn visit(&mut self, item: Item, may_follow: bool, nesting: usize) -> usize {
        let depth = item.stem(self.module).is_some().into();
        let entry = self.seen.entry(item);
        let is_new = matches!(entry, indexmap::map::Entry::Vacant(_));
        let (index, seen) = (entry.index(), entry.or_insert(Seen { depth, may_follow }));
        if (is_new || (seen.may_follow && !may_follow)) && nesting <= 2 * MAX_NESTING {
            seen.may_follow = may_follow;
            for part in item.parts(self.module) {
                if let inner @ 1.. = self.visit(part, may_follow, nesting + 1) {
                    self.seen[index].depth = self.seen[index].depth.max(inner + 1);
                }
            }
        }
        self.seen[index].depth
    }
}

impl Printer<'_> {
    pub(super) fn mark(&mut self, item: Item, may_follow: bool) {
        let item =
            if let Item::Attribute(whole) = item { Item::of(self.module, whole) } else { item };
        self.out.push(MARK);
        self.out.extend_from_slice(&(self.aliases.marks.len() as u32).to_le_bytes());
        self.aliases.marks.push((item, may_follow));
    }

    /// Prints the alias of `item`, if it has one.
    pub(super) fn alias(&mut self, item: Item) -> bool {
        let found = self.aliases.usable.get(&item).map(|&place| &self.aliases.chosen[place].1);
        found.map(|name| self.out.extend_from_slice(name.as_bytes())).is_some()
    }

    pub(super) fn collect_aliases(&mut self) {
        let module = self.module;
        let kept = module.extras.aliases.iter().map(|(name, value)| match value.as_type(module) {
            Some(ty) if name.starts_with('!') => (Item::Type(ty), name.clone(), false),
            _ => (Item::of(module, *value), name.clone(), false),
        });
        self.aliases.chosen.extend(kept);
        if self.options.debug_info
            || module.attribute_kinds().any(|kind| attribute_stem(kind).is_some())
            || module.type_kinds().any(|kind| type_stem(kind).is_some())
        {
            let seen = self.items_in_order();
            self.choose_aliases(seen);
        }
    }

    fn items_in_order(&mut self) -> IndexMap<Item, Seen, FxBuildHasher> {
        let mut order = Vec::new();
        let mut read_marks = |mut text: &[u8]| {
            while let Some(start) = text.iter().position(|&byte| byte == MARK) {
                let (place, rest) = text[start + 1..].split_first_chunk().expect("a whole mark");
                order.push(u32::from_le_bytes(*place));
                text = rest;
            }
            Ok(())
        };
        self.is_collecting = true;
        let printed = self.tree(self.module.root(), &mut read_marks);
        printed.and_then(|()| read_marks(&self.out)).expect("reading marks does not fail");
        self.is_collecting = false;
        self.out.truncate(0);
        let marks = std::mem::take(&mut self.aliases.marks);
        let mut collector = Collector { module: self.module, seen: IndexMap::default() };
        for (item, may_follow) in order.into_iter().map(|place| marks[place as usize]) {
            collector.visit(item, may_follow, 0);
        }
        collector.seen
    }

    fn choose_aliases(&mut self, mut seen: IndexMap<Item, Seen, FxBuildHasher>) {
        let module = self.module;
        let kept: FxHashSet<_> = self.aliases.chosen.iter().map(|(item, ..)| *item).collect();
        let taken: FxHashSet<_> = module.extras.aliases.iter().map(|(name, _)| &**name).collect();
        seen.retain(|item, _| !kept.contains(item));
        let mut sorted: Vec<_> = seen
            .into_iter()
            .filter_map(|(item, seen)| Some((item, item.stem(module)?, seen)))
            .collect();
        sorted.sort_by_key(|&(_, stem, seen)| (seen.depth, stem));
        let mut counts = FxHashMap::default();
        for (item, stem, seen) in sorted {
            let count = counts.entry(stem).or_insert(0_usize);
            let name = loop {
                let name = if *count == 0 { stem.into() } else { format!("{stem}{count}") };
                *count += 1;
                if !taken.contains(&*name) {
                    break name;
                }
            };
            self.aliases.chosen.push((item, name.into(), seen.may_follow));
        }
    }

    /// Prints the definitions above the module, or those that `follow` it.
    pub(super) fn alias_definitions(&mut self, follow: bool) {
        for place in 0..self.aliases.chosen.len() {
            let (item, ref name, follows) = self.aliases.chosen[place];
            if follows == follow {
                self.out.extend_from_slice(name.as_bytes());
                self.text(" = ");
                if let Item::Location(location) = item {
                    self.text("loc(").location_in_full(location).text(")");
                } else {
                    self.item_in_full(item);
                }
                self.text("\n");
            }
            self.aliases.usable.entry(item).or_insert(place);
        }
    }
}
