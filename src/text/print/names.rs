//! The names of values and blocks, chosen as MLIR chooses them.
//!
//! A region's own values are numbered before those of the regions inside it, and each of those
//! starts from where the outer one ended. In generic form, no number is used twice.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::op::Kind;
use super::output::Output;
use crate::ir::{Block, Handle, Module, Op, Region, Value};
use crate::text::parse::is_name_byte;
use crate::text::syntax::ResultNames;

/// What follows a value's `%`: the bytes where they fit, or else a place among the long names.
type Name = u64;
const LONG_NAME: Name = 0xff << 56;

/// The names that the values of a module have in its text.
#[derive(Clone, Debug, Default)]
pub struct ValueNames {
    values: Vec<Name>,
    long_names: IndexSet<Box<[u8]>, FxBuildHasher>,
    blocks: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

struct Numbering<'m> {
    module: &'m Module,
    names: ValueNames,
    kinds: &'m [Option<Kind<'m>>],
    next: Counters,
    /// The regions from the outermost to the current one.
    open: Vec<Region>,
    /// For each word, where it was last given out, as a place in `open` and the region then there.
    taken: FxHashMap<Name, (usize, Region)>,
    word: String,
    buffer: Output,
}

/// The digits of `number`, if there are at most eight.
#[inline]
fn digits(mut number: u32) -> Option<Name> {
    let mut name = Name::from(number % 10) | 0x30;
    while number >= 10 {
        number /= 10;
        name = name.checked_mul(256)? | Name::from(number % 10) | 0x30;
    }
    Some(name)
}

impl ValueNames {
    /// Names every value of `module`.
    pub fn new(module: &Module) -> Self {
        let is_generic = module.verify().is_err();
        Self::number(module, &Kind::table(module, is_generic), is_generic)
    }

    /// The name of `value`, such as `%3`, `%arg0` or `%0#1`.
    pub fn get(&self, value: Value) -> String {
        let mut text = Output::default();
        self.write(&mut text, value);
        String::from_utf8_lossy(&text).into()
    }

    pub(super) fn number(module: &Module, kinds: &[Option<Kind<'_>>], is_generic: bool) -> Self {
        let (values, blocks) =
            (vec![0; Value::slot_count(module)], vec![0; Block::slot_count(module)]);
        let mut numbering = Numbering {
            module,
            names: Self { values, blocks, long_names: IndexSet::default() },
            kinds,
            next: Counters::default(),
            open: Vec::new(),
            taken: FxHashMap::default(),
            word: String::new(),
            buffer: Output::default(),
        };
        let mut pending = vec![(module.root().region(module, 0), 0, Counters::default())];
        let mut inner = Vec::new();
        while let Some((region, depth, counters)) = pending.pop() {
            numbering.open.truncate(depth);
            numbering.open.push(region);
            if !is_generic {
                numbering.next = counters;
            }
            numbering.region(region, &mut inner);
            pending.extend(inner.drain(..).map(|region| (region, depth + 1, numbering.next)));
        }
        numbering.names
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut Output, value: Value) {
        let name = self.values.get(value.slot()).copied().unwrap_or(0);
        if let Some(shifted) = name.checked_mul(256) {
            let text = shifted | Name::from(b'%');
            return out.push_block(&text.to_le_bytes(), text.ilog2() as usize / 8 + 1);
        }
        out.push(b'%');
        self.write_name(out, name);
    }

    #[inline(never)]
    fn write_name(&self, out: &mut Output, name: Name) {
        if name >= LONG_NAME {
            return out.extend_from_slice(&self.long_names[(name - LONG_NAME) as usize]);
        }
        out.push_block(&name.to_le_bytes(), 8 - name.leading_zeros() as usize / 8);
    }

    pub(super) fn block(&self, block: Block) -> u32 {
        self.blocks[block.slot()]
    }

    fn intern(&mut self, text: &[u8]) -> Name {
        if text.len() <= 8 {
            return text.iter().rev().fold(0, |name, &byte| name << 8 | Name::from(byte));
        }
        let known = self.long_names.get_index_of(text);
        LONG_NAME + known.unwrap_or_else(|| self.long_names.insert_full(text.into()).0) as Name
    }
}

impl Numbering<'_> {
    fn region(&mut self, region: Region, inner: &mut Vec<Region>) {
        let module = self.module;
        for (block, number) in region.blocks(module).zip(0..) {
            self.names.blocks[block.slot()] = number;
            for argument in block.arguments(module) {
                self.names.values[argument.slot()] = self.numbered(number == 0);
            }
            for op in block.ops(module) {
                self.results(op);
                for &region in op.regions(module) {
                    inner.push(region);
                }
            }
        }
    }

    #[inline]
    fn numbered(&mut self, is_argument: bool) -> Name {
        let counter = if is_argument { &mut self.next.argument } else { &mut self.next.value };
        let number = std::mem::replace(counter, *counter + 1);
        let prefixed =
            |name: Name| Some(name.checked_mul(1 << 24)? | Name::from_le_bytes(*b"arg\0\0\0\0\0"));
        let short = if is_argument { digits(number).and_then(prefixed) } else { digits(number) };
        short.unwrap_or_else(|| {
            let prefix = if is_argument { "arg" } else { "" };
            self.names.intern(format!("{prefix}{number}").as_bytes())
        })
    }

    #[inline]
    fn results(&mut self, op: Op) {
        let mut results = op.results(self.module);
        if results.is_empty() {
            return;
        }
        let kind = self.kinds.get(op.op_name(self.module).index()).and_then(Option::as_ref);
        self.word.clear();
        match kind.map(|kind| kind.syntax.result_names) {
            Some(ResultNames::Computed(name)) => name(self.module, op, &mut self.word),
            Some(ResultNames::Fixed(words)) => {
                for word in words.iter().take(results.len()) {
                    if !self.word.is_empty() {
                        self.names.values[results[0].slot()] = self.unique_word();
                        results = &results[1..];
                    }
                    (*word).clone_into(&mut self.word);
                }
            }
            None => {}
        }
        let name = if self.word.is_empty() { self.numbered(false) } else { self.unique_word() };
        if let [result] = results {
            self.names.values[result.slot()] = name;
            return;
        }
        for (result, index) in results.iter().zip(0..) {
            self.buffer.truncate(0);
            self.names.write_name(&mut self.buffer, name);
            self.buffer.push(b'#');
            self.buffer.push_decimal(index);
            self.names.values[result.slot()] = self.names.intern(&self.buffer);
        }
    }

    /// `word`, made a valid name that no visible value has.
    fn unique_word(&mut self) -> Name {
        let (word, text) = (self.word.as_bytes(), &mut self.buffer);
        text.truncate(0);
        let is_numbered = |text: &[u8]| text.first().is_some_and(u8::is_ascii_digit);
        if is_numbered(word.strip_prefix(b"arg").unwrap_or(word)) {
            text.push(b'_');
        }
        text.extend(word.iter().map(|&byte| if is_name_byte(byte) { byte } else { b'_' }));
        let (stem, here) = (text.len(), (self.open.len() - 1, self.open[self.open.len() - 1]));
        loop {
            let name = self.names.intern(text);
            let is_visible =
                |&(depth, region): &(usize, Region)| self.open.get(depth) == Some(&region);
            if !self.taken.get(&name).is_some_and(is_visible) {
                self.taken.insert(name, here);
                return name;
            }
            text.truncate(stem);
            text.push(b'_');
            text.push_decimal(self.next.conflict.into());
            self.next.conflict += 1;
        }
    }
}
