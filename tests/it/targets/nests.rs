//! Small nests in which the order of accesses matters: stencils, triangles, views, aliased
//! arguments, calls, and subscripts that wrap.
//!
//! Each loop of `@kernel` has the attribute `k`. `@main` returns hashes of all that it computed.

use std::fmt::Write;

use arbitrary::Unstructured;

use super::{below, pick};

const GRID: &str = "memref<16x16xi64>";
const ROW: &str = "memref<256xi64>";
const WINDOW: &str = "memref<14x14xi64, strided<[16, 1], offset: ?>>";
const FOLDED: &str = "memref<16x16xi64, strided<[2, 1]>>";

/// The text of the program that `bytes` describe.
pub fn program(bytes: &mut Unstructured<'_>) -> String {
    let is_calm = below(bytes, 3) > 0;
    let mut writer = Writer { bytes, is_calm, text: String::new(), names: 0, loops: Vec::new() };
    let is_exclusive = writer.below(4) > 0;
    let second = if is_exclusive || writer.below(2) == 0 { "%b" } else { "%a" };
    let noalias = if is_exclusive { "{llvm.noalias}" } else { "" };
    let [n, m, shift] = [8, 8, 3].map(|count| writer.below(count));
    let step = 1 + writer.below(3);
    let result = writer.block(Some("%seed".into()), 0).expect("the value is handed on");
    let body = writer.text;
    format!(
        "func.func private @bump(%to: {GRID}, %at: index) {{
           %old = memref.load %to[%at, %at] : {GRID}
           %new = arith.muli %old, %old : i64
           memref.store %new, %to[%at, %at] : {GRID}
           return
         }}
         func.func private @kernel(%a: {GRID} {noalias}, %b: {GRID}, %n: index, %m: index,
                                   %step: index, %shift: index, %seed: i64) -> i64 {{
           %a_row = memref.collapse_shape %a [[0, 1]] : {GRID} into {ROW}
           %b_row = memref.collapse_shape %b [[0, 1]] : {GRID} into {ROW}
           %a_window = memref.subview %a[%shift, 1] [14, 14] [1, 1] : {GRID} to {WINDOW}
           %b_folded = memref.reinterpret_cast %b to offset: [0], sizes: [16, 16], strides: [2, 1]
             : {GRID} to {FOLDED}
           {body}
           return {result} : i64
         }}
         func.func private @stir(%grid: {GRID}, %seed: i64, %fills: i1) -> i64 {{
           %row = memref.collapse_shape %grid [[0, 1]] : {GRID} into {ROW}
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %end = arith.constant 256 : index
           %prime = arith.constant 1099511628211 : i64
           %hash = scf.for %i = %c0 to %end step %c1 iter_args(%so_far = %seed) -> i64 {{
             %old = memref.load %row[%i] : {ROW}
             %item = arith.select %fills, %prime, %old : i64
             %scaled = arith.muli %so_far, %prime : i64
             %next = arith.addi %scaled, %item : i64
             memref.store %next, %row[%i] : {ROW}
             scf.yield %next : i64
           }}
           return %hash : i64
         }}
         func.func @main() -> (i64, i64) {{
           %a = memref.alloca() : {GRID}
           %b = memref.alloca() : {GRID}
           %true = arith.constant true
           %false = arith.constant false
           %one = arith.constant 1 : i64
           %n = arith.constant {n} : index
           %m = arith.constant {m} : index
           %step = arith.constant {step} : index
           %shift = arith.constant {shift} : index
           %0 = call @stir(%a, %one, %true) : ({GRID}, i64, i1) -> i64
           %1 = call @stir(%b, %0, %true) : ({GRID}, i64, i1) -> i64
           %2 = call @kernel(%a, {second}, %n, %m, %step, %shift, %1)
             : ({GRID}, {GRID}, index, index, index, index, i64) -> i64
           %3 = call @stir(%a, %one, %false) : ({GRID}, i64, i1) -> i64
           %4 = call @stir(%b, %3, %false) : ({GRID}, i64, i1) -> i64
           return %2, %4 : i64, i64
         }}"
    )
}

/// A loop's induction variable lies from `base` to `base + 9`.
#[derive(Clone)]
struct Loop {
    ty: &'static str,
    is_unsigned: bool,
    base: i64,
    variable: String,
    /// The variable minus the base, as an `index`.
    position: String,
}

struct Writer<'b, 'd> {
    bytes: &'b mut Unstructured<'d>,
    /// Whether most choices are the plain one, so that many transformations are legal.
    is_calm: bool,
    text: String,
    names: usize,
    loops: Vec<Loop>,
}

impl Writer<'_, '_> {
    fn below(&mut self, count: usize) -> usize {
        below(self.bytes, count)
    }

    /// A number below `count`, of which the last is the plain choice.
    fn odd(&mut self, count: usize) -> usize {
        if self.is_calm && self.below(4) > 0 { count - 1 } else { self.below(count) }
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        pick(self.bytes, items).expect("there are items")
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").expect("a string grows");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn value(&mut self, op: String) -> String {
        let name = self.name();
        self.line(format!("{name} = {op}"));
        name
    }

    fn constant(&mut self, number: i64, ty: &str) -> String {
        self.value(format!("arith.constant {number} : {ty}"))
    }

    fn binary(&mut self, op: &str, left: &str, right: i64, ty: &str) -> String {
        let right = self.constant(right, ty);
        self.value(format!("arith.{op} {left}, {right} : {ty}"))
    }

    fn cast(&mut self, value: &str, from: &str, to: &str) -> String {
        match from == to {
            true => value.into(),
            false => self.value(format!("arith.index_cast {value} : {from} to {to}")),
        }
    }

    /// Some loops and statements, which update `carried` if there is such a value.
    fn block(&mut self, mut carried: Option<String>, depth: usize) -> Option<String> {
        let mut header = None;
        let count = if depth == 0 { 1 + self.below(2) } else { [3, 2, 2, 1, 1][self.odd(5)] };
        for _ in 0..count {
            carried = match self.below(8) < [8, 7, 2, 0][depth] {
                true => self.for_loop(carried, depth, &mut header),
                false => self.statement(carried),
            };
        }
        carried
    }

    /// The bounds of a loop, and the loop without its variables.
    fn header(&mut self) -> (String, Loop) {
        let (ty, is_unsigned, base) = match self.odd(8) {
            0 => ("i32", false, 0),
            1 => ("i8", true, 124),
            2 => ("i8", false, 115),
            3 => ("index", true, self.pick(&[0, i64::MAX - 3])),
            4 => ("index", false, self.pick(&[-4, i64::MAX - 12, i64::MIN])),
            _ => ("index", false, 0),
        };
        let around = self.loops.last().cloned();
        let around =
            around.filter(|of| (of.ty, of.is_unsigned, of.base) == (ty, is_unsigned, base));
        let [lower, upper] =
            [(0, "%shift"), (5, self.pick(&["%n", "%m"]))].map(|(least, given)| {
                match (self.below(7), &around) {
                    (0, Some(outer)) => outer.variable.clone(),
                    (1, Some(outer)) => self.binary("addi", &outer.variable, 1, ty),
                    (2 | 3, _) => {
                        let given = self.cast(given, "index", ty);
                        if base == 0 { given } else { self.binary("addi", &given, base, ty) }
                    }
                    _ => {
                        let number = base.wrapping_add(least + self.below(3) as i64);
                        self.constant(number, ty)
                    }
                }
            });
        let step = match self.odd(5) {
            0 => self.cast("%step", "index", ty),
            choice => self.constant([2, 3, 1][(choice - 1).min(2)], ty),
        };
        let (variable, position) = Default::default();
        (
            format!("{lower} to {upper} step {step}"),
            Loop { ty, is_unsigned, base, variable, position },
        )
    }

    fn for_loop(
        &mut self,
        outer: Option<String>,
        depth: usize,
        sibling: &mut Option<(String, Loop)>,
    ) -> Option<String> {
        let reused = sibling.take().filter(|_| self.below(4) > 0);
        let (bounds, mut this) = sibling.insert(reused.unwrap_or_else(|| self.header())).clone();
        let init = outer.clone().filter(|_| self.below(4) < if depth == 0 { 1 } else { 4 });
        let [result, argument] = [self.name(), self.name()];
        this.variable = self.name();
        let Loop { ty, variable, base, .. } = this.clone();
        let sign = if this.is_unsigned { "unsigned" } else { "" };
        let (assignment, iter_args) = match &init {
            Some(init) => (format!("{result} ="), format!("iter_args({argument} = {init}) -> i64")),
            None => Default::default(),
        };
        let ty_text = if ty == "index" { String::new() } else { format!(": {ty}") };
        self.line(format!(
            "{assignment} scf.for {sign} {variable} = {bounds} {iter_args} {ty_text} {{"
        ));
        let position = if base == 0 { variable } else { self.binary("subi", &variable, base, ty) };
        this.position = self.cast(&position, ty, "index");
        self.loops.push(this);
        let yielded = self.block(init.as_ref().map(|_| argument), depth + 1);
        self.loops.pop();
        yielded.iter().for_each(|value| self.line(format!("scf.yield {value} : i64")));
        self.line("} {k}".into());
        yielded.map(|_| result).or(outer)
    }

    /// A number from 0 to 9, mostly the position of the loop at `preferred` from the inside.
    fn position(&mut self, preferred: usize) -> String {
        let from_inside = if self.odd(4) == 0 { self.below(3) } else { preferred };
        let chosen = self.loops.iter().rev().nth(from_inside);
        chosen.map_or("%shift".into(), |chosen| chosen.position.clone())
    }

    /// A number from 0 to 13.
    fn subscript(&mut self, preferred: usize) -> String {
        let position = self.position(preferred);
        match self.odd(16) {
            0 => {
                let last = self.constant(11, "index");
                self.value(format!("arith.subi {last}, {position} : index"))
            }
            1 => self.value(format!("arith.addi {position}, %shift : index")),
            2 => {
                let operator = self.pick(&["remui", "divui", "andi", "remsi", "minsi", "shrsi"]);
                self.binary(operator, &position, 3, "index")
            }
            3 => {
                let map = self.pick(&["d0 mod 4", "d0 ceildiv 2", "(d0 - 5) floordiv 2 + 3"]);
                self.value(format!("affine.apply affine_map<(d0) -> ({map})>({position})"))
            }
            // Every fourth value, or every second, is the same one.
            4 => {
                let narrow = self.cast(&position, "index", "i2");
                self.value(format!("arith.index_castui {narrow} : i2 to index"))
            }
            5 => {
                let even = self.binary("andi", &position, -2, "index");
                let factor = self.pick(&[i64::MIN, i64::MIN + 1]);
                self.binary("muli", &even, factor, "index")
            }
            6 => {
                let high = self.binary("shli", &position, 62, "index");
                self.binary("shrui", &high, 62, "index")
            }
            choice => self.binary("addi", &position, [0, 1, 3, 4, 2][(choice - 7).min(4)], "index"),
        }
    }

    /// An element, and the type of its memref.
    fn element(&mut self) -> (String, &'static str) {
        let choice = if self.odd(2) == 0 { self.below(5) } else { 5 + self.below(11) };
        if choice < 3 {
            let (row, column, width) = if self.below(2) == 0 {
                let [row, column] = [1, 0].map(|preferred| self.position(preferred));
                (row, column, self.pick(&["%n", "%m"]).into())
            } else {
                let [row, column] = [1, 0].map(|preferred| self.subscript(preferred));
                let width = self.pick(&[16, 16, 4, 1, 0]);
                (row, column, self.constant(width, "index"))
            };
            let flag = self.pick(&["", "overflow<nsw>"]);
            let start = self.value(format!("arith.muli {row}, {width} {flag} : index"));
            let at = self.value(format!("arith.addi {start}, {column} : index"));
            return (format!("{}[{at}]", ["%a_row", "%b_row", "%b_row"][choice]), ROW);
        }
        let [row, column] = [1, 0].map(|preferred| self.subscript(preferred));
        let (memref, ty) = match choice {
            3 => ("%a_window", WINDOW),
            4 if self.below(2) == 0 => ("%b_folded", FOLDED),
            4..9 => ("%b", GRID),
            _ => ("%a", GRID),
        };
        (format!("{memref}[{row}, {column}]"), ty)
    }

    fn operand(&mut self) -> String {
        let position = self.position(0);
        let mut value = self.cast(&position, "index", "i64");
        for _ in 0..self.pick(&[1, 1, 0, 2]) {
            let (element, ty) = self.element();
            let loaded = self.value(format!("memref.load {element} : {ty}"));
            let scaled = self.binary("muli", &loaded, 3, "i64");
            value = self.value(format!("arith.subi {scaled}, {value} : i64"));
        }
        value
    }

    fn store(&mut self, value: &str) {
        let (element, ty) = self.element();
        self.line(format!("memref.store {value}, {element} : {ty}"));
    }

    fn statement(&mut self, carried: Option<String>) -> Option<String> {
        let value = self.operand();
        if let Some(carried) = carried.as_ref().filter(|_| self.below(3) > 0) {
            let operator = self.pick(&["addi", "addi", "addi", "subi", "xori", "maxsi", "muli"]);
            let [left, right] =
                if self.below(3) == 0 { [&value, carried] } else { [carried, &value] };
            return Some(self.value(format!("arith.{operator} {left}, {right} : i64")));
        }
        match self.odd(10) {
            0 => {
                let (grid, at) = (self.pick(&["%a", "%b"]), self.subscript(0));
                self.line(format!("func.call @bump({grid}, {at}) : ({GRID}, index) -> ()"));
            }
            1 => {
                let [row, column] = [1, 0].map(|preferred| self.subscript(preferred));
                let lanes = self.value(format!("vector.broadcast {value} : i64 to vector<2xi64>"));
                self.line(format!(
                    "vector.store {lanes}, %a[{row}, {column}] : {GRID}, vector<2xi64>"
                ));
            }
            2 => {
                let is_odd = self.value(format!("arith.trunci {value} : i64 to i1"));
                self.line(format!("scf.if {is_odd} {{"));
                self.store(&value);
                self.line("}".into());
            }
            3 => {
                let cell = self.value("memref.alloca() : memref<i64>".into());
                self.line(format!("memref.store {value}, {cell}[] : memref<i64>"));
                let again = self.value(format!("memref.load {cell}[] : memref<i64>"));
                self.store(&again);
            }
            4 => {
                let (is_odd, at) =
                    (self.value(format!("arith.trunci {value} : i64 to i1")), self.subscript(0));
                let either = self.value(format!("arith.select {is_odd}, %a, %b : {GRID}"));
                self.line(format!("memref.store {value}, {either}[{at}, {at}] : {GRID}"));
            }
            5 => self.store(carried.as_ref().unwrap_or(&value)),
            _ => self.store(&value),
        }
        carried
    }
}
