//! Writing a loop as CUDA C++. `kernels/engine/fused.cuh` has the functions that it calls.
//!
//! Threads along y take rows, and threads along x share a row. A reduction needs its whole row
//! before anything can use it, so a kernel goes along the row in *passes*.

use super::program::{Body, Port, Step, Stride};
use super::tiling::{BLOCKS_WITH_TOTALS, Sharing, THREADS, Tiling};
use crate::tensor::{DType, Reduction};

pub const NAME: &str = "fused";
pub const INCLUDE: &str = "#include \"fused.cuh\"";

/// Adds a line of source, formatted.
macro_rules! emit {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.line(&text);
    }};
}

/// How many of the settings `$a` and `$b` a formula takes.
pub fn count_settings(formula: &str) -> usize {
    formula
        .as_bytes()
        .windows(2)
        .map(|pair| usize::from(pair == b"$a") + 2 * usize::from(pair == b"$b"))
        .max()
        .unwrap_or(0)
}

/// The axes whose sizes it takes to turn a row's or a column's number into coordinates.
pub fn inner_axes(body: &Body) -> impl Iterator<Item = usize> {
    (0..body.rank).filter(|axis| axis + 1 != body.column_axes && axis + 1 != body.rank)
}

pub fn kernel(body: &Body, tiling: Tiling) -> String {
    let mut pass: Vec<usize> = Vec::new();
    for step in &body.steps {
        let latest = step.operands().map(|operand| pass[operand]).max().unwrap_or(0);
        pass.push(latest + usize::from(matches!(step, Step::Fold(..))));
    }
    let is_kept = vec![false; pass.len()];
    let (text, depth, varies) = (String::new(), 0, body.varying());
    let mut writer = Writer { body, tiling, text, depth, varies, pass, is_kept };
    writer.kernel();
    writer.text
}

fn type_name(dtype: DType) -> &'static str {
    match dtype {
        DType::BF16 => "Bfloat16",
        DType::Bool => "Truth",
        _ => "float",
    }
}

fn fold_name(how: Reduction) -> String {
    how.name().to_uppercase()
}

fn parameters(body: &Body) -> [Vec<String>; 4] {
    let pointer = |dtype, name: &str, k| format!("{}* __restrict__ {name}{k}", type_name(dtype));
    let writes = body.writes.iter().enumerate().map(|(k, write)| pointer(write.1.dtype, "out", k));
    let totals = (0..body.totals.len()).map(|k| pointer(DType::F32, "totals", k));
    let reads = body.reads.iter().enumerate();
    let reads = reads.map(|(k, port)| format!("const {}", pointer(port.dtype, "in", k)));

    let mut sizes = vec!["rows".to_owned(), "columns".to_owned()];
    sizes.extend(inner_axes(body).map(|axis| format!("size{axis}")));
    for (place, strides) in body.places.iter().enumerate() {
        let given = (0..body.rank).filter(|&axis| strides[axis] == Stride::Other);
        sizes.extend(given.map(|axis| format!("stride{place}_{axis}")));
    }
    let mut settings = Vec::new();
    for (k, step) in body.steps.iter().enumerate() {
        match *step {
            Step::Number(_) => settings.push(format!("float v{k}")),
            Step::Unary { formula, .. } => {
                let names = ["a", "b"].into_iter().take(count_settings(formula));
                settings.extend(names.map(|name| format!("float {name}{k}")));
            }
            Step::Random { .. } => {
                settings.extend([format!("u64 key{k}"), format!("unsigned first{k}")]);
            }
            _ => {}
        }
    }
    let sizes = sizes.iter().map(|name| format!("unsigned {name}"));
    [writes.chain(totals).collect(), reads.collect(), sizes.collect(), settings]
}

struct Writer<'a> {
    body: &'a Body,
    tiling: Tiling,
    text: String,
    depth: usize,
    varies: Vec<bool>,
    /// For each step, how many passes must have ended before it can be worked out.
    pass: Vec<usize>,
    /// For each step, whether its values stay in registers from one pass to a later one.
    is_kept: Vec<bool>,
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.depth -= usize::from(line.starts_with('}'));
        if !line.is_empty() && !line.starts_with('#') {
            self.text += &"    ".repeat(self.depth);
        }
        self.text += line;
        self.text.push('\n');
        self.depth += usize::from(line.ends_with('{'));
    }

    fn is_held(&self) -> bool {
        matches!(self.tiling.sharing, Sharing::Held { .. })
    }

    /// How an array with a run for each item is declared, and how the current run is picked.
    fn item(&self) -> [&'static str; 2] {
        if self.is_held() { ["[ITEMS][WIDTH]", "[k]"] } else { ["[WIDTH]", ""] }
    }

    fn kernel(&mut self) {
        let (body, width, [runs, item]) = (self.body, self.tiling.width, self.item());
        let (threads, idea, constants) = match self.tiling.sharing {
            Sharing::Apart => {
                (THREADS, "Each thread takes WIDTH neighbouring values.", String::new())
            }
            Sharing::Held { lanes, items } => (
                lanes.max(THREADS),
                "LANES threads hold a row in their registers, so it is read only once.",
                format!("LANES = {lanes}, ITEMS = {items}, "),
            ),
            Sharing::Streamed { lanes } => (
                lanes.max(THREADS),
                "LANES threads go along a row once for each pass.",
                format!("LANES = {lanes}, "),
            ),
        };
        emit!(self, "// {idea}\n{INCLUDE}\n");
        let bounds = match self.tiling.sharing {
            Sharing::Apart if !body.totals.is_empty() => format!("{threads}, {BLOCKS_WITH_TOTALS}"),
            _ => threads.to_string(),
        };
        emit!(self, "extern \"C\" __global__ void __launch_bounds__({bounds}) {NAME}(");
        let lines = parameters(body).map(|group| {
            group
                .chunks(if group.first().is_some_and(|p| p.contains('*')) { 2 } else { 5 })
                .map(|some| some.join(", "))
                .collect::<Vec<_>>()
        });
        emit!(self, "        {}) {{", lines.concat().join(",\n        "));
        emit!(self, "const int {constants}WIDTH = {width};");
        let mut is_inside = "row < rows";
        if self.tiling.sharing == Sharing::Apart {
            self.column("(blockIdx.x * blockDim.x + threadIdx.x) * WIDTH");
            is_inside = "row < rows && column < columns";
        }
        for (k, &(how, _)) in body.totals.iter().enumerate() {
            emit!(self, "float total{k}{runs};");
            emit!(self, "clear<{}>(total{k});", fold_name(how));
        }
        self.line("unsigned first_row = blockIdx.y * blockDim.y + threadIdx.y;");
        if !self.is_held() {
            emit!(self, "#pragma unroll {}", self.tiling.unroll);
        }
        emit!(
            self,
            "for (unsigned row = first_row; {is_inside}; row += gridDim.y * blockDim.y) {{"
        );
        self.coordinates("row", body.column_axes..body.rank);
        self.row();
        self.line("}");
        if !body.totals.is_empty() {
            self.open_items(false);
            for (k, &(how, _)) in body.totals.iter().enumerate() {
                let to = format!("totals{k} + blockIdx.y * columns + column");
                emit!(
                    self,
                    "store_total<{}>({to}, total{k}{item}, column < columns);",
                    fold_name(how)
                );
            }
            self.close_items();
        }
        self.line("}");
    }

    fn column(&mut self, number: &str) {
        emit!(self, "unsigned column = {number};");
        self.coordinates("column", 0..self.body.column_axes);
    }

    fn coordinates(&mut self, number: &str, axes: std::ops::Range<usize>) {
        let mut rest = number.to_owned();
        for axis in axes.clone().filter(|_| axes.len() > 1) {
            let within = if axis + 1 < axes.end { format!(" % size{axis}") } else { String::new() };
            emit!(self, "unsigned i{axis} = {rest}{within};");
            rest += &format!(" / size{axis}");
        }
    }

    /// The position of the current row and column at a place.
    fn position(&self, place: usize) -> String {
        let Body { rank, column_axes, .. } = *self.body;
        let terms = (0..rank).rev().filter_map(|axis| {
            let coordinate = match axis < column_axes {
                true if column_axes == 1 => "column".into(),
                false if rank - column_axes == 1 => "row".into(),
                _ => format!("i{axis}"),
            };
            match self.body.places[place][axis] {
                Stride::Zero => None,
                Stride::One => Some(coordinate),
                Stride::Other => Some(format!("{coordinate} * stride{place}_{axis}")),
            }
        });
        let terms: Vec<String> = terms.collect();
        if terms.is_empty() { "0".into() } else { terms.join(" + ") }
    }

    /// The same for value `j` of the current run.
    fn exact_position(&self, place: usize) -> String {
        match self.body.moves_along_row(place) {
            true => format!("{} + j * {}", self.position(place), self.spacing(place)),
            false => self.position(place),
        }
    }

    /// How far apart neighbouring columns are at a place.
    fn spacing(&self, place: usize) -> String {
        match self.body.places[place][0] {
            Stride::Zero => "0".into(),
            Stride::One => "1".into(),
            Stride::Other => format!("stride{place}_0"),
        }
    }

    /// Opens the loop over a thread's runs of the row, if it has several.
    fn open_items(&mut self, only_inside: bool) {
        match self.tiling.sharing {
            Sharing::Apart => {}
            Sharing::Held { .. } => {
                self.line("#pragma unroll");
                self.line("for (int k = 0; k < ITEMS; k++) {");
                self.column("(k * LANES + threadIdx.x) * WIDTH");
                if only_inside {
                    self.line("if (column >= columns) continue;");
                }
            }
            Sharing::Streamed { .. } => {
                self.line("#pragma unroll 4");
                self.line("for (unsigned k = threadIdx.x; k < columns / WIDTH; k += LANES) {");
                self.column("k * WIDTH");
            }
        }
    }

    fn close_items(&mut self) {
        if self.tiling.sharing != Sharing::Apart {
            self.line("}");
        }
    }

    fn row(&mut self) {
        let (body, all) = (self.body, 0..self.pass.len());
        let passes = self.pass.iter().max().map_or(1, |last| last + 1);
        let mut plan: Vec<Vec<usize>> = (0..passes).map(|pass| self.needed_in(pass)).collect();
        if self.is_held() {
            for step in all.clone() {
                let mut users = plan.iter_mut().filter(|steps| steps.contains(&step));
                users.next();
                for later in users {
                    later.retain(|&other| other != step);
                }
            }
            for (pass, steps) in plan.iter().enumerate() {
                let operands = steps.iter().flat_map(|&step| body.steps[step].operands());
                for used in operands.chain(self.goals(pass)) {
                    self.is_kept[used] |= self.varies[used] && !steps.contains(&used);
                }
            }
            self.load_row(&plan.concat());
        }
        for (pass, steps) in plan.iter().enumerate() {
            for step in all.clone() {
                if !self.varies[step] && self.pass[step] == pass {
                    self.compute(step);
                }
            }
            for (k, &(value, Port { place, .. })) in body.writes.iter().enumerate() {
                if self.pass[value] == pass && !body.moves_along_row(place) {
                    emit!(
                        self,
                        "if (threadIdx.x == 0) put(out{k}[{}], v{value});",
                        self.position(place)
                    );
                }
            }
            if !self.goals(pass).is_empty() {
                self.go_along(pass, steps);
            }
        }
    }

    /// The reductions that a pass works out, and the step that each folds.
    fn folds(&self, pass: usize) -> Vec<(usize, Reduction, usize)> {
        let fold = |(k, step): (usize, &Step)| match *step {
            Step::Fold(how, of) if self.pass[of] == pass => Some((k, how, of)),
            _ => None,
        };
        self.body.steps.iter().enumerate().filter_map(fold).collect()
    }

    /// The steps that a pass folds or stores.
    fn goals(&self, pass: usize) -> Vec<usize> {
        let body = self.body;
        let writes = body.writes.iter().filter(|write| body.moves_along_row(write.1.place));
        let results = writes.map(|write| write.0).chain(body.totals.iter().map(|total| total.1));
        let results = results.filter(|&step| self.pass[step] == pass);
        results.chain(self.folds(pass).into_iter().map(|fold| fold.2)).collect()
    }

    /// The steps that vary along the row and that a pass's goals depend on, in order.
    fn needed_in(&self, pass: usize) -> Vec<usize> {
        let mut is_needed = vec![false; self.pass.len()];
        self.goals(pass).into_iter().for_each(|goal| is_needed[goal] = true);
        for step in (0..is_needed.len()).rev() {
            if is_needed[step] && self.varies[step] {
                self.body.steps[step].operands().for_each(|operand| is_needed[operand] = true);
            }
        }
        (0..is_needed.len()).filter(|&step| is_needed[step] && self.varies[step]).collect()
    }

    fn loads(&self, steps: &[usize]) -> Vec<usize> {
        let read = |&step: &usize| match self.body.steps[step] {
            Step::Load(read) => Some(read),
            _ => None,
        };
        steps.iter().filter_map(read).collect()
    }

    fn declare(&mut self, letter: char, numbers: &[usize], shape: &str) {
        let names: Vec<String> = numbers.iter().map(|k| format!("{letter}{k}{shape}")).collect();
        if !names.is_empty() {
            emit!(self, "float {};", names.join(", "));
        }
    }

    fn load(&mut self, read: usize) {
        let (place, item) = (self.body.reads[read].place, self.item()[1]);
        let from = format!("in{read} + ({})", self.position(place));
        match self.spacing(place).as_str() {
            "1" => emit!(self, "load(x{read}{item}, {from});"),
            spacing => emit!(self, "gather(x{read}{item}, {from}, {spacing});"),
        }
    }

    /// All of a held row's loads come first and under no condition, so that they wait together.
    fn load_row(&mut self, steps: &[usize]) {
        let (reads, [runs, _]) = (self.loads(steps), self.item());
        let is_computed = |&step: &usize| !matches!(self.body.steps[step], Step::Load(_));
        let kept = (0..self.pass.len()).filter(|&step| self.is_kept[step]).filter(is_computed);
        let kept: Vec<usize> = kept.collect();
        self.declare('x', &reads, runs);
        self.declare('v', &kept, runs);
        if !reads.is_empty() {
            self.line("#pragma unroll");
            self.line("for (int k = 0; k < ITEMS; k++) {");
            self.column("min((k * LANES + threadIdx.x) * WIDTH, columns - WIDTH)");
            reads.into_iter().for_each(|read| self.load(read));
            self.line("}");
        }
    }

    fn go_along(&mut self, pass: usize, steps: &[usize]) {
        let (body, folds, item) = (self.body, self.folds(pass), self.item()[1]);
        let is_due = |&k: &usize| {
            let (value, port) = body.writes[k];
            self.pass[value] == pass && body.moves_along_row(port.place)
        };
        let writes: Vec<usize> = (0..body.writes.len()).filter(is_due).collect();
        for &(k, how, _) in &folds {
            emit!(self, "float v{k} = nothing<{}>();", fold_name(how));
        }
        self.open_items(true);
        if !self.is_held() {
            let reads = self.loads(steps);
            self.declare('x', &reads, "[WIDTH]");
            reads.into_iter().for_each(|read| self.load(read));
        }
        self.declare('y', &writes, "[WIDTH]");
        self.line("#pragma unroll");
        self.line("for (int j = 0; j < WIDTH; j++) {");
        steps.iter().for_each(|&step| self.compute(step));
        for (k, how, of) in folds {
            emit!(self, "fold<{}>(v{k}, {});", fold_name(how), self.name(of));
        }
        for (k, &(how, of)) in body.totals.iter().enumerate() {
            if self.pass[of] == pass {
                emit!(self, "fold<{}>(total{k}{item}[j], {});", fold_name(how), self.name(of));
            }
        }
        for &k in &writes {
            // Storing rounds anyway.
            let value = match body.steps[body.writes[k].0] {
                Step::Round(dtype, of)
                    if dtype == body.writes[k].1.dtype && steps.contains(&of) =>
                {
                    of
                }
                _ => body.writes[k].0,
            };
            emit!(self, "y{k}[j] = {};", self.name(value));
        }
        self.line("}");
        for k in writes {
            emit!(self, "store(out{k} + ({}), y{k});", self.position(body.writes[k].1.place));
        }
        self.close_items();
    }

    fn name(&self, step: usize) -> String {
        match self.body.steps[step] {
            Step::Load(read) if self.varies[step] => format!("x{read}{}[j]", self.item()[1]),
            _ if self.is_kept[step] => format!("v{step}[k][j]"),
            _ => format!("v{step}"),
        }
    }

    fn compute(&mut self, k: usize) {
        let value = match self.body.steps[k] {
            Step::Number(_) => return,
            Step::Load(_) if self.varies[k] => return,
            Step::Load(read) => {
                format!("widened(in{read}[{}])", self.position(self.body.reads[read].place))
            }
            Step::Random { place, step, .. } => {
                let step =
                    step.map(|step| format!(" + (u64){}", self.name(step))).unwrap_or_default();
                format!("uniform(key{k}{step}, first{k} + {})", self.exact_position(place))
            }
            Step::Lookup { read, id, shape: [rows, width] } => {
                let column = self.exact_position(self.body.reads[read].place);
                format!("look_up(in{read} + ({column}), {}, v{rows}, v{width})", self.name(id))
            }
            Step::Unary { formula, of, .. } => (formula.replace("$x", &self.name(of)))
                .replace("$a", &format!("a{k}"))
                .replace("$b", &format!("b{k}")),
            Step::Binary(function, a, b) => {
                function.formula().replace("$x", &self.name(a)).replace("$y", &self.name(b))
            }
            Step::Choose(mask, yes, no) => {
                format!("{} != 0.0f ? {} : {}", self.name(mask), self.name(yes), self.name(no))
            }
            Step::Round(dtype, of) => format!("rounded<{}>({})", type_name(dtype), self.name(of)),
            Step::Fold(how, _) => {
                return emit!(self, "v{k} = fold_row<{}, LANES>(v{k});", fold_name(how));
            }
        };
        emit!(self, "{}{} = {value};", if self.is_kept[k] { "" } else { "float " }, self.name(k));
    }
}
