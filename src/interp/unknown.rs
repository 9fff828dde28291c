//! Ops whose meaning is unknown: events, and functions that are only known to be functions.
//!
//! What they give is made up from a hash. The numbers are small, so that a program can go on to use
//! them as bounds and subscripts, and so that sums and products of the floats are exact.

use std::sync::Arc;

use smallvec::SmallVec;

use super::fingerprint::hash;
use super::{
    Array, Datum, Event, Fault, Looseness, Results, Scalar, ScalarKind, Step, Storage, Translator,
    View,
};
use crate::ir::{DYNAMIC, Effect, Module, Op, Shape, Type, Value};

/// The size of a made-up dimension. Every made-up `index` is below it.
const SIZE: i64 = 8;

impl Translator<'_> {
    /// Emits the current op as an [event](super::Meaning::event).
    pub fn event(&mut self) {
        let (name, attributes) = (Arc::from(self.op.name(self.module)), self.attributes());
        self.act(Box::new(move |step| step.happen(&name, attributes)));
    }

    /// Emits the current op as an [uninterpreted function](super::Meaning::uninterpreted).
    pub fn uninterpreted(&mut self) {
        let identity = hash((self.op.name(self.module), self.attributes()));
        self.act(Box::new(move |step| step.apply_unknown(identity)));
    }

    /// A tool that knows the op moves its inherent attributes into its properties, so the hash does
    /// not depend on where an attribute is written.
    fn attributes(&mut self) -> u64 {
        let (module, op) = (self.module, self.op);
        let mut fingerprint = |attribute| self.fingerprints.attribute(module, attribute);
        let parts = [op.properties(module), op.attributes(module)].map(|part| {
            let Some(entries) = part.as_dictionary(module) else { return fingerprint(part) };
            let entries = entries.iter();
            let each =
                entries.map(|&(name, value)| hash((name.as_str(module), fingerprint(value))));
            each.fold(0, u64::wrapping_add)
        });
        parts[0].wrapping_add(parts[1])
    }
}

pub(super) fn callee_name(module: &Module, callee: Op) -> String {
    format!("@{}", callee.symbol_name(module).unwrap_or_default())
}

/// Made-up scalars for the values, or the elements, of type `ty`.
pub(super) fn made_up(module: &Module, ty: Type, key: u64) -> impl Iterator<Item = Scalar> + use<> {
    let (kind, is_index) = (ScalarKind::of(module, ty), ty.element_or_self(module) == Type::INDEX);
    (0_u64..).map(move |place| hash((key, place))).map(move |bits| {
        Some(match kind {
            _ if is_index => bits % SIZE as u64,
            ScalarKind::Int(_) => kind.wrap(bits % 64),
            ScalarKind::Token => bits,
            _ => kind.nearest((bits % 32 + 1) as f64),
        })
    })
}

impl Step<'_> {
    /// The values that the inputs come from.
    fn input_values(&self) -> &[Value] {
        let operands = self.op.operands(self.module);
        &operands[operands.len() - self.operand_count()..]
    }

    /// The operand at `index` as an observer sees it: a memref by its contents.
    fn observe(&mut self, index: usize) -> Result<Datum, Fault> {
        let kind = ScalarKind::of(self.module, self.input_values()[index].ty(self.module));
        match self.operand(index) {
            Datum::View(view) => {
                self.reserve(&view.sizes)?;
                Ok(self.state.memory.contents(&view)?.into())
            }
            other => Ok(other.canonical(kind)),
        }
    }

    pub(super) fn happen(&mut self, name: &Arc<str>, attributes: u64) -> Result<(), Fault> {
        if self.state.watch.is_in_parallel() {
            self.state.looseness |= Looseness::ORDER;
        }
        let operands = (0..self.operand_count()).map(|index| self.observe(index));
        let operands: SmallVec<[Datum; 2]> = operands.collect::<Result<_, _>>()?;
        let size = |it: &Datum| 1 + it.as_array().map_or(0, |array| array.elements.len());
        let size = operands.iter().map(size).sum::<usize>() * size_of::<Scalar>();
        self.state.record(size + size_of::<Event>())?;
        let key = hash((&**name, self.state.events.len(), self.state.seed));
        self.state.events.push(Event { op: self.op, name: name.clone(), attributes, operands });
        self.respond(Some(key), false)
    }

    fn apply_unknown(&mut self, identity: u64) -> Result<(), Fault> {
        let effects = self.op.own_effects(self.module);
        let mut key = Some(hash((identity, self.state.seed)));
        for index in 0..self.operand_count() {
            let read = Effect::Read(self.input_values()[index]);
            let is_read = effects.contains(&read) || effects.contains(&Effect::Unknown);
            let operand = match self.operand(index) {
                view @ Datum::View(_) if !is_read => view,
                _ => self.observe(index)?,
            };
            // Poison may become anything, and so then may the results.
            let part = match &operand {
                Datum::Poison => None,
                Datum::Scalar(bits) => Some(*bits),
                Datum::View(view) => Some(hash(&view.sizes)),
                Datum::Array(array) => {
                    self.charge(array.elements.len())?;
                    (!array.elements.contains(&None)).then(|| hash(array))
                }
            };
            key = key.zip(part).map(hash);
        }
        self.respond(key, true)
    }

    /// Overwrites the memrefs that the op may write and defines its results: with what `key` makes
    /// up, or with poison. `may_recur` says whether the same key can come again.
    fn respond(&mut self, key: Option<u64>, may_recur: bool) -> Result<(), Fault> {
        let module = self.module;
        let effects = self.op.own_effects(module);
        for index in 0..self.operand_count() {
            let value = self.input_values()[index];
            let Datum::View(view) = self.operand(index) else { continue };
            let is_written =
                effects.contains(&Effect::Write(value)) || effects.contains(&Effect::Unknown);
            // A callee that is given a constant can only have read it.
            if is_written && self.state.memory.storage(view.buffer) != Some(Storage::Constant) {
                let values = made_up(module, value.ty(module), hash((key, index)));
                self.state.fill(&view, values.map(|value| key.and(value)))?;
            }
        }
        let results = self.op.results(module).iter().enumerate().map(|(index, &result)| {
            let is_fresh = !may_recur || effects.contains(&Effect::Allocate(result));
            match key {
                Some(key) => self.make_up(result.ty(module), hash((key, !index)), is_fresh),
                None => self.poison(result.ty(module)),
            }
        });
        results.collect::<Result<Vec<_>, _>>()?.define(self)
    }

    fn make_up(&mut self, ty: Type, key: u64, is_fresh: bool) -> Result<Datum, Fault> {
        let module = self.module;
        let mut values = made_up(module, ty, key);
        if ty.element(module).is_none() {
            return Ok(values.next().flatten().into());
        }
        let sizes = ty.shape(module).unwrap_or(&[DYNAMIC]).iter();
        let shape: Shape = sizes.map(|&size| if size == DYNAMIC { SIZE } else { size }).collect();
        if !ty.is_memref(module) {
            let count = self.reserve(&shape)?;
            return Ok(Array { shape, elements: values.take(count).collect() }.into());
        }
        // Equal calls of a function give one buffer, or merging them would change what aliases.
        let state = &mut *self.state;
        let is_live = |known: &&View| state.memory.storage(known.buffer).is_some();
        if let Some(known) = state.made_up.get(&(key, ty)).filter(is_live) {
            return Ok(known.clone().into());
        }
        let view = state.allocate(module, ty, &shape, Storage::Heap)?;
        state.fill(&view, values)?;
        if !is_fresh {
            state.record(size_of::<View>())?;
            state.made_up.insert((key, ty), view.clone());
        }
        Ok(view.into())
    }
}
