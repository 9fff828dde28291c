//! Making up inputs that keep to the user's preconditions.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::argument::edges;
use super::hints::{Hints, Role};
use super::input::{Form, Input, Parameter};
use super::{Alias, Argument, Number, Options, Values};
use crate::interp::{ScalarKind, hash};

/// Dynamic sizes do not grow past this many elements in all.
const MOST_GROWN: usize = 1 << 22;

/// How large an input is.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The integers that may be bounds.
    count: i64,
    /// The dynamic sizes, if they must be other than `count`.
    size: Option<i64>,
}

impl Scale {
    /// A count that leaves remainders, then ones that tiles divide, then ones that fit anywhere.
    pub(super) const COUNTS: [i64; 5] = [7, 16, 2, 1, 0];

    pub(super) fn new(count: i64) -> Self {
        Self { count, size: None }
    }

    fn size(self) -> i64 {
        self.size.unwrap_or(self.count)
    }
}

/// The values of an input's data, as against its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Data {
    /// Positive, and integers that can be subscripts.
    Tame,
    Diagonal,
    Signed,
    Whole,
    Ramp,
    Wide,
    Edges,
}

/// One planned departure from the typical input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Variation {
    Data(Data),
    Count(i64),
    /// All memrefs that can share a buffer do, each this many cells after or before the last.
    Overlap(i32),
    /// Only these two do.
    Share(usize, usize),
    Gaps,
    /// The loops are empty, and all else has the value at this place among its [`edges`].
    Idle(usize),
    /// The lower bounds lie this far from the edge at this place, and the upper ones just after.
    Near(usize, i64),
    /// The dynamic sizes and the upper bounds differ from each other.
    Oblong,
    /// This argument, or each of its elements, has these bits.
    Set(usize, u64),
}

pub(super) struct Chooser<'a> {
    parameters: &'a [Parameter],
    hints: Hints,
    options: &'a Options,
    state: u64,
    /// The sets of memrefs that the search may put into one buffer.
    groups: Vec<Vec<usize>>,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(parameters: &'a [Parameter], hints: Hints, options: &'a Options) -> Self {
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
        let owners: BTreeSet<_> =
            parameters.iter().filter_map(|it| Some(it.given.alias?.argument)).collect();
        for parameter in parameters.iter().filter(|_| !options.assume_no_alias) {
            // Sharing a buffer would replace the values that were asked for.
            let is_free = parameter.given.values.is_none()
                && parameter.given.alias.is_none()
                && !owners.contains(&parameter.position);
            if let Some(class) = parameter.alias_class.filter(|_| is_free) {
                let place = *places.entry(class).or_insert(groups.len());
                groups.resize_with(groups.len().max(place + 1), Vec::new);
                groups[place].push(parameter.position);
            }
        }
        groups.retain(|group| group.len() > 1);
        Self { parameters, hints, options, state: options.seed, groups }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(1);
        (hash((self.state, self.options.seed)) % bound.max(1) as u64) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// The scales with this count, by ascending size.
    pub(super) fn scales(&self, count: i64) -> Vec<Scale> {
        let is_open = |it: &&Parameter| it.is_dynamic() && it.given.sizes.is_none();
        let mut scales = vec![Scale::new(count)];
        if !self.parameters.iter().any(|it| is_open(&it)) {
            return scales;
        }
        let mut sizes = BTreeSet::from([16, 64, 256, 1024, 4096, 1 << 16, 1 << 20]);
        let fixed = self.parameters.iter().flat_map(|it| it.shape.iter().flatten().copied());
        sizes.extend(fixed.take(6).chain(self.hints.constants.last().copied()));
        let sizes = sizes.range(count + 1..).map(|&size| Scale { count, size: Some(size) });
        scales.extend(sizes.take_while(|&scale| self.fits(scale)));
        scales
    }

    fn fits(&self, scale: Scale) -> bool {
        let [cells, least] = [scale, Scale::new(1)].map(|it| self.sized(it).cells(self.parameters));
        cells.saturating_sub(least) <= MOST_GROWN
    }

    /// An input that has only sizes.
    fn sized(&self, scale: Scale) -> Input {
        let argument = |parameter: &Parameter| Argument {
            sizes: parameter.given.sizes.clone().or_else(|| parameter.sizes(|| scale.size())),
            ..parameter.given.clone()
        };
        Input { arguments: self.parameters.iter().map(argument).collect(), seed: 0 }
    }

    pub(super) fn typical(&mut self, scale: Scale) -> Input {
        self.with_data(scale, Data::Tame)
    }

    fn with_data(&mut self, scale: Scale, data: Data) -> Input {
        let (mut input, count) = (self.sized(scale), scale.count);
        // Equal values would hide a mix-up, and larger ones may be out of bounds.
        let mut distinct = (count.min(1)..=count).rev().cycle();
        for parameter in self.parameters {
            let values = match self.hints.roles[parameter.position] {
                _ if !parameter.is_int_scalar() => self.data(parameter.kind, data, count),
                Role::Start | Role::Subscript => {
                    Values::int(i64::from(count == 7 && data != Data::Tame))
                }
                Role::Divisor | Role::Step => Values::int(if count == 7 { 2 } else { 1 }),
                Role::Unknown if data != Data::Tame => self.data(parameter.kind, data, count),
                Role::Unknown => Values::int(distinct.next().unwrap_or(count)),
                Role::Size => Values::int(count),
            };
            self.set(&mut input, parameter.position, values);
        }
        input
    }

    fn data(&self, kind: ScalarKind, data: Data, count: i64) -> Values {
        let floats = |low, high| Values::Range(Number::Float(low), Number::Float(high));
        // No tolerance covers what cancellation and overflow do to a reordered sum.
        let is_tolerant = self.options.float_tolerance.is_some();
        let top = 1_i128 << (kind.width() - 1);
        match (data, kind.is_float()) {
            _ if kind == ScalarKind::Token => Values::between(0, u64::MAX),
            _ if kind == ScalarKind::Int(1) => Values::between(0, 1),
            (Data::Whole, _) => Values::Whole,
            (Data::Diagonal, true) => Values::Diagonal,
            (Data::Tame, true) => floats(0.25, 1.25),
            (_, true) if is_tolerant => floats(0.25, 1.25),
            (Data::Ramp, _) => Values::Ramp,
            (Data::Edges, _) => Values::Edges,
            (Data::Signed, true) => floats(-2.0, 2.0),
            (Data::Wide, true) => floats(-1000.0, 1000.0),
            (Data::Tame, false) => Values::between(0, (count - 1).clamp(0, 6)),
            (Data::Diagonal, false) => Values::between(1, 99),
            (Data::Signed, false) => Values::between(-9, 9),
            (Data::Wide, false) => Values::between(-top, top - 1),
        }
    }

    /// Gives an argument these values, or else ones that its precondition allows. A scalar gets a
    /// constant, so that no seed changes it.
    fn set(&mut self, input: &mut Input, position: usize, values: Values) {
        let parameter @ Parameter { form, kind, given, .. } = &self.parameters[position];
        let (form, kind) = (*form, *kind);
        let mut draw = |values: &Values| {
            let key = self.below(usize::MAX) as u64;
            match values {
                Values::List(numbers) => numbers[key as usize % numbers.len()],
                Values::Ramp | Values::Diagonal => {
                    Number::of(kind, Values::Whole.cells(kind, 1, 1, key)[0])
                }
                _ => Number::of(kind, values.cells(kind, 1, 1, key)[0]),
            }
        };
        input.arguments[position].values = Some(match (&given.values, form) {
            (None, Form::Scalar) => Values::Constant(draw(&values)),
            (None, _) => values,
            (Some(given), Form::Scalar) => Values::Constant(match (given, draw(&values)) {
                (_, wanted) if given.allow(wanted) => wanted,
                (&Values::Range(low, high), _) => {
                    [low, high, draw(given), draw(given)][self.below(4)]
                }
                _ => draw(given),
            }),
            (Some(given), _) => match values {
                Values::Constant(number) if parameter.allows(number) => values,
                _ => given.clone(),
            },
        });
    }

    fn set_bits(&mut self, input: &mut Input, position: usize, bits: u64) {
        let kind = self.parameters[position].kind;
        let number = Number::of(kind, kind.wrap(bits));
        self.set(input, position, Values::Constant(number));
    }

    /// The planned inputs, the likeliest to show something first.
    pub(super) fn variations(&self, scale: Scale) -> Vec<Variation> {
        use Variation::{Count, Gaps, Idle, Near, Oblong, Overlap, Set, Share};
        let any = |test: fn(&Parameter) -> bool| self.parameters.iter().any(test);
        let mut all = vec![Variation::Data(Data::Diagonal)];
        all.extend((!self.groups.is_empty()).then_some(Overlap(0)));
        all.extend([Data::Signed, Data::Whole].map(Variation::Data));
        let counts = any(|it| it.is_int_scalar() || it.is_dynamic());
        all.extend([0, 1, 12, 2].into_iter().filter(|_| counts).map(Count));
        all.extend([1, -1].into_iter().filter(|_| !self.groups.is_empty()).map(Overlap));
        all.extend([Data::Wide, Data::Edges, Data::Ramp].map(Variation::Data));
        all.extend(any(Parameter::may_have_gaps).then_some(Gaps));
        all.extend(counts.then_some(Oblong));
        all.extend((0..5).filter(|_| counts).map(Idle));
        if self.hints.roles.contains(&Role::Start) {
            all.extend([
                Near(0, 3),
                Near(0, -3),
                Near(2, -11),
                Near(3, -11),
                Near(3, -2),
                Near(4, 0),
            ]);
        }
        all.extend([3, 4, 8, 19, 37, 70].into_iter().filter(|_| counts).map(Count));
        all.extend(self.hints.turning_points.iter().map(|&(position, bits)| Set(position, bits)));
        for group in self.groups.iter().filter(|group| group.len() > 2) {
            let group = &group[..group.len().min(8)];
            for (place, &first) in group.iter().enumerate() {
                all.extend(group[place + 1..].iter().map(|&second| Share(first, second)));
            }
        }
        for parameter in self.parameters.iter().filter(|it| it.form == Form::Scalar).take(16) {
            if !(parameter.kind.is_float() && self.options.float_tolerance.is_some()) {
                let edges = edges(parameter.kind).into_iter().take(5);
                all.extend(edges.map(|bits| Set(parameter.position, bits)));
            }
        }
        let fits = |count| self.fits(Scale { count, ..scale });
        all.retain(|it| !matches!(*it, Count(count) if !fits(count)));
        all
    }

    pub(super) fn vary(&mut self, scale: Scale, variation: Variation) -> Input {
        let mut input = match variation {
            Variation::Data(data) => return self.with_data(scale, data),
            Variation::Count(count) => return self.typical(Scale { count, ..scale }),
            Variation::Idle(_) => self.typical(Scale { count: 0, ..scale }),
            _ => self.typical(scale),
        };
        match variation {
            Variation::Overlap(shift) => {
                for mut group in self.groups.clone() {
                    if shift < 0 {
                        group.reverse();
                    }
                    for (place, &member) in (1..).zip(&group[1..]) {
                        self.share(&mut input, member, group[0], place * shift.unsigned_abs());
                    }
                }
            }
            Variation::Share(owner, member) => self.share(&mut input, member, owner, 0),
            Variation::Gaps => {
                for (argument, parameter) in input.arguments.iter_mut().zip(self.parameters) {
                    argument.has_gaps = parameter.may_have_gaps();
                }
            }
            Variation::Oblong => {
                for position in 0..self.parameters.len() {
                    let mut sizes = scale.size()..;
                    self.resize(&mut input, position, || sizes.next().unwrap_or(0));
                }
                let lower = (1..=scale.count).rev().cycle();
                for (position, bound) in self.with_role(Role::Size).into_iter().zip(lower) {
                    self.set_bits(&mut input, position, bound as u64);
                }
            }
            Variation::Idle(edge) => {
                for parameter in self.parameters.iter().filter(|it| !it.kind.is_float()) {
                    let role = self.hints.roles[parameter.position];
                    if !matches!(role, Role::Start | Role::Size | Role::Step) {
                        self.set_bits(&mut input, parameter.position, edges(parameter.kind)[edge]);
                    }
                }
            }
            Variation::Near(edge, distance) => {
                self.move_bounds(&mut input, edge, [distance, distance + scale.count]);
            }
            Variation::Set(position, bits) => self.set_bits(&mut input, position, bits),
            Variation::Data(_) | Variation::Count(_) => {}
        }
        input
    }

    fn with_role(&self, role: Role) -> Vec<usize> {
        (0..self.parameters.len()).filter(|&position| self.hints.roles[position] == role).collect()
    }

    /// Puts the lower and the upper bounds at these distances from one of their type's edges.
    /// There, loops are short only if both move.
    fn move_bounds(&mut self, input: &mut Input, edge: usize, distances: [i64; 2]) {
        for (role, distance) in [Role::Start, Role::Size].into_iter().zip(distances) {
            for position in self.with_role(role) {
                let edge = edges(self.parameters[position].kind)[edge];
                self.set_bits(input, position, edge.wrapping_add_signed(distance));
            }
        }
    }

    fn resize(&self, input: &mut Input, position: usize, size: impl FnMut() -> i64) {
        let parameter = &self.parameters[position];
        if parameter.given.sizes.is_none() {
            input.arguments[position].sizes = parameter.sizes(size);
        }
    }

    fn share(&self, input: &mut Input, member: usize, owner: usize, offset: u32) {
        let owner = input.arguments[owner].alias.map_or(owner, |alias| alias.argument);
        let owns = |it: &Argument| it.alias.is_some_and(|alias| alias.argument == member);
        if owner != member && !input.arguments.iter().any(owns) {
            // A static offset counts from the memref's own base, which a view of a buffer lacks.
            let can_shift =
                self.parameters[member].has_dynamic_offset() || !self.hints.sees_offsets;
            let offset = if can_shift { offset } else { 0 };
            input.arguments[member].alias = Some(Alias { argument: owner, offset });
        }
    }

    /// Gives the floats values with which they compute exactly.
    pub(super) fn make_exact(&mut self, input: &mut Input) {
        let values = match self.below(3) {
            0 => Values::List((0..61).map(|_| Number::Int(self.pick(&[0, 0, 1, 1, -1]))).collect()),
            1 => Values::List((0..13).map(|_| Number::Int(self.pick(&[1, -1]))).collect()),
            _ => Values::Whole,
        };
        for parameter in self.parameters.iter().filter(|it| it.kind.is_float()) {
            self.set(input, parameter.position, values.clone());
        }
    }

    /// A few random changes to one of `pool`, or to a fresh input.
    pub(super) fn random(&mut self, scale: Scale, pool: &[Input]) -> Input {
        const DATA: [Data; 6] =
            [Data::Tame, Data::Signed, Data::Whole, Data::Ramp, Data::Wide, Data::Edges];
        let mut input = match pool.len() {
            // The latest ones have got furthest.
            count @ 1.. if !self.one_in(3) => {
                pool[self.below(count).max(self.below(count))].clone()
            }
            _ => {
                let (count, data) = (self.below(11) as i64, self.pick(&DATA));
                self.with_data(Scale { count, ..scale }, data)
            }
        };
        if self.one_in(6) {
            let (edge, distances) = (self.below(5), [(); 2].map(|()| self.below(24) as i64 - 12));
            self.move_bounds(&mut input, edge, distances);
        }
        for _ in 0..=self.below(3.max(self.parameters.len() / 2)) {
            let position = self.below(self.parameters.len());
            let parameter = &self.parameters[position];
            match self.below(8) {
                0 if !self.hints.turning_points.is_empty() => {
                    let place = self.below(self.hints.turning_points.len());
                    let (position, bits) = self.hints.turning_points[place];
                    self.set_bits(&mut input, position, bits);
                }
                1 if !self.groups.is_empty() => {
                    let place = self.below(self.groups.len());
                    let [member, owner] = [(); 2].map(|()| self.below(self.groups[place].len()));
                    let offset = self.pick(&[0, 0, 1, 2, 5]);
                    self.share(
                        &mut input,
                        self.groups[place][member],
                        self.groups[place][owner],
                        offset,
                    );
                }
                2 if parameter.is_dynamic() => {
                    let most = scale.size() as usize + 4;
                    let mut sizes = [(); 8].map(|()| self.below(most) as i64).into_iter().cycle();
                    self.resize(&mut input, position, || sizes.next().unwrap_or(0));
                }
                3 if parameter.may_have_gaps() => input.arguments[position].has_gaps = true,
                _ if parameter.is_int_scalar() => {
                    let bits = self.random_int(&input, parameter.kind);
                    self.set_bits(&mut input, position, bits);
                }
                _ => {
                    let data = self.pick(&DATA);
                    self.set(&mut input, position, self.data(parameter.kind, data, scale.count));
                }
            }
        }
        input
    }

    pub(super) fn random_int(&mut self, input: &Input, kind: ScalarKind) -> u64 {
        let nudge = self.pick(&[0, 0, 1, u64::MAX]);
        match self.below(10) {
            0 => self.pick(&edges(kind)),
            1 => (self.below(usize::MAX) as u64) >> self.below(64),
            2 => (self.below(10) as u64).wrapping_neg(),
            3 | 4 => {
                let place = self.below(self.hints.constants.len());
                (self.hints.constants.iter().nth(place).map_or(0, |&it| it as u64))
                    .wrapping_add(nudge)
            }
            5 => match input.arguments[self.below(input.arguments.len())].values {
                Some(Values::Constant(other)) => other.bits(kind).wrapping_add(nudge),
                _ => nudge,
            },
            6 => self.below(70) as u64,
            _ => self.below(10) as u64,
        }
    }
}

impl Input {
    fn values(&self) -> impl Iterator<Item = &Values> {
        self.arguments.iter().filter_map(|argument| argument.values.as_ref())
    }

    pub(super) fn ignores_seed(&self) -> bool {
        self.values().all(|it| matches!(it, Values::Constant(_) | Values::List(_) | Values::Ramp))
    }

    /// Whether no integer is so large that a loop up to it takes long.
    pub(super) fn is_modest(&self) -> bool {
        let is_small = |number: &Number| !matches!(number, Number::Int(it) if it.abs() > 100);
        self.values().all(|values| match values {
            Values::Constant(number) => is_small(number),
            Values::Range(low, high) => is_small(low) && is_small(high),
            other => *other != Values::Edges,
        })
    }

    /// Whether the floats are whole numbers.
    pub(super) fn is_whole(&self, parameters: &[Parameter]) -> bool {
        let is_whole = |number: &Number| number.as_float().fract() == 0.0;
        self.values().zip(parameters).all(|(values, parameter)| match values {
            _ if !parameter.kind.is_float() => true,
            Values::Constant(number) => is_whole(number),
            Values::List(numbers) => numbers.iter().all(is_whole),
            other => matches!(other, Values::Whole | Values::Ramp),
        })
    }
}
