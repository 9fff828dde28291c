//! Affine maps and sets.

use rustc_hash::FxHashMap;

use super::{Parsed, Parser};
use crate::ir::{AffineExpr, AffineMap, AffineOperator, Attribute, AttributeKind, IntegerSet};

type Variables<'a> = FxHashMap<&'a str, AffineExpr>;

impl<'a> Parser<'a> {
    pub(super) fn affine_map(&mut self) -> Parsed<Attribute> {
        let (mut map, variables) = self.variables()?;
        self.expect("->")?;
        map.results = self.list("(", ")", |parser| parser.sum(&variables))?;
        self.expect(">")?;
        Ok(self.module.affine_map_attr(map))
    }

    pub(super) fn integer_set(&mut self) -> Parsed<Attribute> {
        let (mut constraints, variables) = self.variables()?;
        self.expect(":")?;
        let mut all: Vec<_> = self.list("(", ")", |parser| {
            let (left, sign) = (parser.sum(&variables)?, parser.peek());
            if !(parser.eat(">") || parser.eat("<") || parser.eat("=")) {
                return Err(parser.expected("'>=', '<=' or '=='"));
            }
            parser.expect("=")?;
            let right = parser.sum(&variables)?;
            let difference = if sign == b'<' { right - left } else { left - right };
            parser.reach(difference.depth())?;
            Ok((difference, sign == b'='))
        })?;
        self.expect(">")?;
        if all.is_empty() {
            all.push((AffineExpr::Constant(0), true));
        }
        let equalities;
        (constraints.results, equalities) = all.into_iter().unzip();
        let set = Box::new(IntegerSet { constraints, equalities });
        Ok(self.module.intern_attribute(AttributeKind::IntegerSet(set)))
    }

    /// Reads `<(d0, d1)[s0]`.
    fn variables(&mut self) -> Parsed<(AffineMap, Variables<'a>)> {
        let mut variables = Variables::default();
        let mut declare = |parser: &mut Self, open, close, kind: fn(u32) -> AffineExpr| {
            let mut count = 0;
            parser.list::<_, ()>(open, close, |parser| {
                let (at, name) = (parser.cursor.at, parser.word()?);
                count += 1;
                match variables.insert(name, kind(count - 1)) {
                    Some(_) => Err(parser.error_at(at, format!("'{name}' is declared twice"))),
                    None => Ok(()),
                }
            })?;
            Ok(count)
        };
        self.expect("<")?;
        let dims = declare(self, "(", ")", AffineExpr::Dim)?;
        let symbols = if self.at("[") { declare(self, "[", "]", AffineExpr::Symbol)? } else { 0 };
        Ok((AffineMap { dims, symbols, results: Vec::new() }, variables))
    }

    fn sum(&mut self, variables: &Variables<'_>) -> Parsed<AffineExpr> {
        let mut sum = self.product(variables)?;
        while let sign @ (b'+' | b'-') = self.peek() {
            self.skip("+");
            let term = self.product(variables)?;
            sum = if sign == b'+' { sum + term } else { sum - term };
            self.reach(sum.depth())?;
        }
        Ok(sum)
    }

    fn product(&mut self, variables: &Variables<'_>) -> Parsed<AffineExpr> {
        use AffineOperator::*;
        let mut left = self.factor(variables)?;
        loop {
            self.reach(left.depth())?;
            let at = self.cursor.at;
            let mut operators = [Mul, FloorDiv, CeilDiv, Mod].into_iter();
            let Some(operator) = operators.find(|operator| self.eat(operator.spelling())) else {
                return Ok(left);
            };
            let right = self.factor(variables)?;
            if !(right.is_symbolic() || (operator == Mul && left.is_symbolic())) {
                return Err(
                    self.error_at(at, "only a constant or symbols may scale or divide a dimension")
                );
            }
            left = AffineExpr::binary(operator, left, right);
        }
    }

    fn factor(&mut self, variables: &Variables<'_>) -> Parsed<AffineExpr> {
        let is_digit_at = |offset| self.byte(self.cursor.at + offset).is_ascii_digit();
        if is_digit_at(0) || (self.at("-") && is_digit_at(1)) {
            return self.integer().map(AffineExpr::Constant);
        } else if self.eat("-") {
            return self.nested(|parser| parser.factor(variables)).map(|factor| -factor);
        } else if self.eat("(") {
            let sum = self.nested(|parser| parser.sum(variables))?;
            return self.expect(")").map(|()| sum);
        }
        let name = self.peek_word();
        let variable = variables.get(name).cloned();
        let variable =
            variable.ok_or_else(|| self.expected("a number, or a declared dimension or symbol"))?;
        self.skip(name);
        Ok(variable)
    }
}
