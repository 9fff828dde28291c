//! MLIR's builtin attributes.

use smallvec::SmallVec;

use super::module::Interner;
use super::{AffineMap, IntegerSet, Location, Module, Shape, Type};

/// An interned name: of an attribute, a symbol or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identifier(pub(super) u32);

impl Identifier {
    /// The name.
    #[inline]
    pub fn as_str(self, module: &Module) -> &str {
        &module.identifiers[self.0 as usize]
    }
}

/// An attribute, interned in one module: two attributes of it are equal if their handles are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Attribute(u32);

super::raw::interned_handle!(Attribute in attributes);

/// An entry of a dictionary.
pub type NamedAttribute = (Identifier, Attribute);

/// What an [`Attribute`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttributeKind {
    /// `unit`.
    Unit,
    /// An integer or `index` of at most 64 bits, sign-extended whatever its signedness: `true`
    /// is -1.
    Integer(Type, i64),
    /// A float of at most 64 bits, as its bits.
    Float(Type, u64),
    /// An integer or float of more than 64 bits, as its words, the lowest first.
    Wide(Type, Box<[u64]>),
    /// `"text"`, which need not be UTF-8, and its type if it has one.
    String(Box<[u8]>, Option<Type>),
    /// A type.
    Type(Type),
    /// `[1, "a"]`.
    Array(SmallVec<[Attribute; 4]>),
    /// `{a = 1}`, sorted by name and without two entries of one name.
    Dictionary(SmallVec<[NamedAttribute; 2]>),
    /// `@outer::@inner`.
    SymbolRef(SmallVec<[Identifier; 2]>),
    /// `affine_map<…>`.
    AffineMap(Box<AffineMap>),
    /// `affine_set<…>`.
    IntegerSet(Box<IntegerSet>),
    /// `strided<[4, 1], offset: ?>`.
    Strided {
        /// The strides, each a number or [`DYNAMIC`](super::DYNAMIC).
        strides: Shape,
        /// The offset, a number or [`DYNAMIC`](super::DYNAMIC).
        offset: i64,
    },
    /// `array<i32: 1, 2>`: the element type, and the integers sign-extended or the floats' bits.
    /// An item of more than 64 bits takes several words, the lowest first.
    DenseArray(Type, Shape),
    /// `dense<[1, 2]> : tensor<2xi32>`: the shaped type, and the elements in row-major order, each
    /// little-endian in a whole number of bytes. Where all are equal, only one is stored.
    /// A complex number is its real part and then its imaginary part.
    Dense(Type, Box<[u8]>),
    /// `dense<["a", "b"]> : tensor<2x!my.string>`. Where all are equal, only one is stored.
    DenseStrings(Type, Box<[Box<[u8]>]>),
    /// `dense_resource<name> : tensor<2xi32>`, whose elements are in the
    /// [builtin resource](super::ResourceKey::builtin) of that name.
    DenseResource(Type, Identifier),
    /// `sparse<[[0, 1]], [5]> : tensor<2x2xi32>`.
    Sparse {
        /// The shaped type.
        ty: Type,
        /// A dense tensor of `i64`, with a row for each element that is given.
        indices: Attribute,
        /// A dense tensor of those elements.
        values: Attribute,
    },
    /// `distinct[0]<value>`: a number that sets it apart from others that hold the same value.
    Distinct(u64, Attribute),
    /// `loc(…)`.
    Location(Location),
    /// Another dialect's attribute, as its text after the `#`, and its type if it has one.
    Opaque(Box<str>, Option<Type>),
}

pub(super) fn predefined() -> Interner<AttributeKind> {
    [AttributeKind::Dictionary(SmallVec::new()), AttributeKind::Unit].into_iter().collect()
}

impl Attribute {
    /// The empty dictionary, in every module.
    pub const EMPTY: Attribute = Attribute(0);
    /// `unit`, in every module.
    pub const UNIT: Attribute = Attribute(1);

    /// A small number for dense side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// What the attribute is.
    #[inline]
    pub fn kind(self, module: &Module) -> &AttributeKind {
        &module.attributes[self.index()]
    }

    /// The type of an attribute that has one, as a constant's value does.
    #[inline]
    pub fn ty(self, module: &Module) -> Option<Type> {
        use AttributeKind::*;
        match *self.kind(module) {
            Integer(ty, _) | Float(ty, _) | Wide(ty, _) | Dense(ty, _) => Some(ty),
            DenseStrings(ty, _) | DenseResource(ty, _) | Sparse { ty, .. } => Some(ty),
            String(_, ty) | Opaque(_, ty) => ty,
            _ => None,
        }
    }

    /// An integer of at most 64 bits, sign-extended.
    #[inline]
    pub fn as_int(self, module: &Module) -> Option<i64> {
        match *self.kind(module) {
            AttributeKind::Integer(_, value) => Some(value),
            _ => None,
        }
    }

    /// The bits of a scalar of at most 64 bits: an integer sign-extended, a float zero-extended.
    #[inline]
    pub fn as_bits(self, module: &Module) -> Option<u64> {
        match *self.kind(module) {
            AttributeKind::Integer(_, value) => Some(value as u64),
            AttributeKind::Float(_, bits) => Some(bits),
            _ => None,
        }
    }

    /// A string that is UTF-8.
    pub fn as_str(self, module: &Module) -> Option<&str> {
        match self.kind(module) {
            AttributeKind::String(bytes, _) => std::str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The type that a type attribute holds.
    pub fn as_type(self, module: &Module) -> Option<Type> {
        match *self.kind(module) {
            AttributeKind::Type(ty) => Some(ty),
            _ => None,
        }
    }

    /// The items of an array.
    pub fn as_array(self, module: &Module) -> Option<&[Attribute]> {
        match self.kind(module) {
            AttributeKind::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The items of a dense array.
    #[inline]
    pub fn as_dense_array(self, module: &Module) -> Option<&[i64]> {
        match self.kind(module) {
            AttributeKind::DenseArray(_, items) => Some(items),
            _ => None,
        }
    }

    /// Whether this is a dense array of `element`s.
    pub fn is_dense_array_of(self, module: &Module, element: Type) -> bool {
        matches!(self.kind(module), AttributeKind::DenseArray(ty, _) if *ty == element)
    }

    /// The name that a symbol reference without `::` holds.
    pub fn as_symbol(self, module: &Module) -> Option<&str> {
        match self.kind(module) {
            AttributeKind::SymbolRef(path) if path.len() == 1 => Some(path[0].as_str(module)),
            _ => None,
        }
    }

    /// An affine map.
    pub fn as_affine_map(self, module: &Module) -> Option<&AffineMap> {
        match self.kind(module) {
            AttributeKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// The text, after the `#`, of another dialect's attribute.
    pub fn as_opaque(self, module: &Module) -> Option<&str> {
        match self.kind(module) {
            AttributeKind::Opaque(text, _) => Some(text),
            _ => None,
        }
    }

    /// The entries of a dictionary, sorted by name.
    #[inline]
    pub fn as_dictionary(self, module: &Module) -> Option<&[NamedAttribute]> {
        match self.kind(module) {
            AttributeKind::Dictionary(entries) => Some(entries),
            _ => None,
        }
    }

    /// The entry `name` of a dictionary.
    #[inline]
    pub fn get(self, module: &Module, name: &str) -> Option<Attribute> {
        if self == Self::EMPTY {
            return None;
        }
        let mut entries = self.as_dictionary(module)?.iter();
        entries.find(|(key, _)| key.as_str(module) == name).map(|&(_, value)| value)
    }

    /// The bits, as [`as_bits`](Self::as_bits) gives them, of the element at the row-major `index`
    /// of a dense attribute of scalars of at most 64 bits.
    pub fn dense_element(self, module: &Module, index: usize) -> Option<u64> {
        self.dense_reader(module)?(index)
    }

    /// [`dense_element`](Self::dense_element), for many indices.
    #[inline]
    pub(crate) fn dense_reader(self, module: &Module) -> Option<impl Fn(usize) -> Option<u64>> {
        let AttributeKind::Dense(ty, bytes) = self.kind(module) else { return None };
        let element = ty.element(module)?;
        let width = element.bit_width(module).filter(|&width| width <= 64)?;
        let (size, is_float) = (element.stored_size(module), element.float_kind(module).is_some());
        Some(move |index: usize| {
            let start = if bytes.len() == size { 0 } else { index.checked_mul(size)? };
            let stored = bytes.get(start..)?.get(..size)?;
            let bits = stored.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            Some(if is_float { bits } else { sign_extend(bits as i64, width) as u64 })
        })
    }
}

/// The low `width` bits of `value`, read as a signed number. Integers are held in this form
/// throughout: it orders them correctly both as `i64` and, for unsigned comparisons, as `u64`.
#[inline]
pub fn sign_extend(value: i64, width: u32) -> i64 {
    let spare = 64_u32.saturating_sub(width);
    value.checked_shl(spare).map_or(0, |shifted| shifted >> spare)
}

/// The low `width` bits of `value`, read as an unsigned number.
#[inline]
pub fn zero_extend(value: i64, width: u32) -> u64 {
    value as u64 & u64::MAX.checked_shr(64_u32.saturating_sub(width)).unwrap_or(0)
}

/// `bits`, wrapped or sign-extended to `width`, as a dense attribute stores them.
pub(crate) fn stored_bytes(bits: u64, width: u32) -> impl Iterator<Item = u8> {
    (0..width.max(1))
        .step_by(8)
        .map(move |low| zero_extend(bits as i64 >> low.min(63), width - low) as u8)
}

impl Module {
    /// Interns a name.
    #[inline]
    pub fn identifier(&mut self, name: &str) -> Identifier {
        let known = self.identifiers.get_index_of(name);
        Identifier(known.unwrap_or_else(|| self.identifiers.insert_full(name.into()).0) as u32)
    }

    pub(crate) fn attribute_kinds(&self) -> impl Iterator<Item = &AttributeKind> {
        self.attributes.iter()
    }

    /// The texts of all other dialects' attributes and types.
    pub(crate) fn opaque_texts(&self) -> impl Iterator<Item = &str> {
        let attributes = self.attribute_kinds().filter_map(|kind| match kind {
            AttributeKind::Opaque(text, _) => Some(&**text),
            _ => None,
        });
        attributes.chain(self.type_kinds().filter_map(|kind| match kind {
            super::TypeKind::Opaque(text) => Some(&**text),
            _ => None,
        }))
    }

    /// Interns an attribute, which must be in the form that [`AttributeKind`] describes.
    #[inline]
    pub fn intern_attribute(&mut self, kind: AttributeKind) -> Attribute {
        Attribute(self.attributes.insert_full(kind).0 as u32)
    }

    /// An integer or `index`: `value` wrapped, or sign-extended, to the width of `ty`.
    pub fn int_attr(&mut self, ty: Type, value: i64) -> Attribute {
        let kind = match ty.bit_width(self).unwrap_or(64) {
            width @ ..=64 => AttributeKind::Integer(ty, sign_extend(value, width)),
            width => {
                let mut words = vec![(value >> 63) as u64; width.div_ceil(64) as usize];
                words[0] = value as u64;
                let top = words.len() - 1;
                words[top] = zero_extend(words[top] as i64, width - 64 * top as u32);
                AttributeKind::Wide(ty, words.into())
            }
        };
        self.intern_attribute(kind)
    }

    /// The scalar of type `ty`, of at most 64 bits, that has these bits.
    pub fn scalar_attr(&mut self, ty: Type, bits: u64) -> Attribute {
        match ty.float_kind(self) {
            Some(_) => self.intern_attribute(AttributeKind::Float(ty, bits)),
            None => self.int_attr(ty, bits as i64),
        }
    }

    /// `true` or `false`.
    pub fn bool_attr(&mut self, value: bool) -> Attribute {
        self.int_attr(Type::I1, value.into())
    }

    /// A string.
    pub fn string_attr(&mut self, text: &str) -> Attribute {
        self.intern_attribute(AttributeKind::String(text.as_bytes().into(), None))
    }

    pub(super) fn find_string_attr(&self, text: &str) -> Option<Attribute> {
        let kind = AttributeKind::String(text.as_bytes().into(), None);
        self.attributes.get_index_of(&kind).map(|index| Attribute(index as u32))
    }

    /// A type, as an attribute.
    pub fn type_attr(&mut self, ty: Type) -> Attribute {
        self.intern_attribute(AttributeKind::Type(ty))
    }

    /// An array.
    pub fn array_attr(&mut self, items: &[Attribute]) -> Attribute {
        self.intern_attribute(AttributeKind::Array(items.into()))
    }

    /// A dense array of integers of the type `element`.
    pub fn dense_array_attr(&mut self, element: Type, items: &[i64]) -> Attribute {
        self.intern_attribute(AttributeKind::DenseArray(element, items.into()))
    }

    /// A vector or tensor of scalars: the bits of each, or of one for all. Wider integers are
    /// sign-extended.
    pub fn dense_attr(&mut self, ty: Type, elements: &[u64]) -> Attribute {
        let width = ty.element_or_self(self).bit_width(self).unwrap_or(64);
        let is_splat = elements.windows(2).all(|pair| pair[0] == pair[1]);
        let stored = elements.iter().take(if is_splat { 1 } else { usize::MAX });
        let size = width.max(1).div_ceil(8) as usize;
        let mut bytes = Vec::with_capacity(stored.len() * size);
        for &bits in stored {
            match size {
                ..=8 => bytes.extend(&zero_extend(bits as i64, width).to_le_bytes()[..size]),
                _ => bytes.extend(stored_bytes(bits, width)),
            }
        }
        self.intern_attribute(AttributeKind::Dense(ty, bytes.into()))
    }

    /// The symbol reference `@name`.
    pub fn symbol_attr(&mut self, name: &str) -> Attribute {
        let path = smallvec::smallvec![self.identifier(name)];
        self.intern_attribute(AttributeKind::SymbolRef(path))
    }

    /// An affine map.
    pub fn affine_map_attr(&mut self, map: AffineMap) -> Attribute {
        self.intern_attribute(AttributeKind::AffineMap(Box::new(map)))
    }

    /// Another dialect's attribute, from its text after the `#`.
    pub fn opaque_attr(&mut self, text: &str) -> Attribute {
        self.intern_attribute(AttributeKind::Opaque(text.into(), None))
    }

    /// A dictionary. Of two entries with one name, the first counts.
    pub fn dictionary_attr(&mut self, entries: &[NamedAttribute]) -> Attribute {
        let entries = match *entries {
            [] => return Attribute::EMPTY,
            [only] => SmallVec::from_buf_and_len([only; 2], 1),
            _ => {
                let mut entries = SmallVec::<[NamedAttribute; 2]>::from_slice(entries);
                entries.sort_by_key(|(name, _)| name.as_str(self));
                entries.dedup_by_key(|(name, _)| *name);
                entries
            }
        };
        self.intern_attribute(AttributeKind::Dictionary(entries))
    }

    /// `dictionary` with its entry `name` set to `value`, or removed.
    pub fn with_entry(
        &mut self,
        dictionary: Attribute,
        name: &str,
        value: Option<Attribute>,
    ) -> Attribute {
        let name = self.identifier(name);
        let others = dictionary.as_dictionary(self).unwrap_or_default().iter().copied();
        let mut entries: SmallVec<[_; 4]> = others.filter(|&(other, _)| other != name).collect();
        entries.extend(value.map(|value| (name, value)));
        self.dictionary_attr(&entries)
    }
}
