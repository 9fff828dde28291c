//! `scf.if`, `scf.index_switch` and `scf.execute_region`.

use super::for_loop::Carried;
use super::generator::Generator;
use crate::dialect::arith::{self, CmpIPredicate};
use crate::dialect::cf;
use crate::dialect::scf::{self, ExecuteRegionOp, IfOp, IndexSwitchOp};
use crate::ir::{InsertPoint, Op, Type, Types, Value, Values};

impl Generator<'_> {
    /// A branch that goes the same way in every trip of every loop, `invariant` times out of eight.
    pub(super) fn if_op(&mut self, invariant: u8) {
        let condition = if self.choices.odds(invariant) {
            self.invariant_condition()
        } else {
            self.condition()
        };
        let carried = self.carried(4);
        let types: Types = self.builder.types_of(&carried.values).collect();
        let has_else = !types.is_empty() || self.choices.odds(3);
        let op = IfOp::create(self.b(), condition, &types, has_else);
        self.arms(*op, 1 + usize::from(has_else), &carried);
    }

    fn invariant_condition(&mut self) -> Value {
        if self.choices.odds(3) {
            return self.invariant(Type::I1);
        }
        let (lhs, number) = (self.invariant(self.favourite), self.choices.between(0, 9));
        let predicate = self.choices.pick(CmpIPredicate::ALL);
        let compare = |this: &mut Self| {
            let rhs = this.number(this.favourite, number);
            arith::cmpi(this.b(), predicate, lhs, rhs)
        };
        if self.choices.odds(4) { compare(self) } else { self.hoisted(compare) }
    }

    pub(super) fn index_switch(&mut self) {
        // Selectors stay small, because MLIR's lowering compares their low 32 bits only.
        let selector = self.subscript(5, None);
        let first = self.choices.between(0, 2) as i64;
        let cases = &[first, first + 2, -1][..self.choices.below(4)];
        let carried = self.carried(4);
        let types: Types = self.builder.types_of(&carried.values).collect();
        let op = IndexSwitchOp::create(self.b(), selector, cases, &types);
        self.arms(*op, 1 + cases.len(), &carried);
    }

    fn arms(&mut self, op: Op, count: usize, carried: &Carried) {
        for arm in 0..count {
            self.region(op.body(&self.builder, arm), 1, |this| {
                this.statements();
                this.finish(carried, &carried.values);
            });
        }
        self.receive(carried, &Values::from_slice(op.results(&self.builder)));
    }

    /// A region of one block, or of three of which the middle one may be skipped.
    pub(super) fn execute_region(&mut self) {
        let ty = self.scalar_type();
        let op = ExecuteRegionOp::create(self.b(), &[ty]);
        let region = op.region(&self.builder, 0);
        self.region(op.body(&self.builder, 0), 1, |this| {
            this.freeze_tensors();
            this.statements();
            let mut result = this.digest(ty);
            if this.choices.odds(5) {
                let condition = this.condition();
                let [middle, last] =
                    [&[][..], &[ty]].map(|types: &[Type]| this.builder.append_block(region, types));
                cf::cond_br(this.b(), condition, (middle, &[]), (last, &[result]));
                this.region(middle, 1, |this| {
                    let changed = this.accumulate(result);
                    cf::br(this.b(), last, &[changed]);
                });
                this.builder.set_insertion_point(InsertPoint::End(last));
                result = last.argument(&this.builder, 0);
            }
            scf::yield_values(this.b(), &[result]);
        });
        self.produce(&[op.result(&self.builder, 0)]);
    }
}
