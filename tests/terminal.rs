//! The prompt as a person meets it: through a pseudo-terminal.
#![cfg(unix)]

mod common;

use common::Home;
use rexpect::session::{PtySession, spawn_command};

/// Only a hung test waits this long.
const PATIENCE_MS: u64 = 60_000;

struct Terminal(PtySession);

impl Terminal {
    fn open(home: &Home, environment: &[(&str, &str)]) -> Self {
        let mut command = home.command(&[]);
        command.env("TERM", "xterm").envs(environment.iter().copied());
        Self(spawn_command(command, Some(PATIENCE_MS)).unwrap())
    }

    /// Waits for `text`, and gives what came before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    /// Waits for the line editor to be ready, then presses these keys.
    #[track_caller]
    fn press(&mut self, keys: &str) -> String {
        // The editor turns on bracketed paste as it starts to read.
        let before = self.expect("\x1b[?2004h");
        self.send(keys);
        before
    }

    fn send(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// Presses Enter for as long as the latest output asks for it, gives each output, and quits.
    fn read_while(mut self, has_more: impl Fn(&str) -> bool) -> Vec<String> {
        let mut screens = vec![self.expect("\x1b[?2004h")];
        while has_more(&screens[screens.len() - 1]) {
            self.send("\r");
            screens.push(self.expect("\x1b[?2004h"));
        }
        self.send("\x04");
        self.0.exp_eof().unwrap();
        screens
    }

    fn quit(mut self) {
        self.press("\x04");
        self.0.exp_eof().unwrap();
    }
}

#[test]
fn a_first_visit() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[]);
    let welcome = terminal.press("weights = linsp\t(0, 10, 3)\r");
    for wanted in
        ["cpu", "simulator", "Enter", "to begin lesson 1", &home.path().display().to_string()]
    {
        assert!(welcome.contains(wanted), "{welcome}");
    }
    terminal.press("fn triple(x) {\rx * 3\r}\r");
    terminal.press("trip\t(weig\t).su\tm()\r");
    terminal.expect("tensor(45.)");
    terminal.press("\x1b[200~a = 20\nif a > 1 {\n\tprint(a + 2)\n}\n:vars\x1b[201~\r");
    terminal.expect("22\r\n");
    terminal.expect("fn triple(x)");
    terminal.press(":hel\t linspa\t\r");
    terminal.expect("evenly");
    terminal.quit();
}

#[test]
fn lines_typed_ahead_are_not_lost() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("a = 300\nfn f(x) {\n\tx + a\n}\nf(21) * 2\n:quit\n");
    terminal.expect("642");
    terminal.0.exp_eof().unwrap();
}

#[test]
fn ctrl_c_stops_work_and_keeps_the_variables() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("x = 111\r");
    terminal.press("x = 0; print(5 * 25); loop { ones(8) @ ones(8) }\r");
    terminal.expect("125\r\n");
    terminal.send("\x03");
    terminal.expect("interrupted");
    terminal.press("a half-typed (line\x03");
    terminal.press("x * 2\r");
    terminal.expect("222");
    terminal.quit();
}

#[test]
fn there_is_a_way_out_of_a_bracket_that_never_closes() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("x = (1 +\r");
    terminal.expect("waiting for )");
    terminal.send("\r\r");
    terminal.expect("never closed");
    terminal.press("x = [1,\r:quit\r");
    terminal.expect("never closed");
    terminal.0.exp_eof().unwrap();
}

#[test]
fn a_dumb_terminal_takes_several_lines_and_ctrl_c() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[("TERM", "dumb")]);
    let keys = [
        ("learn> ", "x = (20 +\n"),
        ("... ", "1)\n"),
        ("learn> ", "x = (5\n"),
        ("... ", "\x03"),
        ("learn> ", "x * 2\n"),
        ("42", "\x04"),
    ];
    for (shown, pressed) in keys {
        terminal.expect(shown);
        terminal.send(pressed);
    }
    terminal.0.exp_eof().unwrap();
}

#[test]
fn a_lesson_waits_wherever_its_output_fills_the_screen() {
    let home = Home::new();
    let pauses = |rows: u32, code: &str| {
        let step = format!(
            r#"id: "rows", title: "Rows", say: "Look.", then: "That was all.", code: "{code}""#
        );
        let lesson =
            format!(r#"(version: 1, number: 90, id: "tall", title: "Tall", steps: [({step})])"#);
        home.write("mine/tall/lesson.ron", lesson);
        let mut terminal = with_own_lessons(&home, rows);
        terminal.press(":lesson tall\r");
        let screens = terminal.read_while(|screen| !screen.contains("That was all."));
        let advice = |screen: &String| {
            screen.rsplit_once("Press Enter ").unwrap().1.split('.').next().unwrap().to_owned()
        };
        Vec::from_iter(screens[..screens.len() - 1].iter().map(advice))
    };
    let both = "table([`n`], [[1],[2],[3],[4],[5],[6],[7],[8]]);  plot([1, 2], `a.png`);";
    assert_eq!(pauses(60, both), [""; 0]);
    assert_eq!(pauses(20, both), ["for the plot"]);
    assert_eq!(pauses(12, both), ["to run it", "for the plot", "for the rest of the step"]);
    // Each of these fits the screen, but not under the step's opening.
    assert_eq!(pauses(20, "for i in 0..12 { print(i) }"), ["for the rest of the step"]);
    assert_eq!(pauses(20, "for i in 0..4 { print(i) };  plot([1, 2], `a.png`);"), ["for the plot"]);
    let table = "table([`n`], [[1],[2],[3],[4],[5],[6],[7],[8],[9],[10]])";
    assert_eq!(pauses(20, table), ["for the table"]);
    let listing = pauses(24, "x = randn(64, 64)\n:explain (x - x.mean(1, keepdim=true)).sum(1)");
    assert!(listing.iter().any(|advice| advice == "for more of the output"), "{listing:?}");
}

#[test]
fn a_scripted_debugger_comes_a_screen_at_a_time() {
    let home = Home::new();
    let lines = "a[0] += 1;\n".repeat(20);
    let kernel = format!("__global__ void k(float* a) {{\n{lines}}}\na = zeros(1);");
    let session = ":debug k<<<1, 1>>>(a)\nnext\nnext\nnext\nnext\nprint a[0]\ncontinue\nwhy a[0]";
    let steps = format!(
        r#"(id: "a", title: "A", code: "{kernel}"), (id: "b", title: "B", code: "{session}", then: "Done.")"#
    );
    home.write(
        "mine/lesson.ron",
        format!(r#"(version: 1, number: 90, id: "one", title: "T", steps: [{steps}])"#),
    );
    let mut terminal = with_own_lessons(&home, 16);
    terminal.press(":lesson one\r");
    terminal.press(":goto 2\r");
    let screens = terminal.read_while(|screen| !screen.contains("Done."));
    // The entry and the blank line under it may scroll away.
    assert!(screens[1..].iter().all(|screen| screen.matches('\n').count() <= 17), "{screens:?}");
    assert_eq!(screens.concat().matches("debug> ").count(), 7, "{screens:?}");
    assert!(screens.iter().any(|it| it.contains("debug> print a[0]\r\na[0] = 4")), "{screens:?}");
}

#[test]
fn the_farewell_waits_if_it_would_push_the_last_step_off_the_screen() {
    let step = r#"(id: "a", title: "Last", say: "- One\n- Two\n- Three\n- Four")"#;
    for (rows, waits) in [(8, true), (24, false)] {
        let home = Home::new();
        let lesson = format!(r#"(version: 1, number: 90, id: "one", title: "T", steps: [{step}])"#);
        home.write("mine/lesson.ron", lesson);
        let mut terminal = with_own_lessons(&home, rows);
        terminal.press(":lesson one\r");
        let screens = terminal.read_while(|screen| screen.contains("Press Enter to finish"));
        assert_eq!(screens.len(), 1 + usize::from(waits), "{screens:?}");
        assert!(screens[screens.len() - 1].contains("That"), "{screens:?}");
    }
}

#[test]
fn explain_gives_its_table_and_then_its_kernels_a_screen_at_a_time() {
    let home = Home::new();
    home.run(&["new-lesson", "mine"]).succeeds();
    let mut terminal = with_own_lessons(&home, 24);
    terminal.press("x = randn(64, 64);\r");
    terminal.press(":explain (x - x.mean(1, keepdim=true)).sum(1)\r");
    let screens = terminal.read_while(|screen| screen.contains("Press Enter for more"));
    assert!(screens[0].contains("In all: ") && screens[1].contains("Kernel 1"), "{screens:?}");
    // The entry and the blank line under it may scroll away.
    assert!(screens.iter().all(|screen| screen.matches('\n').count() <= 25), "{screens:?}");
}

/// The prompt on a screen of this height, with the lessons in the folder `mine`.
fn with_own_lessons(home: &Home, rows: u32) -> Terminal {
    let mut shell = std::process::Command::new("sh");
    let line = format!("stty rows {rows} cols 80; exec \"$0\" --lessons mine");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_learn")]).current_dir(home.path());
    shell.env("LEARN_HOME", home.path()).env("CUDA_VISIBLE_DEVICES", "");
    shell.env("TERM", "xterm").env_remove("NO_COLOR");
    Terminal(spawn_command(shell, Some(PATIENCE_MS)).unwrap())
}

#[test]
fn enter_at_the_start_begins_or_resumes_until_code_is_typed() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[("NO_COLOR", "1")]);
    terminal.press(":vars\r");
    terminal.press("\r");
    terminal.expect("Lesson 1: ");
    terminal.press(":goto 2\r");
    terminal.quit();

    let mut terminal = Terminal::open(&home, &[("NO_COLOR", "1")]);
    assert!(terminal.press("\r").contains("at step 2 of lesson 1"));
    terminal.expect("You were at step 2");
    terminal.quit();

    let mut terminal = Terminal::open(&home, &[("NO_COLOR", "1")]);
    terminal.press("x = 1\r");
    terminal.press("\r");
    assert!(!terminal.press("\x04").contains("Lesson"));
    assert_eq!(home.pipe(&[], "\n1 + 1\n").stdout, "2\n");
}

#[test]
fn watch_takes_keys_and_a_long_solution_waits_for_enter() {
    let home = Home::new();
    home.write(
        "mine/lesson.ron",
        r#"(version: 1, number: 90, id: "one", title: "One", steps: [(id: "x", title: "X",
            exercise: (cases: [""], compare: ["x"], hints: ["Count up.", "By one."]))])"#,
    );
    home.write("mine/x.rhai", "x = 0");
    home.write("mine/x.solution.rhai", "x = 1");
    let mut terminal = with_own_lessons(&home, 8);
    terminal.press(":lesson one\r");
    terminal.press(":watch\r");
    terminal.expect("h for a hint");
    terminal.send("h");
    terminal.expect("Count up.");
    terminal.send("q");
    terminal.press(":solution\r");
    let first = terminal.press("\r");
    assert!(first.contains("Press Enter for more") && !first.contains("By one."), "{first}");
    terminal.expect("By one.");
    terminal.quit();
}

#[test]
fn a_check_shows_no_more_findings_than_the_screen_holds() {
    let home = Home::new();
    home.write(
        "mine/lesson.ron",
        r#"(version: 1, number: 90, id: "one", title: "One", steps: [(id: "x", title: "X", exercise:
            (cases: [""], inputs: "a = zeros(1)", run: "k<<<1, 2>>>(a)", compare: ["a"]))])"#,
    );
    home.write("mine/x.solution.cu", "__global__ void k(float* a) {}");
    home.write("mine/x.cu", "__global__ void k(float* a) {\na[0] = threadIdx.x;\na[1] = 0;\n}");
    for (rows, has_room) in [(12, false), (40, true)] {
        let mut terminal = with_own_lessons(&home, rows);
        terminal.press(":lesson one\r");
        terminal.press(":check\r");
        let shown = terminal.press("\x04");
        assert_eq!(
            shown.contains("[race]") && shown.contains("[out-of-bounds]"),
            has_room,
            "{shown}"
        );
        assert_eq!(shown.contains("no room for 1 more finding"), !has_room, "{shown}");
    }
}

#[test]
fn a_mistake_taller_than_the_screen_ends_with_its_first_line() {
    let home = Home::new();
    home.run(&["new-lesson", "mine/first"]).succeeds();
    for (rows, times) in [(5, 2), (40, 1)] {
        let mut terminal = with_own_lessons(&home, rows);
        terminal.press("ones(2) @ ones(3)\r");
        let shown = terminal.press("\x04");
        assert_eq!(shown.matches("matmul cannot multiply").count(), times, "{shown}");
    }
}

#[test]
fn history_outlives_the_prompt_and_damage() {
    let home = Home::new();
    home.write("state/history.txt", b"#V2\n\xff\xfe\n");
    let mut terminal = Terminal::open(&home, &[]);
    assert!(terminal.press("1234 * 2\r").contains("damaged"));
    terminal.quit();
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("\x1b[A\r");
    terminal.expect("2468");
    terminal.quit();
}

#[test]
fn a_home_that_cannot_be_written_costs_only_the_history() {
    let home = Home::new();
    home.write("state", "a file where the folder should be");
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("6 * 7\r");
    terminal.expect("history will not be saved");
    terminal.expect("42");
    terminal.quit();
}

#[test]
fn no_color_and_a_dumb_terminal_get_no_colour() {
    let home = Home::new();
    let colour = regex_lite::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    let transcript = |environment: &[(&str, &str)]| {
        let mut terminal = Terminal::open(&home, environment);
        let welcome = terminal.expect("learn> ");
        terminal.send("nothing + 1\n");
        let error = terminal.expect("no variable");
        let rest = terminal.expect("learn> ");
        terminal.send(":quit\n");
        [welcome, error, rest, terminal.0.exp_eof().unwrap()].concat()
    };
    assert!(colour.is_match(&transcript(&[])));
    assert!(!colour.is_match(&transcript(&[("NO_COLOR", "1")])));
    assert!(!transcript(&[("TERM", "dumb")]).contains('\x1b'));
}

#[test]
fn the_debugger_completes_and_repeats() {
    let home = Home::new();
    let mut terminal = Terminal::open(&home, &[]);
    terminal.press("__global__ void k(float* a) {\rint answer = threadIdx.x;\ranswer += 42;\ra[0] = answer;\r}\r");
    terminal.press(":debug k<<<1, 1>>>(zeros(1))\r");
    terminal.press("ste\t\r");
    terminal.press("\r");
    terminal.press("pri\t ans\t\r");
    terminal.expect("answer = 42");
    terminal.press("print a[\r");
    terminal.expect("ends where a name or a number should come");
    terminal.press("\x04");
    terminal.press("6 * 9\r");
    terminal.expect("54");
    terminal.quit();
}
