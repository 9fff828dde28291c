//! Every elementwise op on every kind of type, and the values at which such ops go wrong.

use loopwright::interp::{Datum, Fault, Interpreter, Memory, Options, Scalar, ScalarKind};

const INTS: &[&str] = &["i1", "i3", "i8", "i16", "i32", "i47", "i64"];
const FLOATS: &[&str] = &["f16", "bf16", "f32", "f64"];

/// One op on the operands `%a`, `%b` and `%c`.
pub struct Case {
    pub text: String,
    pub inputs: Vec<&'static str>,
    pub outputs: Vec<&'static str>,
}

pub type Outcome = Result<Vec<Scalar>, Fault>;

pub fn kind_of(ty: &str) -> ScalarKind {
    match ty {
        "index" => ScalarKind::INDEX,
        "f16" => ScalarKind::F16,
        "bf16" => ScalarKind::BF16,
        "f32" => ScalarKind::F32,
        "f64" => ScalarKind::F64,
        _ => ScalarKind::Int(ty[1..].parse().unwrap()),
    }
}

/// The edge values of a type: all the values of a narrow one.
pub fn edges(ty: &str) -> Vec<u64> {
    let kind = kind_of(ty);
    let (width, top) = (u64::from(kind.width()), 1_u64 << (kind.width() - 1));
    let mut values: Vec<_> = if kind.is_float() {
        let (infinity, one) = (kind.nearest(f64::INFINITY), kind.nearest(1.0));
        let least_normal = infinity & infinity.wrapping_neg();
        let signed = [0.0, 0.5, 1.0, 2.5, f64::INFINITY].into_iter().flat_map(|it| [it, -it]);
        let plain = [
            0.1,
            -0.7,
            1.5,
            3.0,
            9.25,
            127.5,
            -128.5,
            256.0,
            2f64.powi(31),
            -2f64.powi(63),
            f64::NAN,
        ];
        let numbers = signed.chain(plain).map(|it| kind.canonical(kind.nearest(it)));
        numbers.chain([1, least_normal, one + 1, infinity - 1]).collect()
    } else {
        let small = (-3..=3).chain([7]).map(|it: i64| it as u64);
        // The last rounds wrongly if it goes to a narrow float by way of an `f64`.
        let large = [
            width - 1,
            width,
            top - 1,
            top,
            top + 1,
            0x5a5a_1234_9876_c3c3,
            (1 << 60) + (1 << 36) + 1,
        ];
        small.chain(large).map(|bits| kind.wrap(bits)).collect()
    };
    values.sort_unstable();
    values.dedup();
    values
}

impl Case {
    pub fn name(&self) -> &str {
        self.text.split(' ').next().unwrap()
    }

    /// A function that takes the operands and returns the results.
    pub fn function(&self, name: &str) -> String {
        let parameters =
            ["a", "b", "c"].iter().zip(&self.inputs).map(|(it, ty)| format!("%{it}: {ty}"));
        let results: Vec<_> = (0..self.outputs.len()).map(|index| format!("%r#{index}")).collect();
        let (parameters, types) =
            (parameters.collect::<Vec<_>>().join(", "), self.outputs.join(", "));
        format!(
            "func.func @{name}({parameters}) -> ({types}) {{\n%r:{} = {}\nreturn {} : {types}\n}}\n",
            results.len(),
            self.text,
            results.join(", "),
        )
    }

    /// Every combination of edge values; for three operands, one in seven.
    pub fn edge_rows(&self) -> Vec<Vec<u64>> {
        let rows = self.inputs.iter().fold(vec![vec![]], |rows: Vec<Vec<u64>>, ty| {
            let values = edges(ty);
            rows.iter().flat_map(|row| values.iter().map(|&it| [row, &[it][..]].concat())).collect()
        });
        rows.into_iter().step_by(if self.inputs.len() == 3 { 7 } else { 1 }).collect()
    }

    pub fn run_on_edges(&self) -> Vec<(Vec<u64>, Outcome)> {
        let rows = self.edge_rows();
        let outcomes =
            run_rows(&loopwright::parse(&self.function("f")).unwrap(), Options::default(), &rows);
        rows.into_iter().zip(outcomes).collect()
    }
}

/// What `@f` gives for each row of scalars.
pub fn run_rows(module: &loopwright::Module, options: Options, rows: &[Vec<u64>]) -> Vec<Outcome> {
    let mut interpreter = Interpreter::new(module, options);
    let function = interpreter.function("f").unwrap();
    let run = |row: &Vec<u64>| {
        let arguments: Vec<_> = row.iter().copied().map(Datum::Scalar).collect();
        let results = interpreter.run(function, &arguments, Memory::default()).outcome;
        Ok(results.map_err(|stop| stop.fault)?.iter().map(|it| it.as_scalar().unwrap()).collect())
    };
    rows.iter().map(run).collect()
}

pub fn all_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    // Each op is `name` or `name/flags`; `$` in the form stands for the flags.
    let mut add = |ops: &str, form: String, inputs: &[&'static str], outputs: &[&'static str]| {
        for op in ops.split_whitespace() {
            let (name, flags) = op.split_once('/').unwrap_or((op, ""));
            let text = format!("{name} {}", form.replace('$', flags));
            cases.push(Case { text, inputs: inputs.into(), outputs: outputs.into() });
        }
    };
    let prefixed = |prefix: &str, names: &str| {
        names.split_whitespace().map(|it| format!("{prefix}{it} ")).collect::<String>()
    };
    let int_predicates = "eq ne slt sle sgt sge ult ule ugt uge";
    for &t in INTS.iter().chain(&["index"]) {
        let binary =
            "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori
            shli shrsi shrui maxsi maxui minsi minui divsi/exact divui/exact shrsi/exact shrui/exact
            addi/overflow<nsw> addi/overflow<nuw> subi/overflow<nsw> subi/overflow<nuw>
            muli/overflow<nsw> muli/overflow<nuw> shli/overflow<nsw> shli/overflow<nuw>";
        add(&prefixed("arith.", binary), format!("%a, %b $ : {t}"), &[t, t], &[t]);
        add(&prefixed("arith.cmpi/", int_predicates), format!("$, %a, %b : {t}"), &[t, t], &["i1"]);
        add("arith.select", format!("%a, %b, %c : {t}"), &["i1", t, t], &[t]);
        add("math.absi math.ctlz math.cttz math.ctpop", format!("%a : {t}"), &[t], &[t]);
    }
    for &t in INTS {
        add("arith.addui_extended", format!("%a, %b : {t}, i1"), &[t, t], &[t, "i1"]);
        add("arith.mulsi_extended arith.mului_extended", format!("%a, %b : {t}"), &[t, t], &[t, t]);
        add("math.ipowi", format!("%a, %b : {t}"), &[t, t], &[t]);
        let casts = "arith.index_cast arith.index_castui index.casts index.castu";
        add(casts, format!("%a : {t} to index"), &[t], &["index"]);
        add(casts, format!("%a : index to {t}"), &["index"], &[t]);
        for &wide in INTS.iter().filter(|wide| kind_of(wide).width() > kind_of(t).width()) {
            add("arith.extsi arith.extui", format!("%a : {t} to {wide}"), &[t], &[wide]);
            let truncations = "arith.trunci arith.trunci/overflow<nsw> arith.trunci/overflow<nuw>";
            add(truncations, format!("%a $ : {wide} to {t}"), &[wide], &[t]);
        }
        for &f in FLOATS {
            add("arith.sitofp arith.uitofp", format!("%a : {t} to {f}"), &[t], &[f]);
            add("arith.fptosi arith.fptoui", format!("%a : {f} to {t}"), &[f], &[t]);
            if kind_of(f).width() == kind_of(t).width() {
                add("arith.bitcast", format!("%a : {t} to {f}"), &[t], &[f]);
                add("arith.bitcast", format!("%a : {f} to {t}"), &[f], &[t]);
            }
        }
    }
    let binary = "add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru and or xor";
    add(&prefixed("index.", binary), "%a, %b".into(), &["index"; 2], &["index"]);
    add(&prefixed("index.cmp/", int_predicates), "$(%a, %b)".into(), &["index"; 2], &["i1"]);
    for &t in FLOATS {
        let unary =
            "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
            log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc";
        add(&(prefixed("math.", unary) + "arith.negf"), format!("%a : {t}"), &[t], &[t]);
        add(
            "math.isfinite math.isinf math.isnan math.isnormal",
            format!("%a : {t}"),
            &[t],
            &["i1"],
        );
        add("math.sincos", format!("%a : {t}"), &[t], &[t, t]);
        let binary =
            prefixed("arith.", "addf subf mulf divf remf maximumf minimumf maxnumf minnumf");
        add(
            &(binary + "math.atan2 math.copysign math.powf"),
            format!("%a, %b : {t}"),
            &[t, t],
            &[t],
        );
        let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
        add(&prefixed("arith.cmpf/", predicates), format!("$, %a, %b : {t}"), &[t, t], &["i1"]);
        add("math.fma", format!("%a, %b, %c : {t}"), &[t, t, t], &[t]);
        add("math.clampf", format!("%a to [%b, %c] : {t}"), &[t, t, t], &[t]);
        add("math.fpowi", format!("%a, %b : {t}, i32"), &[t, "i32"], &[t]);
        for &wide in FLOATS.iter().filter(|wide| kind_of(wide).width() > kind_of(t).width()) {
            add("arith.extf", format!("%a : {t} to {wide}"), &[t], &[wide]);
            add("arith.truncf", format!("%a : {wide} to {t}"), &[wide], &[t]);
            add("arith.scaling_extf", format!("%a, %b : {t}, f32 to {wide}"), &[t, "f32"], &[wide]);
            add(
                "arith.scaling_truncf",
                format!("%a, %b : {wide}, f32 to {t}"),
                &[wide, "f32"],
                &[t],
            );
        }
    }
    cases
}
