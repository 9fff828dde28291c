//! Adds yields to a loop of a generated program, and compares the outcome with a model.
//!
//! The model carries each new value in a memory cell instead of an iter_arg, and finds the uses to
//! rewire by a plain walk, so it shares no logic with the transformation. Both programs print the
//! new values after the loop, and each must refine the other.

use arbitrary::Unstructured;
use loopwright::ir::{Dominance, Module, Op, Type, Value};
use loopwright::scf::{self, ForOp, InitUses, NewYieldsError, OldResults};
use loopwright::{Builder, Rewriter, arith, memref, vector};

use super::invariants::{assert_consistent, fingerprint, values};
use super::{below, pick, refines};

/// What a run got to see.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// The comparison with the model was conclusive.
    pub compared: bool,
    /// Rewiring changed what the program computes, and the model agreed.
    pub rewiring_mattered: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Rewire,
    Keep,
    Nest(InitUses),
    Clone,
}

/// Where a callback gets a value from.
#[derive(Clone, Copy)]
enum Source {
    NewArgument(usize),
    /// An init, an old block argument, or anything else that the yield can see.
    Existing(Value),
}

struct Case {
    variant: Variant,
    nest: Vec<ForOp>,
    inits: Vec<Value>,
    /// For each init, the values whose sum is yielded.
    yields: Vec<Vec<Source>>,
}

/// Takes its choices from the first bytes, and its program from the rest.
pub fn run(bytes: &[u8]) -> Outcome {
    let (choices, program) = bytes.split_at(bytes.len().min(48));
    check(&loopwright::generate::from_bytes(program), choices)
}

/// Checks one call on `original`, chosen by `choices`.
pub fn check(original: &Module, choices: &[u8]) -> Outcome {
    let choices = &mut Unstructured::new(choices);
    let Some(case) = Case::choose(original, choices) else { return Outcome::default() };
    case.check_failure(original, choices);

    let mut transformed = original.clone();
    let new = case.transform(&mut Rewriter::new(&mut transformed));
    transformed.verify().expect("the result verifies");
    assert_consistent(&transformed);
    let text = transformed.to_string();
    assert_eq!(loopwright::parse(&text).expect("the result parses").to_string(), text);

    let rewiring_mattered = refines(original, &transformed) == Some(false);
    assert!(case.rewires() || !rewiring_mattered, "the old results changed:\n{original}\n{text}");

    let rewriter = &mut Rewriter::new(&mut transformed);
    let new_results = new.results(rewriter)[case.nest[0].results(original).len()..].to_vec();
    let b = &mut rewriter.after(new);
    new_results.into_iter().for_each(|result| _ = vector::print(b, result));

    let model = case.model(original);
    let verdicts = [refines(&model, &transformed), refines(&transformed, &model)];
    assert!(!verdicts.contains(&Some(false)), "the model disagrees:\n{model}\n{transformed}");
    let compared = verdicts[0].is_some();
    Outcome { compared, rewiring_mattered: compared && rewiring_mattered }
}

/// The scalars that `op` may use.
fn visible_at(module: &Module, op: Op) -> Vec<Value> {
    let mut dominance = Dominance::default();
    let is_scalar = |ty: Type| ty.bit_width(module).is_some();
    let mut visible = values(module);
    visible.retain(|&v| is_scalar(v.ty(module)) && dominance.value_dominates(module, v, op));
    visible
}

impl Case {
    fn choose(module: &Module, choices: &mut Unstructured<'_>) -> Option<Self> {
        use Variant::*;
        let variants = [Rewire, Rewire, Keep, Nest(InitUses::Rewire), Nest(InitUses::Keep), Clone];
        let variant = pick(choices, &variants)?;
        let mut nest = vec![pick(choices, &module.find::<ForOp>().collect::<Vec<_>>())?];
        while let (Nest(_), Some(last)) = (variant, nest.last()) {
            let inner = last.body(module).ops(module).filter_map(|op| op.downcast(module));
            let Some(inner) = pick(choices, &inner.collect::<Vec<ForOp>>()) else { break };
            nest.push(inner);
        }

        // Mostly inits that the loop reads already, since those are the ones to be rewired.
        let visible = visible_at(module, *nest[0]);
        let mut read: Vec<Value> =
            nest[0].walk(module).flat_map(|op| op.operands(module)).copied().collect();
        read.retain(|value| visible.contains(value));
        let mut inits = Vec::new();
        for _ in 0..(1 + below(choices, 4)) % 4 {
            let pool = [&read, &read, &visible, &inits][below(choices, 4)];
            inits.extend(pick(choices, pool));
        }

        let innermost = nest[nest.len() - 1];
        let mut sources: Vec<(Source, Value)> = Vec::new();
        let favourites = inits.iter().chain(innermost.body(module).arguments(module)).copied();
        let existing = favourites
            .chain(visible_at(module, *innermost.yield_op(module)).into_iter().rev().take(12));
        sources.extend(existing.map(|value| (Source::Existing(value), value)));
        if variant != Clone {
            sources.extend(
                inits.iter().enumerate().map(|(at, &init)| (Source::NewArgument(at), init)),
            );
        }
        let yields = inits.iter().map(|init| {
            let fitting = sources.iter().filter(|(_, like)| like.ty(module) == init.ty(module));
            let fitting: Vec<Source> = fitting.map(|&(source, _)| source).collect();
            let terms = if variant == Clone { 1 } else { 1 + below(choices, 3) };
            (0..terms).filter_map(|_| pick(choices, &fitting)).collect()
        });
        Some(Self { variant, nest, yields: yields.collect(), inits })
    }

    fn rewires(&self) -> bool {
        !matches!(self.variant, Variant::Keep | Variant::Nest(InitUses::Keep))
    }

    fn build_yields(&self, b: &mut Builder<'_>, arguments: &[Value]) -> Vec<Value> {
        let sum = |terms: &Vec<Source>| {
            let terms = terms.iter().map(|&source| match source {
                Source::NewArgument(at) => arguments[at],
                Source::Existing(value) => value,
            });
            let add = |x: Value, y| match x.ty(b).float_kind(b) {
                Some(_) => arith::addf(b, x, y),
                None => arith::addi(b, x, y),
            };
            terms.reduce(add).expect("an init fits itself")
        };
        self.yields.iter().map(sum).collect()
    }

    /// Applies the variant, checks the shape that it leaves, and returns the outermost new loop.
    fn transform(&self, rewriter: &mut Rewriter<'_>) -> ForOp {
        let (old, inits, before) = (self.nest[0], &self.inits[..], rewriter.clone());
        let callback =
            |b: &mut scf::YieldBuilder<'_>, args: &[Value]| Ok(self.build_yields(b, args));
        let new = match self.variant {
            Variant::Rewire => scf::replace_loop_with_new_yields(rewriter, old, inits, callback),
            Variant::Keep => scf::replace_loop_keeping_init_uses(rewriter, old, inits, callback),
            Variant::Nest(uses) => {
                scf::replace_nest_with_new_yields(rewriter, &self.nest, inits, uses, callback)
                    .map(|new| new[0])
            }
            Variant::Clone => {
                let yields = self.build_yields(&mut rewriter.before(old), &[]);
                scf::clone_with_new_yields(rewriter, old, inits, &yields, OldResults::Replace)
            }
        };
        let new = new.expect("a valid call succeeds");

        assert_eq!(new.next(rewriter), Some(*old));
        assert_eq!(new.bounds(rewriter), old.bounds(&before));
        assert_eq!(new.inits(rewriter), [old.inits(&before), inits].concat());
        assert_eq!(new.location(rewriter), old.location(&before));
        assert!(before.ops().all(|op| rewriter.contains(op)), "nothing is erased");
        assert!(self.nest.iter().all(|old| !old.is_used(rewriter)), "the old loops are dead");
        if self.variant == Variant::Clone {
            assert!(old.walk(rewriter).eq(old.walk(&before)), "the old loop is whole");
            rewriter.erase(old).expect("nothing uses the old loop");
            return new;
        }
        assert!(old.body(&before).walk(&before).all(|op| new.is_proper_ancestor(rewriter, op)));
        for old in &self.nest {
            assert_eq!(old.body(rewriter).ops(rewriter).count(), 1, "the old loop is a no-op");
            assert_eq!(old.yielded(rewriter), old.iter_args(rewriter));
        }
        new
    }

    /// Makes the call go wrong after the callback has edited, and checks that no trace remains.
    fn check_failure(&self, original: &Module, choices: &mut Unstructured<'_>) {
        let mut module = original.clone();
        let (fault, inits) = (below(choices, 4), &self.inits);
        let rewriter = &mut Rewriter::new(&mut module);
        let outcome = scf::replace_nest_with_new_yields(
            rewriter,
            &self.nest,
            inits,
            InitUses::Rewire,
            |b, args| {
                let (mut yields, new_loop) = (self.build_yields(b, args), b.new_loop());
                let odd = b.int_type(77);
                match (fault, yields.last_mut()) {
                    (0, _) => return Err("refused".into()),
                    (1, Some(last)) => *last = arith::constant_int(b, odd, 0),
                    (2, Some(last)) => {
                        *last = *new_loop.results(b).last().expect("a result for each init")
                    }
                    _ => yields.push(arith::constant_index(b, 0)),
                }
                Ok(yields)
            },
        );
        match (fault, outcome.expect_err("the call fails")) {
            (0, NewYieldsError::Callback(_))
            | (1, NewYieldsError::WrongType { .. })
            | (2, NewYieldsError::YieldDoesNotDominate { .. }) => {}
            (_, NewYieldsError::WrongCount { .. }) if fault == 3 || inits.is_empty() => {}
            (_, error) => panic!("fault {fault} gave: {error}"),
        }
        assert_eq!(fingerprint(&module), fingerprint(original));
        assert_consistent(&module);
    }

    fn model(&self, original: &Module) -> Module {
        let mut module = original.clone();
        let rewriter = &mut Rewriter::new(&mut module);
        let b = &mut rewriter.before(self.nest[0]);
        let cells = self.inits.iter().map(|&init| {
            let ty = init.ty(b);
            let ty = b.memref_type(&[], ty);
            let cell = memref::alloc(b, ty, &[]);
            memref::store(b, init, cell, &[]);
            cell
        });
        let cells: Vec<Value> = cells.collect();
        let load_all = |b: &mut Builder<'_>| -> Vec<Value> {
            cells.iter().map(|&cell| memref::load(b, cell, &[])).collect()
        };

        for (level, op) in self.nest.iter().rev().enumerate() {
            let (body, terminator) = (op.body(rewriter), op.yield_op(rewriter));
            let current = load_all(&mut rewriter.at_start(body));
            if level == 0 {
                let b = &mut rewriter.before(terminator);
                for (value, &cell) in self.build_yields(b, &current).into_iter().zip(&cells) {
                    memref::store(b, value, cell, &[]);
                }
            }
            for user in body.walk(rewriter).filter(|_| self.rewires()).collect::<Vec<_>>() {
                let rewired = user.operands(rewriter).iter().map(|operand| {
                    self.inits
                        .iter()
                        .position(|init| init == operand)
                        .map_or(*operand, |at| current[at])
                });
                let rewired: Vec<Value> = rewired.collect();
                rewriter.set_operands(user, &rewired).expect("the operands are live");
            }
        }

        let b = &mut rewriter.after(self.nest[0]);
        load_all(b).into_iter().for_each(|value| _ = vector::print(b, value));
        module
    }
}
