//! Memrefs and tensors: where they come from, and how their contents reach the results.
//!
//! A tensor is treated as a variable: a write replaces it, and its old value is never used again.
//! That is the form that MLIR can bufferize in place, as it must to run a loop that carries one.

use smallvec::SmallVec;

use super::Features;
use super::bounds::TAME;
use super::choices::scramble;
use super::generator::Generator;
use crate::dialect::scf::{self, Bounds, ForOp};
use crate::dialect::{arith, memref, tensor};
use crate::ir::{Attribute, InsertPoint, Shape, Type, Value, Values};

/// How many arrays are in use at once.
const MAX_ARRAYS: usize = 6;

/// What may be done with an array at a place.
#[derive(Clone, PartialEq)]
pub(super) enum Access {
    Full,
    Read,
    /// Reading and writing one cell.
    Cell(Values),
    /// Adding atomically.
    Atomic,
    None,
}

#[derive(Clone)]
pub(super) struct Array {
    pub(super) value: Value,
    /// The memref that this one is a view of, or else the array's first value.
    pub(super) root: Value,
    pub(super) shape: SmallVec<[i128; 2]>,
    pub(super) element: Type,
    pub(super) is_tensor: bool,
    /// Whether its root is an argument that may be the same memory as another.
    pub(super) may_alias: bool,
    pub(super) access: Access,
}

impl Array {
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.root == other.root || self.may_alias && other.may_alias
    }

    pub(super) fn is_view(&self) -> bool {
        !self.is_tensor && self.value != self.root
    }

    pub(super) fn is_owned_tensor(&self) -> bool {
        self.is_tensor && self.access == Access::Full
    }

    pub(super) fn is_readable(&self) -> bool {
        matches!(self.access, Access::Full | Access::Read | Access::Cell(_))
    }

    pub(super) fn is_writable(&self) -> bool {
        matches!(self.access, Access::Full | Access::Cell(_) | Access::Atomic)
    }
}

impl Generator<'_> {
    /// The position of one of the arrays that `suits`, if there is any.
    pub(super) fn array(&mut self, suits: impl Fn(&Array) -> bool) -> Option<usize> {
        let arrays = &self.frame.place.arrays;
        let candidates: SmallVec<[_; 8]> =
            (0..arrays.len()).filter(|&at| suits(&arrays[at])).collect();
        self.choices.recent(&candidates)
    }

    pub(super) fn has_room_for_array(&self) -> bool {
        self.frame.place.arrays.len() < MAX_ARRAYS
    }

    /// Brings `value`, which has a static shape, into scope, and returns its position.
    pub(super) fn add_array(&mut self, value: Value, may_alias: bool) -> usize {
        let (module, ty) = (&self.builder, self.ty(value));
        self.frame.place.arrays.push(Array {
            value,
            root: value,
            shape: ty.shape(module).unwrap_or_default().iter().map(|&size| size.into()).collect(),
            element: ty.element_or_self(module),
            is_tensor: ty.is_tensor(module),
            may_alias,
            access: Access::Full,
        });
        self.frame.place.arrays.len() - 1
    }

    /// Notes a write to an array, which gives a tensor a new `value`.
    pub(super) fn replace_contents(&mut self, at: usize, value: Option<Value>) {
        let array = &mut self.frame.place.arrays[at];
        array.value = value.unwrap_or(array.value);
        self.frame.written.insert(array.root);
    }

    /// Keeps a region that does not yield the tensors from changing them.
    pub(super) fn freeze_tensors(&mut self) {
        for array in &mut self.frame.place.arrays {
            if array.is_owned_tensor() {
                array.access = Access::Read;
            }
        }
    }

    fn shape(&mut self, rank: usize) -> Shape {
        let spare: &[i128] = if rank == 1 { &[2, 2, 6, 10] } else { &[1, 2] };
        Shape::from_elem((TAME + self.choices.pick(spare)) as i64, rank)
    }

    /// Small and varied elements for the tensor type `ty`.
    pub(super) fn contents(&mut self, ty: Type) -> Attribute {
        let seed = self.choices.byte().into();
        let bits = self.encoder(ty);
        let element = |at| bits(i128::from(scramble(seed, at as u64) % 29) - 9);
        let elements: Vec<u64> = (0..self.lanes(ty)).map(element).collect();
        self.builder.dense_attr(ty, &elements)
    }

    /// Defines a global of the memref type `ty`, and loads its address here.
    pub(super) fn global(&mut self, ty: Type) -> Value {
        let shape = Shape::from_slice(ty.shape(&self.builder).unwrap_or_default());
        let element = ty.element_or_self(&self.builder);
        let tensor = self.builder.tensor_type(&shape, element);
        let (name, contents) = (self.symbol("data"), self.contents(tensor));
        let start = InsertPoint::Start(self.builder.body());
        self.at(start, |this| memref::global(this.b(), &name, ty, Some(contents), false));
        memref::get_global(self.b(), &name, ty)
    }

    /// At the top of the kernel, makes sure that there are memrefs, most often of the given `rank`.
    pub(super) fn provide_memrefs(&mut self, rank: usize) {
        if self.frame.place.depth > 0 {
            return;
        }
        let suits = |array: &Array| !array.is_tensor && array.shape.len() == rank;
        let missing = usize::from(!self.frame.place.arrays.iter().any(suits));
        let rank = if self.choices.odds(1) { self.choices.below(3) } else { rank };
        let (shape, element) = (self.shape(rank), self.element_type());
        let ty = self.builder.memref_type(&shape, element);
        for _ in 0..missing + self.choices.pick(&[0, 0, 1]) {
            if !self.has_room_for_array() {
                break;
            }
            let (value, may_alias) = match self.choices.below(8) {
                0..2 => (self.global(ty), false),
                2 => {
                    let (source, fresh) = (self.global(ty), memref::alloca(self.b(), ty, &[]));
                    memref::copy(self.b(), source, fresh);
                    (fresh, false)
                }
                kind => (self.memref_argument(ty, kind > 4), kind > 4),
            };
            self.add_array(value, may_alias);
        }
    }

    /// A cell of memory that lives for a few statements.
    pub(super) fn scratch(&mut self) {
        let element = self.element_type();
        let (ty, first) = (self.builder.memref_type(&[], element), self.leaf(element));
        let is_on_heap = self.choices.odds(3);
        let cell = [memref::alloca, memref::alloc][usize::from(is_on_heap)](self.b(), ty, &[]);
        memref::store(self.b(), first, cell, &[]);
        let at = self.add_array(cell, false);
        self.store(at, &[], true);
        self.statements();
        let last = memref::load(self.b(), cell, &[]);
        self.produce(&[last]);
        if is_on_heap {
            memref::dealloc(self.b(), cell);
        }
        self.frame.place.arrays.retain(|array| array.root != cell);
    }

    /// Runs `change` on the position of a tensor that may be changed here.
    pub(super) fn with_tensor(&mut self, change: impl FnOnce(&mut Self, usize)) {
        let outer = self.frame.place.arrays.len();
        let at = self.provide_tensor();
        change(self, at);
        if self.frame.place.depth > 0 {
            self.observe_arrays(outer);
        }
    }

    fn provide_tensor(&mut self) -> usize {
        if let Some(at) = self.array(Array::is_owned_tensor) {
            return at;
        }
        if !self.choices.odds(2) {
            return self.constant_tensor();
        }
        let (shape, element) = self.tensor_shape();
        let element = self.leaf(element);
        let value = tensor::splat(self.b(), element, &shape, &[]);
        self.add_array(value, false)
    }

    fn tensor_shape(&mut self) -> (Shape, Type) {
        let rank = self.choices.pick(&[1, 1, 1, 2]);
        (self.shape(rank), self.element_type())
    }

    /// Brings a new tensor with varied elements into scope, and returns its position.
    pub(super) fn constant_tensor(&mut self) -> usize {
        let (shape, element) = self.tensor_shape();
        let ty = self.builder.tensor_type(&shape, element);
        let contents = self.contents(ty);
        let value = arith::constant(self.b(), contents);
        self.add_array(value, false)
    }

    /// Makes the contents of each written array from position `first` on pending, and forgets them.
    pub(super) fn observe_arrays(&mut self, first: usize) {
        for at in first..self.frame.place.arrays.len() {
            let array = &self.frame.place.arrays[at];
            if !array.is_view() && self.frame.written.contains(&array.root) {
                let checksum = self.checksum(at);
                self.frame.pending.push(checksum);
            }
        }
        self.frame.place.arrays.truncate(first);
    }

    fn checksum(&mut self, at: usize) -> Value {
        let array = self.frame.place.arrays[at].clone();
        if array.shape.is_empty() {
            return self.load(at, &[]);
        }
        // Without a loop, a fault in how loops carry values cannot hide the other faults.
        if self.options.features.contains(Features::VECTORS) && !self.choices.odds(2) {
            let all = self.load_whole(&array);
            return self.weighted_sum(all);
        }
        let zero = self.number(Type::I64, 0);
        self.checksum_loop(at, &[], zero)
    }

    fn checksum_loop(&mut self, at: usize, subscripts: &[Value], sum: Value) -> Value {
        let Some(&size) = self.frame.place.arrays[at].shape.get(subscripts.len()) else {
            let element = self.load(at, subscripts);
            let element = self.convert(element, Type::I64);
            return self.mix(sum, element);
        };
        let bounds = Bounds::new(self.index(0), self.index(size), self.index(1));
        let op = ForOp::create(self.b(), bounds, &[sum]);
        self.mark(*op);
        self.region(op.body(&self.builder), size, |this| {
            let subscripts = [subscripts, &[op.induction_var(&this.builder)]].concat();
            let sum = this.checksum_loop(at, &subscripts, op.iter_args(&this.builder)[0]);
            scf::yield_values(this.b(), &[sum]);
        });
        op.result(&self.builder, 0)
    }
}
