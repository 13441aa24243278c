//! Random functions must give the same results with g++, on the simulator's host, and in a kernel.
//!
//! `LEARN_SEEDS=N` tries more of them. `LEARN_KEEP=DIR` saves each CUDA program with its output, to
//! be compared on a real GPU after `nvcc -std=c++17 -fmad=false`.

use super::generator::{Generator, SUPPORT};
use super::{output, output_with_gcc};

const FUNCTIONS: usize = 50;

/// More than a warp, so that the lanes part ways and one warp is not full.
const THREADS: usize = 40;

const ON_THE_HOST: &str = r#"
int main() {
    for (int which = 0; which < FUNCTIONS; which++)
        for (unsigned input = 0; input < THREADS; input++) printf("f%d(%u) = %lx\n", which, input, run(which, input));
}
"#;

const IN_A_KERNEL: &str = r#"
__global__ void kernel(unsigned long* results) { results[blockIdx.x * THREADS + threadIdx.x] = run(blockIdx.x, threadIdx.x); }
int main() {
    static unsigned long results[FUNCTIONS][THREADS];
    unsigned long* device;
    cudaMalloc(&device, sizeof results);
    kernel<<<FUNCTIONS, THREADS>>>(device);
    cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost);
    cudaFree(device);
    for (int which = 0; which < FUNCTIONS; which++)
        for (unsigned input = 0; input < THREADS; input++) printf("f%d(%u) = %lx\n", which, input, results[which][input]);
}
"#;

fn program(seed: u64, side: &str, main: &str) -> String {
    let mut generator = Generator::new(seed);
    let functions: String =
        (0..FUNCTIONS).map(|index| generator.function(&format!("f{index}"))).collect();
    let cases: String =
        (0..FUNCTIONS).map(|index| format!("case {index}: return f{index}(input);\n")).collect();
    format!(
        "#include <cstdio>\n#define SIDE {side}\n#define FUNCTIONS {FUNCTIONS}\n#define THREADS {THREADS}\n{SUPPORT}{functions}\
         SIDE unsigned long run(int which, unsigned input) {{ switch (which) {{\n{cases}}} return 0; }}\n{main}"
    )
}

fn assert_same(found: &str, expected: &str, what: &str, seed: u64) {
    let difference =
        found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    assert_eq!(difference, None, "{what} with seed {seed}");
    assert_eq!([found, expected].map(|text| text.lines().count()), [FUNCTIONS * THREADS; 2]);
}

#[test]
fn random_functions_agree_with_gcc() {
    let seeds = std::env::var("LEARN_SEEDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (for_host, for_device) =
            (program(seed, "", ON_THE_HOST), program(seed, "__device__", IN_A_KERNEL));
        let on_device = output("random.cu", &for_device);
        if let Some(folder) = std::env::var_os("LEARN_KEEP") {
            let path = std::path::Path::new(&folder).join(format!("random_{seed}.cu"));
            std::fs::write(&path, &for_device).unwrap();
            std::fs::write(path.with_extension("out"), &on_device).unwrap();
        }
        let on_host = output("random.cu", &for_host);
        assert_same(&on_device, &on_host, "the kernel differs from the host", seed);
        if let Some(expected) = output_with_gcc(&for_host) {
            assert_same(&on_host, &expected, "the simulator differs from g++", seed);
        }
    }
}
