//! The section `{-# … #-}`.

use super::Printer;
use crate::ir::{Resource, ResourceKey};

impl Printer<'_> {
    /// Prints the builtin blobs that were referred to, and all other resources.
    pub(super) fn resources(&mut self) {
        let module = self.module;
        if module.resources().next().is_none() {
            return;
        }
        // Another dialect's text may refer to any blob.
        let keeps_all = module.opaque_texts().any(|text| text.contains("dense_resource"));
        let used = self
            .used_resources
            .iter()
            .filter(|_| !keeps_all)
            .map(|name| ResourceKey::builtin(name.as_str(module)));
        let used = used.filter_map(|key| module.extras.resources.get_key_value(&key));
        let others = module
            .resources()
            .filter(|(key, _)| keeps_all || **key != ResourceKey::builtin(&key.name));
        let mut all: Vec<_> = used.chain(others).collect();
        if all.is_empty() {
            return;
        }
        all.sort_by_key(|(key, _)| (key.section, &key.group));
        let comma = |index| if index > 0 { ",\n" } else { "\n" };
        self.text("\n{-#");
        for (index, section) in all.chunk_by(|a, b| a.0.section == b.0.section).enumerate() {
            self.text(comma(index)).text("  ").text(section[0].0.section.name()).text(": {");
            for (index, group) in section.chunk_by(|a, b| a.0.group == b.0.group).enumerate() {
                self.text(comma(index)).text("    ").word_or_string(&group[0].0.group).text(": {");
                for (index, (key, resource)) in group.iter().enumerate() {
                    self.text(comma(index)).text("      ").word_or_string(&key.name).text(": ");
                    match resource {
                        Resource::Bool(value) => self.text(if *value { "true" } else { "false" }),
                        Resource::String(text) => self.string(text),
                        Resource::Blob { alignment, data } => {
                            self.text("\"0x").hex(&alignment.to_le_bytes()).hex(data).text("\"")
                        }
                    };
                }
                self.text("\n    }");
            }
            self.text("\n  }");
        }
        self.text("\n#-}\n");
    }
}
