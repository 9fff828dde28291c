//! Locations.

use smallvec::SmallVec;

use super::{Locations, Parsed, Parser};
use crate::ir::{
    Attribute, AttributeKind, FileRange, Identifier, Location, LocationKind, Op, Value,
};

/// The location of an op or argument.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trailing {
    Known(Location),
    /// The offset of an alias that is defined further on.
    Deferred(u32),
}

impl Trailing {
    #[inline]
    pub(super) fn so_far(self) -> Location {
        if let Self::Known(location) = self { location } else { Location::UNKNOWN }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Located {
    Op(Op),
    Argument(Value),
}

impl Parser<'_> {
    #[inline]
    pub(super) fn trailing_location(&mut self, location: &mut Trailing) -> Parsed<()> {
        if self.eat("loc") { self.written_location(location) } else { Ok(()) }
    }

    fn written_location(&mut self, location: &mut Trailing) -> Parsed<()> {
        self.expect("(")?;
        let at = self.cursor.at;
        let written = match self.at("#").then(|| self.alias_name_at(at)).flatten() {
            Some(name) if !self.is_alias_defined(name) => {
                self.skip(name);
                Trailing::Deferred(at as u32)
            }
            _ => Trailing::Known(self.location_instance()?),
        };
        if self.locations == Locations::AsWritten {
            *location = written;
        }
        self.expect(")")
    }

    #[inline]
    pub(super) fn defer(&mut self, location: Trailing, owner: Located) {
        if let Trailing::Deferred(at) = location {
            self.deferred.push((owner, at as usize));
        }
    }

    pub(super) fn resolve_deferred_locations(&mut self) -> Parsed<()> {
        for (owner, at) in std::mem::take(&mut self.deferred) {
            self.cursor.at = at;
            let location = self.location_instance()?;
            match owner {
                Located::Op(op) => {
                    self.module.set_details(op, |details| details.location = location)
                }
                Located::Argument(value) => {
                    self.module.set_value(value, value.ty(&self.module), location)
                }
            }
        }
        Ok(())
    }

    pub(super) fn location_attribute(&mut self) -> Parsed<Attribute> {
        self.expect("(")?;
        let location = self.any_location()?;
        self.expect(")")?;
        Ok(self.module.intern_attribute(AttributeKind::Location(location)))
    }

    fn location_instance(&mut self) -> Parsed<Location> {
        self.nested(Self::any_location)
    }

    fn any_location(&mut self) -> Parsed<Location> {
        if self.at("#") {
            let (at, attribute) = (self.cursor.at, self.dialect_attribute(None)?);
            match attribute.kind(&self.module).clone() {
                AttributeKind::Location(location) => Ok(location),
                AttributeKind::Opaque(text, None) => {
                    Ok(self.module.intern_location(LocationKind::Opaque(text)))
                }
                _ => Err(self.error_at(at, "expected a location")),
            }
        } else if self.at("\"") {
            self.named_location()
        } else if self.eat("callsite") {
            self.call_site()
        } else if self.eat("fused") {
            self.fused()
        } else if self.eat("unknown") {
            Ok(Location::UNKNOWN)
        } else {
            Err(self.expected("a location"))
        }
    }

    fn named_location(&mut self) -> Parsed<Location> {
        let name = self.string_bytes()?;
        let name = self.module.identifier(&String::from_utf8_lossy(&name));
        if self.eat(":") {
            return self.file_range(name);
        }
        let mut child = Location::UNKNOWN;
        if self.eat("(") {
            child = self.location_instance()?;
            self.expect(")")?;
        }
        Ok(self.module.intern_location(LocationKind::Name { name, child }))
    }

    fn file_range(&mut self, file: Identifier) -> Parsed<Location> {
        let line = self.integer()?;
        let mut range =
            FileRange::point(file, line, if self.eat(":") { self.integer()? } else { 0 });
        if self.eat("to") {
            if !self.at(":") {
                range.end_line = self.integer()?;
            }
            self.expect(":")?;
            range.end_column = self.integer()?;
        }
        Ok(self.module.intern_location(LocationKind::File(range)))
    }

    fn call_site(&mut self) -> Parsed<Location> {
        self.expect("(")?;
        let callee = self.location_instance()?;
        self.expect("at")?;
        let caller = self.location_instance()?;
        self.expect(")")?;
        Ok(self.module.call_site_location(callee, caller))
    }

    fn fused(&mut self) -> Parsed<Location> {
        let mut metadata = None;
        if self.eat("<") {
            metadata = Some(self.attribute()?);
            self.expect(">")?;
        }
        let locations: SmallVec<[_; 4]> = self.list("[", "]", Self::location_instance)?;
        Ok(self.module.fused_location(&locations, metadata))
    }
}
