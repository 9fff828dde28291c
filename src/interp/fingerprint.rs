//! Hashes of attributes and types that depend on their structure alone, so that they agree
//! between two modules.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::{Attribute, AttributeKind, Module, Type, TypeKind};

/// A hash that is the same in every process, with all its bits well mixed.
pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut bits = FxBuildHasher.hash_one(value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Attribute(Attribute),
    Type(Type),
}

#[derive(Default)]
pub(crate) struct Fingerprints(FxHashMap<Node, u64>);

impl Fingerprints {
    pub(crate) fn attribute(&mut self, module: &Module, attribute: Attribute) -> u64 {
        if attribute == Attribute::EMPTY {
            return 0;
        }
        self.node(module, Node::Attribute(attribute))
    }

    pub(crate) fn ty(&mut self, module: &Module, ty: Type) -> u64 {
        self.node(module, Node::Type(ty))
    }

    fn node(&mut self, module: &Module, root: Node) -> u64 {
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            if self.0.contains_key(&node) {
                pending.pop();
                continue;
            }
            let (own, parts) = split(module, node);
            match parts.iter().map(|part| self.0.get(part)).collect::<Option<Vec<_>>>() {
                Some(parts) => _ = self.0.insert(node, hash((own, parts))),
                None => pending.extend(parts),
            }
        }
        self.0[&root]
    }
}

/// The hash of what `node` holds besides other nodes, and those nodes.
fn split(module: &Module, node: Node) -> (u64, Vec<Node>) {
    let types = |types: &[Type]| types.iter().copied().map(Node::Type).collect::<Vec<_>>();
    let with = |element: Type, attributes: &[Option<Attribute>]| {
        attributes
            .iter()
            .flatten()
            .copied()
            .map(Node::Attribute)
            .chain([Node::Type(element)])
            .collect()
    };
    match node {
        Node::Attribute(attribute) => {
            use AttributeKind as A;
            let kind = attribute.kind(module);
            let typed = types(attribute.ty(module).as_slice());
            let (own, parts) = match kind {
                A::Unit | A::Location(_) => (0, typed),
                A::Integer(..) | A::Float(..) => (hash(attribute.as_bits(module)), typed),
                A::Wide(_, words) => (hash(words), typed),
                A::String(bytes, _) | A::Dense(_, bytes) => (hash(bytes), typed),
                A::DenseStrings(_, strings) => (hash(strings), typed),
                A::DenseResource(_, name) => (hash(name.as_str(module)), typed),
                A::Sparse { ty, indices, values } => {
                    (0, with(*ty, &[Some(*indices), Some(*values)]))
                }
                // Printing renumbers these.
                A::Distinct(_, value) => (0, vec![Node::Attribute(*value)]),
                A::Opaque(text, _) => (hash(text), typed),
                A::Type(ty) => (0, types(&[*ty])),
                A::DenseArray(ty, items) => (hash(items), types(&[*ty])),
                A::Array(items) => (0, items.iter().copied().map(Node::Attribute).collect()),
                A::Dictionary(entries) => {
                    let names: Vec<_> =
                        entries.iter().map(|(name, _)| name.as_str(module)).collect();
                    (
                        hash(names),
                        entries.iter().map(|&(_, value)| Node::Attribute(value)).collect(),
                    )
                }
                A::SymbolRef(path) => {
                    (hash(path.iter().map(|name| name.as_str(module)).collect::<Vec<_>>()), typed)
                }
                A::AffineMap(_) | A::IntegerSet(_) | A::Strided { .. } => (hash(kind), typed),
            };
            (hash((std::mem::discriminant(kind), own)), parts)
        }
        Node::Type(ty) => {
            use TypeKind as T;
            let kind = ty.kind(module);
            let (own, parts) = match kind {
                T::Integer(..) | T::Index | T::Float(_) | T::None | T::Opaque(_) => {
                    (hash(kind), vec![])
                }
                T::Complex(part) => (0, types(&[*part])),
                T::Tuple(parts) => (0, types(parts)),
                T::Function { inputs, results } => {
                    (inputs.len() as u64, [types(inputs), types(results)].concat())
                }
                T::Vector { shape, scalable, element } => {
                    (hash((shape, scalable)), with(*element, &[]))
                }
                T::Tensor { shape, element, encoding } => {
                    (hash(shape), with(*element, &[*encoding]))
                }
                T::MemRef { shape, element, layout, memory_space } => {
                    (hash(shape), with(*element, &[*layout, *memory_space]))
                }
            };
            (hash((std::mem::discriminant(kind), own)), parts)
        }
    }
}
