//! MLIR's builtin types.

use smallvec::SmallVec;

use super::module::Interner;
use super::{Attribute, Module};

/// A size, stride or offset that is known only at run time, written `?`.
pub const DYNAMIC: i64 = i64::MIN;

/// The sizes of a shaped type, each a number or [`DYNAMIC`].
pub type Shape = SmallVec<[i64; 4]>;

/// A short list of types.
pub type Types = SmallVec<[Type; 4]>;

/// A type, interned in one module: two types of that module are equal if their handles are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

super::raw::interned_handle!(Type in types);

/// How an integer type reads its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each op decides.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

macro_rules! float_kinds {
    ($($kind:ident $name:literal $width:literal,)*) => {
        /// A floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`.")] $kind,)*
        }

        impl FloatKind {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name of the type.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            /// The width in bits.
            pub fn width(self) -> u32 {
                match self { $(Self::$kind => $width,)* }
            }
        }
    };
}

float_kinds! {
    F16 "f16" 16,
    BF16 "bf16" 16,
    F32 "f32" 32,
    F64 "f64" 64,
    F80 "f80" 80,
    F128 "f128" 128,
    TF32 "tf32" 19,
    F8E5M2 "f8E5M2" 8,
    F8E4M3 "f8E4M3" 8,
    F8E4M3FN "f8E4M3FN" 8,
    F8E5M2FNUZ "f8E5M2FNUZ" 8,
    F8E4M3FNUZ "f8E4M3FNUZ" 8,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8,
    F8E3M4 "f8E3M4" 8,
    F8E8M0FNU "f8E8M0FNU" 8,
    F6E2M3FN "f6E2M3FN" 6,
    F6E3M2FN "f6E3M2FN" 6,
    F4E2M1FN "f4E2M1FN" 4,
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `i32`, `si8`, `ui64`: a width in bits and a signedness.
    Integer(u32, Signedness),
    /// `index`, which has 64 bits.
    Index,
    /// `f32` and the other floats.
    Float(FloatKind),
    /// `none`.
    None,
    /// `complex<f32>`.
    Complex(Type),
    /// `tuple<i32, f32>`.
    Tuple(Types),
    /// `(i32) -> f32`.
    Function {
        /// The types of the arguments.
        inputs: Types,
        /// The types of the results.
        results: Types,
    },
    /// `vector<4x[8]xf32>`.
    Vector {
        /// The sizes, all static.
        shape: Shape,
        /// For each size, whether it is scalable.
        scalable: SmallVec<[bool; 4]>,
        /// The type of an element.
        element: Type,
    },
    /// `tensor<4x?xf32>`.
    Tensor {
        /// The sizes; `None` where unranked.
        shape: Option<Shape>,
        /// The type of an element.
        element: Type,
        /// The encoding.
        encoding: Option<Attribute>,
    },
    /// `memref<4x?xf32>`.
    MemRef {
        /// The sizes; `None` where unranked.
        shape: Option<Shape>,
        /// The type of an element.
        element: Type,
        /// The layout; `None` for the identity.
        layout: Option<Attribute>,
        /// The memory space; `None` for the default.
        memory_space: Option<Attribute>,
    },
    /// Another dialect's type, as its text after the `!`.
    Opaque(Box<str>),
}

macro_rules! predefined_types {
    ($($index:literal $name:ident $text:literal = $kind:expr,)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`, in every module.")] pub const $name: Type = Type($index);)*
        }

        pub(super) fn predefined() -> Interner<TypeKind> {
            [$($kind),*].into_iter().collect()
        }
    };
}

predefined_types! {
    0 INDEX "index" = TypeKind::Index,
    1 I1 "i1" = TypeKind::Integer(1, Signedness::Signless),
    2 I8 "i8" = TypeKind::Integer(8, Signedness::Signless),
    3 I16 "i16" = TypeKind::Integer(16, Signedness::Signless),
    4 I32 "i32" = TypeKind::Integer(32, Signedness::Signless),
    5 I64 "i64" = TypeKind::Integer(64, Signedness::Signless),
    6 F16 "f16" = TypeKind::Float(FloatKind::F16),
    7 BF16 "bf16" = TypeKind::Float(FloatKind::BF16),
    8 F32 "f32" = TypeKind::Float(FloatKind::F32),
    9 F64 "f64" = TypeKind::Float(FloatKind::F64),
}

impl Type {
    /// A small number for dense side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// What the type is.
    #[inline]
    pub fn kind(self, module: &Module) -> &TypeKind {
        &module.types[self.index()]
    }

    /// The width of a signless integer type.
    #[inline]
    pub fn int_width(self, module: &Module) -> Option<u32> {
        match *self.kind(module) {
            TypeKind::Integer(width, Signedness::Signless) => Some(width),
            _ => None,
        }
    }

    /// The width of a signless integer type, or 64 for `index`.
    #[inline]
    pub fn int_or_index_width(self, module: &Module) -> Option<u32> {
        if self == Self::INDEX { Some(64) } else { self.int_width(module) }
    }

    /// The format of a float type.
    #[inline]
    pub fn float_kind(self, module: &Module) -> Option<FloatKind> {
        match *self.kind(module) {
            TypeKind::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The width of any integer, `index` or float type.
    #[inline]
    pub fn bit_width(self, module: &Module) -> Option<u32> {
        match *self.kind(module) {
            TypeKind::Integer(width, _) => Some(width),
            TypeKind::Index => Some(64),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The type and count of the numbers in a number: two in a complex one.
    pub(crate) fn scalar_parts(self, module: &Module) -> Option<(Type, usize)> {
        match *self.kind(module) {
            TypeKind::Complex(part) => Some((part, 2)),
            _ => self.bit_width(module).map(|_| (self, 1)),
        }
    }

    /// The bytes that a number of this type takes in a dense attribute.
    pub(crate) fn stored_size(self, module: &Module) -> usize {
        self.bit_width(module).unwrap_or(64).div_ceil(8).max(1) as usize
    }

    /// Whether this is a vector type.
    #[inline]
    pub fn is_vector(self, module: &Module) -> bool {
        matches!(self.kind(module), TypeKind::Vector { .. })
    }

    /// Whether this is a tensor type, ranked or not.
    #[inline]
    pub fn is_tensor(self, module: &Module) -> bool {
        matches!(self.kind(module), TypeKind::Tensor { .. })
    }

    /// Whether this is a memref type, ranked or not.
    #[inline]
    pub fn is_memref(self, module: &Module) -> bool {
        matches!(self.kind(module), TypeKind::MemRef { .. })
    }

    /// The sizes of a vector, or of a ranked tensor or memref.
    #[inline]
    pub fn shape(self, module: &Module) -> Option<&[i64]> {
        match self.kind(module) {
            TypeKind::Vector { shape, .. } => Some(shape),
            TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => shape.as_deref(),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref.
    #[inline]
    pub fn element(self, module: &Module) -> Option<Type> {
        match *self.kind(module) {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::MemRef { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref, and any other type itself.
    #[inline]
    pub fn element_or_self(self, module: &Module) -> Type {
        self.element(module).unwrap_or(self)
    }

    /// The inputs and results of a function type.
    pub fn as_function(self, module: &Module) -> Option<(&[Type], &[Type])> {
        match self.kind(module) {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }
}

impl Module {
    pub(crate) fn type_kinds(&self) -> impl Iterator<Item = &TypeKind> {
        self.types.iter()
    }

    /// Interns a type.
    pub fn intern_type(&mut self, kind: TypeKind) -> Type {
        Type(self.types.insert_full(kind).0 as u32)
    }

    /// The signless integer type of `width` bits.
    pub fn int_type(&mut self, width: u32) -> Type {
        self.intern_type(TypeKind::Integer(width, Signedness::Signless))
    }

    /// The type of a function.
    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    /// A vector type without scalable sizes.
    pub fn vector_type(&mut self, shape: &[i64], element: Type) -> Type {
        let scalable = smallvec::smallvec![false; shape.len()];
        self.intern_type(TypeKind::Vector { shape: shape.into(), scalable, element })
    }

    /// A ranked tensor type without an encoding.
    pub fn tensor_type(&mut self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::Tensor { shape: Some(shape.into()), element, encoding: None })
    }

    /// A ranked memref type with the identity layout, in the default memory space.
    pub fn memref_type(&mut self, shape: &[i64], element: Type) -> Type {
        let shape = Some(shape.into());
        self.intern_type(TypeKind::MemRef { shape, element, layout: None, memory_space: None })
    }

    /// `ty` with another element type if it is shaped, and otherwise `new` itself.
    pub fn with_element(&mut self, ty: Type, new: Type) -> Type {
        if ty.element(self).is_none() {
            return new;
        }
        let mut kind = ty.kind(self).clone();
        if let TypeKind::Vector { element, .. }
        | TypeKind::Tensor { element, .. }
        | TypeKind::MemRef { element, .. } = &mut kind
        {
            *element = new;
        }
        self.intern_type(kind)
    }
}
