//! Copying ops from one module into another.
//!
//! Types, attributes, names and locations are interned per module, so each is interned anew.

use rustc_hash::FxHashMap;

use super::{Builder, Mapping, Rewriter};
use crate::ir::{
    Attribute, AttributeKind, Identifier, InsertPoint, Location, LocationKind, Module, Op, OpName,
    OpState, Type, TypeKind, Value, Values,
};

/// An op that cannot be copied into another module. That module's ops are as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the op refers to a value or block outside it; map each such value with `Importer::map`")]
pub struct ImportError {
    /// The op of the source that does.
    pub user: Op,
}

/// Copies ops, types, attributes and locations from a source module into one other module.
///
/// Another dialect's type or attribute is copied as its text, without the aliases that it names.
/// A `distinct` attribute keeps its number.
#[derive(Debug)]
pub struct Importer<'s> {
    source: &'s Module,
    mapping: Mapping,
    names: FxHashMap<OpName, OpName>,
    identifiers: FxHashMap<Identifier, Identifier>,
    types: FxHashMap<Type, Type>,
    attributes: FxHashMap<Attribute, Attribute>,
    locations: FxHashMap<Location, Location>,
    /// What is being copied, with its parts that are not copied yet above it.
    pending: Vec<Interned>,
    /// The source's outermost names in the symbol references that were copied.
    symbols: Vec<Identifier>,
}

#[derive(Clone, Copy, Debug)]
enum Interned {
    Type(Type),
    Attribute(Attribute),
    Location(Location),
}

impl<'s> Importer<'s> {
    /// An importer from `source`.
    pub fn new(source: &'s Module) -> Self {
        Self {
            source,
            mapping: Mapping::new(),
            names: FxHashMap::default(),
            identifiers: FxHashMap::default(),
            types: FxHashMap::default(),
            attributes: FxHashMap::default(),
            locations: FxHashMap::default(),
            pending: Vec::new(),
            symbols: Vec::new(),
        }
    }

    /// Lets the target's value `new` stand for the source's value `old`.
    pub fn map(&mut self, old: Value, new: Value) {
        self.mapping.insert(old, new);
    }

    /// What stands for the source's `value`, if it was mapped or copied.
    pub fn value(&self, value: Value) -> Option<Value> {
        self.mapping.get(value)
    }

    /// Hands out, one by one, the names of the symbols that the copies refer to.
    pub(crate) fn take_symbol(&mut self) -> Option<Identifier> {
        self.symbols.pop()
    }

    /// The source's type `ty` in `target`.
    pub fn ty(&mut self, target: &mut Module, mut ty: Type) -> Type {
        self.complete(target, |this, _| this.translate_type(&mut ty));
        ty
    }

    /// The source's `attribute` in `target`.
    pub fn attribute(&mut self, target: &mut Module, mut attribute: Attribute) -> Attribute {
        if attribute != Attribute::EMPTY {
            self.complete(target, |this, _| this.translate_attribute(&mut attribute));
        }
        attribute
    }

    /// The source's `location` in `target`.
    pub fn location(&mut self, target: &mut Module, mut location: Location) -> Location {
        self.complete(target, |this, target| this.translate_location(target, &mut location));
        location
    }

    /// Inserts a copy of the source's `op` and all that it holds.
    pub fn op(&mut self, b: &mut Builder<'_>, op: impl Into<Op>) -> Result<Op, ImportError> {
        let (root, point) = (op.into(), b.insertion_point());
        b.transaction(|rewriter| {
            let source = self.source;
            if !root.successors(source).is_empty() {
                return Err(ImportError { user: root });
            }
            // The copies that use a value which is defined later in the text.
            let mut unfinished = Vec::new();
            let copy = self.copy_op(rewriter, root, point, &mut unfinished);
            for op in root.walk(source).skip(1) {
                let block = op.parent_block(source).expect("the op is nested in the root");
                let point = InsertPoint::End(self.mapping.lookup_block(block));
                self.copy_op(rewriter, op, point, &mut unfinished);
            }
            for (user, copy) in unfinished {
                let operands = self.operands(user).ok_or(ImportError { user })?;
                rewriter.set_operands(copy, &operands).map_err(|_| ImportError { user })?;
            }
            Ok(copy)
        })
    }

    fn operands(&self, op: Op) -> Option<Values> {
        op.operands(self.source).iter().map(|&operand| self.value(operand)).collect()
    }

    /// Copies `op` with empty blocks.
    fn copy_op(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        op: Op,
        point: InsertPoint,
        unfinished: &mut Vec<(Op, Op)>,
    ) -> Op {
        let source = self.source;
        let (name, operands) = (op.op_name(source), self.operands(op));
        let is_finished = operands.is_some();
        let state = OpState {
            name: *self.names.entry(name).or_insert_with(|| rewriter.op_name(op.name(source))),
            operands: operands.unwrap_or_default(),
            result_types: op.result_types(source).map(|ty| self.ty(rewriter, ty)).collect(),
            properties: self.attribute(rewriter, op.properties(source)),
            attributes: self.attribute(rewriter, op.attributes(source)),
            successors: op
                .successors(source)
                .iter()
                .map(|&to| self.mapping.lookup_block(to))
                .collect(),
            region_count: op.regions(source).len(),
        };
        let location = self.location(rewriter, op.location(source));
        let copy = rewriter.at(point, location).create(&state);
        self.mapping.insert_all(op.results(source), copy.results(rewriter));
        unfinished.extend((!is_finished).then_some((op, copy)));
        for (index, region) in op.regions(source).iter().enumerate() {
            let to = copy.region(rewriter, index);
            for block in region.blocks(source) {
                let arguments = block.arguments(source).iter().map(|old| {
                    (
                        self.ty(rewriter, old.ty(source)),
                        self.location(rewriter, old.location(source)),
                    )
                });
                let arguments: smallvec::SmallVec<[_; 4]> = arguments.collect();
                let new = rewriter.create_block(to, None, arguments.into_iter());
                self.mapping.insert_block(block, new);
                self.mapping.insert_all(block.arguments(source), new.arguments(rewriter));
            }
        }
        copy
    }

    /// Runs `translate`, and if it finds something not yet copied, copies that and runs it again.
    #[inline]
    fn complete(&mut self, target: &mut Module, mut translate: impl FnMut(&mut Self, &mut Module)) {
        translate(self, target);
        if self.pending.is_empty() {
            return;
        }
        while let Some(&item) = self.pending.last() {
            if self.try_copy(target, item).is_some() {
                self.pending.pop();
            }
        }
        translate(self, target);
    }

    fn translate_type(&mut self, ty: &mut Type) {
        match self.types.get(ty) {
            Some(&known) => *ty = known,
            None => self.pending.push(Interned::Type(*ty)),
        }
    }

    fn translate_attribute(&mut self, attribute: &mut Attribute) {
        match self.attributes.get(attribute) {
            Some(&known) => *attribute = known,
            None => self.pending.push(Interned::Attribute(*attribute)),
        }
    }

    fn translate_location(&mut self, target: &mut Module, location: &mut Location) {
        // Nearly every op has a place in a file of its own, which is not worth remembering.
        if let LocationKind::File(mut range) = *location.kind(self.source) {
            self.translate_identifier(target, &mut range.file);
            *location = target.intern_location(LocationKind::File(range));
        } else if let Some(&known) = self.locations.get(location) {
            *location = known;
        } else {
            self.pending.push(Interned::Location(*location));
        }
    }

    fn translate_identifier(&mut self, target: &mut Module, name: &mut Identifier) {
        let known = self.identifiers.entry(*name);
        *name = *known.or_insert_with(|| target.identifier(name.as_str(self.source)));
    }

    /// Copies `item` if all its parts are copied, and otherwise leaves the others pending.
    fn try_copy(&mut self, target: &mut Module, item: Interned) -> Option<()> {
        let waiting = self.pending.len();
        let is_ready = |this: &Self| (this.pending.len() == waiting).then_some(());
        match item {
            Interned::Type(ty) if !self.types.contains_key(&ty) => {
                let kind = self.type_kind(ty);
                is_ready(self)?;
                self.types.insert(ty, target.intern_type(kind));
            }
            Interned::Attribute(attribute) if !self.attributes.contains_key(&attribute) => {
                let kind = self.attribute_kind(target, attribute);
                is_ready(self)?;
                self.attributes.insert(attribute, target.intern_attribute(kind));
            }
            Interned::Location(location) if !self.locations.contains_key(&location) => {
                let kind = self.location_kind(target, location);
                is_ready(self)?;
                self.locations.insert(location, target.intern_location(kind));
            }
            _ => {}
        }
        Some(())
    }

    fn type_kind(&mut self, ty: Type) -> TypeKind {
        use TypeKind::*;
        let mut kind = ty.kind(self.source).clone();
        match &mut kind {
            Integer(..) | Index | Float(_) | None | Opaque(_) => {}
            Complex(element) | Vector { element, .. } => self.translate_type(element),
            Tuple(types) => types.iter_mut().for_each(|ty| self.translate_type(ty)),
            Function { inputs, results } => {
                inputs.iter_mut().chain(results).for_each(|ty| self.translate_type(ty));
            }
            Tensor { element, encoding, .. } => {
                self.translate_type(element);
                encoding.iter_mut().for_each(|part| self.translate_attribute(part));
            }
            MemRef { element, layout, memory_space, .. } => {
                self.translate_type(element);
                layout
                    .iter_mut()
                    .chain(memory_space)
                    .for_each(|part| self.translate_attribute(part));
            }
        }
        kind
    }

    fn attribute_kind(&mut self, target: &mut Module, attribute: Attribute) -> AttributeKind {
        use AttributeKind::*;
        let mut kind = attribute.kind(self.source).clone();
        match &mut kind {
            Unit | AffineMap(_) | IntegerSet(_) | Strided { .. } => {}
            Integer(ty, _)
            | Float(ty, _)
            | Wide(ty, _)
            | Type(ty)
            | DenseArray(ty, _)
            | Dense(ty, _)
            | DenseStrings(ty, _) => {
                self.translate_type(ty);
            }
            DenseResource(ty, name) => {
                self.translate_type(ty);
                *name = target.adopt_blob(self.source, *name);
            }
            Sparse { ty, indices, values } => {
                self.translate_type(ty);
                self.translate_attribute(indices);
                self.translate_attribute(values);
            }
            Distinct(_, value) => self.translate_attribute(value),
            String(_, ty) | Opaque(_, ty) => ty.iter_mut().for_each(|ty| self.translate_type(ty)),
            Array(items) => items.iter_mut().for_each(|item| self.translate_attribute(item)),
            Dictionary(entries) => {
                for (name, value) in entries {
                    self.translate_identifier(target, name);
                    self.translate_attribute(value);
                }
            }
            SymbolRef(path) => {
                self.symbols.extend(path.first());
                path.iter_mut().for_each(|name| self.translate_identifier(target, name))
            }
            Location(location) => self.translate_location(target, location),
        }
        kind
    }

    fn location_kind(&mut self, target: &mut Module, location: Location) -> LocationKind {
        let mut kind = location.kind(self.source).into_owned();
        match &mut kind {
            LocationKind::Unknown | LocationKind::Opaque(_) => {}
            LocationKind::File(range) => self.translate_identifier(target, &mut range.file),
            LocationKind::Name { name, child } => {
                self.translate_identifier(target, name);
                self.translate_location(target, child);
            }
            LocationKind::CallSite { callee, caller } => {
                self.translate_location(target, callee);
                self.translate_location(target, caller);
            }
            LocationKind::Fused { locations, metadata } => {
                locations.iter_mut().for_each(|part| self.translate_location(target, part));
                metadata.iter_mut().for_each(|part| self.translate_attribute(part));
            }
        }
        kind
    }
}
