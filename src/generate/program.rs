//! The functions of a program: the kernel, those that it calls, and `@main`.

use std::mem::{replace, take};

use smallvec::SmallVec;

use super::Options;
use super::array::{Access, Array};
use super::choices::Choices;
use super::generator::{Frame, Generator, Place, latest};
use super::statement::{self, RULES, can_nest};
use super::style::Style;
use crate::dialect::func::{self, FuncOp};
use crate::ir::{Attribute, InsertPoint, Location, Module, Type, Types, Value, Values};
use crate::rewrite::Builder;

/// The most values that the kernel returns.
const MAX_RESULTS: usize = 4;

/// An argument of the kernel, and what `@main` passes for it.
pub(super) enum Argument {
    /// A number for each call.
    Scalar(Value, SmallVec<[i128; 3]>),
    /// A global, which is passed for an earlier argument too if it may alias.
    MemRef { value: Value, may_alias: bool },
}

pub(super) fn build(options: &Options, mut choices: Choices) -> Module {
    let mut module = Module::new(&options.context);
    module.reserve(options.size.min(1000) * 2);
    let focus = &RULES[statement::draw_focus(&mut choices, options.features)];
    let style = Style::draw(&mut choices, options.features, focus.needs);
    let marker = options.marker(&mut module).expect("the loop attribute has a valid value");
    let end = InsertPoint::End(module.body());
    let mut builder = Builder::new(&mut module, end, Location::UNKNOWN);
    let kernel = FuncOp::create(&mut builder, "kernel", &[], &[]);
    let entry = kernel.body(&builder, 0);
    builder.set_insertion_point(InsertPoint::End(entry));
    let size = options.size as i128;
    let mut generator = Generator {
        // The ops that close regions, observe arrays and make up `@main` come on top of this.
        fuel: (choices.between(size / 4, size * 5 / 4) - 17) as isize,
        calls: choices.pick(&[1, 2, 2, 3]),
        favourite: choices.pick(&[
            Type::I64,
            Type::I32,
            Type::INDEX,
            Type::I64,
            Type::I32,
            Type::I16,
            Type::I8,
        ]),
        frame: Frame::new(entry, Some(Vec::new()), Place { trips: 1, ..Place::default() }),
        builder,
        choices,
        options,
        marker,
        style,
        nesting: 0,
        symbols: 0,
    };
    generator.fill_kernel(kernel, focus.emit);
    generator.main(kernel);
    module
}

impl Generator<'_> {
    /// A new name that starts with `stem`.
    pub(super) fn symbol(&mut self, stem: &str) -> String {
        self.symbols += 1;
        format!("{stem}{}", self.symbols)
    }

    fn fill_kernel(&mut self, kernel: FuncOp, focus: fn(&mut Generator)) {
        let mut results = Values::new();
        focus(self);
        while self.has_fuel() {
            // Set aside, results reach the caller whole, and not through a cell that is overwritten.
            results.append(&mut self.frame.pending);
            if self.choices.odds(2) { focus(self) } else { self.statement() }
        }
        self.observe_arrays(0);
        results.append(&mut self.frame.pending);
        if results.len() > MAX_RESULTS || results.is_empty() {
            self.frame.pending = results.drain(results.len().min(MAX_RESULTS - 1)..).collect();
            results.push(self.digest(Type::I64));
        }
        for result in &mut results {
            if self.ty(*result).is_vector(&self.builder) {
                *result = self.weighted_sum(*result);
            }
        }
        self.finish_function(kernel, &results);
    }

    /// Returns `results`, and gives `function` the type that its arguments and results call for.
    fn finish_function(&mut self, function: FuncOp, results: &[Value]) {
        func::return_values(self.b(), results);
        let inputs: Types = self.frame.entry.argument_types(&self.builder).collect();
        let results: Types = self.builder.types_of(results).collect();
        let ty = self.builder.function_type(&inputs, &results);
        let ty = self.builder.type_attr(ty);
        self.set_property(function, "function_type", ty);
    }

    fn set_property(&mut self, function: FuncOp, name: &str, value: Attribute) {
        self.builder.set_property(function, name, Some(value)).expect("the function is new");
    }

    fn add_argument(&mut self, ty: Type) -> Value {
        let added = self.builder.add_argument(self.frame.entry, ty, Location::UNKNOWN);
        added.expect("the function is new")
    }

    /// A new argument, for which `@main` passes what `number` gives for each call. Outside the
    /// kernel, it is any value that no loop changes.
    pub(super) fn argument(
        &mut self,
        ty: Type,
        mut number: impl FnMut(&mut Self, usize) -> i128,
    ) -> Value {
        let Some(mut arguments) = self.frame.arguments.take() else {
            let first = self.frame.entry.argument(&self.builder, 0);
            let in_scope = self.frame.scope.len();
            let value = self.hoisted(|this| this.convert(first, ty));
            self.frame.scope.truncate(in_scope);
            return value;
        };
        let value = self.add_argument(ty);
        arguments.push(Argument::Scalar(
            value,
            (0..self.calls).map(|call| number(self, call)).collect(),
        ));
        self.frame.arguments = Some(arguments);
        self.fuel -= self.calls as isize;
        value
    }

    /// A run-time value of type `ty` that no loop changes.
    pub(super) fn invariant(&mut self, ty: Type) -> Value {
        if ty.is_vector(&self.builder) {
            let number = self.notable_number(ty);
            return self.number(ty, number);
        }
        let earlier = latest(self.frame.entry.arguments(&self.builder));
        match earlier.iter().rfind(|&&argument| self.ty(argument) == ty).copied() {
            Some(argument) if !self.choices.odds(2) => argument,
            _ => self.argument(ty, |this, _| this.notable_number(ty)),
        }
    }

    pub(super) fn memref_argument(&mut self, ty: Type, may_alias: bool) -> Value {
        let value = self.add_argument(ty);
        self.frame
            .arguments
            .as_mut()
            .expect("only the kernel makes memrefs")
            .push(Argument::MemRef { value, may_alias });
        self.fuel -= 2;
        value
    }

    pub(super) fn can_call(&self) -> bool {
        self.frame.arguments.is_some() && can_nest(self) && self.nesting < 2
    }

    /// A call for its effects, and for its result.
    pub(super) fn call(&mut self) {
        let result = self.call_new_function(true);
        self.produce(&[result]);
    }

    /// A call that writes nothing, as a value of type `ty`.
    pub(super) fn called(&mut self, ty: Type) -> Value {
        let result = self.call_new_function(false);
        self.convert(result, ty)
    }

    /// Calls a new function of a scalar and, most often, of a memref.
    fn call_new_function(&mut self, may_write: bool) -> Value {
        let mut operands = Values::from_elem(self.leaf(self.favourite), 1);
        let passed = self.array(|array| {
            !array.is_tensor
                && !array.is_view()
                && matches!(array.access, Access::Full | Access::Read)
        });
        let passed = passed.map(|at| self.frame.place.arrays[at].clone());
        operands.extend(passed.iter().map(|array| array.value));
        let (name, inputs) =
            (self.symbol("helper"), self.builder.types_of(&operands).collect::<Types>());
        let start = InsertPoint::Start(self.builder.body());
        let callee = self.at(start, |this| FuncOp::create(this.b(), &name, &inputs, &[]));
        if self.choices.odds(6) {
            let private = self.builder.string_attr("private");
            self.set_property(callee, "sym_visibility", private);
        }
        let entry = callee.body(&self.builder, 0);
        let Place { depth, trips, in_parallel, .. } = self.frame.place;
        let mut place = Place { depth: depth + 1, trips, in_parallel, ..Place::default() };
        place.arrays.extend(passed.iter().map(|array| {
            let value = entry.argument(&self.builder, 1);
            let access = if may_write { array.access.clone() } else { Access::Read };
            Array { value, root: value, access, ..array.clone() }
        }));
        let (caller, nesting) =
            (replace(&mut self.frame, Frame::new(entry, None, place)), take(&mut self.nesting));
        self.at(InsertPoint::End(entry), |this| {
            this.produce(&[entry.argument(&this.builder, 0)]);
            if this.can_read() {
                this.stencil();
            }
            this.statements();
            let result = this.digest(this.favourite);
            this.finish_function(callee, &[result]);
        });
        self.nesting = nesting;
        if !replace(&mut self.frame, caller).written.is_empty() {
            self.frame.written.extend(passed.map(|array| array.root));
        }
        func::call(self.b(), callee, &operands).result(&self.builder, 0)
    }

    fn main(&mut self, kernel: FuncOp) {
        self.builder.set_insertion_point(InsertPoint::End(self.builder.body()));
        let main = FuncOp::create(self.b(), "main", &[], &[]);
        let entry = main.body(&self.builder, 0);
        self.builder.set_insertion_point(InsertPoint::End(entry));
        let frame = replace(&mut self.frame, Frame::new(entry, None, Place::default()));
        let arguments = frame.arguments.unwrap_or_default();
        self.declare_noalias(kernel, &arguments);
        let globals = self.globals_for(&arguments);
        let mut results = Values::new();
        for call in 0..if arguments.is_empty() { 1 } else { self.calls } {
            let mut globals = globals.iter().copied();
            let operand = |argument: &Argument| match argument {
                Argument::Scalar(value, numbers) => {
                    Some(self.number(self.ty(*value), numbers[call]))
                }
                Argument::MemRef { .. } => globals.next(),
            };
            let operands: Values = arguments.iter().filter_map(operand).collect();
            let op = func::call(self.b(), kernel, &operands);
            results.extend_from_slice(op.results(&self.builder));
        }
        self.finish_function(main, &results);
    }

    /// What `@main` passes for each memref among `arguments`.
    fn globals_for(&mut self, arguments: &[Argument]) -> Values {
        let (mut globals, mut shareable) = (Values::new(), None);
        for argument in arguments {
            if let Argument::MemRef { value, may_alias } = *argument {
                let ty = self.ty(value);
                let twin = shareable
                    .filter(|&global| may_alias && self.ty(global) == ty && self.choices.odds(5));
                let global = twin.unwrap_or_else(|| self.global(ty));
                shareable = may_alias.then_some(global).or(shareable);
                globals.push(global);
            }
        }
        globals
    }

    fn declare_noalias(&mut self, kernel: FuncOp, arguments: &[Argument]) {
        let is_distinct =
            |argument: &Argument| matches!(argument, Argument::MemRef { may_alias: false, .. });
        if arguments.iter().any(is_distinct) {
            let noalias =
                self.builder.with_entry(Attribute::EMPTY, "llvm.noalias", Some(Attribute::UNIT));
            let each = |argument| if is_distinct(argument) { noalias } else { Attribute::EMPTY };
            let attributes =
                self.builder.array_attr(&arguments.iter().map(each).collect::<Vec<_>>());
            self.set_property(kernel, "arg_attrs", attributes);
        }
    }
}
