//! Which references need a test against each other, found without a look at every pair.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::TooComplex;
use super::reference::{Place, Reference};
use crate::analysis::affine::Forms;
use crate::analysis::alias::Origin;
use crate::analysis::linear::Linear;

/// The most pairs of different accesses, one a write, that are compared.
const MAX_PAIRS: usize = 1 << 15;

/// The writes, which a read can conflict with, and then all that a write can.
type Lists<T> = [Vec<T>; 2];

/// The pairs of a source and a sink that may share memory, with a write among them.
pub(super) fn conflicts<'r>(
    sources: &'r [Reference],
    sinks: &'r [Reference],
    forms: &Forms<'_>,
) -> Result<Vec<[&'r Reference; 2]>, TooComplex> {
    let strands = Strands::new(sources.iter().chain(sinks).map(|of| &of.place), forms);
    let mut by_origin = IndexMap::<Origin, Lists<&Reference>, FxBuildHasher>::default();
    let mut by_strand = FxHashMap::<Strand, Lists<&Reference>>::default();
    for sink in sinks {
        let of_origin = by_origin.entry(sink.place.memory.origin).or_default();
        for lists in [of_origin, by_strand.entry(strands.of(&sink.place)).or_default()] {
            lists[usize::from(!sink.place.is_write)..].iter_mut().for_each(|list| list.push(sink));
        }
    }
    let origins = |only_vague: bool| -> Lists<(Origin, &[&Reference])> {
        [0, 1].map(|list| {
            let all = by_origin.iter().map(|(&origin, lists)| (origin, &lists[list][..]));
            all.filter(|(origin, sinks)| !sinks.is_empty() && (origin.is_vague() || !only_vague))
                .collect()
        })
    };
    let (all, vague) = (origins(false), origins(true));

    let (mut pairs, mut compared) = (Vec::new(), 0);
    for source in sources {
        let (memory, list) = (source.place.memory, usize::from(source.place.is_write));
        let own = by_strand.get(&strands.of(&source.place)).map(|lists| &lists[list][..]);
        let others = if memory.origin.is_vague() { &all[list] } else { &vague[list] };
        let others = others.iter().filter(|other| other.0 != memory.origin).map(|other| other.1);
        for sinks in own.into_iter().chain(others) {
            compared += sinks.len();
            if compared > 2 * MAX_PAIRS {
                return Err(TooComplex::Accesses);
            }
            let aliasing = sinks.iter().filter(|sink| memory.may_alias(sink.place.memory));
            pairs.extend(aliasing.map(|&sink| [source, sink]));
        }
    }
    Ok(pairs)
}

/// Places of one origin in different strands never meet.
type Strand = (Origin, SmallVec<[i64; 2]>);

/// For each origin, its first place, and the dimensions in which every subscript is that place's
/// invariant one plus a constant. Those constants tell its strands apart.
struct Strands<'r>(FxHashMap<Origin, (&'r Place, SmallVec<[usize; 2]>)>);

impl<'r> Strands<'r> {
    fn new(places: impl Iterator<Item = &'r Place>, forms: &Forms<'_>) -> Self {
        let mut origins = FxHashMap::<_, (&Place, SmallVec<_>)>::default();
        for place in places {
            let (first, dims) = origins.entry(place.memory.origin).or_insert_with(|| {
                let is_fixed = |&dim: &usize| {
                    place.array.is_some_and(|array| forms.is_one_array(array, 0))
                        && subscript(place, dim)
                            .is_some_and(|of| forms.varying(of).next().is_none())
                };
                (place, (0..place.subscripts.len()).filter(is_fixed).collect())
            });
            dims.retain(|&mut dim| {
                let [ours, theirs] = [place, first].map(|of| Some(&subscript(of, dim)?.terms));
                place.array == first.array && ours == theirs
            });
        }
        Self(origins)
    }

    fn of(&self, place: &Place) -> Strand {
        let dims = self.0[&place.memory.origin].1.iter();
        // Subscripts wrap at 64 bits.
        let constants = dims.filter_map(|&dim| Some(subscript(place, dim)?.constant as i64));
        (place.memory.origin, constants.collect())
    }
}

fn subscript(place: &Place, dim: usize) -> Option<&Linear> {
    Some(&place.subscripts.get(dim)?.as_ref()?.linear)
}
