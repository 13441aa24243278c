//! The machine as its callers see it: counters, traces, limits and memory between launches.

use std::io;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::launch::{Arg, LaunchShape};
use crate::report::{Kind, Progress, Recorder, Report};

const FLOATS: usize = 4096;

fn compiled(text: &str) -> Program {
    compile(&SourceText::new("test.cu", text), &CompileOptions::default()).unwrap()
}

/// Launches `body` as a kernel of `float* a`, which holds zeros, with `t` for the thread's number.
fn launch(body: &str, blocks: u32, threads: u32, options: LaunchOptions) -> (Outcome, Vec<u8>) {
    let program =
        compiled(&format!("__global__ void k(float* a) {{ int t = threadIdx.x;\n{body}\n}}"));
    let mut machine = Machine::default();
    let a = machine.alloc("", FLOATS * 4).unwrap();
    machine.fill(a, 0, FLOATS * 4).unwrap();
    let shape = LaunchShape::new([blocks, 1, 1], [threads, 1, 1]);
    let outcome =
        machine.launch(&program, &program.kernels()[0], shape, &[Arg::Pointer(a)], options, None);
    let mut bytes = vec![0; FLOATS * 4];
    machine.read(a, &mut bytes).unwrap();
    (outcome.unwrap(), bytes)
}

fn counting() -> LaunchOptions {
    LaunchOptions { count: true, ..LaunchOptions::default() }
}

fn counters_of_one_warp(body: &str) -> Counters {
    let (outcome, _) = launch(body, 1, 32, counting());
    outcome.check().unwrap();
    outcome.counters
}

#[test]
fn sectors_follow_the_pattern_of_addresses() {
    for (element, sectors, ideal) in [
        ("a[t]", 4, 4),
        ("a[t + 1]", 5, 4),
        ("a[2 * t]", 8, 4),
        ("a[32 * t]", 32, 4),
        ("a[7]", 1, 1),
        ("((float4*)a)[t]", 16, 16),
    ] {
        let counters = counters_of_one_warp(&format!("auto x = {element};"));
        let found = (
            counters.global_load_requests,
            counters.global_load_sectors,
            counters.global_ideal_sectors,
        );
        assert_eq!(found, (1, sectors, ideal), "{element}");
    }
}

#[test]
fn bank_conflicts_depend_on_the_width_of_the_access() {
    for (ty, index, conflicts) in [
        ("float", "t", 0),
        ("float", "5", 0),
        ("float", "2 * t", 1),
        ("float", "32 * t", 31),
        ("float", "33 * t", 0),
        ("char", "t", 0),
        ("double", "t", 0),
        ("double", "2 * t", 2),
        ("double", "16 * t", 30),
        ("float4", "t", 0),
        ("float4", "2 * t", 4),
    ] {
        let counters =
            counters_of_one_warp(&format!("__shared__ {ty} s[1100]; {ty} x = s[{index}];"));
        assert_eq!(
            (counters.shared_requests, counters.bank_conflicts),
            (1, conflicts),
            "{ty} s[{index}]"
        );
    }
}

#[test]
fn each_line_has_its_own_counts() {
    let body = "if (t < 40) a[t] = a[t] * 2 + 1;\n__syncthreads();\natomicAdd(a + 99, __shfl_xor_sync(~0, 1.0f, 1));";
    let (outcome, _) = launch(body, 1, 96, counting());
    let line = |number| outcome.lines.iter().find(|line| line.line == number).unwrap().counters;
    assert_eq!((line(2).branches, line(2).divergent_branches, line(2).flops), (3, 1, 80));
    assert_eq!((line(2).global_store_requests, line(2).global_store_bytes), (2, 160));
    assert_eq!((line(3).barriers, line(4).global_atomics, line(4).shuffles), (1, 96, 3));
}

#[test]
fn a_trace_names_arrays_and_stops_at_its_limit() {
    let options = LaunchOptions { trace: 7, ..LaunchOptions::default() };
    let trace =
        launch("__shared__ float s[2][2];\ns[1][t] = a[blockIdx.x * 10 + t];", 2, 2, options)
            .0
            .trace;
    let seen = trace
        .accesses
        .iter()
        .map(|access| (trace.arrays[access.array].name.as_str(), access.element));
    let expected = [("a", 0), ("a", 1), ("s", 2), ("s", 3), ("a", 10), ("a", 11), ("s", 2)];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
    assert!(trace.is_truncated && trace.arrays[1].is_shared);
}

#[test]
fn endless_loops_meet_the_step_limit() {
    let options = LaunchOptions { step_limit: Some(50_000), ..LaunchOptions::default() };
    for body in ["while (t == 3) {}", "while (((volatile float*)a)[0] == 0) {}"] {
        let (outcome, _) = launch(body, 3, 8, options);
        assert!(outcome.hit_step_limit && outcome.check().is_err(), "{body}");
    }
}

#[test]
fn a_block_that_keeps_getting_to_new_memory_is_not_taken_for_endless() {
    let options = LaunchOptions { step_limit: Some(50_000), ..LaunchOptions::default() };
    let body = "float sum = 0; for (int i = 0; i < 4096 * 4; i++) sum += a[i / 4]; a[0] = sum;";
    let (outcome, _) = launch(body, 1, 1, options);
    assert!(!outcome.hit_step_limit && outcome.steps > 100_000, "{}", outcome.steps);
}

#[test]
fn at_the_prompt_an_unset_value_matters_once_it_is_left_in_memory() {
    let found = |rest: &str| {
        let body =
            format!("__shared__ float s[32]; if (t < 8) s[t] = 1;\nfloat x = s[t] * 2;\n{rest}");
        let (outcome, _) = launch(&body, 1, 32, LaunchOptions::default());
        let place = |it: &crate::report::Diagnostic| {
            (it.code.clone(), it.labels[0].source.position(it.labels[0].bytes.start).0)
        };
        outcome.diagnostics.iter().map(place).collect::<Vec<_>>()
    };
    for rest in
        ["a[t] = x + 1;", "atomicAdd(a, x);", "a[t] = x > 1 ? 1 : 2;", "if (x > 1) a[t] = 1;"]
    {
        assert_eq!(found(rest), [("unset-value".to_owned(), 3)], "{rest}");
    }
    for rest in ["if (t < 8) a[t] = x;", "a[t] = t < 8 ? x : 0;", "a[t] = x; a[t] = 0;"] {
        assert_eq!(found(rest), [], "{rest}");
    }
}

#[test]
fn integer_division_is_exact_at_the_ends_of_its_range() {
    use super::arithmetic::binary_once;
    use super::bytecode::BinaryOp::{Div, Rem};
    let mut random = fastrand::Rng::with_seed(4);
    let ends = [1, 2, 3, 7, -1, -2, i32::MAX, i32::MAX - 1, i32::MIN, i32::MIN + 1];
    let values: Vec<i32> =
        ends.into_iter().chain((0..60).map(|at| random.i32(..) >> (at / 2) | 1)).collect();
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        let signed = [Div, Rem].map(|op| binary_once(op, Scalar::I32, a as u64, b as u64) as i32);
        assert_eq!(signed, [a.wrapping_div(b), a.wrapping_rem(b)]);
        let (a, b) = (a as u32, b as u32);
        let unsigned = [Div, Rem].map(|op| binary_once(op, Scalar::U32, a.into(), b.into()) as u32);
        assert_eq!(unsigned, [a / b, a % b]);
    }
}

#[test]
fn a_long_launch_shows_progress_and_names_the_size_to_shrink() {
    for (launch, advice) in [
        ("spin<<<SIDE / 8, 1>>>(1, SIDE);", "shrink `SIDE`, which is 2048"),
        ("spin<<<blocks, 32>>>(1, 2);", "shrink the size that `blocks` is worked out from"),
    ] {
        let program = compiled(&format!(
            "#define SIDE 2048
             __global__ void spin(int from, int n) {{ for (int i = from; i < 6000; i++) {{}} }}
             int main() {{ int blocks = 256; {launch} }}"
        ));
        let (recorder, input) = (Recorder::default(), &mut io::empty());
        let console =
            Console { input, output: &mut io::sink(), errors: &mut io::sink(), locate: None };
        let watchdog =
            Watchdog { watcher: Some((&recorder, Duration::ZERO)), ..Watchdog::UNATTENDED };
        run_main(&program, &["test".into()], console, watchdog).unwrap();
        let reports = recorder.take();
        let [Report::Note(note), Report::Progress(first), .., Report::Progress(last)] =
            &reports[..]
        else {
            panic!("{reports:?}")
        };
        assert!(note.contains("`spin` needs about") && note.contains(advice), "{note}");
        assert!(
            matches!(first, Progress::At { task, done, total, .. } if task == "spin" && done < total)
        );
        assert_eq!(last, &Progress::Finished);
    }
}

#[test]
fn a_finding_has_a_code_and_fields() {
    let (outcome, _) = launch("a[blockIdx.x * 4000 + t] = 1;", 2, 100, LaunchOptions::default());
    let found = &outcome.diagnostics[0];
    let fields = serde_json::json!({
        "access": "write", "array": "a", "index": 4096, "length": 4096,
        "thread": [96, 0, 0], "block": [1, 0, 0], "threads": 4,
    });
    assert_eq!((found.code.as_str(), serde_json::json!(found.fields)), ("past-the-end", fields));
}

/// Launches `body` in a million blocks of 256 threads, on an array with a float for each.
fn launch_on_a_gigabyte(body: &str, step_limit: u64) -> Outcome {
    let program = compiled(&format!(
        "__global__ void k(float* a) {{ size_t i = blockIdx.x * 256ul + threadIdx.x;\n{body}\n}}"
    ));
    let mut machine = Machine::with_room(2300 << 20);
    let a = [Arg::Pointer(machine.alloc("", 1 << 30).unwrap())];
    let shape = LaunchShape::new([1 << 20, 1, 1], [256, 1, 1]);
    let options = LaunchOptions { step_limit: Some(step_limit), ..LaunchOptions::default() };
    machine.launch(&program, &program.kernels()[0], shape, &a, options, None).unwrap()
}

#[test]
fn a_launch_too_large_to_check_is_refused_before_it_runs() {
    let outcome = launch_on_a_gigabyte("a[i] = 1;", u64::MAX);
    assert_eq!((outcome.diagnostics[0].code.as_str(), outcome.steps), ("too-much-to-check", 0));
}

#[test]
fn a_launch_that_changes_little_of_a_large_array_is_not_refused() {
    for body in ["if (i < 1 << 27) a[i] = 1;", "a[threadIdx.x] = 1;", "atomicExch(a + i, 1);"] {
        // No sample is of block 1, which ends the launch early.
        let outcome = launch_on_a_gigabyte(&format!("{body} while (blockIdx.x == 1) {{}}"), 50_000);
        assert!(outcome.hit_step_limit, "{body}: {:?}", outcome.diagnostics);
    }
}

#[test]
fn memory_and_symbols_last_between_launches() -> anyhow::Result<()> {
    let program = compiled(
        "__constant__ int step; __device__ int calls;
         __global__ void k(int* a) { a[++calls] = step; }",
    );
    let mut machine = Machine::default();
    let (a, step) =
        (machine.alloc("a", 16)?, machine.symbol(&program, program.symbols().next().unwrap())?);
    machine.write(step, &7_i32.to_le_bytes())?;
    let run = |machine: &mut Machine| {
        let (shape, options) = (LaunchShape::covering(1, 1), LaunchOptions::default());
        machine.launch(&program, &program.kernels()[0], shape, &[Arg::Pointer(a)], options, None)
    };
    run(&mut machine)?.check()?;
    run(&mut machine)?.check()?;
    assert_eq!(machine.unset(a, 16)?, [0..4, 12..16]);
    machine.copy(a, a + 8, 8)?;
    let mut first = [0; 4];
    machine.read(a, &mut first)?;
    assert_eq!((i32::from_le_bytes(first), machine.unset(a, 16)?), (7, vec![4..8, 12..16]));
    machine.free(a)?;
    assert_eq!(run(&mut machine)?.diagnostics[0].kind, Some(Kind::InvalidPointer));
    assert!(machine.write(a, &[0]).is_err());
    Ok(())
}

/// Each of these loops runs past an inspection, and has a way out that is easy to overlook.
#[test]
fn a_long_program_is_mentioned_once_and_left_to_end() {
    for turns in [
        "for (int i = 0; i < 40; i++) work();",
        "while (true) if (work() == 40) break;",
        "while (argc) if (work() == 40) return 0;",
        "void (*end)(int) = finish; while (argc) end(work());",
        "do { for (int i = 0; i < 40; i++) work(); } while (argc == 0);",
    ] {
        let notes = notes_on_waiting(turns);
        assert!(
            matches!(&notes[..], [note] if note.starts_with("note: still")),
            "{turns}: {notes:?}"
        );
    }
}

#[test]
fn a_wait_is_never_mentioned_amid_a_programs_output() {
    assert_eq!(notes_on_waiting(r#"for (int i = 0; i < 40; i++) printf("%d ", work());"#), [""; 0]);
    let notes = notes_on_waiting(r#"printf("working..."); for (int i = 0; i < 40; i++) work();"#);
    assert!(matches!(&notes[..], [note] if note.starts_with("\nnote: still")), "{notes:?}");
}

/// What a watcher with no patience is told of a `main` that calls the slow `work` 40 times.
fn notes_on_waiting(turns: &str) -> Vec<String> {
    let program = compiled(&format!(
        "int turn; int work() {{ free(calloc(1 << 26, 1)); return ++turn; }}
         void finish(int turn) {{ if (turn == 40) exit(0); }}
         int main(int argc, char** argv) {{ {turns} }}"
    ));
    let (recorder, mut nothing) = (Recorder::default(), io::sink());
    let console = Console {
        input: &mut io::empty(),
        output: &mut nothing,
        errors: &mut io::sink(),
        locate: None,
    };
    let watchdog = Watchdog { watcher: Some((&recorder, Duration::ZERO)), ..Watchdog::UNATTENDED };
    let ending = run_main(&program, &["test".into()], console, watchdog).unwrap();
    assert_eq!((ending.status, ending.diagnostics), (Some(0), vec![]), "{turns}");
    let text = |report| match report {
        Report::Note(note) => note,
        other => panic!("{other:?}"),
    };
    recorder.take().into_iter().map(text).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Some of these kernels are clean, and others race or overrun in blocks far apart.
    #[test]
    fn any_number_of_cores_gives_the_same_outcome(
        read in 0..1100, stride in 0..3, shift in prop::sample::select(vec![0, 1, 700, 2048, 3500]),
        ty in prop::sample::select(vec!["float", "char"]),
    ) {
        let body = format!(
            "int i = blockIdx.x * 32 + t; float x = a[i == {read} ? 600 : i];
             for (int k = 0; k < 400; k++) x += k;
             (({ty}*)a)[i * {stride} + {shift}] = x + i % 7;
             if (t == 0) printf(\"%d \", i);"
        );
        let with = |cores| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
            pool.install(|| launch(&body, 32, 32, counting()))
        };
        prop_assert_eq!(with(1), with(3));
    }
}

#[test]
fn a_race_is_found_exactly_when_two_threads_share_an_element() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..60 {
        // One thread writes and another reads, with or without something between them.
        let mut thread = || (random.u32(0..2), [0, 1, 32][random.usize(0..3)]);
        let (writer, reader) = (thread(), thread());
        let between = ["", "__syncwarp();", "__syncthreads();"][random.usize(0..3)];
        let is_me = |(block, thread)| format!("if (blockIdx.x == {block} && t == {thread})");
        let mut steps =
            [format!("{} a[0] = 1;", is_me(writer)), format!("{} a[1] = a[0];", is_me(reader))];
        random.shuffle(&mut steps);
        let is_ordered = writer == reader
            || writer.0 == reader.0 && between == "__syncthreads();"
            || writer.0 == reader.0 && writer.1 / 32 == reader.1 / 32 && !between.is_empty();
        let body = steps.join(between);
        let (outcome, _) = launch(&body, 2, 64, LaunchOptions::default());
        let kinds: Vec<_> = outcome.diagnostics.iter().map(|diagnostic| diagnostic.kind).collect();
        assert_eq!(kinds, if is_ordered { vec![] } else { vec![Some(Kind::Race)] }, "{body}");
    }
}
