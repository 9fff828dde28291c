//! Making and reading locations.

use std::ffi::{c_char, c_void};

use loopwright::ir::{FileRange, Location, LocationKind};

use crate::boundary::{In, LwTextCallback, Out, give_list, give_text};
use crate::handle::{Handle, LwAttribute, LwLocation};
use crate::registry::LwModule;
use crate::status::{LwStatus, give};

/// What a location is.
#[repr(C)]
pub enum LwLocationKind {
    Unknown,
    File,
    Name,
    CallSite,
    Fused,
    /// Another dialect's location, which can only be printed.
    Other,
}

/// A stretch of a file. Lines and columns count from 1; a point ends where it starts.
#[repr(C)]
pub struct LwRange {
    pub start_line: u32,
    pub start_column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// No place.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_unknown(module: LwModule, location: Out<LwLocation>) -> LwStatus {
    give(location, || module.read(|_| Ok(module.wrap(Location::UNKNOWN))))
}

/// A stretch of the file `filename`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_file(
    module: LwModule,
    filename: In<c_char>,
    range: LwRange,
    location: Out<LwLocation>,
) -> LwStatus {
    let LwRange { start_line, start_column, end_line, end_column } = range;
    give(location, || {
        module.intern(|m| {
            let range = FileRange {
                file: m.identifier(filename.string()?),
                start_line,
                start_column,
                end_line,
                end_column,
            };
            Ok(module.wrap(m.intern_location(LocationKind::File(range))))
        })
    })
}

/// A name for the location `child`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_name(
    name: In<c_char>,
    child: LwLocation,
    location: Out<LwLocation>,
) -> LwStatus {
    give(location, || {
        child.edit(|m, it| {
            let name = m.identifier(name.string()?);
            Ok(child.module.wrap(m.intern_location(LocationKind::Name { name, child: it })))
        })
    })
}

/// `callee`, as it was called at `caller`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_call_site(
    callee: LwLocation,
    caller: LwLocation,
    location: Out<LwLocation>,
) -> LwStatus {
    give(location, || {
        callee.edit(|m, it| {
            let caller = caller.get(callee.module, m)?;
            Ok(callee.module.wrap(m.intern_location(LocationKind::CallSite { callee: it, caller })))
        })
    })
}

/// Several locations as one. `metadata` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_fused(
    module: LwModule,
    parts: In<LwLocation>,
    count: usize,
    metadata: LwAttribute,
    location: Out<LwLocation>,
) -> LwStatus {
    give(location, || {
        module.intern(|m| {
            let (locations, metadata) =
                (module.get_all(m, parts.items(count)?)?.into(), metadata.get_optional(module, m)?);
            Ok(module.wrap(m.intern_location(LocationKind::Fused { locations, metadata })))
        })
    })
}

/// What the location is.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_kind(location: LwLocation, kind: Out<LwLocationKind>) -> LwStatus {
    give(kind, || {
        location.read(|m, it| match *it.kind(m) {
            LocationKind::Unknown => LwLocationKind::Unknown,
            LocationKind::File(_) => LwLocationKind::File,
            LocationKind::Name { .. } => LwLocationKind::Name,
            LocationKind::CallSite { .. } => LwLocationKind::CallSite,
            LocationKind::Fused { .. } => LwLocationKind::Fused,
            LocationKind::Opaque(_) => LwLocationKind::Other,
        })
    })
}

/// The lines and columns of a file location.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_range(location: LwLocation, range: Out<LwRange>) -> LwStatus {
    give(range, || {
        location.read(|m, it| match *it.kind(m) {
            LocationKind::File(FileRange {
                start_line,
                start_column,
                end_line,
                end_column,
                ..
            }) => Ok(LwRange { start_line, start_column, end_line, end_column }),
            _ => Err(LwStatus::InvalidArgument.because("this is no file location")),
        })?
    })
}

/// The file of a file location, or the name of a name location.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_label(
    location: LwLocation,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || {
        location.read(|m, it| match *it.kind(m) {
            LocationKind::File(FileRange { file: name, .. }) | LocationKind::Name { name, .. } => {
                Ok(name.as_str(m).to_owned())
            }
            _ => Err(LwStatus::InvalidArgument.because("this is no file or name location")),
        })?
    })
}

/// What a name names; the callee and the caller of a call site; the parts of a fused location.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_children(
    location: LwLocation,
    items: Out<LwLocation>,
    capacity: usize,
    count: Out<usize>,
) -> LwStatus {
    give_list(items, capacity, count, || {
        location.read(|m, it| {
            location.module.wrap_all(match it.kind(m).into_owned() {
                LocationKind::Unknown | LocationKind::File(_) | LocationKind::Opaque(_) => vec![],
                LocationKind::Name { child, .. } => vec![child],
                LocationKind::CallSite { callee, caller } => vec![callee, caller],
                LocationKind::Fused { locations, .. } => locations.into_vec(),
            })
        })
    })
}

/// Prints a location.
#[unsafe(no_mangle)]
pub extern "C" fn lw_location_print(
    location: LwLocation,
    callback: LwTextCallback,
    user_data: *mut c_void,
) -> LwStatus {
    give_text(callback, user_data, || location.read(|m, it| it.display(m).to_string()))
}
