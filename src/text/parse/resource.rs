//! The section `{-# … #-}`.

use super::elements::hex_bytes;
use super::{Parsed, Parser};
use crate::ir::{Resource, ResourceKey, ResourceSection};

impl Parser<'_> {
    pub(super) fn resources(&mut self) -> Parsed<()> {
        self.list("{-#", "#-}", |parser| {
            let names = ResourceSection::ALL.map(ResourceSection::name);
            let section = ResourceSection::ALL[parser.keyword_of(&names)?];
            parser.entries(|parser, group| {
                parser.entries(|parser, name| {
                    let key = ResourceKey { section, group: group.into(), name: name.into() };
                    let resource = parser.resource(key == ResourceKey::builtin(name))?;
                    parser.module.set_resource(key, resource);
                    Ok(())
                })
            })
        })
    }

    /// Reads `: {name…, name…}`.
    fn entries(&mut self, mut entry: impl FnMut(&mut Self, &str) -> Parsed<()>) -> Parsed<()> {
        self.expect(":")?;
        self.list("{", "}", |parser| parser.word_or_string().and_then(|name| entry(parser, &name)))
    }

    fn resource(&mut self, must_be_blob: bool) -> Parsed<Resource> {
        self.expect(":")?;
        let at = self.cursor.at;
        if !must_be_blob && (self.at("true") || self.at("false")) {
            return Ok(Resource::Bool(self.word()? == "true"));
        }
        let text = self.string_bytes()?;
        if !must_be_blob && !text.starts_with(b"0x") {
            return Ok(Resource::String(text.into()));
        }
        let bytes = hex_bytes(&text).unwrap_or_default();
        match bytes.split_first_chunk().map(|(head, data)| (u32::from_le_bytes(*head), data)) {
            Some((alignment, data)) if alignment.count_ones() <= 1 => {
                Ok(Resource::Blob { alignment, data: data.into() })
            }
            _ => Err(self.error_at(
                at,
                "expected a hex blob that starts with its alignment, a power of two",
            )),
        }
    }
}
