//! Reading declarations from TOML.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Declaration;
use crate::ir::Context;
use crate::text::{Diagnostic, Source};

/// What is wrong, and at which byte.
type Refusal = (usize, String);

/// Adds the declarations of a TOML text to `context`, or else leaves it as it is.
///
/// Each key is the quoted name of an op or a glob, and each value a table of the fields of
/// [`Declaration`]. Of the keys that match an op, the one with the most characters other than
/// wildcards counts.
///
/// ```
/// use loopwright::{Context, Source};
///
/// let text = r#"
///     "comb.*" = { pure = true, speculatable = true }
///     "demo.copy" = { reads = [0], writes = [1] }
/// "#;
/// let mut context = Context::default();
/// loopwright::check::declare_ops(&mut context, Source::new("ops.toml", text))?;
/// # Ok::<(), loopwright::Diagnostic>(())
/// ```
pub fn declare_ops(context: &mut Context, source: Source<'_>) -> Result<(), Diagnostic> {
    let mut declarations = read(context, source.text())
        .map_err(|(offset, message)| source.diagnose_offset(offset, message))?;
    declarations.sort_by_key(|(pattern, _)| {
        (pattern.chars().filter(|&it| it != '*' && it != '?').count(), !pattern.contains('*'))
    });
    for (pattern, declaration) in declarations {
        declaration.register(context, &pattern);
    }
    Ok(())
}

fn read(context: &Context, text: &str) -> Result<Vec<(String, Declaration)>, Refusal> {
    let table = DeTable::parse(text)
        .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()))?;
    let declarations = table.get_ref().iter().map(|(key, value)| {
        let (name, at) = (key.get_ref(), key.span().start);
        if context.definition(name).is_some() {
            return Err((at, format!("'{name}' is defined already, so it cannot be declared")));
        }
        let expected = || (at, format!("expected a table, as in {name:?} = {{ pure = true }}"));
        let declaration = declaration(name, value.get_ref().as_table().ok_or_else(expected)?)?;
        match contradiction(&declaration) {
            Some(fields) => Err((at, format!("an op cannot have both {fields}"))),
            None => Ok((name.to_string(), declaration)),
        }
    });
    declarations.collect()
}

fn declaration(name: &str, fields: &DeTable<'_>) -> Result<Declaration, Refusal> {
    let mut it = Declaration::default();
    for (key, value) in fields {
        let flag = || {
            value
                .get_ref()
                .as_bool()
                .ok_or((value.span().start, "expected true or false".to_owned()))
        };
        let operands = || match value.get_ref().as_array() {
            Some(items) => items.iter().map(operand).collect(),
            None => operand(value).map(|index| vec![index]),
        };
        match &**key.get_ref() {
            "pure" => it.pure = flag()?,
            "speculatable" => it.speculatable = flag()?,
            "reads" => it.reads = operands()?,
            "writes" => it.writes = operands()?,
            "returns" => it.returns = Some(operand(value)?),
            "runs_region" => it.runs_region = flag()?,
            "function" => it.function = flag()?,
            "ends_function" => it.ends_function = flag()?,
            "cannot_run" => it.cannot_run = flag()?,
            other if value.get_ref().is_table() => {
                let message = format!("a name with a dot needs quotes: \"{name}.{other}\"");
                return Err((key.span().start, message));
            }
            other => {
                let message = format!(
                    "'{other}' is none of pure, speculatable, reads, writes, returns, runs_region, \
                     function, ends_function and cannot_run"
                );
                return Err((key.span().start, message));
            }
        }
    }
    Ok(it)
}

fn operand(value: &Spanned<DeValue<'_>>) -> Result<usize, Refusal> {
    let integer = value.get_ref().as_integer();
    let index = integer.and_then(|it| usize::from_str_radix(it.as_str(), it.radix()).ok());
    index.ok_or((value.span().start, "expected an operand's position, from 0".into()))
}

/// Two fields that exclude each other.
fn contradiction(it: &Declaration) -> Option<String> {
    let touches = (
        if it.reads.is_empty() { "writes" } else { "reads" },
        it.reads.len() + it.writes.len() > 0,
    );
    let (pure, returns) = (("pure", it.pure), ("returns", it.returns.is_some()));
    let (function, ends) = (("function", it.function), ("ends_function", it.ends_function));
    let runs = ("runs_region", it.runs_region);
    [&[touches, returns, runs, function, ends][..], &[pure, touches, function, ends]]
        .iter()
        .find_map(|group| {
            let mut set = group.iter().filter(|(_, is_set)| *is_set);
            Some(format!("{} and {}", set.next()?.0, set.next()?.0))
        })
}
