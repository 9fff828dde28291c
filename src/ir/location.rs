//! Where ops and values came from.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::module::Interner;
use super::{Attribute, Identifier, Module};

/// A source location, interned in one module.
///
/// Nearly every op has a point in a file of its own, so such a point is packed into the handle
/// where it fits, and takes no room in the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// A point's line, or else an index into the module's locations.
    line: u32,
    /// A point's file, counted from 1, above its column; or else 0.
    file_and_column: u32,
}

impl super::pool::Item for Location {
    fn from_link(line: u32) -> Self {
        Self { line, file_and_column: 0 }
    }

    fn link(self) -> u32 {
        self.line
    }
}

const COLUMN_BITS: u32 = 14;

/// A stretch of a file. Lines and columns count from 1; a point ends where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileRange {
    /// The file's name.
    pub file: Identifier,
    /// The first line.
    pub start_line: u32,
    /// The column on the first line.
    pub start_column: u32,
    /// The last line.
    pub end_line: u32,
    /// The column on the last line.
    pub end_column: u32,
}

impl FileRange {
    /// The range of a single point.
    #[inline]
    pub fn point(file: Identifier, line: u32, column: u32) -> Self {
        Self { file, start_line: line, start_column: column, end_line: line, end_column: column }
    }
}

/// What a [`Location`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LocationKind {
    /// `loc(unknown)`.
    Unknown,
    /// `loc("a.mlir":1:2 to 3:4)`.
    File(FileRange),
    /// `loc("name"(child))`.
    Name {
        /// The name.
        name: Identifier,
        /// The location that is named.
        child: Location,
    },
    /// `loc(callsite(callee at caller))`.
    CallSite {
        /// The place in the function that is called.
        callee: Location,
        /// The place of the call.
        caller: Location,
    },
    /// `loc(fused<metadata>[a, b])`.
    Fused {
        /// The locations that are merged.
        locations: SmallVec<[Location; 2]>,
        /// Why they are.
        metadata: Option<Attribute>,
    },
    /// `loc(#my.location<…>)`: another dialect's location, as its text after the `#`.
    Opaque(Box<str>),
}

pub(super) fn predefined() -> Interner<LocationKind> {
    [LocationKind::Unknown].into_iter().collect()
}

impl Location {
    /// `loc(unknown)`, in every module.
    pub const UNKNOWN: Location = Location { line: 0, file_and_column: 0 };

    /// What the location is.
    #[inline]
    pub fn kind(self, module: &Module) -> Cow<'_, LocationKind> {
        let Some(file) = (self.file_and_column >> COLUMN_BITS).checked_sub(1) else {
            return Cow::Borrowed(&module.locations[self.line as usize]);
        };
        let column = self.file_and_column % (1 << COLUMN_BITS);
        Cow::Owned(LocationKind::File(FileRange::point(Identifier(file), self.line, column)))
    }

    /// The first stretch of a file that this location mentions, for showing it to a person.
    pub fn file_range(self, module: &Module) -> Option<FileRange> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut pending = vec![self];
        while let Some(location) = pending.pop() {
            match &*location.kind(module) {
                LocationKind::File(range) => return Some(*range),
                _ if !seen.insert(location) => {}
                LocationKind::Unknown | LocationKind::Opaque(_) => {}
                LocationKind::Name { child, .. } => pending.push(*child),
                LocationKind::CallSite { callee, caller } => pending.extend([caller, callee]),
                LocationKind::Fused { locations, .. } => pending.extend(locations.iter().rev()),
            }
        }
        None
    }
}

impl super::RawHandle for Location {
    fn to_bits(self) -> u64 {
        u64::from(self.file_and_column) << 32 | u64::from(self.line)
    }

    fn from_bits(module: &Module, bits: u64) -> Option<Self> {
        let location = Self { line: bits as u32, file_and_column: (bits >> 32) as u32 };
        let exists = match (location.file_and_column >> COLUMN_BITS).checked_sub(1) {
            Some(file) => (file as usize) < module.identifiers.len(),
            None => bits < module.locations.len() as u64,
        };
        exists.then_some(location)
    }
}

impl Module {
    /// Interns a location.
    #[inline]
    pub fn intern_location(&mut self, kind: LocationKind) -> Location {
        if let LocationKind::File(range) = kind
            && range == FileRange::point(range.file, range.start_line, range.start_column)
            && range.start_column < 1 << COLUMN_BITS
            && range.file.0 < u32::MAX >> COLUMN_BITS
        {
            let file_and_column = (range.file.0 + 1) << COLUMN_BITS | range.start_column;
            return Location { line: range.start_line, file_and_column };
        }
        Location { line: self.locations.insert_full(kind).0 as u32, file_and_column: 0 }
    }

    /// `name`, given to the location `child`.
    pub fn named_location(&mut self, name: &str, child: Location) -> Location {
        let name = self.identifier(name);
        self.intern_location(LocationKind::Name { name, child })
    }

    /// The place `callee`, reached from the call at `caller`.
    pub fn call_site_location(&mut self, callee: Location, caller: Location) -> Location {
        self.intern_location(LocationKind::CallSite { callee, caller })
    }

    /// The `parts` as one location. Unknown and repeated ones are dropped, and those fused with the
    /// same `metadata` are flattened.
    pub fn fused_location(&mut self, parts: &[Location], metadata: Option<Attribute>) -> Location {
        let mut flat = Interner::default();
        for &part in parts {
            match &*part.kind(self) {
                LocationKind::Fused { locations, metadata: own } if *own == metadata => {
                    flat.extend(locations.iter().copied());
                }
                LocationKind::Unknown => {}
                _ => flat.extend([part]),
            }
        }
        let mut locations: SmallVec<_> = flat.into_iter().collect();
        if locations.is_empty() {
            locations.push(Location::UNKNOWN);
        }
        match (&locations[..], metadata) {
            (&[single], None) => single,
            _ => self.intern_location(LocationKind::Fused { locations, metadata }),
        }
    }

    /// A point in a file.
    #[inline]
    pub fn file_location(&mut self, file: Identifier, line: u32, column: u32) -> Location {
        self.intern_location(LocationKind::File(FileRange::point(file, line, column)))
    }
}
