//! Being told of edits.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Block, Module, Op, Region, Value};

/// One step of an edit. A name that ends in "-ing" is sent before the step, any other after it.
///
/// Every handle in an event is live while the event is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An op was made, or revived by a rollback. What it holds follows in events of its own.
    OpInserted(Op),
    /// An op moved, with all that it holds.
    OpMoved {
        /// The op, at its new place.
        op: Op,
        /// The block that it left.
        from: Block,
    },
    /// An op's operands or successors changed.
    OperandsChanged {
        /// The op.
        op: Op,
        /// The operands that were overwritten.
        previous: &'a [Value],
    },
    /// An op's attributes, location or result types changed.
    OpModified(Op),
    /// An op is about to be replaced. No use of its results has changed yet.
    OpReplacing {
        /// The op.
        op: Op,
        /// What replaces each of its results.
        values: &'a [Value],
    },
    /// An op is about to be erased, and has no uses left. What it holds came first, last to first.
    OpErasing(Op),
    /// A block was made, or revived by a rollback.
    BlockInserted(Block),
    /// A block moved, with all that it holds.
    BlockMoved {
        /// The block, at its new place.
        block: Block,
        /// The region that it left.
        from: Region,
    },
    /// A block's arguments were added, erased or changed.
    ArgumentsChanged(Block),
    /// A block is about to be erased. Its ops came first.
    BlockErasing(Block),
}

/// Follows the edits of a module, once [attached](crate::rewrite::Rewriter::attach) to it.
///
/// A closure `|module: &Module, event: Event|` is a listener.
pub trait Listener: Any + Send + Sync {
    /// Receives one event.
    fn notify(&mut self, module: &Module, event: Event<'_>);

    /// Receives one event, for a listener that has to lend the module out by value, as a binding
    /// to another language does. The module must be put back, and must not be edited.
    #[inline]
    fn notify_lending(&mut self, module: &mut Module, event: Event<'_>) {
        self.notify(module, event);
    }
}

impl<F: FnMut(&Module, Event<'_>) + Send + Sync + 'static> Listener for F {
    fn notify(&mut self, module: &Module, event: Event<'_>) {
        self(module, event);
    }
}

/// Names an attached listener of type `L`.
#[derive(Debug)]
pub struct ListenerId<L>(u64, PhantomData<fn() -> L>);

pub(super) type Listeners = Vec<(u64, Box<dyn Listener>)>;

impl Module {
    #[inline]
    pub(super) fn has_listeners(&self) -> bool {
        !self.journal.listeners.is_empty()
    }

    #[inline]
    pub(crate) fn notify(&mut self, event: Event<'_>) {
        if self.has_listeners() {
            self.deliver(event);
        }
    }

    fn deliver(&mut self, event: Event<'_>) {
        let mut listeners = std::mem::take(&mut self.journal.listeners);
        for (_, listener) in &mut listeners {
            listener.notify_lending(self, event);
        }
        self.journal.listeners = listeners;
    }

    pub(crate) fn attach<L: Listener>(&mut self, listener: L) -> ListenerId<L> {
        // Unique across modules, so that an id never finds another module's listener.
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        self.journal.listeners.push((id, Box::new(listener)));
        ListenerId(id, PhantomData)
    }

    pub(crate) fn is_attached<L>(&self, id: &ListenerId<L>) -> bool {
        self.journal.listeners.iter().any(|(attached, _)| *attached == id.0)
    }

    #[inline]
    fn place_of<L>(&self, id: &ListenerId<L>) -> usize {
        let place = self.journal.listeners.iter().position(|(attached, _)| *attached == id.0);
        place.expect("the listener is attached to this module")
    }

    #[inline]
    pub(crate) fn listener<L: Listener>(&mut self, id: &ListenerId<L>) -> &mut L {
        let place = self.place_of(id);
        let listener: &mut dyn Any = &mut *self.journal.listeners[place].1;
        listener.downcast_mut().expect("an id has its listener's type")
    }

    pub(crate) fn detach<L: Listener>(&mut self, id: ListenerId<L>) -> L {
        let place = self.place_of(&id);
        let listener: Box<dyn Any> = self.journal.listeners.remove(place).1;
        *listener.downcast().expect("an id has its listener's type")
    }
}
