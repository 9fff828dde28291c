//! Slots with generations.
//!
//! A slot is live while its generation is odd. Killing a slot keeps its data, so that a rollback
//! can revive it; only a released slot is reused, under a generation that no handle has.

use std::collections::TryReserveError;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// The absent link between slots.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id {
    pub(super) slot: u32,
    pub(super) generation: NonZeroU32,
}

impl Hash for Id {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.slot);
    }
}

#[derive(Clone, Copy)]
struct Slot<T> {
    generation: NonZeroU32,
    data: T,
}

#[derive(Clone)]
pub(super) struct Arena<T: Copy> {
    slots: Vec<Slot<T>>,
    released: Vec<u32>,
}

impl<T: Copy> Arena<T> {
    pub(super) const fn new() -> Self {
        Self { slots: Vec::new(), released: Vec::new() }
    }

    /// The number of slots, live or not.
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        self.slots.try_reserve(additional)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, data: T) -> Id {
        if let Some(slot) = self.released.pop() {
            let reused = &mut self.slots[slot as usize];
            *reused = Slot { generation: reused.generation.saturating_add(1), data };
            return Id { slot, generation: reused.generation };
        }
        assert!(self.slots.len() < 1 << 31, "a module holds fewer than 2^31 of anything");
        let id = Id { slot: self.slots.len() as u32, generation: NonZeroU32::MIN };
        self.slots.push(Slot { generation: id.generation, data });
        id
    }

    #[inline]
    pub(super) fn id(&self, slot: u32) -> Id {
        Id { slot, generation: self.slots[slot as usize].generation }
    }

    /// The id behind a link, which may be [`NONE`].
    #[inline]
    pub(super) fn follow(&self, link: u32) -> Option<Id> {
        let generation = self.slots.get(link as usize)?.generation;
        Some(Id { slot: link, generation })
    }

    #[inline]
    pub(super) fn get(&self, id: Id) -> Option<&T> {
        let slot = self.slots.get(id.slot as usize)?;
        (slot.generation == id.generation).then_some(&slot.data)
    }

    #[inline]
    pub(super) fn set_live(&mut self, slot: u32, live: bool) {
        let generation = &mut self.slots[slot as usize].generation;
        debug_assert_ne!(generation.get() % 2 == 1, live);
        let next = if live { generation.get() - 1 } else { generation.get() + 1 };
        *generation = NonZeroU32::new(next).expect("generations neither start at 0 nor wrap");
    }

    /// Offers a dead slot for reuse, unless its generations have run out.
    #[inline]
    pub(super) fn release(&mut self, slot: u32) {
        if self.slots[slot as usize].generation.get() < u32::MAX - 1 {
            self.released.push(slot);
        }
    }
}

impl<T: Copy> Index<u32> for Arena<T> {
    type Output = T;

    #[inline]
    fn index(&self, slot: u32) -> &T {
        &self.slots[slot as usize].data
    }
}

impl<T: Copy> IndexMut<u32> for Arena<T> {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut T {
        &mut self.slots[slot as usize].data
    }
}

#[cold]
#[track_caller]
pub(super) fn stale(handle: &dyn std::fmt::Debug) -> ! {
    panic!("{handle:?} was erased, or belongs to another module")
}

/// Declares a handle into one of the module's arenas.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident in $arena:ident: $data:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) super::arena::Id);

        impl $name {
            #[inline]
            #[track_caller]
            pub(super) fn data(self, module: &Module) -> &$data {
                match module.$arena.get(self.0) {
                    Some(data) => data,
                    None => super::arena::stale(&self),
                }
            }
        }

        impl super::Handle for $name {
            #[inline]
            fn is_live(self, module: &Module) -> bool {
                module.$arena.get(self.0).is_some()
            }

            #[inline]
            fn slot(self) -> usize {
                self.0.slot as usize
            }

            fn slot_count(module: &Module) -> usize {
                module.$arena.len()
            }
        }

        impl super::pool::Item for $name {
            #[inline]
            fn from_link(slot: u32) -> Self {
                Self(super::arena::Id { slot, generation: std::num::NonZeroU32::MAX })
            }

            #[inline]
            fn link(self) -> u32 {
                self.0.slot
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({}v{})", stringify!($name), self.0.slot, self.0.generation.get() / 2)
            }
        }
    };
}
pub(super) use handle;

/// Converts between a handle and the slots by which others link to it.
macro_rules! linked {
    ($($name:ident in $arena:ident),*) => {$(
        impl super::$name {
            /// The slot of a handle that must be live.
            #[inline]
            #[track_caller]
            pub(super) fn live_slot(self, module: &super::Module) -> u32 {
                self.data(module);
                self.0.slot
            }

            #[inline]
            pub(super) fn at(module: &super::Module, slot: u32) -> Self {
                Self(module.$arena.id(slot))
            }
        }
    )*};
}

linked!(Op in ops, Block in blocks, Region in regions);
