//! Many short lists in one vector.
//!
//! A list's room is its length rounded up to a power of two, so pushing is amortised O(1) and a
//! released list serves any other of its size class.

use std::ops::{Index, IndexMut, Range};

use super::arena::NONE;

#[derive(Clone, Copy, Default)]
pub(super) struct List {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl List {
    #[inline]
    pub(super) fn slots(self) -> Range<u32> {
        self.start..self.start + self.len
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// What a pool holds. The first item of a released list links it to the next of its size class.
pub(super) trait Item: Copy {
    fn from_link(link: u32) -> Self;
    fn link(self) -> u32;
}

impl Item for u32 {
    fn from_link(link: u32) -> Self {
        link
    }

    fn link(self) -> u32 {
        self
    }
}

#[derive(Clone)]
pub(super) struct Pool<T> {
    pub(super) items: Vec<T>,
    /// The items from here on belong to no list yet.
    end: usize,
    /// The start of the last released list of each size class.
    released: [u32; 32],
}

#[inline]
fn size_class(len: u32) -> usize {
    ((2 * u64::from(len) - 1) | 1).ilog2() as usize % 32
}

impl<T: Item> Pool<T> {
    pub(super) const fn new() -> Self {
        Self { items: Vec::new(), end: 0, released: [NONE; 32] }
    }

    /// A list of `len` items that are still to be written.
    #[inline(always)]
    pub(super) fn allocate(&mut self, len: usize) -> List {
        if len == 0 {
            return List::default();
        }
        let len = len as u32;
        let class = size_class(len);
        let mut start = self.released[class];
        match self.items.get(start as usize) {
            Some(first) => self.released[class] = first.link(),
            None => {
                start = self.end as u32;
                self.end += 1 << class;
                if self.end > self.items.len() {
                    self.extend();
                }
            }
        }
        List { start, len }
    }

    /// Adds items up to `end`, and a few to spare.
    #[cold]
    fn extend(&mut self) {
        let len = self.end + (self.end / 2).clamp(16, 512);
        assert!(len < 1 << 31, "a module holds fewer than 2^31 of anything");
        self.items.resize(len, T::from_link(NONE));
    }

    #[inline]
    pub(super) fn insert(&mut self, items: &[T]) -> List {
        let list = self.allocate(items.len());
        if list.len > 0 {
            self[list].copy_from_slice(items);
        }
        list
    }

    /// The item at `index` of `list` followed by `more`.
    #[inline(always)]
    pub(super) fn chained(&self, list: List, more: &[T], index: usize) -> T {
        match index.checked_sub(list.len as usize) {
            Some(index) if !more.is_empty() => more[index],
            _ => self.items[list.start as usize + index],
        }
    }

    #[inline]
    pub(super) fn release(&mut self, list: List) {
        if list.len > 0 {
            let next = std::mem::replace(&mut self.released[size_class(list.len)], list.start);
            self.items[list.start as usize] = T::from_link(next);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, list: &mut List, item: T) {
        self.resize(list, list.len + 1);
        self.items[list.range().end - 1] = item;
    }

    /// Removes the item at `index`, and puts the last one in its place.
    pub(super) fn swap_remove(&mut self, list: &mut List, index: usize) {
        self[*list][index] = self.items[list.range().end - 1];
        self.resize(list, list.len - 1);
    }

    fn resize(&mut self, list: &mut List, len: u32) {
        let old = *list;
        let kept = old.len.min(len);
        if kept > 0 && size_class(len) == size_class(old.len) {
            list.len = len;
            return;
        }
        *list = self.allocate(len as usize);
        for offset in 0..kept {
            self.items[(list.start + offset) as usize] = self.items[(old.start + offset) as usize];
        }
        self.release(old);
    }
}

/// Calls `fill` with `len`, in a way that gives the commonest lengths code without a loop.
#[inline(always)]
pub(super) fn by_len(len: usize, mut fill: impl FnMut(usize) -> List) -> List {
    match len {
        0 => List::default(),
        1 => fill(1),
        2 => fill(2),
        len => fill(len),
    }
}

impl<T> Index<List> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: List) -> &[T] {
        &self.items[list.range()]
    }
}

impl<T> IndexMut<List> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, list: List) -> &mut [T] {
        &mut self.items[list.range()]
    }
}
