//! The one form in which an inherent attribute is stored, however it was written.

use super::{Spelling, Syntax};
use crate::ir::{Attribute, Identifier, Module, OpDefinition, OpState};

/// What is stored for the property `name`: `value` in its canonical spelling, or nothing if that is
/// the default.
#[inline]
pub(super) fn canonical(
    module: &mut Module,
    definition: &OpDefinition,
    spellings: &[(&'static str, Spelling)],
    name: Identifier,
    mut value: Attribute,
) -> Option<Attribute> {
    let spelling = spellings.iter().find(|(known, _)| *known == name.as_str(module));
    if let Some((_, Spelling::Enum(kind))) = spelling
        && let Some(bits) = kind.value(module, value)
    {
        value = kind.attribute(module, bits);
    }
    let property = definition.properties().iter().find(|known| known.name == name.as_str(module));
    let is_default = property.and_then(|known| known.default).is_some_and(|default| {
        match value.as_opaque(module) {
            Some(text) => default.strip_prefix('#') == Some(text),
            None => value.display(module).to_string() == default,
        }
    });
    (!is_default).then_some(value)
}

impl OpState {
    /// Sets or removes the attribute `name` as if it were written in `{…}`: among the properties if
    /// it is inherent, and else among the discardable attributes.
    pub fn set_attribute(&mut self, module: &mut Module, name: &str, mut value: Option<Attribute>) {
        let context = module.context().clone();
        let definition = context.definitions().get(self.name.index());
        let definition =
            definition.filter(|it| it.properties().iter().any(|known| known.name == name));
        if let Some(definition) = definition {
            let spellings = definition.hook::<Syntax>().map_or(&[][..], |syntax| &syntax.spellings);
            let name = module.identifier(name);
            value = value.and_then(|value| canonical(module, definition, spellings, name, value));
        }
        let is_inherent = definition.is_some() || self.properties.get(module, name).is_some();
        let dictionary = if is_inherent { &mut self.properties } else { &mut self.attributes };
        *dictionary = module.with_entry(*dictionary, name, value);
    }
}
