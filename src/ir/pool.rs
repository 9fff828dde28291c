//! Many short lists in one vector.
//!
//! A list's room is its length rounded up to a power of two, so pushing is amortised O(1) and a
//! released list serves any other of its size class.

use std::ops::{Index, IndexMut, Range};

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

#[derive(Clone)]
pub(super) struct Pool<T> {
    pub(super) items: Vec<T>,
    /// The starts of released lists, by size class.
    released: Vec<Vec<u32>>,
}

#[inline]
fn size_class(len: usize) -> usize {
    len.next_power_of_two().trailing_zeros() as usize
}

impl<T: Copy> Pool<T> {
    pub(super) const fn new() -> Self {
        Self { items: Vec::new(), released: Vec::new() }
    }

    /// Where `room` more items will start.
    #[inline]
    fn end_for(&self, room: usize) -> u32 {
        let start = self.items.len();
        assert!(start + room < u32::MAX as usize, "a module holds fewer than 2^32 of anything");
        start as u32
    }

    /// A list of `len` items, each either `filler` or left over from a released list.
    #[inline]
    fn allocate(&mut self, len: usize, filler: T) -> List {
        let class = size_class(len);
        let start = self.released.get_mut(class).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.end_for(1 << class);
            self.items.resize(start as usize + (1 << class), filler);
            start
        });
        List { start, len: len as u32 }
    }

    #[inline]
    pub(super) fn insert(&mut self, items: &[T]) -> List {
        self.collect(items.iter().copied())
    }

    #[inline]
    pub(super) fn collect(&mut self, mut items: impl ExactSizeIterator<Item = T>) -> List {
        let len = items.len();
        let Some(first) = items.next() else { return List::default() };
        if len <= 2 && self.released.is_empty() {
            let start = self.end_for(len);
            self.items.push(first);
            if let Some(second) = items.next() {
                self.items.push(second);
            }
            return List { start, len: len as u32 };
        }
        let list = self.allocate(len, first);
        for (place, item) in self[list].iter_mut().zip(std::iter::once(first).chain(items)) {
            *place = item;
        }
        list
    }

    /// A new list with what `change` makes of each item of `list`.
    #[inline]
    pub(super) fn map(&mut self, list: List, mut change: impl FnMut(T) -> T) -> List {
        let Some(&first) = self[list].first() else { return List::default() };
        let new = self.allocate(list.len as usize, first);
        for offset in 0..list.len {
            let item = change(self.items[(list.start + offset) as usize]);
            self.items[(new.start + offset) as usize] = item;
        }
        new
    }

    #[inline]
    pub(super) fn release(&mut self, list: List) {
        if list.len > 0 {
            let class = size_class(list.len as usize);
            if self.released.len() <= class {
                self.released.resize(class + 1, Vec::new());
            }
            self.released[class].push(list.start);
        }
    }

    pub(super) fn push(&mut self, list: &mut List, item: T) {
        self.resize(list, list.len + 1, item);
        self.items[list.range().end - 1] = item;
    }

    /// Removes the item at `index`, and puts the last one in its place.
    pub(super) fn swap_remove(&mut self, list: &mut List, index: usize) {
        let last = self.items[list.range().end - 1];
        self[*list][index] = last;
        self.resize(list, list.len - 1, last);
    }

    fn resize(&mut self, list: &mut List, len: u32, filler: T) {
        let old = *list;
        let kept = old.len.min(len);
        if kept > 0 && size_class(len as usize) == size_class(old.len as usize) {
            list.len = len;
            return;
        }
        *list = if len == 0 { List::default() } else { self.allocate(len as usize, filler) };
        self.items.copy_within(List { len: kept, ..old }.range(), list.start as usize);
        self.release(old);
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
