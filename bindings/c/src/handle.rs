//! The handles as C sees them: a module's number, and the bits of the crate's own handle.

use loopwright::Rewriter;
use loopwright::embed::AtRest;
use loopwright::ir::{self, Module, RawHandle};

use crate::registry::LwModule;
use crate::status::{LwStatus, Outcome};

/// An op. Two handles name the same op if their fields are equal; likewise for the other handles.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwOp {
    pub module: LwModule,
    pub bits: u64,
}

/// A list of blocks that an op holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwRegion {
    pub module: LwModule,
    pub bits: u64,
}

/// A list of ops, with arguments.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwBlock {
    pub module: LwModule,
    pub bits: u64,
}

/// An op's result or a block's argument.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwValue {
    pub module: LwModule,
    pub bits: u64,
}

/// A type of one module.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwType {
    pub module: LwModule,
    pub bits: u64,
}

/// An attribute of one module.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwAttribute {
    pub module: LwModule,
    pub bits: u64,
}

/// A location of one module.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct LwLocation {
    pub module: LwModule,
    pub bits: u64,
}

pub trait Handle: Copy {
    type Inner: RawHandle;

    fn new(module: LwModule, bits: u64) -> Self;
    fn parts(self) -> (LwModule, u64);

    fn is_null(self) -> bool {
        self.parts().0.id == 0
    }

    /// What the handle names in `module`, which is the module `owner`.
    fn get(self, owner: LwModule, module: &Module) -> Outcome<Self::Inner> {
        match self.parts() {
            _ if self.is_null() => Err(LwStatus::InvalidArgument.because("a handle is null")),
            (own, _) if own != owner => {
                Err(LwStatus::ForeignHandle.because("a handle belongs to another module"))
            }
            (_, bits) => RawHandle::from_bits(module, bits).ok_or_else(|| {
                LwStatus::StaleHandle.because("a handle names something that was erased")
            }),
        }
    }

    /// [`get`](Self::get), where the null handle is `None`.
    fn get_optional(self, owner: LwModule, module: &Module) -> Outcome<Option<Self::Inner>> {
        (!self.is_null()).then(|| self.get(owner, module)).transpose()
    }

    fn read<T>(self, read: impl FnOnce(&AtRest, Self::Inner) -> T) -> Outcome<T> {
        let owner = self.parts().0;
        owner.read(|module| Ok(read(module, self.get(owner, module)?)))
    }

    fn edit<T>(
        self,
        edits: impl FnOnce(&mut Rewriter<'_>, Self::Inner) -> Outcome<T>,
    ) -> Outcome<T> {
        let owner = self.parts().0;
        owner.edit(|rewriter, _| edits(rewriter, self.get(owner, rewriter)?))
    }
}

macro_rules! handles {
    ($($handle:ident: $inner:ident),*) => {$(
        impl Handle for $handle {
            type Inner = ir::$inner;

            fn new(module: LwModule, bits: u64) -> Self {
                Self { module, bits }
            }

            fn parts(self) -> (LwModule, u64) {
                (self.module, self.bits)
            }
        }
    )*};
}
handles!(LwOp: Op, LwRegion: Region, LwBlock: Block, LwValue: Value);
handles!(LwType: Type, LwAttribute: Attribute, LwLocation: Location);

impl LwModule {
    pub fn wrap<H: Handle>(self, inner: H::Inner) -> H {
        H::new(self, inner.to_bits())
    }

    /// [`wrap`](Self::wrap), with the null handle for `None`.
    pub fn wrap_optional<H: Handle>(self, inner: Option<H::Inner>) -> H {
        inner.map_or(H::new(Self { id: 0 }, 0), |inner| self.wrap(inner))
    }

    pub fn wrap_all<H: Handle>(self, all: impl IntoIterator<Item = H::Inner>) -> Vec<H> {
        all.into_iter().map(|inner| self.wrap(inner)).collect()
    }

    pub fn get_all<H: Handle>(self, module: &Module, handles: &[H]) -> Outcome<Vec<H::Inner>> {
        handles.iter().map(|handle| handle.get(self, module)).collect()
    }
}
