//! Whole CUDA programs on the simulator, through `learn run`.
//!
//! A program in a `correct` folder prints its `.out` file, which is what a real GPU prints, and
//! draws no diagnostic. One in `simulator/faulty` has a comment such as
//! `// error[race]: some words` on the line that the first diagnostic must point at. A new case is
//! one new file.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Home, Run};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

fn programs(name: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder(name)).unwrap().map(|entry| entry.unwrap().path());
    let mut programs: Vec<_> = paths.filter(|path| path.extension().unwrap() == "cu").collect();
    programs.sort();
    assert!(!programs.is_empty());
    programs
}

fn simulate(program: &Path, threads: &str) -> Run {
    Home::new().run(&["--device", "sim", "--threads", threads, "run", program.to_str().unwrap()])
}

/// The opening of the first diagnostic, such as `error[race]`, and the line that it points at.
fn first_diagnostic(run: &Run) -> Option<(&str, usize)> {
    let (opening, rest) = run.stderr.split_once(": ")?;
    let line = rest.split_once(".cu:")?.1.split(':').next()?;
    Some((opening, line.parse().ok()?))
}

#[test]
fn correct_programs_print_what_a_gpu_does() {
    for program in [programs("cuda-cases/correct"), programs("simulator/correct")].concat() {
        let expected = fs::read_to_string(program.with_extension("out")).unwrap();
        let run = simulate(&program, "2");
        let remarks = run.stderr.lines().filter(|line| !line.contains("any times that it printed"));
        let found = (run.code, remarks.count(), run.stdout.as_str());
        assert_eq!(found, (Some(0), 0, expected.as_str()), "{}\n{}", program.display(), run.stderr);
    }
}

#[test]
fn beginners_mistakes_are_found_on_their_lines() {
    let table = fs::read_to_string(folder("cuda-cases/faulty/expected.tsv")).unwrap();
    assert_eq!(table.lines().count() - 1, programs("cuda-cases/faulty").len());
    for row in table.lines().skip(1) {
        let [file, kind, lines, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has four columns: {row}")
        };
        let run = simulate(&folder("cuda-cases/faulty").join(file), "2").exits(3);
        let (opening, line) = first_diagnostic(&run).unwrap();
        assert_eq!(opening, format!("error[{kind}]"), "{}", run.stderr);
        assert!(lines.split(',').any(|allowed| allowed == line.to_string()), "{}", run.stderr);
    }
}

#[test]
fn each_mistake_gets_the_diagnostic_marked_in_its_file() {
    for program in programs("simulator/faulty") {
        let text = fs::read_to_string(&program).unwrap();
        let marked = text.lines().zip(1..).find_map(|(line, number)| {
            let (code, mark) = line.split_once("  // ")?;
            Some((number, format!("{code}  // {mark}"), code, mark.split_once(": ")?))
        });
        let (line, marked_line, code, (opening, words)) = marked.unwrap();
        // Without the mark, or the quoted source would always contain the words.
        let home = Home::new();
        home.write("case.cu", text.replace(&marked_line, code));
        let run = home.run(&["--device", "sim", "run", "case.cu"]);
        let context = format!("{}\n{}", program.display(), run.stderr);
        assert_eq!(first_diagnostic(&run), Some((opening, line)), "{context}");
        let status = match opening {
            "error" | "error[unsupported]" | "error[compile]" => 1,
            _ if opening.starts_with("warning") => 0,
            _ => 3,
        };
        assert_eq!(run.code, Some(status), "{context}");
        let unwrapped = run.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped.contains(words), "wanted {words:?} from {context}");
    }
}

#[test]
fn a_mistake_in_a_helper_shows_the_calls_that_led_to_it() {
    let helpers = "__host__ __device__ void put(int* p, int i) { p[i] = 1; }\n\
                   __host__ __device__ void fill(int* p, int i) { put(p, i + 0); }\n\
                   __device__ void wait() { __syncthreads(); }\n\
                   __device__ int vote() { return __any_sync(~0u, 1); }\n\
                   __device__ int down(int n) { return n ? down(n - 1) : *(int*)0; }\n";
    for (kernel, host, calls) in [
        ("fill(p, 0);\nfill(p, 64);", "", &["fill(p, 64)", "put(p, i + 0)"][..]),
        ("if (threadIdx.x) wait();\np[threadIdx.x] = 0;", "", &["wait()"]),
        ("if (threadIdx.x) vote();\np[threadIdx.x] = 0;", "", &["vote()"]),
        ("*p = down(9);", "", &["down(9)", "down(n - 1)"]),
        ("", "int own[4];\nfill(own, 4);", &["fill(own, 4)", "put(p, i + 0)"]),
        ("atomicAdd(p + 64, 1);", "", &[]),
    ] {
        let home = Home::new();
        let main = format!("int* p; cudaMalloc(&p, 256); k<<<1, 2>>>(p); cudaFree(p);\n{host}");
        let text =
            format!("{helpers}__global__ void k(int* p) {{\n{kernel}\n}}\nint main() {{ {main} }}");
        home.write("case.cu", text);
        let run = home.run(&["--device", "sim", "run", "case.cu"]).exits(3);
        let first = run.stderr.split("\nwarning").next().unwrap();
        let lines = Vec::from_iter(first.lines());
        let marked = lines.windows(2).filter(|pair| pair[1].contains("in this call"));
        let marked = Vec::from_iter(marked.map(|pair| pair[0]));
        assert_eq!(marked.len(), calls.len(), "{first}");
        assert!(calls.iter().all(|call| marked.iter().any(|it| it.contains(call))), "{first}");
    }
}

#[test]
fn reports_do_not_depend_on_the_number_of_cores() {
    let program = folder("simulator/faulty/distant_blocks.cu");
    let alone = simulate(&program, "1").exits(3).stderr;
    for threads in ["2", "7"] {
        assert_eq!(simulate(&program, threads).stderr, alone);
    }
}

#[test]
fn a_program_has_its_arguments_input_files_and_exit_status() {
    let home = Home::new();
    home.write(
        "echo.cu",
        r#"#include <cstdio>
        #include <ctime>
        int main(int argc, char** argv) {
            int number;
            float again;
            scanf("%d", &number);
            FILE* file = fopen(argv[1], "w+");
            fprintf(file, "%d.5\n", number * FACTOR);
            fseek(file, 0, SEEK_SET);
            fscanf(file, "%f", &again);
            fclose(file);
            printf("%d %.2f %d\n", argc, again, clock() >= 0);
            return 7;
        }"#,
    );
    let run = home.pipe(&["run", "-DFACTOR=2", "echo.cu", "kept.txt"], "21\n").exits(7);
    assert_eq!(run.stdout, "2 42.50 1\n");
    assert_eq!(run.stderr.lines().count(), 1);
    run.says("simulator");
    assert_eq!(fs::read_to_string(home.path().join("kept.txt")).unwrap(), "42.5\n");
}

/// Runs the body of a `main` in 2 GB of address space.
#[cfg(target_os = "linux")]
fn run_in_two_gigabytes(main: &str) -> Run {
    let home = Home::new();
    let kernel =
        "__global__ void k(char* a, long step) { a[(blockIdx.x * 256 + threadIdx.x) * step]++; }";
    home.write("big.cu", format!("{kernel}\nint main() {{ char* a; {main} }}"));
    let script = "ulimit -v 2000000; exec \"$0\" --device sim --threads 2 run big.cu";
    let mut command = std::process::Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_learn")]).current_dir(home.path());
    Run::from(command.env("LEARN_HOME", home.path()).output().unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn what_does_not_fit_the_address_space_is_refused() {
    let cleared = "cudaMalloc(&a, 500 << 20); cudaMemset(a, 0, 500 << 20);";
    for main in [
        "cudaMalloc(&a, 1600 << 20); cudaMemset(a + 9, 0, 1);",
        "for (;;) { a = new char[50 << 20]; a[9] = 1; }",
        "std::string s(1, 'a'); s.resize(1500 << 20);",
        &format!("{cleared} k<<<2000 << 10, 256>>>(a, 1);"),
        &format!("{cleared} k<<<500, 256>>>(a, 4096);"),
    ] {
        run_in_two_gigabytes(main).exits(1).says("smaller size");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn streams_that_come_and_go_leave_nothing_behind() {
    let main = "cudaMalloc(&a, 1); for (int i = 0; i < 200000; i++) { cudaStream_t s;
        cudaStreamCreate(&s); cudaMemsetAsync(a, 0, 1, s); cudaStreamSynchronize(s);
        cudaStreamDestroy(s); } cudaFree(a);";
    run_in_two_gigabytes(main).exits(0);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_an_endless_loop_on_either_side() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    for endless in ["spin<<<2, 64>>>();", "while (rand() >= 0) {}"] {
        let home = Home::new();
        let main = format!("int main() {{ printf(\"!\"); fflush(stdout); {endless} }}");
        home.write("loop.cu", format!("__global__ void spin() {{ for (;;) {{}} }}\n{main}"));
        let mut command = home.command(&["run", "loop.cu"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let kill = format!("kill -INT {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Run::from(child.wait_with_output().unwrap()).exits(130).says("interrupted");
    }
}
