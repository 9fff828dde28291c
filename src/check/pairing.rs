//! Which functions and globals of two modules belong together.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::explain::op_at;
use super::input::Parameter;
use super::{FunctionReport, Options, Remedy, SetupError, Side};
use crate::interp::{Fingerprints, Global, Meaning, hash};
use crate::ir::{AttributeKind, Block, Module, Op, Traits, Type, Value};

const TOP_LEVEL: &str = "<top level>";

/// Two functions that take the same inputs. Arrays of two hold the first module's part, then the
/// second's.
pub(super) struct Pair {
    pub(super) names: [String; 2],
    pub(super) ops: [Op; 2],
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<Type>,
}

/// A global of the first module that can change, and its namesake.
pub(super) struct GlobalPair {
    pub(super) name: String,
    pub(super) before: Op,
    pub(super) after: Option<Op>,
}

pub(super) struct Pairing {
    pub(super) entries: Vec<Result<Pair, FunctionReport>>,
    pub(super) globals: Globals,
    /// For each of the user's entries, the first side that lacks it.
    lacking: Vec<Option<Side>>,
    /// Why one of the user's arguments did not fit a function.
    misfit: Option<String>,
}

/// The pairs of globals, and for each side the place among them of each op.
#[derive(Default)]
pub(super) struct Globals {
    pub(super) pairs: Vec<GlobalPair>,
    pub(super) places: [FxHashMap<Op, usize>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Function,
    /// A module with ops that do something.
    Script,
    /// An unknown op that defines a symbol and holds code.
    Foreign,
    Global,
}

type Symbols = IndexMap<String, (Sort, Op), FxBuildHasher>;

pub(super) fn pair(modules: [&Module; 2], options: &Options) -> Pairing {
    let symbols = modules.map(symbols);
    let mut pairer = Pairer { modules, options, fingerprints: Default::default(), misfit: None };
    let (mut entries, mut lacking) = (Vec::new(), Vec::new());
    for entry in &options.entries {
        let find = |symbols: &Symbols, name: &str| {
            let found = symbols.get_key_value(name).or(symbols.get_key_value(&format!("@{name}")));
            found
                .map(|(name, &it)| (name.clone(), it))
                .filter(|(_, (sort, _))| *sort != Sort::Global)
        };
        lacking.push(match (find(&symbols[0], &entry.before), find(&symbols[1], &entry.after)) {
            (Some(before), Some(after)) => {
                entries.push(pairer.pair([&before.0, &after.0], [before.1, after.1]));
                None
            }
            (Some((name, _)), None) => {
                entries.push(Err(gone(&name)));
                Some(Side::After)
            }
            (None, _) => Some(Side::Before),
        });
    }
    if options.entries.is_empty() {
        entries = pairer.pair_by_name(&symbols);
    }
    let globals = pair_globals(modules[0], &symbols);
    Pairing { entries, globals, lacking, misfit: pairer.misfit }
}

/// Refuses an entry or an argument that fits none of the `parts`.
pub(super) fn validate(parts: &[Pairing], options: &Options) -> Result<(), SetupError> {
    for (place, entry) in options.entries.iter().enumerate() {
        let sides: Option<Vec<_>> = parts.iter().map(|part| part.lacking[place]).collect();
        let Some(sides) = sides else { continue };
        let (side, name) = match sides.contains(&Side::After) {
            true => (Side::After, entry.after.clone()),
            false => (Side::Before, entry.before.clone()),
        };
        return Err(SetupError::NoSuchEntry { side, name });
    }
    let pairs = parts.iter().flat_map(|part| &part.entries).flatten();
    let refusal = match pairs.map(|pair| pair.parameters.len()).max() {
        None => parts.iter().find_map(|part| part.misfit.clone()),
        Some(most) => options.arguments.range(most..).next().map(|(position, _)| {
            format!("no function has an argument {position}; they count from 0")
        }),
    };
    refusal.map(SetupError::Argument).map_or(Ok(()), Err)
}

fn gone(name: &str) -> FunctionReport {
    let reason = "the second module has no function of this name with a body";
    FunctionReport::unchecked(name, reason.to_owned())
}

fn pair_globals(module: &Module, [before, after]: &[Symbols; 2]) -> Globals {
    let mut globals = Globals::default();
    for (name, &(_, op)) in before {
        if Global::of(module, op).is_some_and(|global| !global.is_constant) {
            let after = after.get(name).filter(|(sort, _)| *sort == Sort::Global).map(|it| it.1);
            if after.is_some() || is_public(module, op) {
                globals.places[0].insert(op, globals.pairs.len());
                globals.places[1].extend(after.map(|op| (op, globals.pairs.len())));
                globals.pairs.push(GlobalPair { name: name.clone(), before: op, after });
            }
        }
    }
    globals
}

fn is_public(module: &Module, op: Op) -> bool {
    op.attribute(module, "sym_visibility").is_none_or(|it| it.as_str(module) == Some("public"))
}

pub(super) fn blocks(module: &Module, op: Op) -> impl Iterator<Item = Block> {
    op.regions(module).iter().flat_map(|region| region.blocks(module))
}

fn children(module: &Module, op: Op) -> impl Iterator<Item = Op> {
    blocks(module, op).flat_map(|block| block.ops(module))
}

/// Whether `op` holds ops that do something, and not only definitions.
fn holds_code(module: &Module, op: Op) -> bool {
    children(module, op).any(|child| {
        let is_idle = child.regions(module).is_empty()
            && child.has_traits(module, Traits::NO_EFFECT)
            && child.next(module).is_some();
        let is_end = op.is_opaque(module)
            && child.next(module).is_none()
            && (child.operands(module).is_empty() && child.regions(module).is_empty());
        !(is_idle || is_end || defines(module, child))
    })
}

/// Whether `op` only defines something, so that its code does not run when it is passed.
pub(super) fn defines(module: &Module, op: Op) -> bool {
    op.has_traits(module, Traits::SYMBOL_TABLE) || Meaning::is_definition(module, op)
}

/// What a module defines, by its path. Modules without names are numbered.
fn symbols(module: &Module) -> Symbols {
    let mut symbols = Symbols::default();
    let mut tables = vec![(String::new(), module.root())];
    while let Some((prefix, table)) = tables.pop() {
        if table.has_traits(module, Traits::SYMBOL_TABLE) && holds_code(module, table) {
            symbols.insert(format!("{prefix}{TOP_LEVEL}"), (Sort::Script, table));
        }
        let (mut unnamed, outer) = (0.., tables.len());
        for op in children(module, table).filter(|&op| defines(module, op)) {
            let path = match op.symbol_name(module) {
                Some(name) => [&prefix, "@", name].concat(),
                None => format!("{prefix}#{}", unnamed.next().unwrap_or(0)),
            };
            let is_unknown = op.is_opaque(module) && op.hook::<Meaning>(module).is_none();
            let sort = match op.attribute(module, "function_type") {
                _ if Global::of(module, op).is_some() => Sort::Global,
                _ if children(module, op).next().is_none() => continue,
                Some(_) if !is_unknown => Sort::Function,
                Some(_) => Sort::Foreign,
                None if !op.has_traits(module, Traits::SYMBOL_TABLE) && holds_code(module, op) => {
                    Sort::Foreign
                }
                None => {
                    tables.push((path + "::", op));
                    continue;
                }
            };
            symbols.insert(path, (sort, op));
        }
        tables[outer..].reverse();
    }
    symbols
}

/// The last names of the symbols that unknown ops refer to. No run enters those functions.
fn named_by_unknown_ops(module: &Module) -> FxHashSet<&str> {
    let unknown = module.ops().filter(|op| op.is_opaque(module));
    let dictionaries = unknown.flat_map(|op| [op.properties(module), op.attributes(module)]);
    let entries = dictionaries.filter_map(|it| it.as_dictionary(module)).flatten();
    let names = entries.filter_map(|(_, value)| match value.kind(module) {
        AttributeKind::SymbolRef(path) => Some(path.last()?.as_str(module)),
        _ => None,
    });
    names.collect()
}

struct Pairer<'a> {
    modules: [&'a Module; 2],
    options: &'a Options,
    fingerprints: [Fingerprints; 2],
    misfit: Option<String>,
}

impl Pairer<'_> {
    fn pair_by_name(
        &mut self,
        [before, after]: &[Symbols; 2],
    ) -> Vec<Result<Pair, FunctionReport>> {
        let module = self.modules[0];
        let runs = |sort| matches!(sort, Sort::Function | Sort::Script);
        let has_public = before.values().any(|&(sort, op)| runs(sort) && is_public(module, op));
        let mut named = None;
        let mut entries = Vec::new();
        for (name, &(sort, op)) in before.iter().filter(|(_, (sort, _))| *sort != Sort::Global) {
            let mut other = after.get(name).copied().filter(|(sort, _)| *sort != Sort::Global);
            if name == TOP_LEVEL {
                other = Some((Sort::Script, self.modules[1].root()));
            }
            let is_named = || {
                let named = named.get_or_insert_with(|| named_by_unknown_ops(module));
                op.symbol_name(module).is_some_and(|name| named.contains(name))
            };
            let is_public = sort == Sort::Script || is_public(module, op);
            match other {
                Some((_, other)) if sort == Sort::Foreign && self.are_equal([op, other]) => {}
                Some(other) if is_public || !has_public || { is_named }() => {
                    entries.push(self.pair([name, name], [(sort, op), other]));
                }
                None if is_public => entries.push(Err(gone(name))),
                _ => {}
            }
        }
        if let (None, Some((name, &script))) =
            (before.get(TOP_LEVEL), after.get_key_value(TOP_LEVEL))
        {
            entries.push(self.pair([name, name], [(Sort::Script, module.root()), script]));
        }
        entries
    }

    fn pair(
        &mut self,
        names: [&String; 2],
        found: [(Sort, Op); 2],
    ) -> Result<Pair, FunctionReport> {
        let unchecked = |reason: String| FunctionReport::unchecked(names[0], reason);
        let modules = self.modules;
        if let Some(side) = found.iter().position(|(sort, _)| *sort == Sort::Foreign) {
            let op = op_at(modules[side], found[side].1);
            let objection = Remedy::LowerOrDeclare.of(format!("nothing says how to run {op}"));
            return Err(FunctionReport::unchecked(names[0], objection));
        }
        let ops = found.map(|(_, op)| op);
        let signatures = [0, 1].map(|side| signature(modules[side], ops[side]));
        let [(inputs, results), (new_inputs, new_results)] = &signatures;
        let changed = || {
            let show = |side: usize| {
                let ty = ops[side].attribute(modules[side], "function_type");
                ty.map_or("() -> ()".into(), |ty| ty.display(modules[side]).to_string())
            };
            unchecked(format!("the signature changed from {} to {}", show(0), show(1)))
        };
        if inputs.len() != new_inputs.len()
            || results.len() != new_results.len()
            || !results.iter().zip(*new_results).all(|(&old, &new)| self.same_type([old, new]))
        {
            return Err(changed());
        }
        let mut parameters = Vec::with_capacity(inputs.len());
        for (position, (old, new)) in inputs.iter().zip(*new_inputs).enumerate() {
            let types = [old.ty(modules[0]), new.ty(modules[1])];
            let is_reshaped = !self.same_type(types);
            let elements = [0, 1].map(|side| types[side].element_or_self(modules[side]));
            let parameter = Parameter::new(modules, ops[0], position, types, is_reshaped);
            parameters.push(parameter.filter(|_| self.same_type(elements)).ok_or_else(changed)?);
        }
        for (&position, argument) in self.options.arguments.range(..parameters.len()) {
            if !parameters[position].admits(argument, &parameters, &self.options.arguments) {
                let ty = parameters[position].types[0].display(modules[0]);
                let name = names[0];
                let misfit =
                    format!("'{argument}' does not fit argument {position} of {name}: {ty}");
                return Err(unchecked(self.misfit.insert(misfit).clone()));
            }
            parameters[position].given = argument.clone();
        }
        Ok(Pair { names: names.map(String::clone), ops, parameters, results: results.to_vec() })
    }

    fn same_type(&mut self, [old, new]: [Type; 2]) -> bool {
        let [before, after] = self.modules;
        match old.bit_width(before).is_some() {
            true => old.kind(before) == new.kind(after),
            false => self.fingerprints[0].ty(before, old) == self.fingerprints[1].ty(after, new),
        }
    }

    /// Whether two ops, and all that they hold, differ at most in their locations.
    fn are_equal(&mut self, ops: [Op; 2]) -> bool {
        let [before, after] = [0, 1]
            .map(|side| structure(self.modules[side], ops[side], &mut self.fingerprints[side]));
        before == after
    }
}

/// The arguments and the types of the results of a function or script.
fn signature(module: &Module, op: Op) -> (&[Value], &[Type]) {
    let ty = op.attribute(module, "function_type").and_then(|it| it.as_type(module));
    let results = ty.and_then(|ty| ty.as_function(module)).map_or(&[][..], |(_, results)| results);
    (blocks(module, op).next().map_or(&[], |entry| entry.arguments(module)), results)
}

/// A hash of `root` and all that it holds, in which values and blocks are numbered as they appear.
fn structure(module: &Module, root: Op, fingerprints: &mut Fingerprints) -> u64 {
    fn number<T: std::hash::Hash + Eq>(numbers: &mut FxHashMap<T, u64>, item: T) -> u64 {
        let next = numbers.len() as u64;
        *numbers.entry(item).or_insert(next)
    }
    let (mut values, mut labels) = Default::default();
    root.walk(module).fold(0, |sum, op| {
        let attributes = [op.properties(module), op.attributes(module)];
        let attributes = attributes.map(|it| fingerprints.attribute(module, it));
        let mut list = |list: &[Value]| -> Vec<_> {
            let describe =
                |&it: &Value| (number(&mut values, it), fingerprints.ty(module, it.ty(module)));
            list.iter().map(describe).collect()
        };
        let lists = [list(op.operands(module)), list(op.results(module))];
        let inner = blocks(module, op).map(|block| {
            let region = block.parent_region(module).position(module);
            (region, number(&mut labels, block), list(block.arguments(module)))
        });
        let inner: Vec<_> = inner.collect();
        let parent = op.parent_block(module);
        let linked = parent.iter().chain(op.successors(module));
        let linked: Vec<_> = linked.map(|&block| number(&mut labels, block)).collect();
        hash((sum, op.name(module), attributes, lists, inner, linked))
    })
}
