//! `:time` and `learn bench kernels`, without a GPU. No test here depends on how long anything took.

mod common;

use common::Home;

#[test]
fn matmul_is_brief_unless_the_whole_ladder_is_asked_for() {
    let brief = Home::new().script(":time matmul 24").succeeds();
    let brief =
        brief.prints("CPU naive").prints("CPU tuned").prints("Recording: ").prints("cuBLAS");
    assert!(!brief.stdout.contains("warp_tiles") && !brief.stdout.contains("NO"));
    Home::new()
        .script(":time matmul all 9x7x5")
        .succeeds()
        .prints("9 × 7 × 5")
        .prints("warp_tiles");
}

#[test]
fn counts_come_from_the_simulator_and_say_so() {
    let run = Home::new().script(":time transpose 32 counts").succeeds();
    run.prints("counted by the simulator").prints("992");
}

#[test]
fn scripts_get_recorded_rungs_only_at_the_recorded_size() {
    let script = r#"
        small = time_ladder("sum", 100, #{show: false});
        large = time_ladder("sum", 1 << 28, #{cpu: false, show: false, rungs: ["vector"]});
        print(small.recorded, "vector" in small, small.cpu_tuned.matches);
        print(large.recorded, "shuffle" in large, large.vector.us > 0.0, large.bytes)"#;
    let run = Home::new().script(script).succeeds();
    run.prints("false false true").prints("true false true 1073741824");
}

#[test]
fn a_sweep_draws_the_crossover() {
    let run = Home::new().script(":time nbody sweep").succeeds();
    run.prints("recorded").prints("nbody-crossover.png");
}

#[test]
fn an_expression_is_timed_without_its_output_or_its_assignments() {
    let run = Home::new().script("n = 7;\n:time print(6 * n)");
    let run = run.succeeds().prints("first call");
    assert!(!run.stdout.lines().any(|line| line == "42"), "{}", run.stdout);
    Home::new().script("n = 7;\n:time n += 1\nprint(`n is ${n}`)").succeeds().prints("n is 7");
}

#[test]
fn a_launch_without_a_gpu_gets_a_labelled_estimate() {
    let script = "__global__ void twice(float* a) { a[threadIdx.x] *= 2; }\n\
                  v = ones(32);\n:time twice<<<1, 32>>>(v)\nprint(`sum ${v.sum().item()}`)";
    let run = Home::new().script(script).succeeds().prints("sum 32");
    run.prints("Estimated for the H100, not measured").prints(" to ").prints("launch cost");
}

#[test]
fn an_estimate_is_for_a_card_and_leaves_a_large_launchs_arrays_alone() {
    let script = r#"
        __global__ void twice(const float* a, float* b) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            b[i] = 2 * a[i];
        }
        a = ones(1 << 23);  b = unset(1 << 23);  c = zeros(256)
        both = || { twice<<<1 << 15, 256>>>(a, b);  twice<<<1, 256>>>(b, c) }
        fast = estimate(both);  slow = estimate(both, card="T4", show=true)
        assert(fast.low < fast.seconds && 5 * fast.high < 2 * slow.seconds)
        print(slow.bound, slow.line, fast.checked, slow.checked, b[0])
        estimate(both, card="gtx")"#;
    let run = Home::new().script(script).exits(1).says("there are for t4, a100");
    run.prints("memory bandwidth 3 true false")
        .prints("?")
        .prints("Unchecked")
        .prints("later launches");
}

/// The estimates put the rungs in the order that a card did, and within a factor of its times.
#[test]
fn estimates_agree_with_the_recorded_ladders() {
    let script = r#"
        __global__ void nothing() {}
        for name in ["transpose", "diffusion", "life"] {
            real = time_ladder(name, cpu=false, show=false)
            guess = on_ladder(name, real.size, || nothing<<<1, 1>>>(), card="h200")
            rungs = guess.keys().filter(|key| key != "yours" && key != "estimated")
            for a in rungs {
                ratio = guess[a].us / real[a].us
                assert(0.5 < ratio && ratio < 2, `${name} ${a}: ${ratio}`)
                for b in rungs { assert(real[b].us < 1.3 * real[a].us || guess[a].us < guess[b].us, `${a} ${b}`) }
            }
        }"#;
    Home::new().script(script).succeeds().prints("estimated for the H200").prints("▶ yours");
}

#[test]
fn a_program_is_profiled_once_for_each_kind_of_launch() {
    let home = Home::new();
    let program = r#"#include <cstdio>
        __global__ void bump(float* a, int stride) { a[threadIdx.x * stride] += 1; }
        int main() {
            float* a;
            cudaMallocManaged(&a, 4096);
            cudaMemset(a, 0, 4096);
            for (int i = 0; i < 3; i++) bump<<<1, 32>>>(a, 1);
            bump<<<1, 32>>>(a, 32);
            cudaDeviceSynchronize();
            printf("a[0] is %g\n", a[0]);
            cudaFree(a);
            return 3;
        }"#;
    home.write("bump.cu", program);
    let run = home.run(&["run", "--profile=t4", "bump.cu"]).exits(3).prints("a[0] is 4");
    assert_eq!(run.stdout.matches("Estimate for the T4").count(), 2, "{}", run.stdout);
    assert_eq!(run.stdout.matches("uncoalesced access").count(), 1, "{}", run.stdout);
    run.prints("4 launches");
}

#[test]
fn options_may_follow_the_name_directly() {
    let script = r#"print("size", time_ladder("sum", cpu=false, show=false).size)"#;
    Home::new().script(script).succeeds().prints("size 16777216");
}

#[test]
fn timing_leaves_later_random_numbers_repeatable() {
    let script = "manual_seed(1);  a = rand(3);  b = rand(3);  manual_seed(1)\n\
                  :time rand(3)\n\
                  time_it(|| rand(3));  print(`same ${equal(b, rand(3))}`)";
    Home::new().script(script).succeeds().prints("same true");
}

#[test]
fn the_simulators_time_is_not_passed_off_as_a_kernels() {
    let script = "__global__ void set(float* a) { a[0] = 1; }\n\
                  fn hidden() { set<<<1, 1>>>(zeros(1)) }\n:time hidden()";
    Home::new().script(script).succeeds().prints("The simulator ran a kernel");
}

#[test]
fn mistakes_are_named() {
    let mistakes = [
        (":time matmull", "matmul"),
        (":time matmul 0", "from 1 to 8192"),
        (":time sum 1e30", "from 1 to"),
        (":time matmul 16*16", "is not a size"),
        (":time sum 1 000", "is one number"),
        (":time fn f() { 1 }", "define the function first"),
        ("count_ladder(\"matmul\", 8, rungs=[\"cublas\"])", "need a real GPU"),
        (":time sum swep", "sweep"),
        (":time sum 100 sweep", "its own sizes"),
        (":time matmul 4096 counts", "up to size 512"),
        (":time nothing(1)", "nothing"),
        ("time_ladder(\"sum\", 8, #{rungs: [\"fast\"]})", "no rung `fast`"),
    ];
    for (line, complaint) in mistakes {
        Home::new().script(line).exits(1).says(complaint);
    }
    Home::new().run(&["bench", "record", "gpu.ron"]).exits(1).says("needs a GPU");
}

#[test]
fn the_benchmark_prints_a_line_of_json_for_each_version() {
    let run = Home::new().run(&["bench", "kernels", "--json", "--ladders", "twice"]).succeeds();
    let lines: Vec<serde_json::Value> =
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["kernel"], "twice_cpu_naive");
    assert_eq!(lines.last().unwrap()["share_of_peer"], 1.0);
    for line in &lines {
        assert!(line["size"] == 1_000_000 && line["device"] == "cpu" && line["us"].is_f64());
    }
}

#[test]
fn the_heading_of_the_first_ladder_is_true_of_a_kernel_of_floats() {
    let script = "__global__ void negate(float* a) { a[threadIdx.x] *= -1; }
        on_ladder(\"twice\", 256, || negate<<<1, 256>>>(ones(256)), card=\"h100\");";
    Home::new().script(script).succeeds().prints("twice, 256 numbers");
}
