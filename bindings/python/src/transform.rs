//! The transformations, behind one function that `loopwright.transform` gives names and types.

use std::sync::Arc;

use loopwright::embed::require_valid;
use loopwright::ir::{self, Op, OpView};
use loopwright::rewrite::Rewriter;
use loopwright::transform::{self as t, Declined, Legality, TileEdge};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::block::{Block, Region};
use crate::errors;
use crate::operation::Operation;
use crate::shared::Shared;
use crate::value::Value;

/// `op` as a `V`, with all that it holds verified, since a transformation relies on that.
pub fn valid_view<V: OpView>(module: &ir::Module, op: Op) -> PyResult<V> {
    let wrong =
        || PyTypeError::new_err(format!("expected '{}', but got '{}'", V::NAME, op.name(module)));
    let view = op.downcast(module).ok_or_else(wrong)?;
    valid(module, op).map(|_| view)
}

fn valid(module: &ir::Module, op: Op) -> PyResult<Op> {
    require_valid(module, op).map(|()| op).map_err(errors::diagnostic)
}

/// What a transformation takes besides its op. Each reads the fields that it needs.
#[derive(FromPyObject)]
pub struct Arguments {
    number: u64,
    numbers: Vec<u64>,
    groups: Vec<Vec<usize>>,
    flag: bool,
    name: String,
    ops: Vec<Operation>,
    value: Option<Value>,
    region: Option<Region>,
    vouch: bool,
}

/// What a transformation made.
#[derive(IntoPyObject)]
pub enum Made {
    Op(Option<Operation>),
    Block(Block),
    Value(Value),
    Count(usize),
    List(Vec<Made>),
}

/// Turns the handles that a transformation returns into Python objects.
trait Returned {
    fn made(self, shared: &Arc<Shared>) -> Made;
}

macro_rules! returned_ops {
    ($($view:ty),*) => {$(
        impl Returned for $view {
            fn made(self, shared: &Arc<Shared>) -> Made {
                Made::Op(Some(shared.own(Op::from(self)).into()))
            }
        }
    )*};
}
returned_ops!(Op, loopwright::func::FuncOp, loopwright::func::CallOp);
returned_ops!(
    loopwright::scf::ForOp,
    loopwright::scf::IfOp,
    loopwright::scf::ParallelOp,
    loopwright::scf::WhileOp
);

macro_rules! returned_fields {
    ($($record:ty { $($field:ident),* })*) => {$(
        impl Returned for $record {
            fn made(self, shared: &Arc<Shared>) -> Made {
                Made::List(vec![$(self.$field.made(shared)),*])
            }
        }
    )*};
}
returned_fields! {
    t::Unrolled { main, remainder }
    t::Jammed { main, remainder }
    t::Peeled { main, partial }
    t::Split { below, above }
    t::StripMined { outer, inner }
    t::Tiled { tiles, points }
    t::TiledParallel { outer, inner }
    t::Unswitched { branch, then_loop, else_loop }
    t::Outlined { function, call }
}

impl<New: Returned, Old: Returned> Returned for t::Versioned<New, Old> {
    fn made(self, shared: &Arc<Shared>) -> Made {
        Made::List(vec![self.transformed.made(shared), self.fallback.made(shared)])
    }
}

impl<T: Returned> Returned for Option<T> {
    fn made(self, shared: &Arc<Shared>) -> Made {
        self.map_or(Made::Op(None), |some| some.made(shared))
    }
}

impl<T: Returned> Returned for Vec<T> {
    fn made(self, shared: &Arc<Shared>) -> Made {
        Made::List(self.into_iter().map(|item| item.made(shared)).collect())
    }
}

impl Returned for (Op, u32) {
    fn made(self, shared: &Arc<Shared>) -> Made {
        Made::List(vec![self.0.made(shared), Made::Count(self.1 as usize)])
    }
}

impl Returned for ir::Block {
    fn made(self, shared: &Arc<Shared>) -> Made {
        Made::Block(shared.own(self).into())
    }
}

impl Returned for ir::Value {
    fn made(self, shared: &Arc<Shared>) -> Made {
        Made::Value(shared.own(self).into())
    }
}

impl Returned for usize {
    fn made(self, _: &Arc<Shared>) -> Made {
        Made::Count(self)
    }
}

impl Returned for () {
    fn made(self, _: &Arc<Shared>) -> Made {
        Made::Op(None)
    }
}

/// Applies the transformation `name` to `op`.
#[pyfunction]
pub fn transform(
    py: Python<'_>,
    name: &str,
    op: Operation,
    arguments: Arguments,
) -> PyResult<Made> {
    op.0.edit(py, |rewriter, root| {
        py.detach(|| apply(rewriter, &op.0.shared, name, root, &arguments))
    })
}

fn apply(
    r: &mut Rewriter<'_>,
    shared: &Arc<Shared>,
    name: &str,
    op: Op,
    arguments: &Arguments,
) -> PyResult<Made> {
    let missing = || PyValueError::new_err("an argument is missing");
    let &Arguments { number, ref numbers, flag, .. } = arguments;
    let others = shared.all_live(r, &arguments.ops)?;
    let second = others.first().copied().ok_or_else(missing);
    let value = arguments.value.as_ref().map_or(Err(missing()), |value| shared.live(r, &value.0));
    let region =
        arguments.region.as_ref().map_or(Err(missing()), |region| shared.live(r, &region.0));
    let legality = &mut if arguments.vouch { Legality::vouched() } else { Legality::proven() };
    let positions: Vec<usize> =
        numbers.iter().map(|&at| at.try_into().unwrap_or(usize::MAX)).collect();
    let stage = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
    let schedule: Vec<(Op, u32)> =
        others.iter().copied().zip(numbers.iter().copied().map(stage)).collect();
    let edge = if flag { TileEdge::Guarded } else { TileEdge::Clipped };

    // Calls `t::$function(r, op, …)` with `op` as whatever view it takes.
    macro_rules! call {
        ($function:ident(any $(, $rest:expr)*)) => { call!(t::$function(r, valid(r, op)? $(, $rest)*)) };
        ($function:ident(view $(, $rest:expr)*)) => { call!(t::$function(r, valid_view(r, op)? $(, $rest)*)) };
        ($call:expr) => { $call.map(|made| made.made(shared)).map_err(|reason| errors::declined(Declined::from(reason))) };
    }
    match name {
        "build_trip_count" => call!(build_trip_count(view)),
        "canonicalize" => t::canonicalize(r, valid(r, op)?)
            .map(Made::Count)
            .map_err(|error| errors::pass(r, error)),
        "coalesce" => call!(coalesce(view, number.try_into().unwrap_or(usize::MAX))),
        "collapse_parallel" => call!(collapse_parallel(view, &arguments.groups)),
        "cse" => call!(cse(any)),
        "dce" => call!(dce(any)),
        "distribute" => call!(distribute(view, legality)),
        "fold_range" => call!(fold_range(view)),
        "for_to_parallel" => call!(for_to_parallel(view, legality)),
        "for_to_while" => call!(for_to_while(view)),
        "forall_to_for" => call!(forall_to_for(view)),
        "forall_to_parallel" => call!(forall_to_parallel(view)),
        "fuse" => call!(fuse(view, valid_view(r, second?)?, legality)),
        "fuse_parallel" => call!(fuse_parallel(view, valid_view(r, second?)?, legality)),
        "hoist_invariants" => call!(hoist_invariants(any, legality)),
        "hoist_subsets" => call!(hoist_subsets(view)),
        "interchange" => call!(interchange(view, &positions, legality)),
        "lower_to_cf" => call!(lower_to_cf(any)),
        "normalize" => call!(normalize(view)),
        "outline" => call!(outline(any, &arguments.name)),
        "outline_region" => {
            valid(r, op).and_then(|_| call!(t::outline_region(r, region?, &arguments.name)))
        }
        "parallel_to_for" => call!(parallel_to_for(view)),
        "peel_first" => call!(peel_first(view)),
        "peel_last" => call!(peel_last(view)),
        "promote_memory" => call!(promote_memory(view, legality)),
        "rotate_while" => call!(rotate_while(view)),
        "schedule_early_loads" => call!(schedule_early_loads(view, stage(number), legality)),
        "software_pipeline" => call!(software_pipeline(view, &schedule, legality)),
        "split" => call!(split(view, value?)),
        "strength_reduce" => call!(strength_reduce(view)),
        "strip_mine" => call!(strip_mine(view, number)),
        "tile" => call!(tile(view, numbers, legality)),
        "tile_parallel" => call!(tile_parallel(view, numbers, edge)),
        "unroll" => call!(unroll(view, number)),
        "unroll_and_jam" => call!(unroll_and_jam(view, number, legality)),
        "unroll_fully" => call!(unroll_fully(view)),
        "unswitch" => call!(unswitch(view)),
        "while_to_for" => call!(while_to_for(view)),
        _ => Err(PyValueError::new_err(format!("there is no transformation '{name}'"))),
    }
}
