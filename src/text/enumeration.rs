//! A dialect's enum attributes, which the IR holds as text.

use crate::ir::{Attribute, Module};

/// The cases of an attribute such as `#vector.kind<add>`, or the flags of one such as
/// `#arith.overflow<nsw, nuw>`.
///
/// A value is the place of a case, or the set of bits at the places of the flags.
#[derive(Debug)]
pub struct Enumeration {
    pub(super) name: &'static str,
    words: &'static [&'static str],
    /// What is printed between flags; `None` for cases.
    separator: Option<&'static str>,
    all: Option<&'static str>,
}

impl Enumeration {
    /// The attribute `name`, such as `vector.kind`, which holds one of `cases`.
    pub const fn cases(name: &'static str, cases: &'static [&'static str]) -> Self {
        Self { name, words: cases, separator: None, all: None }
    }

    /// The attribute `name`, which holds `none` or some of `flags` with `separator` between them.
    pub const fn flags(
        name: &'static str,
        flags: &'static [&'static str],
        separator: &'static str,
    ) -> Self {
        Self { name, words: flags, separator: Some(separator), all: None }
    }

    /// These flags, with `word` standing for all of them, as `fast` does.
    #[must_use]
    pub const fn with_all(self, word: &'static str) -> Self {
        Self { all: Some(word), ..self }
    }

    /// The attribute that holds `value`.
    pub fn attribute(&self, module: &mut Module, value: u32) -> Attribute {
        let words = match (self.separator, self.all) {
            (None, _) => self.words[value as usize].into(),
            (Some(_), _) if value == 0 => "none".into(),
            (Some(_), Some(all)) if value == self.every_flag() => all.into(),
            (Some(separator), _) => {
                let set = self.words.iter().enumerate().filter(|(bit, _)| value >> bit & 1 == 1);
                set.map(|(_, word)| *word).collect::<Vec<_>>().join(separator)
            }
        };
        module.opaque_attr(&[self.name, "<", &words, ">"].concat())
    }

    /// The value that `attribute` holds, if it is of this kind.
    pub fn value(&self, module: &Module, attribute: Attribute) -> Option<u32> {
        let body = attribute.as_opaque(module)?.strip_prefix(self.name)?;
        let words = body.strip_prefix('<')?.strip_suffix('>')?;
        match self.separator {
            None => self.word(words.trim()),
            Some(_) => {
                words.split(',').try_fold(0, |set, word| Some(set | self.word(word.trim())?))
            }
        }
    }

    pub(super) fn word(&self, word: &str) -> Option<u32> {
        let place = self.words.iter().position(|known| *known == word).map(|place| place as u32);
        match self.separator {
            None => place,
            Some(_) if word == "none" => Some(0),
            Some(_) if Some(word) == self.all => Some(self.every_flag()),
            Some(_) => place.map(|place| 1 << place),
        }
    }

    pub(super) fn has_flags(&self) -> bool {
        self.separator.is_some()
    }

    /// Every word that may be written, for a message.
    pub(super) fn choices(&self) -> String {
        let none = self.separator.map(|_| "none");
        let words = none.into_iter().chain(self.words.iter().copied()).chain(self.all);
        words.collect::<Vec<_>>().join(", ")
    }

    fn every_flag(&self) -> u32 {
        u32::MAX >> (32 - self.words.len())
    }
}
