//! A short description of one argument, which is both a user's precondition and a chosen input.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use crate::interp::{ScalarKind, hash};
use crate::ir::Shape;

/// Describes an argument. As a precondition, it leaves free what it does not give.
///
/// Its text is `[SIZES:][VALUES][@ARGUMENT[+OFFSET]][/gaps]`, as in `5`, `0..9`, `4x8:`,
/// `4x8:-1.0..1.0` or `16:@0+1`.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Argument {
    /// All the sizes of a tensor or memref.
    pub sizes: Option<Shape>,
    /// A scalar, or the elements of anything else.
    pub values: Option<Values>,
    /// Puts a memref into the buffer of another argument.
    pub alias: Option<Alias>,
    /// Whether a memref's dynamic offset and strides leave cells unused.
    pub has_gaps: bool,
}

/// Where a memref lies in another argument's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// The position of the argument that owns the buffer.
    pub argument: usize,
    /// How many cells later than that argument it starts.
    pub offset: u32,
}

/// A number as it is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An integer, signed or unsigned.
    Int(i128),
    /// Any other.
    Float(f64),
}

/// The values of an argument. Those that are random depend on the seed and the argument's position.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Values {
    /// `5`: this one everywhere.
    Constant(Number),
    /// `0..9`: random ones between these two, both included.
    Range(Number, Number),
    /// `[1,2,3]`: these, over and over.
    List(Vec<Number>),
    /// `ramp`: 0, 1, 2 and so on.
    Ramp,
    /// `whole`: random ones among 1, 2 and 3, with which floats compute exactly.
    Whole,
    /// `edges`: random ones at the edges of the type.
    Edges,
    /// `diagonal`: small positive ones, and large ones on the diagonal, as factorizations need.
    Diagonal,
}

const NAMED: [(&str, Values); 4] = [
    ("ramp", Values::Ramp),
    ("whole", Values::Whole),
    ("edges", Values::Edges),
    ("diagonal", Values::Diagonal),
];

/// Random values repeat after this many, a prime, so that a large buffer is filled by copying.
const PERIOD: usize = 8191;

impl Number {
    pub(super) fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub(super) fn of(kind: ScalarKind, bits: u64) -> Self {
        match kind {
            ScalarKind::Int(1) => Self::Int((bits & 1).into()),
            _ if kind.is_float() => Self::Float(kind.to_f64(bits)),
            _ => Self::Int((bits as i64).into()),
        }
    }

    pub(super) fn bits(self, kind: ScalarKind) -> u64 {
        match self {
            Self::Int(value) if !kind.is_float() => kind.wrap(value as u64),
            _ if kind.is_float() => kind.nearest(self.as_float()),
            _ => kind.wrap(self.as_float() as i64 as u64),
        }
    }

    fn fits(self, kind: ScalarKind) -> bool {
        let width = kind.width();
        kind.is_float()
            || matches!(self, Self::Int(value) if (-1 << (width - 1)..1 << width).contains(&value))
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Int(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
        }
    }
}

impl Values {
    pub(super) fn int(value: impl Into<i128>) -> Self {
        Self::Constant(Number::Int(value.into()))
    }

    pub(super) fn between(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Self::Range(Number::Int(low.into()), Number::Int(high.into()))
    }

    /// The bits of `count` cells, in rows of `row`.
    pub(super) fn cells(&self, kind: ScalarKind, count: usize, row: usize, key: u64) -> Vec<u64> {
        let random = |cell: usize| hash((key, cell));
        let repeat = |period: usize, cell: &dyn Fn(usize) -> u64| {
            let mut cells = Vec::with_capacity(count);
            cells.extend((0..period.min(count)).map(cell));
            while cells.len() < count {
                cells.extend_from_within(..cells.len().min(count - cells.len()));
            }
            cells
        };
        let range = |low, high| repeat(PERIOD, &|cell| pick(kind, low, high, random(cell)));
        let int = |value: u64| Number::Int(value.into()).bits(kind);
        match self {
            Self::Constant(number) => vec![number.bits(kind); count],
            Self::Range(low, high) => range(*low, *high),
            Self::List(numbers) => repeat(numbers.len(), &|cell| numbers[cell].bits(kind)),
            Self::Ramp => repeat(count, &|cell| int(cell as u64)),
            Self::Whole => repeat(PERIOD, &|cell| int(1 + random(cell) % 3)),
            Self::Edges => {
                let edges = edges(kind);
                repeat(PERIOD, &|cell| edges[(random(cell) % edges.len() as u64) as usize])
            }
            Self::Diagonal => {
                let mut cells = range(Number::Int(0), Number::Int(1));
                for (place, cell) in cells.iter_mut().step_by(row + 1).take(row).enumerate() {
                    *cell = int(2 * row as u64 + random(place) % 4);
                }
                cells
            }
        }
    }

    /// Whether these are values of `kind`.
    pub(super) fn fit(&self, kind: ScalarKind) -> bool {
        match self {
            Self::Constant(number) => number.fits(kind),
            Self::Range(low, high) => {
                let is_ordered = match (low, high) {
                    (Number::Int(low), Number::Int(high)) => low <= high,
                    _ => [f64::MIN, low.as_float(), high.as_float(), f64::MAX].is_sorted(),
                };
                is_ordered && low.fits(kind) && high.fits(kind)
            }
            Self::List(numbers) => !numbers.is_empty() && numbers.iter().all(|it| it.fits(kind)),
            Self::Ramp | Self::Whole | Self::Edges | Self::Diagonal => true,
        }
    }

    /// Whether a scalar with these values may be `number`.
    pub(super) fn allow(&self, number: Number) -> bool {
        match (self, number) {
            (Self::Range(Number::Int(low), Number::Int(high)), Number::Int(value)) => {
                (*low..=*high).contains(&value)
            }
            (Self::Range(low, high), _) => {
                (low.as_float()..=high.as_float()).contains(&number.as_float())
            }
            (Self::List(numbers), _) => numbers.contains(&number),
            _ => false,
        }
    }
}

fn pick(kind: ScalarKind, low: Number, high: Number, random: u64) -> u64 {
    match (low, high) {
        (Number::Int(low), Number::Int(high)) if !kind.is_float() => {
            Number::Int(low + i128::from(random) % (high - low + 1)).bits(kind)
        }
        _ => {
            let share = (random >> 11) as f64 / (1_u64 << 53) as f64;
            let (low, high) = (low.as_float(), high.as_float());
            Number::Float((low * (1.0 - share) + high * share).clamp(low, high)).bits(kind)
        }
    }
}

/// The values of `kind` on which programs most often go wrong.
pub(super) fn edges(kind: ScalarKind) -> Vec<u64> {
    let sign = 1_u64 << (kind.width() - 1);
    if !kind.is_float() {
        let middle = 1_u64 << (kind.width() / 2);
        let edges = [0, 1, u64::MAX, sign - 1, sign, sign.wrapping_sub(2), sign + 1, middle];
        return edges.map(|bits| kind.wrap(bits)).into();
    }
    let [one, infinity, nan] = [1.0, f64::INFINITY, f64::NAN].map(|value| kind.nearest(value));
    vec![0, sign, nan, infinity, infinity | sign, one, one | sign, infinity - 1, 1]
}

/// A text that is no [`Argument`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}, but found '{found}'")]
pub struct ArgumentSyntaxError {
    expected: &'static str,
    found: String,
}

fn parse<T: FromStr>(text: &str, expected: &'static str) -> Result<T, ArgumentSyntaxError> {
    text.trim().parse().map_err(|_| ArgumentSyntaxError { expected, found: text.into() })
}

impl FromStr for Number {
    type Err = ArgumentSyntaxError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let truth = |_| parse::<bool>(text, "a number").map(i128::from);
        let int = parse(text, "a number").or_else(truth).map(Self::Int);
        int.or_else(|_| parse(text, "a number").map(Self::Float))
    }
}

impl FromStr for Values {
    type Err = ArgumentSyntaxError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some((_, named)) = NAMED.iter().find(|(name, _)| *name == text) {
            Ok(named.clone())
        } else if let Some(list) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            list.split(',').map(str::parse).collect::<Result<_, _>>().map(Self::List)
        } else if let Some((low, high)) = text.split_once("..") {
            Ok(Self::Range(low.parse()?, high.parse()?))
        } else {
            text.parse().map(Self::Constant)
        }
    }
}

impl FromStr for Argument {
    type Err = ArgumentSyntaxError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let has_gaps = text.ends_with("/gaps");
        let text = text.strip_suffix("/gaps").unwrap_or(text);
        let (text, alias) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
        let (sizes, values) = text.split_once(':').map_or((None, text), |(a, b)| (Some(a), b));
        let size = |text| parse::<u32>(text, "a size").map(i64::from);
        let sizes = sizes.map(|text| text.split_terminator('x').map(size).collect()).transpose()?;
        let alias = alias.map(|text| {
            let (argument, offset) = text.split_once('+').unwrap_or((text, "0"));
            let argument = parse(argument, "an argument's position")?;
            Ok(Alias { argument, offset: parse(offset, "an offset")? })
        });
        let is_free = values.is_empty() && (sizes.is_some() || alias.is_some() || has_gaps);
        let values = (!is_free).then(|| values.parse()).transpose()?;
        Ok(Self { sizes, values, alias: alias.transpose()?, has_gaps })
    }
}

/// The items with `separator` between them.
pub(super) fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

impl Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(number) => number.fmt(f),
            Self::Range(low, high) => write!(f, "{low}..{high}"),
            Self::List(numbers) => write!(f, "[{}]", join(numbers, ",")),
            _ => NAMED
                .iter()
                .filter(|(_, it)| it == self)
                .try_for_each(|(name, _)| f.write_str(name)),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(sizes) = &self.sizes {
            write!(f, "{}:", join(sizes, "x"))?;
        }
        if let Some(values) = &self.values {
            values.fmt(f)?;
        }
        match self.alias {
            Some(Alias { argument, offset: 0 }) => write!(f, "@{argument}")?,
            Some(Alias { argument, offset }) => write!(f, "@{argument}+{offset}")?,
            None => {}
        }
        f.write_str(if self.has_gaps { "/gaps" } else { "" })
    }
}
