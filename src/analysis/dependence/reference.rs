//! The accesses inside an op, in groups that no test can tell apart.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{MAX_DEPTH, TooComplex};
use crate::analysis::affine::{Flattened, Form, Forms};
use crate::analysis::alias::{Footprints, MAX_VIEWS, Memory, Origin, Touch};
use crate::dialect::Mixed;
use crate::dialect::access::{AccessKind, Span, View};
use crate::dialect::memref::StridedLayout;
use crate::ir::{DYNAMIC, Effect, Module, Op, TypeKind, Value};

/// For each dimension, the subscript where it is known. Missing dimensions are not.
type Subscripts = SmallVec<[Option<Form>; 2]>;

/// Which elements an op touches, and in which loops.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) memory: Memory,
    /// What the subscripts count in: the origin itself, or `Unknown` of a reshaped view.
    /// Different subscripts are different elements of it.
    pub(super) array: Option<Origin>,
    pub(super) subscripts: Subscripts,
    pub(super) is_write: bool,
    /// An index into the scope's surroundings.
    pub(super) surroundings: usize,
    /// Whether every element is touched on every trip of a box of loops.
    pub(super) is_steady: bool,
}

/// The ops that touch one place.
#[derive(Debug)]
pub(super) struct Reference {
    pub(super) place: Place,
    /// In the order of the text.
    pub(super) ops: Arc<[Op]>,
    /// The positions of the first and the last op in the text.
    pub(super) extent: (usize, usize),
    /// For each dimension, its subscript as a row and a column, if it is one.
    pub(super) flattened: Vec<Option<Flattened>>,
}

/// The references of `root` and the ops in it, which `forms` takes into its scope.
pub(super) fn collect(
    module: &Module,
    root: Op,
    forms: &mut Forms<'_>,
    footprints: &mut Footprints,
) -> Result<Vec<Reference>, TooComplex> {
    let mut touching = Vec::new();
    let mut ancestors = Vec::new();
    for op in root.walk(module) {
        let site = forms.scope.enter(module, op);
        if !op.regions(module).is_empty() {
            while ancestors.pop_if(|outer| Some(*outer) != op.parent_op(module)).is_some() {}
            ancestors.push(op);
            let loops = forms.scope.surroundings.last().map_or(0, |last| last.loops.len());
            if loops > MAX_DEPTH || ancestors.len() > 2 * MAX_DEPTH {
                return Err(TooComplex::Depth);
            }
        }
        // A loop is no access in itself.
        let counts = |touch: &Touch| op != root || touch.memory.origin != Origin::Survival;
        let touches = footprints.of_op(module, op).into_iter().filter(counts);
        touching.extend(touches.map(|touch| (op, site, touch)));
    }

    let mut locator = Locator { module, forms, lanes: FxHashMap::default() };
    let mut groups = IndexMap::<Place, (Vec<Op>, (usize, usize)), FxBuildHasher>::default();
    let (mut position, mut previous) = (0, root);
    for (op, site, Touch { mut memory, memref, is_write }) in touching {
        position += usize::from(std::mem::replace(&mut previous, op) != op);
        // A promise that is made anew on each trip says nothing of two trips.
        memory
            .promise
            .take_if(|&mut (op, at)| locator.forms.scope.level(module, op.result(module, at)) > 0);
        let mut add = |(array, subscripts), is_whole: bool| {
            let (surroundings, is_steady) = (site.surroundings, site.is_steady && is_whole);
            let place = Place { memory, array, subscripts, is_write, surroundings, is_steady };
            let (ops, extent) = groups.entry(place).or_insert((Vec::new(), (position, position)));
            ops.extend(Some(op).filter(|op| ops.last() != Some(op)));
            extent.1 = position;
        };
        let Some(memref) = memref else {
            add((None, Subscripts::new()), false);
            continue;
        };
        let other_kind = if is_write { AccessKind::Read } else { AccessKind::Write };
        let mut stated = op.accesses(module);
        stated.retain(|access| access.buffer == memref && access.kind != other_kind);
        if stated.is_empty() {
            // Freeing a view frees all that it is a view of.
            let frees = op.own_effects(module).contains(&Effect::Free(memref));
            let (array, subscripts) = locator.in_array(memref, Subscripts::new());
            add((array.filter(|_| !frees), subscripts), false);
        }
        for access in stated {
            let spans = access.spans.iter().enumerate();
            let subscripts = spans.map(|(dim, &span)| locator.within(span, None, dim)).collect();
            let is_filled =
                |span: &Span| span.size.as_constant(module).is_some_and(|size| size > 0);
            let is_whole = !access.is_partial && access.spans.iter().all(is_filled);
            add(locator.in_array(memref, subscripts), is_whole);
        }
    }
    let reference = |(place, (ops, extent)): (Place, (Vec<Op>, _))| {
        let split = |form: &Option<Form>| forms.unflatten(form.as_ref()?, place.is_steady);
        let mut flattened: Vec<_> = place.subscripts.iter().map(split).collect();
        while flattened.pop_if(|last| last.is_none()).is_some() {}
        Reference { place, ops: ops.into(), extent, flattened }
    };
    Ok(groups.into_iter().map(reference).collect())
}

/// Carries subscripts through views.
struct Locator<'f, 'm> {
    module: &'f Module,
    forms: &'f mut Forms<'m>,
    /// Equal boxes get equal forms. No two dimensions of one box share a variable.
    lanes: FxHashMap<(Mixed, usize), Option<Form>>,
}

impl Locator<'_, '_> {
    /// The subscript at `index` of `span`, or at any index. `slot` names the dimension.
    fn within(&mut self, span: Span, index: Option<Form>, slot: usize) -> Option<Form> {
        let (offset, size) = (self.forms.of(span.offset)?, span.size.folded(self.module));
        let index = match index {
            _ if size == Mixed::Static(1) => return Some(offset),
            Some(index) => index,
            None => {
                self.lanes.entry((size, slot)).or_insert_with(|| self.forms.lane(size)).clone()?
            }
        };
        offset.plus(&index.times(&self.forms.of(span.stride)?)?, 1)
    }

    /// The same elements in the outermost array that subscripts can be carried to.
    fn in_array(
        &mut self,
        mut memref: Value,
        mut subscripts: Subscripts,
    ) -> (Option<Origin>, Subscripts) {
        let module = self.module;
        let mut slots = subscripts.len()..;
        for _ in 0..MAX_VIEWS {
            let array = match memref.view(module) {
                Some(View::Same(source) | View::Distinct(source)) => {
                    memref = source;
                    continue;
                }
                Some(View::Slice { source, spans, dropped }) => {
                    let mut kept = std::mem::take(&mut subscripts).into_iter();
                    for ((span, dropped), slot) in spans.into_iter().zip(dropped).zip(&mut slots) {
                        let index = if dropped { None } else { kept.next().flatten() };
                        subscripts.push(self.within(span, index, slot));
                    }
                    memref = source;
                    continue;
                }
                Some(View::Reshaped(_) | View::Reinterpreted(_)) => Origin::Unknown(memref),
                Some(View::Global(_)) | None => Memory::of(module, memref).origin,
            };
            return ((!may_overlap_itself(module, memref)).then_some(array), subscripts);
        }
        (None, subscripts)
    }
}

/// Whether two subscripts of `memref` may be one element. MLIR forbids such a layout, yet
/// `memref.reinterpret_cast` makes them, and a type may spell one out.
fn may_overlap_itself(module: &Module, mut memref: Value) -> bool {
    for _ in 0..MAX_VIEWS {
        memref = match memref.view(module) {
            Some(View::Reinterpreted(_)) => return is_injective(module, memref) != Some(true),
            Some(View::Global(_)) | None => return is_injective(module, memref) == Some(false),
            Some(
                View::Same(source)
                | View::Distinct(source)
                | View::Reshaped(source)
                | View::Slice { source, .. },
            ) => source,
        };
    }
    true
}

/// Whether each stride of `memref` steps over all that the smaller ones reach, if its type tells.
fn is_injective(module: &Module, memref: Value) -> Option<bool> {
    let ty = memref.ty(module);
    if matches!(ty.kind(module), TypeKind::MemRef { layout: None, shape: Some(_), .. }) {
        return Some(true);
    }
    let strides = StridedLayout::of(module, ty)?.strides;
    let mut dims: SmallVec<[_; 4]> = strides.iter().zip(ty.shape(module)?).collect();
    dims.retain(|(_, size)| !matches!(size, 0 | 1));
    dims.sort_unstable_by_key(|(stride, _)| stride.unsigned_abs());
    let mut reach = Some(0);
    for (&stride, &size) in dims {
        let stride = Some(stride).filter(|&stride| stride != DYNAMIC)?.unsigned_abs();
        if stride <= reach? {
            return Some(false);
        }
        let span = u64::try_from(size).ok().and_then(|size| stride.checked_mul(size - 1));
        reach = span.and_then(|span| span.checked_add(reach?));
    }
    Some(true)
}
