//! What a function takes, and how the description of an input becomes values and buffers.

use std::collections::BTreeMap;

use super::{Alias, Argument, Number, Values};
use crate::interp::{
    Array, Datum, Fault, Limit, Memory, ScalarKind, View, element_count, hash, lay_out, row_major,
};
use crate::ir::{AttributeKind, DYNAMIC, Module, Op, Shape, Type, TypeKind};

/// The most elements in all the arguments of one input.
pub(super) const MAX_CELLS: usize = 1 << 25;

/// The offset of a memref with gaps, where its type leaves that open.
const GAP: i64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Scalar,
    /// A vector or tensor.
    Array,
    MemRef,
}

/// One argument of both functions.
pub(super) struct Parameter {
    pub(super) position: usize,
    pub(super) types: [Type; 2],
    pub(super) form: Form,
    pub(super) kind: ScalarKind,
    /// The sizes in the first function; `None` if it is unranked.
    pub(super) shape: Option<Shape>,
    /// The sizes in the second function, if they are others.
    reshaped: Option<Shape>,
    /// The static offset and strides, if the layout gives them.
    strided: Option<(i64, Shape)>,
    /// Equal for memrefs that may share a buffer.
    pub(super) alias_class: Option<(Type, Option<crate::ir::Attribute>)>,
    /// What the user says of it.
    pub(super) given: Argument,
}

/// Arguments that leave nothing free, and the seed of their random values.
#[derive(Clone, Debug)]
pub(super) struct Input {
    pub(super) arguments: Vec<Argument>,
    pub(super) seed: u64,
}

/// An input as the interpreter takes it.
pub(super) struct Call {
    pub(super) arguments: [Vec<Datum>; 2],
    pub(super) memory: Memory,
    pub(super) cells: usize,
}

impl Parameter {
    /// `None` if the types differ other than by a reshape or in their elements.
    pub(super) fn new(
        [module, new_module]: [&Module; 2],
        function: Op,
        position: usize,
        types: [Type; 2],
        is_reshaped: bool,
    ) -> Option<Self> {
        let ty = types[0];
        let reshaped = match is_reshaped {
            true => Some(reshape((module, ty), (new_module, types[1]))?),
            false => None,
        };
        let (mut strided, mut alias_class) = (None, None);
        let form = match *ty.kind(module) {
            TypeKind::MemRef { element, layout, memory_space, .. } => {
                let layout = layout.map(|layout| layout.kind(module));
                if let Some(AttributeKind::Strided { strides, offset }) = layout {
                    strided = Some((*offset, strides.clone()));
                }
                let marks =
                    function.attribute(module, "arg_attrs").and_then(|it| it.as_array(module));
                let mark = marks.and_then(|all| all.get(position)?.get(module, "llvm.noalias"));
                alias_class = mark.is_none().then_some((element, memory_space));
                Form::MemRef
            }
            TypeKind::Vector { .. } | TypeKind::Tensor { .. } => Form::Array,
            _ => Form::Scalar,
        };
        let shape = ty.shape(module).map(Shape::from).or((form == Form::Scalar).then(Shape::new));
        let (kind, given) = (ScalarKind::of(module, ty), Argument::default());
        Some(Self { position, types, form, kind, shape, reshaped, strided, alias_class, given })
    }

    pub(super) fn is_dynamic(&self) -> bool {
        self.shape.as_ref().is_none_or(|shape| shape.contains(&DYNAMIC))
    }

    pub(super) fn is_int_scalar(&self) -> bool {
        self.form == Form::Scalar && matches!(self.kind, ScalarKind::Int(_))
    }

    /// Whether the user's precondition lets this, or each of its elements, be `number`.
    pub(super) fn allows(&self, number: Number) -> bool {
        match &self.given.values {
            // The list is the elements themselves.
            Some(Values::List(_)) if self.form != Form::Scalar => false,
            given => given.as_ref().is_none_or(|given| given.allow(number)),
        }
    }

    pub(super) fn has_dynamic_offset(&self) -> bool {
        self.strided.as_ref().is_some_and(|(offset, _)| *offset == DYNAMIC)
    }

    pub(super) fn may_have_gaps(&self) -> bool {
        let is_open =
            |(offset, strides): &(i64, Shape)| *offset == DYNAMIC || strides.contains(&DYNAMIC);
        self.strided.as_ref().is_some_and(is_open)
    }

    /// The sizes, each dynamic one from `size`; `None` if all are static.
    pub(super) fn sizes(&self, mut size: impl FnMut() -> i64) -> Option<Shape> {
        let shape = self.shape.as_deref().unwrap_or(&[DYNAMIC]).iter();
        self.is_dynamic()
            .then(|| shape.map(|&it| if it == DYNAMIC { size() } else { it }).collect())
    }

    /// Whether `argument` can describe this, among `all` of which the user says `given`.
    pub(super) fn admits(
        &self,
        argument: &Argument,
        all: &[Self],
        given: &BTreeMap<usize, Argument>,
    ) -> bool {
        let has_shape = |sizes: &Shape| {
            let agree = |(&fixed, &size): (&i64, &i64)| fixed == DYNAMIC || fixed == size;
            let same =
                |shape: &Shape| shape.len() == sizes.len() && shape.iter().zip(sizes).all(agree);
            sizes.iter().all(|&size| size >= 0) && self.shape.as_ref().is_none_or(same)
        };
        let can_share = |Alias { argument: owner, .. }| {
            self.alias_class.is_some()
                && all.get(owner).is_some_and(|owner| owner.alias_class == self.alias_class)
                && given.get(&owner).is_none_or(|owner| owner.alias.is_none())
        };
        argument.sizes.as_ref().is_none_or(has_shape)
            && argument.values.as_ref().is_none_or(|values| values.fit(self.kind))
            && argument.alias.is_none_or(can_share)
            && (!argument.has_gaps || self.may_have_gaps())
    }

    /// The sizes in the second function that hold as many elements as `sizes`.
    fn sizes_after(&self, sizes: &[i64]) -> Option<Shape> {
        let shape = self.reshaped.as_ref()?;
        let open = element_count(sizes)? as i64 / static_count(shape)?.max(1);
        Some(shape.iter().map(|&size| if size == DYNAMIC { open } else { size }).collect())
    }
}

fn static_count(shape: &[i64]) -> Option<i64> {
    shape
        .iter()
        .filter(|&&size| size != DYNAMIC)
        .try_fold(1_i64, |count, &it| count.checked_mul(it))
}

/// The new sizes, if they can hold exactly the elements of every value of the old type.
fn reshape((before, old): (&Module, Type), (after, new): (&Module, Type)) -> Option<Shape> {
    let space = |module: &Module, space: &Option<crate::ir::Attribute>| {
        space.map(|space| space.display(module).to_string())
    };
    let is_alike = match (old.kind(before), new.kind(after)) {
        (
            TypeKind::MemRef { layout: None, memory_space: old, .. },
            TypeKind::MemRef { layout: None, memory_space: new, .. },
        ) => space(before, old) == space(after, new),
        (TypeKind::Tensor { encoding: None, .. }, TypeKind::Tensor { encoding: None, .. }) => true,
        (TypeKind::Vector { scalable: old, .. }, TypeKind::Vector { scalable: new, .. }) => {
            !old.contains(&true) && !new.contains(&true)
        }
        _ => false,
    };
    let (old, new) = (old.shape(before)?, new.shape(after)?);
    let (old_count, new_count) = (static_count(old)?, static_count(new)?);
    let fits = match new.iter().filter(|&&size| size == DYNAMIC).count() {
        0 => !old.contains(&DYNAMIC) && old_count == new_count,
        1 => old_count.checked_rem(new_count) == Some(0),
        _ => false,
    };
    (is_alike && fits).then(|| new.into())
}

impl Input {
    fn sizes<'a>(&'a self, parameter: &'a Parameter) -> &'a [i64] {
        let sizes = self.arguments[parameter.position].sizes.as_deref();
        sizes.or(parameter.shape.as_deref()).unwrap_or_default()
    }

    /// How many elements the arguments have.
    pub(super) fn cells(&self, parameters: &[Parameter]) -> usize {
        let counts =
            parameters.iter().map(|it| element_count(self.sizes(it)).unwrap_or(usize::MAX));
        counts.fold(0, usize::saturating_add)
    }

    /// The offset and strides of a memref, and how many cells its buffer needs.
    fn layout(&self, module: &Module, parameter: &Parameter) -> Result<(i64, Shape, usize), Fault> {
        let (argument, sizes) = (&self.arguments[parameter.position], self.sizes(parameter));
        let (mut offset, mut strides, mut cells) = lay_out(module, parameter.types[0], sizes)?;
        if let Some((fixed_offset, fixed)) =
            parameter.strided.as_ref().filter(|_| argument.has_gaps)
        {
            for (stride, _) in strides.iter_mut().zip(fixed).filter(|(_, it)| **it == DYNAMIC) {
                *stride = stride.saturating_mul(2);
            }
            offset += if *fixed_offset == DYNAMIC { GAP } else { 0 };
            cells = cells.saturating_mul(2).saturating_add(GAP as usize);
        }
        let shift = argument.alias.map_or(0, |alias| alias.offset);
        Ok((offset.saturating_add(shift.into()), strides, cells.saturating_add(shift as usize)))
    }

    pub(super) fn call(&self, module: &Module, parameters: &[Parameter]) -> Result<Call, Fault> {
        let owner =
            |position: usize| self.arguments[position].alias.map_or(position, |it| it.argument);
        let (mut counts, mut layouts) = (vec![0; parameters.len()], Vec::new());
        for (position, parameter) in parameters.iter().enumerate() {
            let (offset, strides, cells) = self.layout(module, parameter)?;
            counts[owner(position)] = cells.max(counts[owner(position)]);
            layouts.push((offset, strides));
        }
        let cells = counts.iter().copied().fold(0, usize::saturating_add);
        if cells > MAX_CELLS {
            return Err(Limit::Memory.into());
        }
        let bits = |parameter @ &Parameter { position, kind, .. }: &Parameter| {
            let values = self.arguments[position].values.as_ref().unwrap_or(&Values::Whole);
            let row = self.sizes(parameter).last().map_or(1, |&size| size as usize);
            values.cells(kind, counts[position], row, hash((self.seed, position)))
        };
        let mut memory = Memory::default();
        let mut buffers = vec![None; parameters.len()];
        let mut arguments = [Vec::new(), Vec::new()];
        for (parameter, (offset, strides)) in parameters.iter().zip(layouts) {
            let sizes = Shape::from(self.sizes(parameter));
            let reshaped = parameter.sizes_after(&sizes);
            let (before, after): (Datum, Option<Datum>) = match parameter.form {
                Form::Scalar => (Datum::Scalar(bits(parameter)[0]), None),
                Form::Array => {
                    let elements: Vec<_> = bits(parameter).into_iter().map(Some).collect();
                    let after =
                        reshaped.map(|shape| Array { shape, elements: elements.clone() }.into());
                    (Array { shape: sizes, elements }.into(), after)
                }
                Form::MemRef => {
                    let owner = &parameters[owner(parameter.position)];
                    let buffer = *buffers[owner.position]
                        .get_or_insert_with(|| memory.add_cells(owner.kind, bits(owner)));
                    let after = reshaped.map(|sizes| {
                        View { buffer, offset, strides: row_major(&sizes), sizes }.into()
                    });
                    (View { buffer, offset, sizes, strides }.into(), after)
                }
            };
            arguments[1].push(after.unwrap_or_else(|| before.clone()));
            arguments[0].push(before);
        }
        Ok(Call { arguments, memory, cells })
    }
}
