//! The debugger, from piped input. The lines' numbers are those of `kernels.cu` and `program.cu`.

use crate::common::{Home, Run};

const MIX: &str = ":debug mix<<<2, 40>>>(arange(70), zeros(72), 70)";
const TOTAL: &str = ":debug total<<<2, 64>>>(arange(128), zeros(1))";

pub fn with_kernels(home: &Home, lines: &str) -> Run {
    home.write("kernels.cu", include_str!("kernels.cu"));
    home.pipe(&[], format!(":load kernels.cu\n{lines}\n"))
}

fn debug(launch: &str, commands: &str) -> Run {
    with_kernels(&Home::new(), &format!("{launch}\n{}", commands.replace("; ", "\n")))
}

/// Standard output has these, in this order.
#[track_caller]
fn assert_in_order(run: Run, wanted: &[&str]) {
    let mut rest = &*run.stdout;
    for text in wanted {
        let found = rest.split_once(text);
        rest =
            found.unwrap_or_else(|| panic!("wanted {text:?} next\n{}{}", run.stdout, run.stderr)).1;
    }
}

#[test]
fn a_breakpoint_stops_where_its_condition_holds_and_back_returns() {
    let run = debug(
        MIX,
        "break 16 if i == 45 && k == 2; continue; print; continue; print out[45]; back; print out[45], out[44 - 40]",
    );
    let stop = "thread 5 of block 1 in `mix`, line 16";
    let variables = "i = 45\np = {x = 45, y = 2}\nacc = {2025, 2026, unset}\nk = 2";
    assert_in_order(
        run.succeeds(),
        &[stop, variables, "has ended", "out[45] = 3042.5", stop, "out[45] = 0", "= 29"],
    );
}

#[test]
fn a_line_stops_each_warp_once_and_the_first_line_stops_the_first() {
    for line in [12, 13] {
        let run = debug(MIX, &format!("break {line}; c; c; c; c; c")).succeeds();
        assert_eq!(run.stdout.matches("Breakpoint 1\n").count(), 4, "{}", run.stdout);
        assert_in_order(
            run,
            &[
                "1\nthread 0 of block 0",
                "32 of block 0",
                "0 of block 1",
                "32 of block 1",
                "has ended",
            ],
        );
    }
    let run = debug(MIX, "break 18; continue; continue; continue; continue back; print i");
    run.succeeds().prints("i = 32");
}

#[test]
fn steps_enter_inlined_and_called_functions_and_next_passes_over_them() {
    let run = debug(
        MIX,
        "thread 3; break sq; continue; step; print v, r, sizeof(T); where; delete; break 17; continue; step; step; print h; finish; print y, this->x; finish; step back; next back",
    );
    let wanted = [
        "`sq<float>`, line 4",
        "v = 3\nr = 9",
        "sizeof(T) = 4",
        "called by `mix` on line 16",
        "`halve`, line 8",
        "h = 5.5",
        "`P::len2`",
        "y = 2",
        "this->x = 3",
        "`mix`, line 18",
        "`P::len2`",
    ];
    assert_in_order(run.succeeds(), &wanted);
    debug(MIX, "break 17; continue; next; print y")
        .succeeds()
        .prints("`mix`, line 18")
        .prints("y = 5");
}

#[test]
fn expressions_follow_the_rules_of_cpp() {
    for (expression, value) in [
        ("7 / 2", "3"),
        ("(float)i / 2", "2.5"),
        ("threadIdx.x - 6", "4294967295"),
        ("-i >> 1", "-3"),
        ("-1 < 1u", "false"),
        ("TILE << 2 | 1", "17"),
        ("i > 3 ? *(a + i + 1) : -1", "6"),
        ("&a[i + 2] - a", "7"),
        ("&a[i]", "&a[5]"),
        ("fmaxf(a[2], sqrtf(9))", "3"),
        ("min(n, warpSize)", "32"),
        ("((float2*)a)[3]", "{x = 6, y = 7}"),
        ("static_cast<unsigned char>(300)", "44"),
        ("i < 0 && a[-1] > 0", "false"),
        ("acc[0] + 1", "unset"),
    ] {
        let run = debug(MIX, &format!("break 16 if i == 5; continue; print {expression}"));
        run.succeeds().prints(&format!("\n{expression} = {value}\n"));
    }
}

#[test]
fn bad_commands_say_what_is_wrong_and_leave_the_debugger_where_it_was() {
    let deep = format!("print {}1{}", "(".repeat(3000), ")".repeat(3000));
    let cases = [
        ("prnt i", "did you mean `print`"),
        ("print y", "`y` is not in scope here; it is declared on line 17"),
        ("print otu", "did you mean `out`"),
        ("print a[70]", "a[70] is outside its array, which has 70 elements"),
        ("print a@99999999999@99999999999", "no array is that large"),
        ("print *(float*)0", "null pointer"),
        ("print 1 / 0", "divides by zero"),
        ("print n = 3", "only watches"),
        ("print halve(2)", "cannot call `halve`"),
        ("print a[", "the expression ends where"),
        ("print #include <x>", "expected a name or a number"),
        (&deep, "too many tokens"),
        ("break 1", "not in device code"),
        ("break 999", "there is no line 999"),
        ("break 13 if j > 0", "there is no `j` when line 13 begins"),
        ("thread 45", "`block 1`, then `thread 5`"),
        ("block 0 1", "there is no block 0 1"),
        ("why out", "`why out[0]`"),
        ("why n + 1", "no statement wrote it"),
        ("goto 1", "no entry 1"),
        ("back", "no earlier stop"),
    ];
    let lines = Vec::from_iter(cases.iter().map(|(line, _)| *line)).join("; ");
    let run = debug(MIX, &format!("{lines}; step; print i")).exits(1).prints("i = 0");
    cases.iter().fold(run, |run, (_, message)| run.says(message));
}

#[test]
fn a_warp_shows_its_inactive_lanes_and_a_tile_its_unset_cells() {
    let run = debug(
        TOTAL,
        "print s@2@2; break 26 if d == 8; continue; step; warp s[t]; thread 9; thread 0; thread 40; print d",
    );
    let wanted = [
        "[1]    ?    ?",
        "only lanes 0-7 active",
        "7 │  124 │   ",
        "8 │  128 │ inactive, at line 27",
        "inactive, with lanes 0-7 active",
        "part.\nthread 40 of block 0 in `total`, line 26",
        "d = 8",
    ];
    assert_in_order(run.succeeds(), &wanted);
}

#[test]
fn watches_stop_after_each_write() {
    let run = debug(TOTAL, "watch s[1]; c; c; delete; watch out[0]; c; c; continue back");
    let first = "out[0] was 0, and is now 2016\nthread 0 of block 0";
    let wanted = [
        "s[1] of block 0 was unset, and is now 1",
        "was 1, and is now 34",
        first,
        "was 2016, and is now 8128\nthread 0 of block 1",
        first,
    ];
    assert_in_order(run.succeeds(), &wanted);
    let run = debug(":debug wsum<<<1, 32>>>(arange(32), zeros(1))", "step; watch v; c; c");
    assert_in_order(run.succeeds(), &["was 0, and is now 16", "was 16, and is now 48"]);
}

#[test]
fn why_goes_through_atomics_and_shared_memory() {
    let wanted = [
        "out[0] = 8128, updated atomically by thread 0 of block 1 on line 29",
        "s[0] = 6112, written by thread 0 of block 1 on line 26",
        "s[1] = 3072, written by thread 1 of block 1 on line 26 …",
        "s[32] = 96, written by thread 32 of block 1 on line 23",
        "in[96] = 96, an input of the launch",
        "before that, out[0] = 2016, updated atomically by thread 0 of block 0",
        "thread 1 of block 1 in `total`, line 26",
        "d = 2",
        "s[3] = 1552",
    ];
    assert_in_order(
        debug(TOTAL, "continue; why out[0]; goto 3; print d; why 3").succeeds(),
        &wanted,
    );
}

#[test]
fn why_goes_through_shuffles_calls_vectors_and_conditions() {
    let run = debug(":debug wsum<<<1, 32>>>(arange(32), zeros(1))", "why out[0]");
    assert_in_order(
        run,
        &["v = 496", "v = 256, through the shuffle, set by thread 1", "in[16] = 16"],
    );
    let wanted = [
        "y = 3755",
        "h = 1251, set on line 8, in `halve`",
        "acc[2] = 2502",
        "line 4, in `sq<float>`",
        "a[50] = 50, an input",
        "i = 50, set on line 12",
    ];
    assert_in_order(debug(MIX, "why out[50]"), &wanted);
    let run = debug(":debug pairs<<<1, 2, 32>>>(float(arange(8)), zeros(4))", "why out[0].x");
    assert_in_order(
        run,
        &["out[0].x = 9", "staged[1].x = 4, written by thread 1", "in[1].x = 4", "in[1].y = 5"],
    );
    let run = debug(":debug largest<<<1, 1>>>([1, 5, 2], zeros(1), 3)", "why *out");
    assert_in_order(
        run,
        &["best = 5", "as `*p > best` was true on line 66", "in[1] = 5", "p = &in[1]"],
    );
}

#[test]
fn why_says_when_nothing_wrote_an_element() {
    let wanted =
        ["out[71] was never written: it holds 0", "write 70 of the array's 72 elements", "out[69]"];
    assert_in_order(debug(MIX, "continue; why out[71]").succeeds(), &wanted);
}

#[test]
fn why_follows_a_tensor_from_launch_to_launch() {
    let launch = "x = zeros(72);  y = zeros(1)\n:debug mix<<<2, 40>>>(ones(70), x, 70);  largest<<<1, 1>>>(x, y, 2)";
    let run = debug(launch, "continue; why out[0]; quit; x.sum().item()");
    assert_in_order(
        run.succeeds(),
        &[
            "in[0] = 6.5, written by thread 0 of block 0 on line 18, in launch 1",
            "a[0] = 1",
            "\n0.0\n",
        ],
    );
}

#[test]
fn a_bare_debug_opens_at_the_guilty_thread_with_the_arrays_as_they_were() {
    debug(":debug", "").exits(1).says("no launch has gone wrong");
    let run = debug(
        "a = arange(70)\nmix<<<2, 40>>>(a, zeros(80), 80)\na[69] = 0",
        ":debug; print i, a[69]; back",
    );
    assert_in_order(
        run.exits(3),
        &["thread 30 of block 1 in `mix`, line 14", "i = 70", "a[69] = 69", "line 13"],
    );
    let run = debug(":debug racy<<<1, 64>>>(ones(64))", "continue; continue")
        .succeeds()
        .says("error[race]");
    assert_in_order(run, &["mistake\nthread 0 of block 0 in `racy`, line 61", "has ended"]);
}

#[test]
fn a_whole_program_is_debugged_launch_by_launch() {
    let home = Home::new();
    home.write("program.cu", include_str!("program.cu"));
    let commands = "break 8\ncontinue\nprint d_numbers\ncontinue\nwhy d_sums[3]\nquit\nnot read\n";
    let wanted = [
        "last 100",
        "launch 1 of 2",
        "`add`, line 8",
        "0  10  20",
        "out[3] = 100",
        "in[7] = 70, written by thread 7 of block 0 on line 4, in launch 1",
    ];
    assert_in_order(home.pipe(&["run", "--debug", "program.cu"], commands).succeeds(), &wanted);
    let faulty =
        home.pipe(&["run", "--debug", "program.cu", "far"], "break 15\ncontinue\nprint reach\n");
    faulty
        .exits(3)
        .says("not in device code")
        .prints("thread 3 of block 0 in `add`")
        .prints("reach = 5");
    home.pipe(&[], ":run program.cu far\n:debug\nprint threadIdx.x\n").prints("threadIdx.x = 3");
}

#[test]
fn a_lesson_step_runs_commands_or_leaves_the_debugger_open() {
    let home = Home::new();
    let step = |id: &str, rest: &str| {
        let code = format!(
            "__global__ void k(float* a) {{ a[threadIdx.x] = 7; }}\n:debug k<<<1, 2>>>(zeros(2))\n{rest}"
        );
        format!("(id: {id:?}, title: \"T\", say: \"S\", code: {code:?})")
    };
    let steps =
        [step("shown", "continue\nprint a[1]\nquit\nprint(6 * 7)"), step("open", "")].join(",");
    home.write(
        "mine/own/lesson.ron",
        format!("Lesson(version: 1, id: \"own\", number: 90, title: \"Own\", steps: [{steps}])"),
    );
    let run =
        home.pipe(&["--lessons", "mine"], ":lesson own\n\nthread 1\nprint threadIdx.x\nquit\n");
    assert_in_order(run.succeeds(), &["debug> print a[1]\na[1] = 7", "42", "threadIdx.x = 1"]);
}

#[test]
fn a_bare_debug_opens_at_the_first_wrong_element_of_a_failed_check() {
    let answer = "__global__ void saxpy(float a, const float* x, float* y, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = a * x[i] + y[i] + (i == 2);
    }";
    let lines = format!(":lesson 1\n:goto saxpy\n{answer}\n:check\n:debug\nprint i\n");
    let wanted = ["y[2] should be", "thread 2 of block 0 in `saxpy`", "i = 2"];
    assert_in_order(Home::new().pipe(&[], lines), &wanted);
}

#[test]
fn why_shows_a_half_as_its_number() {
    let kernel = "__global__ void k(const __half* a, __half* b) { b[0] = a[0]; }";
    let launch = ":debug k<<<1, 1>>>(ones(1).to(\"f16\"), zeros(1, dtype=\"f16\"))";
    let run =
        Home::new().pipe(&[], format!("#include <cuda_fp16.h>\n{kernel}\n{launch}\nwhy b[0]\n"));
    run.succeeds().prints("b[0] = 1, written").prints("a[0] = 1, an input");
}

#[test]
fn why_fits_the_screen() {
    let script = "__global__ void square(const float* x, float* y) { \
        int i = blockIdx.x + threadIdx.x; y[blockIdx.x * 4 + threadIdx.x] = x[i] * x[i]; }
        :debug square<<<2, 4>>>(arange(8), zeros(8))\nwhy y[6]";
    for columns in [50, 80] {
        let home = Home::new();
        let output = home.command(&["-c", script]).env("COLUMNS", columns.to_string()).output();
        let run = Run::from(output.unwrap()).succeeds().prints("│ // i = 3, blockIdx.x = 1");
        let (_, answer) = run.stdout.split_once("y[6] is 0").unwrap();
        assert!(answer.lines().all(|line| line.chars().count() <= columns), "{answer}");
    }
}
