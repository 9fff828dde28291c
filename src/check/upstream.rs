//! Declarations of the common pure ops of MLIR's other dialects.

use super::Declaration;
use super::declaration::matches;
use crate::interp::{Datum, Fault, Meaning, Step, View};
use crate::ir::{Attribute, AttributeKind, Context, OpDefinition, Shape, Traits, TypeKind};

/// For each dialect, globs of its ops.
type Table = &'static [(&'static str, &'static str)];

/// These have no effect and cannot trap.
const SPECULATABLE: Table = &[
    ("complex", "*"),
    (
        "gpu",
        "block_dim block_id cluster_* global_id grid_dim lane_id num_subgroups subgroup_id \
         subgroup_size thread_id subgroup_mma_compute subgroup_mma_constant_matrix \
         subgroup_mma_elementwise",
    ),
    (
        "llvm",
        "add addrspacecast and ashr bitcast extractelement extractvalue fadd fcmp fdiv fmul fneg \
         fpext fptosi fptoui fptrunc frem fsub getelementptr icmp insertelement insertvalue \
         inttoptr lshr mul or ptrtoint select sext shl shufflevector sitofp sub trunc uitofp xor \
         zext mlir.addressof mlir.constant mlir.zero intr.abs intr.bitreverse intr.bswap \
         intr.ceil intr.copysign intr.cos intr.ctlz intr.ctpop intr.cttz intr.exp intr.exp2 \
         intr.fabs intr.floor intr.fma intr.fmuladd intr.log intr.log10 intr.log2 intr.maximum \
         intr.maxnum intr.minimum intr.minnum intr.pow intr.sin intr.smax intr.smin intr.sqrt \
         intr.umax intr.umin intr.vector.reduce.*",
    ),
    ("quant", "dcast qcast scast"),
    (
        "shape",
        "add broadcast concat const_shape const_size dim from_extents get_extent index_to_size max \
         min mul num_elements rank shape_eq shape_of size_to_index to_extent_tensor",
    ),
    ("tensor", "bitcast concat gather reshape scatter"),
    (
        "tosa",
        "abs add argmax arithmetic_right_shift avg_pool2d bitwise_* cast ceil clamp clz concat \
         const const_shape conv2d conv3d cos depthwise_conv2d equal erf exp floor gather greater \
         greater_equal identity log logical_* matmul max_pool2d maximum minimum mul negate pad pow \
         reciprocal reduce_* rescale reshape resize reverse rsqrt scatter select sigmoid sin slice \
         sub table tanh tile transpose transpose_conv2d",
    ),
    (
        "vector",
        "bitcast constant_mask contract create_mask deinterleave extract_strided_slice \
         from_elements insert_strided_slice interleave multi_reduction outerproduct scalable.* \
         scan shuffle to_elements vscale",
    ),
    ("xegpu", "convert_layout dpas update_nd_offset"),
];

/// These have no effect, but may divide by zero.
const TRAPPING: Table = &[("llvm", "sdiv srem udiv urem"), ("tosa", "intdiv")];

/// These have no effect, but give another way into a memref's memory, which a run cannot follow.
const VIEWS: Table = &[("memref", "reshape transpose view"), ("vector", "type_cast")];

/// These return their operand, in another type that is held in the same way.
const CASTS: Table = &[("memref", "memory_space_cast")];

/// Registers one family for each table, so a name is only looked up when a module first meets it.
pub(crate) fn declare_upstream_ops(context: &mut Context) {
    let pure = Declaration { pure: true, speculatable: true, ..Declaration::default() };
    for (table, declaration) in [
        (TRAPPING, Declaration { speculatable: false, ..pure.clone() }),
        (VIEWS, Declaration { cannot_run: true, ..pure.clone() }),
        (CASTS, Declaration { returns: Some(0), ..pure.clone() }),
        (SPECULATABLE, pure),
    ] {
        let includes = move |name: &str| {
            let (dialect, op) = name.split_once('.').unwrap_or_default();
            let globs = table.iter().filter(|(known, _)| *known == dialect);
            globs.flat_map(|(_, globs)| globs.split_whitespace()).any(|glob| matches(glob, op))
        };
        context.register_family(includes, declaration.definition("upstream"));
    }
    let name = "memref.extract_strided_metadata";
    let definition = OpDefinition::opaque(name).traits(Traits::PURE);
    context.register_family(move |it| it == name, definition.with(Meaning::evaluate(metadata)));
}

/// The base buffer, offset, sizes and strides of a memref.
fn metadata(step: &mut Step<'_>) -> Result<Vec<Datum>, Fault> {
    let (module, op) = (step.module(), step.op());
    let source = op.operand_types(module).next().map(|ty| ty.kind(module));
    // A run lays out a memref with an affine map as it likes.
    let is_strided = |it: Attribute| matches!(it.kind(module), AttributeKind::Strided { .. });
    if !matches!(source, Some(TypeKind::MemRef { layout, .. }) if layout.is_none_or(is_strided)) {
        return Err(Fault::unsupported("its operand is no memref with plain strides"));
    }
    let View { buffer, offset, ref sizes, ref strides } = *step.view(0)?;
    let base = View { buffer, offset: 0, sizes: Shape::new(), strides: Shape::new() };
    let numbers = [offset].into_iter().chain(sizes.iter().chain(strides).copied());
    let results: Vec<_> = [base.into()].into_iter().chain(numbers.map(Datum::from)).collect();
    match results.iter().zip(op.result_types(module)).all(|(it, ty)| it.fits(module, ty)) {
        true => Ok(results),
        false => Err(Fault::unsupported("its results do not fit its operand")),
    }
}
