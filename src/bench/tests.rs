//! Every version of every operation, at awkward sizes, on whatever can run it.

use super::card::Card;
use super::counts::simulate;
use super::measure::why_not;
use super::operation::DEVICE_COPY;
use super::plan::{Plan, Words, poisoned};
use super::*;
use crate::cuda;
use crate::report::Recorder;
use crate::sim::Counters;

fn run_on_card(card: &Card, plan: &Plan) -> Words {
    let mut loaded = card.load(plan).unwrap();
    loaded.first_run().unwrap();
    loaded.result().unwrap()
}

/// Gives `test` a way to run plans on the simulator, and then on the GPU if there is one.
pub fn on_every_device(test: impl Fn(&dyn Fn(&Plan) -> Words)) {
    test(&|plan| simulate(plan).unwrap().0);
    if let Some(gpu) = cuda::testing::gpu() {
        let card = Card::new(gpu).unwrap();
        test(&|plan| run_on_card(&card, plan));
    }
}

/// Below a warp, beside a warp, past a block, rows with and without 16-byte alignment, and a
/// product with both whole and partial tiles.
fn awkward_sizes(operation: &Operation) -> Vec<Size> {
    match (operation.name, operation.dimensions) {
        ("nbody" | "particles", _) => [1, 33, 259].map(|n| [n, 1, 1]).into(),
        ("attention", _) => [1, 33, 130].map(|n| [n, 1, 1]).into(),
        ("bf16", _) => vec![[33, 31, 19], [130, 5, 200]],
        ("histogram", _) => [1, 31, 1000, 16_411].map(|n| [n, 1, 1]).into(),
        (_, 1) => [1, 31, 33, 1024, 4099].map(|n| [n, 1, 1]).into(),
        (_, 2) => vec![[1, 1, 1], [2, 3, 1], [67, 33, 1], [31, 132, 1], [9, 517, 1], [10, 64, 1]],
        _ => vec![[1, 1, 1], [33, 31, 19], [130, 132, 32]],
    }
}

#[test]
fn every_simulated_rung_is_right_and_clean() {
    for operation in OPERATIONS {
        for size in awkward_sizes(operation) {
            let place = operation.describe(size);
            let counts = count(&Request::new(operation, Some(size)));
            for rung in counts.unwrap_or_else(|error| panic!("{place}: {error:#}")).rows {
                assert!(rung.matches, "{place}: {}", rung.name);
            }
        }
    }
}

#[test]
fn every_rung_is_right_on_the_gpu() {
    let Some(gpu) = cuda::testing::gpu() else { return };
    let card = Card::new(gpu).unwrap();
    for operation in OPERATIONS {
        let larger = [[20_011, 1, 1], [1031, 2052, 1], [515, 644, 288]][operation.dimensions - 1];
        let larger = larger.map(|side| if side > operation.sizes.limit { 1031 } else { side });
        for size in awkward_sizes(operation).into_iter().chain([larger]) {
            let problem = operation.draw(size).unwrap();
            for rung in operation.rungs.iter().filter(|rung| rung.name != DEVICE_COPY) {
                let plan = problem.plan(rung.name);
                if why_not(gpu, rung, &plan).is_none() {
                    let error = problem.error(&run_on_card(&card, &plan));
                    assert!(
                        rung.accepts(error),
                        "{} {}: {error}",
                        operation.describe(size),
                        rung.name
                    );
                }
            }
        }
    }
}

#[test]
fn cpu_versions_are_right_and_a_spoilt_result_is_caught() {
    for operation in OPERATIONS {
        // Long enough to be shared among threads.
        let long = (operation.sizes.default >= 1_000_000).then_some([140_001, 1, 1]);
        for size in awkward_sizes(operation).into_iter().chain(long) {
            let (problem, place) = (operation.draw(size).unwrap(), operation.describe(size));
            let mut naive = poisoned(problem.result_bytes());
            let mut tuned = naive.clone();
            problem.run_naive(&mut naive);
            problem.run_tuned(&mut tuned);
            assert!(problem.error(&naive) <= 1.0, "{place}: naive");
            assert!(problem.error(&tuned) <= 1.0, "{place}: tuned");

            for spoilt in [f32::NAN, 3.3e33] {
                *tuned.last_mut().unwrap() = spoilt.to_bits() | 0x80;
                assert!(problem.error(&tuned) > 1e3, "{place}: {spoilt} passes");
            }
        }
    }
}

fn counters(operation: &str, size: &str, rung: &str) -> Counters {
    let operation = find(operation).unwrap();
    let request = Request::new(operation, Some(operation.parse_size(size).unwrap()));
    let rows = count(&request.only(&[rung.into()]).unwrap()).unwrap().rows;
    rows.iter().find(|row| row.name == rung).unwrap().counters
}

#[test]
fn each_transpose_rung_removes_what_it_is_named_for() {
    let requests = 64 * 64 / 32;
    let [naive, tile, padded] =
        ["naive", "shared_tile", "padded"].map(|rung| counters("transpose", "64", rung));
    assert_eq!(
        (naive.global_load_sectors, naive.global_store_sectors),
        (4 * requests, 32 * requests)
    );
    assert_eq!((tile.global_store_sectors, tile.bank_conflicts), (4 * requests, 31 * requests));
    assert_eq!((padded.global_store_sectors, padded.bank_conflicts), (4 * requests, 0));
}

#[test]
fn sizes_are_read_as_people_write_them() {
    let (sum, life) = (find("sum").unwrap(), find("life").unwrap());
    for text in ["1000000", "1e6", "10^6", "1,000,000", "1_000_000"] {
        assert_eq!(sum.parse_size(text).unwrap(), [1_000_000, 1, 1], "{text}");
    }
    assert_eq!(life.parse_size("30").unwrap(), [30, 30, 1]);
    assert_eq!(life.parse_size("30x20").unwrap(), [30, 20, 1]);
    let refusals = [
        ("0", "from 1 to"),
        ("-4", "from 1 to"),
        ("2^99999", "from 1 to"),
        ("1.5", "not a size"),
        ("nan", "not a size"),
        ("3x", "not a size"),
        ("3x4x5", "ROWSxCOLUMNS"),
        ("1x000x000", "ROWSxCOLUMNS"),
    ];
    for (text, complaint) in refusals {
        let error = life.parse_size(text).unwrap_err().to_string();
        assert!(error.contains(complaint), "{text}: {error}");
    }
}

#[test]
fn without_a_gpu_the_recording_gets_a_table_of_its_own() {
    let (sink, matmul) = (Recorder::default(), find("matmul").unwrap());
    let request = Request::new(matmul, Some([8; 3])).brief();
    let tables = Comparison::run(&Bench::new(None, &sink).unwrap(), request).unwrap().tables();
    let [live, recorded] = &tables[..] else { panic!("{tables:?}") };
    assert!(live.rows.iter().all(|row| row[0].starts_with("CPU") && row.last().unwrap() == "yes"));

    let recording = Recording::built_in().unwrap();
    for part in ["Recording", &recording.card, &recording.date, "512 × 512"] {
        assert!(recorded.title.contains(part), "{}", recorded.title);
    }
    let versions: Vec<&str> = recorded.rows.iter().map(|row| row[0].as_str()).collect();
    assert_eq!(versions, ["GPU naive", "shared_tiles", "cuBLAS"]);
}

#[test]
fn a_recording_without_the_cpu_is_measured_from_its_first_rung() {
    let sink = Recorder::default();
    let request = Request { cpu: Cpu::None, ..Request::new(find("fusion").unwrap(), None) };
    let tables = Comparison::run(&Bench::new(None, &sink).unwrap(), request).unwrap().tables();
    let [recorded] = &tables[..] else { panic!("{tables:?}") };
    assert_eq!([&recorded.rows[0][0], &recorded.rows[0][3]], ["separate", "1.00×"]);
    assert!(!format!("{recorded:?}").contains("copies"), "{recorded:?}");
}

#[test]
fn estimates_leave_out_what_their_card_or_the_simulator_cannot_run() {
    let request = Request::new(find("attention").unwrap(), Some([64, 1, 1]));
    let table = |card| {
        let card = crate::sim::Card::rated(card).unwrap();
        estimate(&request, card, &Recorder::default()).unwrap().table()
    };
    let (new, old) = (table("h100"), table("t4"));
    assert!(new.title.contains("estimated for the H100"), "{}", new.title);
    assert_eq!([new.rows.len(), old.rows.len()], [7, 3]);
    assert!(new.notes[0].starts_with("wgmma is left out"), "{:?}", new.notes);
    assert_eq!(old.notes[0], "mma is left out: it needs compute capability 8.0 or more.");
}

#[test]
fn a_problem_that_memory_cannot_hold_is_refused() {
    let error = find("transpose").unwrap().draw([1 << 29, 1 << 29, 1]).err().unwrap();
    assert!(error.to_string().starts_with("out of memory: transpose"), "{error}");
}

/// When this fails, make the recording again: `docs/timing.md` has the command.
#[test]
fn the_recording_holds_all_ladders_rungs_and_sweeps_as_they_are_today() {
    let recording = Recording::built_in().unwrap();
    for operation in OPERATIONS {
        for request in [Request::new(operation, None), Request::large(operation)] {
            let recorded = recording.nearest(&request).unwrap();
            assert_eq!(recorded.size, request.size, "{}", operation.name);
            for rung in operation.rungs {
                assert!(recorded.row(rung.name).is_some(), "{} {}", operation.name, rung.name);
            }
        }
        let sweep = recording.sweeps.iter().find(|sweep| sweep.operation == operation.name);
        assert_eq!(sweep.unwrap().sizes, operation.sizes.sweep);
    }
}

#[test]
fn a_trial_on_the_card_grows_with_the_product() -> anyhow::Result<()> {
    let Some(gpu) = crate::cuda::testing::gpu() else { return Ok(()) };
    let (card, request) = (super::card::Card::new(gpu)?, Request::new(find("matmul")?, None));
    let trial = |side| super::measure::slowest_rung(&card, &request, [side; 3]);
    assert!(trial(32)? < trial(512)?);
    Ok(())
}

#[test]
fn a_rung_that_is_too_new_for_the_card_shows_its_estimate() {
    let matmul = find("matmul").unwrap();
    let problem = matmul.draw([256; 3]).unwrap();
    let remark = |name: &str| {
        let rung = matmul.rungs.iter().find(|rung| rung.name == name).unwrap();
        super::measure::left_out(rung, &problem.plan(name), "it is too new").unwrap()
    };
    let ours = remark("tensor_cores");
    assert!(
        ours.contains("too new. Estimated for the A100, it takes") && ours.contains("µs"),
        "{ours}"
    );
    assert_eq!(remark("cublas_tf32"), "cublas_tf32 is left out: it is too new.");
}
