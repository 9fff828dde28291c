//! The verifier: the rules for all ops here, and each op's own rules through its definition.
//!
//! Every later stage may assume what is checked here, and need not test it again.

use rustc_hash::FxHashSet;

use super::arena::NONE;
use super::{
    Attribute, Block, Dominance, Location, Module, Op, OpDefinition, SymbolTables, Traits, Value,
    Verdict,
};

const NOT_DOMINATED: &str = "does not dominate this use";

/// An op that breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerifyError {
    /// The op.
    pub op: Op,
    /// The op's location.
    pub location: Location,
    /// What is wrong, starting with the op's name.
    pub message: String,
}

impl VerifyError {
    fn blame(module: &Module, op: Op) -> impl Fn(String) -> Self {
        move |fault| {
            let message = format!("'{}' op {fault}", op.name(module));
            Self { op, location: op.location(module), message }
        }
    }
}

impl Op {
    /// Checks this op, the ops in it and the ops around it, which is what a transformation of it
    /// relies on. Unlike [`Module::verify`], it looks at no other op, and so at no symbol.
    pub fn verify(self, module: &Module) -> Result<(), VerifyError> {
        let around: Vec<Op> = self.ancestors(module).skip(1).collect();
        let mut dominance = Dominance::default();
        around.into_iter().rev().chain(self.walk(module)).try_for_each(|op| {
            let mut operands = op.operands(module).iter();
            match operands.position(|&operand| !dominance.value_dominates(module, operand, op)) {
                Some(index) => Err(format!("operand #{index} {NOT_DOMINATED}")),
                None => verify_op(module, op, op.definition(module)),
            }
            .map_err(VerifyError::blame(module, op))
        })
    }
}

impl Module {
    /// Checks that the module is valid, and returns the first fault if it is not.
    pub fn verify(&self) -> Result<(), VerifyError> {
        let blame = |op| VerifyError::blame(self, op);
        let mut scopes = Scopes::new(self);
        let mut symbol_users = Vec::new();
        for op in self.ops() {
            scopes.enter(self, op).map_err(blame(op))?;
            let definition = op.definition(self);
            verify_op(self, op, definition).map_err(blame(op))?;
            if let Some(OpDefinition { verify_symbols: Some(hook), .. }) = definition {
                symbol_users.push((op, hook));
            }
            if definition.is_some_and(|definition| definition.has_traits(Traits::SYMBOL_TABLE))
                && let Some((twin, name)) = redefined_symbol(self, op)
            {
                return Err(blame(twin)(format!("redefines the symbol '{name}'")));
            }
        }
        let mut tables = SymbolTables::default();
        symbol_users
            .into_iter()
            .try_for_each(|(op, hook)| hook(self, op, &mut tables).map_err(blame(op)))
    }
}

/// The regions around the op that a pre-order walk has reached, for dominance in constant time.
struct Scopes {
    /// Outermost first.
    open: Vec<Scope>,
    /// For each region, the place in `open` that it has or once had.
    depths: Vec<u32>,
    dominance: Dominance,
}

struct Scope {
    region: u32,
    /// The op directly in the region that is, or holds, the current one.
    op: Op,
    /// The depth of the outermost region whose values are visible here.
    visible_from: u32,
}

impl Scopes {
    fn new(module: &Module) -> Self {
        let depths = vec![NONE; module.regions.len()];
        Self { open: Vec::new(), depths, dominance: Dominance::default() }
    }

    /// Steps to `op`, and checks that it may use its operands.
    #[inline]
    fn enter(&mut self, module: &Module, op: Op) -> Verdict {
        let node = op.data(module);
        if node.block == NONE {
            return Ok(());
        }
        let region = module.blocks[node.block].region;
        match self.depths[region as usize] {
            NONE => self.open_region(module, region, op),
            depth => {
                self.open.truncate(depth as usize + 1);
                self.open[depth as usize].op = op;
            }
        }
        for (index, &operand) in op.operands(module).iter().enumerate() {
            if let Err(fault) = self.check_use(module, operand, op) {
                return Err(format!("operand #{index} {fault}"));
            }
        }
        Ok(())
    }

    fn open_region(&mut self, module: &Module, region: u32, op: Op) {
        let holder = Op::at(module, module.regions[region].op);
        let depth =
            holder.parent_region(module).map_or(0, |outer| self.depths[outer.0.slot as usize] + 1);
        self.open.truncate(depth as usize);
        let isolated = holder.has_traits(module, Traits::ISOLATED_FROM_ABOVE);
        let outer = self.open.last().filter(|_| !isolated);
        let visible_from = outer.map_or(depth, |outer| outer.visible_from);
        self.open.push(Scope { region, op, visible_from });
        self.depths[region as usize] = depth;
    }

    #[inline]
    fn check_use(&mut self, module: &Module, value: Value, op: Op) -> Result<(), &'static str> {
        let data = value.data(module);
        if module.follows(data, op) {
            return Ok(());
        }
        let region = module.blocks[module.home_of(data)].region;
        let depth = self.depths[region as usize];
        let scope = self.open.get(depth as usize).filter(|scope| scope.region == region);
        let user = scope.ok_or(NOT_DOMINATED)?.op;
        if self.open.last().is_some_and(|innermost| depth < innermost.visible_from) {
            return Err("is defined outside a region that is isolated from above");
        }
        if module.follows(data, user) || self.dominance.reaches(module, value, user) {
            Ok(())
        } else {
            Err(NOT_DOMINATED)
        }
    }
}

#[inline(always)]
fn verify_op(module: &Module, op: Op, definition: Option<&OpDefinition>) -> Verdict {
    let traits = definition.map_or(Traits::OPAQUE, |definition| definition.traits);
    let successors = op.successors(module);
    if (traits.contains(Traits::TERMINATOR) || !successors.is_empty()) && op.next(module).is_some()
    {
        return Err("must be the last op of its block".into());
    }
    for successor in successors {
        if Some(successor.parent_region(module)) != op.parent_region(module) {
            return Err("branches to a block of another region".into());
        }
        if successor.is_entry(module) {
            return Err("branches to an entry block".into());
        }
    }
    for (index, region) in op.regions(module).iter().enumerate() {
        match region.single_block(module) {
            Some(_) if traits.intersects(Traits::NO_TERMINATOR | Traits::OPAQUE) => {}
            None if traits.contains(Traits::SINGLE_BLOCK) && !region.is_empty(module) => {
                return Err(format!("region #{index} may have only one block"));
            }
            _ if region.blocks(module).all(|block| is_terminated(module, block)) => {}
            _ => return Err(format!("region #{index} has a block without a terminator")),
        }
    }
    let Some(definition) = definition else { return Ok(()) };
    verify_counts(module, op, definition)?;
    if !traits.contains(Traits::OPAQUE) {
        verify_properties(module, op, definition)?;
    }
    definition.verify.as_ref().map_or(Ok(()), |hook| hook(module, op))
}

fn is_terminated(module: &Module, block: Block) -> bool {
    let last = block.last_op(module);
    last.is_some_and(|op| op.has_traits(module, Traits::TERMINATOR) || op.is_opaque(module))
}

#[inline]
fn verify_counts(module: &Module, op: Op, definition: &OpDefinition) -> Verdict {
    let contents = op.contents(module);
    let lists = [contents.operands, contents.results, op.data(module).regions, contents.successors];
    let fits = |part: usize| {
        let (least, most) = definition.counts[part];
        (least <= lists[part].len) & (lists[part].len <= most)
    };
    if fits(0) & fits(1) & fits(2) & fits(3) {
        return Ok(());
    }
    let part = (0..4).take_while(|&part| fits(part)).count();
    let expected = match definition.counts[part] {
        (least, most) if least == most => least.to_string(),
        (least, u32::MAX) => format!("at least {least}"),
        (least, most) => format!("{least} to {most}"),
    };
    let noun = ["operand", "result", "region", "successor"][part];
    Err(format!("expects {expected} {noun}(s), but has {}", lists[part].len))
}

#[inline]
fn verify_properties(module: &Module, op: Op, definition: &OpDefinition) -> Verdict {
    if op.properties(module) == Attribute::EMPTY && definition.required_properties == 0 {
        return Ok(());
    }
    let Some(entries) = op.properties(module).as_dictionary(module) else {
        return Err("expects a dictionary of properties".into());
    };
    let mut required = 0;
    for &(name, value) in entries {
        let name = name.as_str(module);
        match definition.properties.iter().find(|property| property.name == name) {
            Some(property) if (property.accepts)(module, value) => {
                required += usize::from(property.required);
            }
            Some(_) => return Err(format!("has an invalid value for the attribute '{name}'")),
            None => return Err(format!("has no property '{name}'")),
        }
    }
    let mut all_required = definition.properties.iter().filter(|property| property.required);
    if required < definition.required_properties
        && let Some(missing) = all_required.find(|p| op.property(module, p.name).is_none())
    {
        return Err(format!("requires the attribute '{}'", missing.name));
    }
    let Some(count) = definition.operand_segments else { return Ok(()) };
    let sizes = op.property(module, "operandSegmentSizes").and_then(|s| s.as_dense_array(module));
    let fits = sizes.is_some_and(|sizes| {
        sizes.len() == count
            && sizes.iter().all(|&size| size >= 0)
            && sizes.iter().sum::<i64>() == op.operands(module).len() as i64
    });
    let fault =
        || format!("expects 'operandSegmentSizes' to divide its operands into {count} groups");
    if fits { Ok(()) } else { Err(fault()) }
}

/// The first op in `table` whose symbol name an earlier op has, with that name.
fn redefined_symbol(module: &Module, table: Op) -> Option<(Op, &str)> {
    let mut names = FxHashSet::default();
    let ops = table.regions(module).first()?.entry(module)?.ops(module);
    ops.filter_map(|op| Some((op, op.symbol_name(module)?))).find(|&(_, name)| !names.insert(name))
}
