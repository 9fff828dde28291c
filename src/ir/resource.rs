//! What a file holds besides ops: resources, and the aliases that other dialects' text names.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Attribute, Identifier, Module};

/// Shared between clones until one changes it, since blobs are large.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    /// In the order of their definitions, by name with its `#` or `!`.
    pub(crate) aliases: Vec<(Box<str>, Attribute)>,
    pub(crate) resources: IndexMap<ResourceKey, Resource, FxBuildHasher>,
}

/// A part of the section `{-# … #-}` of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResourceSection {
    /// `dialect_resources`.
    Dialect,
    /// `external_resources`.
    External,
}

impl ResourceSection {
    pub(crate) const ALL: [Self; 2] = [Self::Dialect, Self::External];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Dialect => "dialect_resources",
            Self::External => "external_resources",
        }
    }
}

/// Where a [`Resource`] is filed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourceKey {
    /// The section.
    pub section: ResourceSection,
    /// The dialect or tool that owns it.
    pub group: Box<str>,
    /// Its own name.
    pub name: Box<str>,
}

impl ResourceKey {
    /// The key of the blob behind `dense_resource<name>`.
    pub fn builtin(name: &str) -> Self {
        Self { section: ResourceSection::Dialect, group: "builtin".into(), name: name.into() }
    }
}

/// Data that a file holds outside its ops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    /// `true` or `false`.
    Bool(bool),
    /// A string, which need not be UTF-8.
    String(Box<[u8]>),
    /// `"0x…"`.
    Blob {
        /// The alignment that the data asks for.
        alignment: u32,
        /// The bytes.
        data: Box<[u8]>,
    },
}

impl Module {
    /// The resource under `key`.
    pub fn resource(&self, key: &ResourceKey) -> Option<&Resource> {
        self.extras.resources.get(key)
    }

    /// Every resource, in the order in which they were added.
    pub fn resources(&self) -> impl Iterator<Item = (&ResourceKey, &Resource)> {
        self.extras.resources.iter()
    }

    /// Copies the blob `name` of `source`, under another name if that is taken, and returns the name.
    pub(crate) fn adopt_blob(&mut self, source: &Module, name: Identifier) -> Identifier {
        let mut key = ResourceKey::builtin(name.as_str(source));
        if let Some(blob) = source.resource(&key) {
            while self.resource(&key).is_some_and(|other| other != blob) {
                key.name = format!("{}_1", key.name).into();
            }
            self.set_resource(key.clone(), blob.clone());
        }
        self.identifier(&key.name)
    }

    /// Adds or replaces a resource. Like interning, this is not undone by a rollback.
    pub fn set_resource(&mut self, key: ResourceKey, resource: Resource) {
        Arc::make_mut(&mut self.extras).resources.insert(key, resource);
    }
}
