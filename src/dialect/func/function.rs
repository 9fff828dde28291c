//! `func.func` and `func.return`.

use crate::dialect::builtin::{
    VISIBILITY, expect_dialect_names, is_string, is_unit, verify_symbol,
};
use crate::ir::{
    Attribute, Block, Module, Op, OpDefinition, OpView, Property, Traits, Type, Value, Verdict,
};
use crate::op_view;
use crate::rewrite::Builder;
use crate::text::Syntax;

op_view! {
    /// `func.func`: a function, or the declaration of one.
    FuncOp = "func.func"
}

op_view! {
    /// `func.return`: ends a function, with its results as operands.
    ReturnOp = "func.return"
}

/// From where a symbol may be referred to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// From anywhere, also from outside the file.
    Public,
    /// From its own symbol table.
    Private,
    /// From anywhere in the file.
    Nested,
}

/// For each argument, and for each result, a dictionary.
pub(super) const ARGUMENT_ATTRIBUTES: Property = Property::optional("arg_attrs", are_dictionaries);
pub(super) const RESULT_ATTRIBUTES: Property = Property::optional("res_attrs", are_dictionaries);
pub(super) const NO_INLINE: Property = Property::optional("no_inline", is_unit);

fn are_dictionaries(module: &Module, value: Attribute) -> bool {
    value
        .as_array(module)
        .is_some_and(|items| items.iter().all(|item| item.as_dictionary(module).is_some()))
}

/// Builds `func.return`.
pub fn return_values(b: &mut Builder<'_>, values: &[Value]) -> ReturnOp {
    ReturnOp(b.op(ReturnOp::NAME).operands(values).build())
}

impl FuncOp {
    /// Makes a public function with an empty entry block.
    pub fn create(b: &mut Builder<'_>, name: &str, inputs: &[Type], results: &[Type]) -> Self {
        let function = Self::make(b, name, inputs, results, None);
        let region = function.region(b, 0);
        b.append_block(region, inputs);
        function
    }

    /// Makes a private function without a body.
    pub fn declare(b: &mut Builder<'_>, name: &str, inputs: &[Type], results: &[Type]) -> Self {
        let private = b.string_attr("private");
        Self::make(b, name, inputs, results, Some(private))
    }

    fn make(
        b: &mut Builder<'_>,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        visibility: Option<Attribute>,
    ) -> Self {
        let (name, ty) = (b.string_attr(name), b.function_type(inputs, results));
        let ty = b.type_attr(ty);
        let op = b.op(Self::NAME).property("sym_name", name).property("function_type", ty);
        Self(op.property(VISIBILITY.name, visibility).regions(1).build())
    }

    /// The first function called `name`, at any depth.
    pub fn named(module: &Module, name: &str) -> Option<Self> {
        module.find::<Self>().find(|function| function.symbol_name(module) == Some(name))
    }

    /// The function's name, without its `@`.
    pub fn sym_name(self, module: &Module) -> &str {
        self.symbol_name(module).unwrap_or_default()
    }

    /// The function's type.
    pub fn function_type(self, module: &Module) -> Type {
        let ty = self.property(module, "function_type").and_then(|ty| ty.as_type(module));
        ty.expect("a function has a type")
    }

    /// The types of the arguments.
    pub fn input_types(self, module: &Module) -> &[Type] {
        self.function_type(module).as_function(module).unwrap_or_default().0
    }

    /// The types of what the function returns.
    pub fn return_types(self, module: &Module) -> &[Type] {
        self.function_type(module).as_function(module).unwrap_or_default().1
    }

    /// The first block, whose arguments are the function's. A declaration has none.
    pub fn entry(self, module: &Module) -> Option<Block> {
        self.region(module, 0).entry(module)
    }

    /// Whether the function has no body.
    pub fn is_declaration(self, module: &Module) -> bool {
        self.entry(module).is_none()
    }

    /// From where the function may be called.
    pub fn visibility(self, module: &Module) -> Visibility {
        match self.property(module, VISIBILITY.name).and_then(|word| word.as_str(module)) {
            Some("private") => Visibility::Private,
            Some("nested") => Visibility::Nested,
            _ => Visibility::Public,
        }
    }

    /// The dictionary of attributes on the argument at `index`, such as `llvm.noalias`.
    pub fn argument_attributes(self, module: &Module, index: usize) -> Attribute {
        self.dictionaries(module, ARGUMENT_ATTRIBUTES)
            .and_then(|all| all.get(index).copied())
            .unwrap_or(Attribute::EMPTY)
    }

    /// The dictionary of attributes on the result at `index`.
    pub fn result_attributes(self, module: &Module, index: usize) -> Attribute {
        self.dictionaries(module, RESULT_ATTRIBUTES)
            .and_then(|all| all.get(index).copied())
            .unwrap_or(Attribute::EMPTY)
    }

    fn dictionaries(self, module: &Module, property: Property) -> Option<&[Attribute]> {
        self.property(module, property.name)?.as_array(module)
    }

    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::ISOLATED_FROM_ABOVE | Traits::ALLOCATION_SCOPE)
            .regions(1..=1)
            .property(Property::required("sym_name", is_string))
            .property(Property::required("function_type", |module, value| {
                value.as_type(module).is_some_and(|ty| ty.as_function(module).is_some())
            }))
            .property(VISIBILITY)
            .property(ARGUMENT_ATTRIBUTES)
            .property(RESULT_ATTRIBUTES)
            .property(NO_INLINE)
            .verify(|module, op| Self(op).verify(module))
            .with(super::syntax::function())
    }

    fn verify(self, module: &Module) -> Verdict {
        verify_symbol(module, *self)?;
        let (inputs, results) = self.function_type(module).as_function(module).unwrap_or_default();
        for (property, types) in [(ARGUMENT_ATTRIBUTES, inputs), (RESULT_ATTRIBUTES, results)] {
            let Some(dictionaries) = self.dictionaries(module, property) else { continue };
            if dictionaries.len() != types.len() {
                return Err(format!("expects {} item(s) in '{}'", types.len(), property.name));
            }
            dictionaries.iter().try_for_each(|&item| expect_dialect_names(module, item))?;
        }
        match self.entry(module) {
            Some(entry) => expect_types(module, "takes", entry.arguments(module), inputs),
            None if self.visibility(module) != Visibility::Public => Ok(()),
            None => Err("has no body, and so must be 'private' or 'nested'".into()),
        }
    }
}

impl ReturnOp {
    pub(super) fn define() -> OpDefinition {
        OpDefinition::new(Self::NAME)
            .traits(Traits::TERMINATOR | Traits::PURE)
            .operands(..)
            .verify(verify_return)
            .with(Syntax::format("values*", "attr-dict ($values^ `:` type($values))?"))
    }
}

fn verify_return(module: &Module, op: Op) -> Verdict {
    let function = op.parent_op(module).and_then(|parent| parent.downcast::<FuncOp>(module));
    let function = function.ok_or("expects to be directly in 'func.func'")?;
    expect_types(module, "returns", op.operands(module), function.return_types(module))
}

/// Checks that `values` have the types that a function's signature gives them.
pub(super) fn expect_types(
    module: &Module,
    verb: &str,
    values: &[Value],
    expected: &[Type],
) -> Verdict {
    if module.types_of(values).eq(expected.iter().copied()) {
        return Ok(());
    }
    let list = |types: &mut dyn Iterator<Item = Type>| {
        types.map(|ty| ty.display(module).to_string()).collect::<Vec<_>>().join(", ")
    };
    let (actual, expected) =
        (list(&mut module.types_of(values)), list(&mut expected.iter().copied()));
    Err(format!("{verb} ({actual}), but the function's type says ({expected})"))
}
