//! The ladders' times, counts and sweeps, shown as tables and handed to scripts as maps.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::bench::{self, Bench, Comparison, Cpu, Measurement, Operation, Request, Row, Sweep};
use crate::language::{Call, Interpreter, IntoValue, Library, Options, Value, record};
use crate::report::Report;

pub(super) fn register(library: &mut Library) {
    library
        .function(
            "time_ladder(name, size?, options?)",
            "Times a whole ladder, shows the table and gives its figures. Each rung, and \
             `cpu_naive` and `cpu_tuned`, has `us`, `spread`, `rate` (GB/s or GFLOP/s), `share` (of \
             its peer's speed), `first_us` and `matches`; a rung also has `launch_us` and \
             `with_copies_us`. Beside them are `size`, `bytes`, `flops`, `peak_bandwidth`, \
             `remarks` on what was left out, `source` and `recorded`. Without a GPU the rungs come \
             from the recording, if it has that size. \
             Options: `rungs` (names), `cpu: false`, `show: false`.",
            "t = time_ladder(\"twice\", 1000);  t.cpu_naive.us",
            time_ladder,
        )
        .untested();
    library.function(
        "count_ladder(name, size?, options?)",
        "Runs a ladder on the simulator, shows its counters and gives them. Each rung has \
         `global_requests`, `global_sectors`, `load_sectors`, `store_sectors`, `global_loads`, \
         `shared_requests`, `bank_conflicts`, `divergent_branches`, `global_atomics`, \
         `shared_atomics`, `barriers`, `shuffles`, `flops`, `instructions`, `launches` and \
         `matches`. Options: `rungs` (names), `show: false`.",
        "c = count_ladder(\"transpose\", 32);  c.padded.bank_conflicts",
        count_ladder,
    );
    library
        .function(
            "sweep(name, file?)",
            "Times a ladder's best version against the CPU at many sizes, and plots where they \
             cross. It gives `sizes`, the arrays `cpu_naive_us`, `cpu_tuned_us`, `gpu_us` and \
             `with_copies_us`, `source`, `recorded`, and the sizes `crossover` and \
             `crossover_with_copies`, which are `()` if the GPU never takes the lead.",
            "sweep(\"twice\").crossover",
            sweep,
        )
        .untested();
}

/// Times a request on the current device and shows its tables.
pub fn show_times(interpreter: &Interpreter, request: Request) -> Result<Comparison> {
    let comparison = compare(interpreter, request)?;
    comparison.tables().into_iter().try_for_each(|table| interpreter.show(Report::Table(table)))?;
    Ok(comparison)
}

fn compare(interpreter: &Interpreter, request: Request) -> Result<Comparison> {
    Comparison::run(&Bench::on_current_device(&*interpreter.sink())?, request)
}

/// Sweeps an operation, shows the table and draws the plot.
pub fn show_sweep(
    interpreter: &Interpreter,
    operation: &'static Operation,
    file: Option<String>,
) -> Result<Sweep> {
    let file = file.unwrap_or_else(|| format!("{}-crossover.png", operation.name));
    let is_png = Path::new(&file).extension().is_some_and(|end| end.eq_ignore_ascii_case("png"));
    ensure!(is_png, "the plot's name must end in .png, and {file:?} does not");
    let path = interpreter.output_path(&file)?;
    let sweep = Sweep::run(&Bench::on_current_device(&*interpreter.sink())?, operation)?;
    interpreter.show(Report::Table(sweep.table(operation)))?;
    interpreter.show(Report::Figure(sweep.figure(operation), path))?;
    Ok(sweep)
}

/// Reads the options of `name, size?, options?`, which move up if the size is left out.
fn options<'a>(call: &'a Call, known: &[&str]) -> Result<Options<'a>> {
    call.options(if call.is::<rhai::Map>(1) { 1 } else { 2 }, known)
}

/// Reads `name, size?` and the option `rungs`. `usual` picks the side for a missing size.
pub(super) fn request(
    call: &Call,
    options: &Options,
    usual: fn(&Operation) -> usize,
) -> Result<Request> {
    let operation = bench::find(&call.get::<String>(0)?)?;
    let size = match call.values().get(1) {
        Some(text) if text.is_string() => call.get::<String>(1)?,
        Some(options) if options.is_map() => usual(operation).to_string(),
        _ => call.get_or(1, usual(operation))?.to_string(),
    };
    let request = Request::new(operation, Some(operation.parse_size(&size)?));
    match options.get::<Vec<String>>("rungs")? {
        Some(names) => request.only(&names),
        None => Ok(request),
    }
}

fn time_ladder(call: &Call) -> Result<Value> {
    let options = options(call, &["rungs", "cpu", "show"])?;
    let mut request = request(call, &options, |operation| operation.sizes.default)?;
    if !options.get_or("cpu", true)? {
        request.cpu = Cpu::None;
    }
    let comparison = match options.get_or("show", true)? {
        true => show_times(call.interpreter, request)?,
        false => compare(call.interpreter, request)?,
    };

    let Request { operation, size, .. } = comparison.request;
    let mut fields = vec![("size", size[0].into_value())];
    let mut source = "this machine's CPU".to_owned();
    if let Some(live) = &comparison.live {
        fields.extend(measurement_fields(operation, live, &live.rows.iter().collect::<Vec<_>>()));
        source = live.card.as_ref().map_or(source, |card| format!("your {}", card.name));
    }
    let recorded = comparison.recorded.filter(|(_, recorded)| recorded.size == size);
    if let Some((recording, recorded)) = recorded {
        fields.extend(measurement_fields(operation, recorded, &comparison.recorded_rows()));
        source = format!("the recorded {}", recording.card);
    }
    let remarks = comparison.live.as_ref().map(|live| live.remarks.join(" ")).unwrap_or_default();
    fields.push(("remarks", remarks.into()));
    fields.extend([("source", source.into()), ("recorded", recorded.is_some().into())]);
    Ok(record(fields))
}

fn microseconds(seconds: f64) -> f64 {
    seconds * 1e6
}

fn measurement_fields<'a>(
    operation: &Operation,
    all: &Measurement,
    rows: &[&'a Row],
) -> Vec<(&'a str, Value)> {
    let peak_bandwidth = all.card.as_ref().map(|card| card.peak_bandwidth / 1e9);
    let mut fields = vec![
        ("bytes", all.work.bytes.into_value()),
        ("flops", all.work.flops.into_value()),
        ("peak_bandwidth", peak_bandwidth.into_value()),
    ];
    for row in rows {
        let figures = record([
            ("us", microseconds(row.timing.median).into()),
            ("spread", row.timing.spread.into()),
            ("rate", all.rate(operation, row).into()),
            ("share", all.share(operation, row).into_value()),
            ("first_us", microseconds(row.first).into()),
            ("launch_us", row.launch.map(microseconds).into_value()),
            ("with_copies_us", row.with_copies.map(microseconds).into_value()),
            ("matches", row.matches.into_value()),
        ]);
        fields.push((&row.name, figures));
    }
    fields
}

fn count_ladder(call: &Call) -> Result<Value> {
    let options = options(call, &["rungs", "show"])?;
    let counts = bench::count(&request(call, &options, |operation| operation.sizes.simulated)?)?;
    if options.get_or("show", true)? {
        call.show(Report::Table(counts.table()))?;
    }
    let rungs = counts.rows.iter().map(|row| {
        let counters = row.counters.named().map(|(name, count)| (name, count.into_value()));
        let others = [("launches", row.launches.into_value()), ("matches", row.matches.into())];
        (row.name, record(counters.chain(others)))
    });
    Ok(record(rungs.chain([("size", counts.size[0].into_value())])))
}

fn sweep(call: &Call) -> Result<Value> {
    let operation = bench::find(&call.get::<String>(0)?)?;
    let sweep = show_sweep(call.interpreter, operation, call.optional(1)?)?;
    let times =
        |all: &[f64]| all.iter().copied().map(microseconds).collect::<Vec<_>>().into_value();
    Ok(record([
        ("sizes", sweep.sizes.clone().into_value()),
        ("cpu_naive_us", times(&sweep.cpu_naive)),
        ("cpu_tuned_us", times(&sweep.cpu_tuned)),
        ("gpu_us", times(&sweep.gpu)),
        ("with_copies_us", times(&sweep.with_copies)),
        ("crossover", sweep.crossover(&sweep.gpu).into_value()),
        ("crossover_with_copies", sweep.crossover(&sweep.with_copies).into_value()),
        ("source", sweep.gpu_source.into()),
        ("recorded", sweep.is_recorded.into()),
    ]))
}
