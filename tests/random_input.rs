//! Seeded random calls of every script function, none of which may panic or end the prompt.
//!
//! The functions come from `learn reference`, so a new one is covered without a change here.
//! `LEARN_FUZZ_EFFORT=20` makes a longer search.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use common::Home;
use regex_lite::Regex;

/// Sizes are either tiny or far beyond any memory, so that no call is merely expensive.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "0", "1", "2", "3", "-1", "-7", "0.5", "1e30", "NAN", "INF", "4294967296", "(1 << 40)",
    "9223372036854775807", "(-9223372036854775807 - 1)", "true", "()", "\"\"", "\"x\"", "\"語 é\"",
    "[]", "[[]]", "[0]", "[1, 0]", "[-1, 2]", "[[1, 2], [3]]", "[\"a\", \"b\"]", "[1 << 40, 1 << 40]",
    "#{}", "#{a: 1}", "(|x| x)", "(|| 0)", "tensor(1)", "tensor([NAN, INF])", "zeros(0)", "zeros(0, 3)",
    "zeros(3, 0)", "arange(3)", "ones(2, 3)", "ones(3, 2).T", "ones(1).expand(2, 2)", "param(ones(2, 2))",
    "ones(2, 1, 3)", "ones(1, 1, 2, 2)", "ones(1, 1, 1, 1, 1, 1, 1, 1)", "[ones(2), ones(2)]",
];

const CALLS_FOR_EACH_FUNCTION: u32 = 30;
/// Slow functions get fewer calls, and a call that runs on is abandoned. Neither is a failure.
const TIME_FOR_EACH_FUNCTION: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_millis(300);
const DONE: &str = "-- done --";

struct Documented {
    name: String,
    parameters: usize,
    example: String,
}

/// Every function but those that may reach the network or need a file.
fn functions(home: &Home) -> Vec<Documented> {
    let reference = home.run(&["reference"]).succeeds().stdout;
    let section = Regex::new(r"(?s)^`(\w+)\((.*?)\)`.*```rhai\n(.*?)\n```").unwrap();
    let sections = reference.split("\n### ").filter(|text| !text.contains("This example needs"));
    let parse = |found: regex_lite::Captures| Documented {
        name: found[1].to_owned(),
        parameters: found[2].split_terminator(',').count(),
        example: found[3].to_owned(),
    };
    sections.filter_map(|text| section.captures(text)).map(parse).collect()
}

/// A running prompt, with both of its output streams arriving as lines.
struct Prompt {
    child: Child,
    lines: Receiver<String>,
}

impl Prompt {
    fn start(home: &Home) -> Self {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = home.command(&[]);
        command.stdin(Stdio::piped()).stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child: command.spawn().unwrap(), lines }
    }

    /// Whether the input finished in time. The error describes a crash.
    fn survives(&mut self, input: &str, patience: Duration) -> Result<bool, String> {
        writeln!(self.child.stdin.as_ref().unwrap(), "{input}\nprint({DONE:?})").unwrap();
        let deadline = Instant::now() + patience;
        loop {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if line == DONE => return Ok(true),
                Ok(line) if line.contains("panicked at") => return Err(line),
                Ok(_) if Instant::now() < deadline => {}
                Ok(_) | Err(RecvTimeoutError::Timeout) => return Ok(false),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(format!("{:?}", self.child.wait()));
                }
            }
        }
    }
}

impl Drop for Prompt {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Either the example with one number or string replaced, or a call made only of awkward values.
fn random_call(function: &Documented, literal: &Regex, random: &mut fastrand::Rng) -> String {
    let literals: Vec<_> = literal.find_iter(&function.example).collect();
    let spoiled = random.choice(literals).filter(|_| random.bool());
    let count = random.usize(function.parameters.min(1)..=function.parameters);
    let mut awkward = || AWKWARD[random.usize(..AWKWARD.len())];
    let Some(spoiled) = spoiled else {
        return format!(
            "{}({})",
            function.name,
            (0..count).map(|_| awkward()).collect::<Vec<_>>().join(", ")
        );
    };
    let mut example = function.example.clone();
    example.replace_range(spoiled.range(), awkward());
    example
}

#[test]
fn no_call_panics_or_ends_the_prompt() {
    let effort = std::env::var("LEARN_FUZZ_EFFORT").map_or(1, |effort| effort.parse().unwrap());
    let literal = Regex::new(r#""[^"]*"|\b\d+(\.\d+)?\b"#).unwrap();
    let home = Home::new();
    let functions = functions(&home);
    assert!(functions.len() > 100, "the reference lists only {} functions", functions.len());
    let mut prompt = Prompt::start(&home);
    let mut crashes = Vec::new();
    for function in &functions {
        let mut random =
            fastrand::Rng::with_seed(crc32fast::hash(function.example.as_bytes()).into());
        let deadline = Instant::now() + TIME_FOR_EACH_FUNCTION * effort;
        for _ in (0..CALLS_FOR_EACH_FUNCTION * effort).take_while(|_| Instant::now() < deadline) {
            let input = random_call(function, &literal, &mut random);
            let outcome = prompt.survives(&input, PATIENCE * effort.min(5));
            if outcome != Ok(true) {
                prompt = Prompt::start(&home);
            }
            crashes.extend(outcome.err().map(|crash| format!("{input}\n    {crash}")));
        }
    }
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}
