//! Ops that move a vector from or to a memref or tensor, with padding, masks and permutations.

use smallvec::{SmallVec, smallvec};

use super::lanes::Lanes;
use super::{dims, vector_of};
use crate::dialect::shaped::rules::{
    Family::Vector, element_of, int_of_type, shape_of, verify_indices,
};
use crate::dialect::shaped::{ensure, fold, run, view};
use crate::ir::{
    AffineExpr, AffineMap, Attribute, Effect, EffectList, Module, Op, OpDefinition, OpView,
    Property, Type, TypeKind, Value, Values, Verdict,
};
use crate::rewrite::{Builder, NewOp};
use crate::text::{Operands, Parsed, ParsedOp, Parser, Printer, Syntax};

pub(super) fn definitions() -> [OpDefinition; 2] {
    [define_read(), define_write()]
}

/// Which elements of a memref or tensor a transfer touches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    /// The indices of the first element.
    pub indices: Values,
    /// For each dimension of the vector, the one of the base along which it runs. `None`, in a
    /// read, repeats one element.
    pub dims: SmallVec<[Option<usize>; 4]>,
    /// For each dimension of the vector, whether it is promised to stay within the base.
    pub in_bounds: SmallVec<[bool; 4]>,
    /// Which elements are moved, with its dimensions in the order of the base's.
    pub mask: Option<Value>,
}

impl Transfer {
    /// A transfer along the innermost dimensions, one for each of `in_bounds`, without a mask.
    pub fn new(indices: &[Value], in_bounds: &[bool]) -> Self {
        let dims =
            (indices.len().saturating_sub(in_bounds.len())..indices.len()).map(Some).collect();
        Self { indices: indices.into(), dims, in_bounds: in_bounds.into(), mask: None }
    }

    /// The transfer of an op whose indices are its operand group `indices`.
    fn of(m: &Module, op: Op, indices: usize) -> Self {
        let flags = op.property(m, "in_bounds").and_then(|flags| flags.as_array(m));
        Self {
            indices: op.operand_segment(m, indices).into(),
            dims: mapped_dims(permutation_map(m, op)),
            in_bounds: flags.unwrap_or_default().iter().map(|f| f.as_int(m) != Some(0)).collect(),
            mask: op.operand_segment(m, 3).first().copied(),
        }
    }

    fn map(&self) -> AffineMap {
        let result = |dim: &Option<usize>| match *dim {
            Some(dim) => AffineExpr::Dim(dim as u32),
            None => AffineExpr::Constant(0),
        };
        let results = self.dims.iter().map(result).collect();
        AffineMap { dims: self.indices.len() as u32, symbols: 0, results }
    }

    fn flags(&self, m: &mut Module) -> Attribute {
        let flags: Vec<_> = self.in_bounds.iter().map(|&flag| m.bool_attr(flag)).collect();
        m.array_attr(&flags)
    }

    /// Starts the op `name`, with three groups of operands before the mask.
    fn start<'b, 'm>(
        &self,
        b: &'b mut Builder<'m>,
        name: &str,
        [first, second, third]: [&[Value]; 3],
    ) -> NewOp<'b, 'm> {
        let (map, flags) = (b.affine_map_attr(self.map()), self.flags(b));
        let op = b.op(name).operand_segments(&[first, second, third, self.mask.as_slice()]);
        op.property("permutation_map", map).property("in_bounds", flags)
    }

    /// The dimensions of the vector that the mask has, in the mask's order.
    pub(super) fn masked_dims(&self) -> SmallVec<[usize; 4]> {
        let mut masked: SmallVec<[usize; 4]> =
            (0..self.dims.len()).filter(|&dim| self.dims[dim].is_some()).collect();
        masked.sort_by_key(|&dim| self.dims[dim]);
        masked
    }

    fn mask_type(&self, m: &Module, vector: Type) -> TypeKind {
        let (all, masked) = (dims(m, vector), self.masked_dims());
        let only = masked.is_empty().then_some((1, false));
        vector_of(masked.iter().filter_map(|&dim| all.get(dim).copied()).chain(only), Type::I1)
    }
}

fn permutation_map(m: &Module, op: Op) -> &AffineMap {
    op.property(m, "permutation_map").and_then(|map| map.as_affine_map(m)).expect("verified")
}

fn mapped_dims(map: &AffineMap) -> SmallVec<[Option<usize>; 4]> {
    let dim = |result: &AffineExpr| match *result {
        AffineExpr::Dim(dim) => Some(dim as usize),
        _ => None,
    };
    map.results.iter().map(dim).collect()
}

fn define(name: &str) -> OpDefinition {
    OpDefinition::new(name)
        .operand_segments(4)
        .operands(2..)
        .property(Property::required("permutation_map", |m, map| map.as_affine_map(m).is_some()))
        .property(Property::required("in_bounds", |m, flags| {
            let is_flag = |&flag: &Attribute| int_of_type(m, flag, Type::I1).is_some();
            flags.as_array(m).is_some_and(|flags| flags.iter().all(is_flag))
        }))
}

/// `effect` on the op's operand `base` if that is a memref, and nothing on a tensor.
fn effects(m: &Module, base: Value, effect: fn(Value) -> Effect) -> EffectList {
    if base.ty(m).is_memref(m) { smallvec![effect(base)] } else { EffectList::new() }
}

/// Whether the op works on a tensor and promises nothing that could be false.
fn is_total(m: &Module, op: Op, base: Value, indices: usize, vector: Value) -> bool {
    let transfer = Transfer::of(m, op, indices);
    let mut extents: SmallVec<[i64; 4]> = smallvec![1; transfer.indices.len()];
    for (dim, &lanes) in transfer.dims.iter().zip(shape_of(m, vector)) {
        dim.iter().for_each(|&dim| extents[dim] = lanes);
    }
    let is_within = |((index, &extent), &size): ((&Value, &i64), &i64)| {
        let index = index.as_constant_int(m).filter(|&index| index >= 0);
        index.and_then(|index| index.checked_add(extent)).is_some_and(|end| end <= size)
    };
    base.ty(m).is_tensor(m)
        && transfer.mask.is_none()
        && dims(m, vector.ty(m)).iter().all(|dim| !dim.1)
        && transfer.indices.iter().zip(&extents).zip(shape_of(m, base)).all(is_within)
}

/// Checks what both ops share. `indices` is the group of the indices, which follow the base.
fn verify(m: &Module, op: Op, indices: usize, vector: Value) -> Verdict {
    for group in (0..3).filter(|&group| group != indices) {
        ensure!(op.operand_segment(m, group).len() == 1, "expects 1 operand in group #{group}");
    }
    ensure!(op.operand_segment(m, 3).len() <= 1, "expects at most one mask");
    ensure!(op.attribute(m, "masked").is_none(), "takes 'in_bounds' in place of 'masked'");
    let (base, transfer) = (op.operand(m, indices - 1), Transfer::of(m, op, indices));
    let shape = base.ty(m).shape(m).filter(|_| !base.ty(m).is_vector(m));
    let rank = shape.ok_or("expects its base to be a ranked memref or tensor")?.len();
    verify_indices(m, &transfer.indices, rank, "indices")?;

    let (lanes, _) = Vector.ranked(m, vector, "value")?;
    let element = element_of(m, base);
    let row_bits = |ty: Type| {
        let length = ty.shape(m).and_then(<[i64]>::last).map_or(1, |&length| length);
        Some(i128::from(ty.element_or_self(m).bit_width(m)?) * i128::from(length))
    };
    if let (Some(row), Some(element)) = (row_bits(vector.ty(m)), row_bits(element)) {
        ensure!(row.checked_rem(element) == Some(0), "expects rows of whole elements of its base");
    }
    let outer_rank = lanes.len().checked_sub(dims(m, element).len());
    let fits = outer_rank == Some(transfer.dims.len());
    ensure!(fits, "expects its map to have a result for each dimension that is transferred");
    ensure!(
        transfer.in_bounds.len() == transfer.dims.len(),
        "expects a flag for each such dimension"
    );

    let masked = transfer.masked_dims();
    let is_distinct =
        masked.windows(2).all(|pair| transfer.dims[pair[0]] != transfer.dims[pair[1]]);
    let is_valid = is_distinct && *permutation_map(m, op) == transfer.map();
    ensure!(is_valid, "expects a map from its base's dimensions to distinct ones of them, or 0");
    if let Some(mask) = transfer.mask {
        ensure!(!element.is_vector(m), "takes no mask on a base of vectors");
        let fits = *mask.ty(m).kind(m) == transfer.mask_type(m, vector.ty(m));
        ensure!(fits, "expects a mask with the shape of what is transferred");
    }
    Ok(())
}

/// Reads `, %mask {…} : type, type`, where the type at the place `base` is that of the base, and
/// fills in the map and the flags that are left out.
fn parse_tail(
    p: &mut Parser,
    op: &mut ParsedOp,
    base: usize,
) -> Parsed<([Type; 2], Option<Value>)> {
    let mask = if p.eat(",") { Some(p.operand()?) } else { None };
    p.attributes(op)?;
    p.expect(":")?;
    let (at, first) = (p.position(), p.ty()?);
    p.expect(",")?;
    let types = [first, p.ty()?];
    let (m, vector, base) = (p.module(), types[1 - base], types[base]);
    let Some(rank) = base.shape(m).filter(|_| vector.is_vector(m)).map(<[i64]>::len) else {
        return Err(p.error_at(at, "expected a vector type and a ranked memref or tensor type"));
    };
    let map = op.attributes.get(m, "permutation_map").unwrap_or_else(|| {
        let moved = dims(m, vector).len().saturating_sub(dims(m, base.element_or_self(m)).len());
        let results = (rank.saturating_sub(moved)..rank).map(|dim| AffineExpr::Dim(dim as u32));
        m.affine_map_attr(AffineMap { dims: rank as u32, symbols: 0, results: results.collect() })
    });
    let dims = map.as_affine_map(m).map(mapped_dims).unwrap_or_default();
    let in_bounds = smallvec![false; dims.len()];
    let transfer = Transfer { indices: Values::new(), dims, in_bounds, mask: None };
    let flags = op.attributes.get(m, "in_bounds").unwrap_or_else(|| transfer.flags(m));
    op.attributes = m.with_entry(op.attributes, "permutation_map", Some(map));
    op.attributes = m.with_entry(op.attributes, "in_bounds", Some(flags));
    let mask_type = transfer.mask_type(m, vector);
    let mask_type = m.intern_type(mask_type);
    Ok((types, mask.map(|mask| p.resolve(mask, mask_type)).transpose()?))
}

/// `indices` is the group of the indices, which follow the base.
fn print(p: &mut Printer, op: Op, indices: usize, vector: Value) {
    let m = p.module();
    let (transfer, base) = (Transfer::of(m, op, indices), op.operand(m, indices - 1));
    let (leading, rest) = op.operands(m).split_at(indices);
    p.text(" ").values(leading).text("[").values(&transfer.indices).text("]");
    for &operand in &rest[transfer.indices.len()..] {
        p.text(", ").value(operand);
    }
    let mut elided: SmallVec<[&str; 3]> = smallvec!["operandSegmentSizes"];
    let is_innermost = transfer.dims == Transfer::new(&transfer.indices, &transfer.in_bounds).dims;
    elided.extend(is_innermost.then_some("permutation_map"));
    elided.extend((!transfer.in_bounds.contains(&true)).then_some("in_bounds"));
    let typed = if indices == 1 { [base, vector] } else { [vector, base] };
    p.attributes(op, &elided).text(" : ").types_of(&typed);
}

view! {
    /// `vector.transfer_read`: reads a vector, with padding for what is masked or past the end.
    TransferReadOp = "vector.transfer_read", |module, op| {
        /// The memref or tensor.
        base: Value = op.operand(module, 0),
        /// The indices of the first element.
        indices: &[Value] = op.operand_segment(module, 1),
        /// The value of the elements that are not read.
        padding: Value = op.operand_segment(module, 2)[0],
        /// Which elements are read.
        transfer: Transfer = Transfer::of(module, op, 1),
    }
}

/// The vector of the type `ty` that `transfer` selects of `base`, a memref or tensor.
pub fn transfer_read(
    b: &mut Builder,
    ty: Type,
    base: Value,
    transfer: &Transfer,
    padding: Value,
) -> Value {
    transfer.start(b, TransferReadOp::NAME, [&[base], &transfer.indices, &[padding]]).value(ty)
}

fn define_read() -> OpDefinition {
    define(TransferReadOp::NAME)
        .results(1..=1)
        .effects(|m, op| effects(m, op.operand(m, 0), Effect::Read))
        .speculatable_if(|m, op| is_total(m, op, op.operand(m, 0), 1, op.result(m, 0)))
        .verify(|m, op| {
            verify(m, op, 1, op.result(m, 0))?;
            let op = TransferReadOp::wrap(op);
            let fits = op.padding(m).ty(m) == element_of(m, op.base(m));
            ensure!(fits, "expects padding of its base's element type");
            Ok(())
        })
        .fold(|m, op| {
            let write = op.operand(m, 0).defined_by::<TransferWriteOp>(m)?;
            let transfer = write.transfer(m);
            let is_whole = transfer.mask.is_none() && !transfer.in_bounds.contains(&false);
            (is_whole && transfer == Transfer::of(m, op, 1))
                .then(|| fold::to_value(m, op, write.value(m)))?
        })
        .with(Syntax::custom(parse_read, |p, op| print(p, op, 1, op.result(p.module(), 0))))
        .with(run::prepared(
            |m, op| Lanes::new(m, op, 0, op.result(m, 0), Transfer::of(m, op, 1)),
            Lanes::read,
        ))
}

fn parse_read(p: &mut Parser, op: &mut ParsedOp) -> Parsed<()> {
    let base = p.operand()?;
    let indices: Operands = p.list("[", "]", Parser::operand)?;
    p.expect(",")?;
    let padding = p.operand()?;
    let ([base_type, vector], mask) = parse_tail(p, op, 0)?;
    let element = base_type.element_or_self(p.module());
    op.operands.push(p.resolve(base, base_type)?);
    p.resolve_each(&indices, Type::INDEX, &mut op.operands)?;
    op.operands.push(p.resolve(padding, element)?);
    op.operands.extend(mask);
    op.result_types.push(vector);
    p.set_segment_sizes(op, &[1, indices.len(), 1, mask.as_slice().len()]);
    Ok(())
}

view! {
    /// `vector.transfer_write`: writes a vector, but for what is masked or past the end.
    TransferWriteOp = "vector.transfer_write", |module, op| {
        /// The vector.
        value: Value = op.operand(module, 0),
        /// The memref, or the tensor of which the result is a changed copy.
        base: Value = op.operand(module, 1),
        /// The indices of the first element.
        indices: &[Value] = op.operand_segment(module, 2),
        /// Which elements are written.
        transfer: Transfer = Transfer::of(module, op, 2),
    }
}

/// Writes `vector` to what `transfer` selects of `base`. On a tensor, the op has a result.
pub fn transfer_write(
    b: &mut Builder,
    vector: Value,
    base: Value,
    transfer: &Transfer,
) -> TransferWriteOp {
    let result = Some(base.ty(b)).filter(|ty| ty.is_tensor(b));
    let op = transfer.start(b, TransferWriteOp::NAME, [&[vector], &[base], &transfer.indices]);
    TransferWriteOp::wrap(op.results(result.as_slice()).build())
}

fn define_write() -> OpDefinition {
    define(TransferWriteOp::NAME)
        .results(..=1)
        .effects(|m, op| effects(m, op.operand(m, 1), Effect::Write))
        .speculatable_if(|m, op| is_total(m, op, op.operand(m, 1), 2, op.operand(m, 0)))
        .verify(|m, op| {
            verify(m, op, 2, op.operand(m, 0))?;
            ensure!(!Transfer::of(m, op, 2).dims.contains(&None), "cannot broadcast");
            let result = Some(op.operand(m, 1).ty(m)).filter(|ty| ty.is_tensor(m));
            ensure!(
                op.result_types(m).eq(result),
                "expects to return its base if that is a tensor"
            );
            Ok(())
        })
        .with(Syntax::custom(parse_write, |p, op| print(p, op, 2, op.operand(p.module(), 0))))
        .with(run::prepared(
            |m, op| Lanes::new(m, op, 1, op.operand(m, 0), Transfer::of(m, op, 2)),
            Lanes::write,
        ))
}

fn parse_write(p: &mut Parser, op: &mut ParsedOp) -> Parsed<()> {
    let vector = p.operand()?;
    p.expect(",")?;
    let base = p.operand()?;
    let indices: Operands = p.list("[", "]", Parser::operand)?;
    let (types, mask) = parse_tail(p, op, 1)?;
    p.resolve_all(&[vector, base], &types, &mut op.operands)?;
    p.resolve_each(&indices, Type::INDEX, &mut op.operands)?;
    op.operands.extend(mask);
    op.result_types.extend(types[1].is_tensor(p.module()).then_some(types[1]));
    p.set_segment_sizes(op, &[1, 1, indices.len(), mask.as_slice().len()]);
    Ok(())
}
