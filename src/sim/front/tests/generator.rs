//! Writes random functions that have one defined result, whichever compiler reads them.
//!
//! Whatever C++ leaves undefined is steered around: signed overflow, division by zero, shifts that
//! go too far, floats that are too large for an integer, and side effects inside an expression.

use fastrand::Rng;

const INTEGERS: [&str; 10] = [
    "bool",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
];
const UNSIGNED: [&str; 3] = ["unsigned", "unsigned long", "unsigned long long"];
const LITERALS: [&str; 14] = [
    "0",
    "1",
    "2",
    "7",
    "31u",
    "255",
    "'z'",
    "65535",
    "0x7fffffff",
    "0x80000000",
    "4294967296",
    "3L",
    "0xffffffffffffffffULL",
    "true",
];
const FLOAT_LITERALS: [&str; 5] = ["0.1f", "0.1", "3.0f", "1e3", "-2.5f"];
const VARIABLES: usize = 6;

/// What the functions use. `SIDE` is defined by the program around them.
pub const SUPPORT: &str = "
struct Mixed { signed char small; unsigned long wide; short row[3]; };
SIDE Mixed turned(Mixed m) { m.row[1] ^= m.small; m.small = m.wide; return m; }
SIDE void stir(unsigned long& hash, unsigned long value) { hash = (hash ^ value) * 1099511628211UL; }
template <class T> SIDE T pick(bool first, T a, T b) { if (first) return a; return b; }
template <class T> SIDE void trade(T* a, T& b) { T old = *a; *a = b; b = old; }
template <class T> SIDE T tamed(T x) { return x > -1e4 && x < 1e4 ? x : T(1.5); }
";

pub struct Generator {
    random: Rng,
    loops: usize,
    labels: usize,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), loops: 0, labels: 0 }
    }

    fn choose(&mut self, options: &[&'static str]) -> &'static str {
        options[self.random.usize(..options.len())]
    }

    /// `unsigned long NAME(unsigned input)`, which returns a hash of all its variables.
    pub fn function(&mut self, name: &str) -> String {
        let mut text =
            format!("SIDE unsigned long {name}(unsigned input) {{\nunsigned long hash = input;\n");
        for index in 0..VARIABLES {
            let (ty, factor) = (self.choose(&INTEGERS), self.random.u32(..));
            text += format!("{ty} v{index} = input * {factor}u >> {index};\n").as_str();
        }
        let element = self.choose(&INTEGERS);
        text += format!("{element} cells[2][2] = {{{{1, 0}}, {{1}}}};\n").as_str();
        text += "float f = input / 7.0f; double d = 0.25; Mixed m = {3, input};\n";
        text += self.block(3, 8).as_str();
        let all = (0..VARIABLES).map(|index| format!("v{index}"));
        let others = [
            "cells[0][1]",
            "cells[1][0]",
            "m.small",
            "m.wide",
            "m.row[1]",
            "long(f * 4096.0)",
            "long(d * 1048576)",
        ];
        text.extend(
            all.chain(others.map(String::from)).map(|value| format!("stir(hash, {value});\n")),
        );
        text + "return hash;\n}\n"
    }

    fn block(&mut self, depth: usize, most: usize) -> String {
        let statements: String =
            (0..self.random.usize(1..=most)).map(|_| self.statement(depth)).collect();
        format!("{{\n{statements}}}\n")
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.random.usize(..if depth == 0 { 9 } else { 15 }) {
            0 | 1 => format!("{} = {};\n", self.place(2), self.integer(3)),
            2 => format!(
                "{} {} {};\n",
                self.place(1),
                self.choose(&["&=", "|=", "^="]),
                self.integer(2)
            ),
            3 => format!(
                "{} {} {} * 1UL;\n",
                self.place(1),
                self.choose(&["+=", "-=", "*="]),
                self.integer(2)
            ),
            4 => format!("{} = tamed({});\n", self.choose(&["f", "d"]), self.float(3)),
            5 => format!("stir(hash, {});\n", self.integer(4)),
            6 => self
                .choose(&[
                    "m = turned(m);\n",
                    "trade(&cells[0][1], cells[1][0]);\n",
                    "hash += m.wide++;\n",
                    "v0 = --m.small;\n",
                    "m.row[1] >>= 1;\n",
                    "f /= 3;\n",
                ])
                .to_owned(),
            7 if self.loops > 0 => {
                format!("if ({}) {};\n", self.integer(2), self.choose(&["break", "continue"]))
            }
            7 => format!("if (({} & 15) == 3) return hash;\n", self.integer(2)),
            8 => format!(
                "{{ auto& r = {}; const auto old = r; r = {}; stir(hash, old); }}\n",
                self.place(1),
                self.integer(2)
            ),
            9 => format!("if ({}) {}", self.integer(3), self.block(depth - 1, 3)),
            10 => format!(
                "if ({}) {}else {}",
                self.integer(3),
                self.block(depth - 1, 3),
                self.block(depth - 1, 3)
            ),
            11 | 12 => self.repetition(depth),
            13 => {
                let [a, b, c] = [(); 3].map(|()| self.block(depth - 1, 2));
                format!(
                    "switch ({} & 3) {{\ncase 2: {a}default: {b}break;\ncase 0: {c}}}\n",
                    self.integer(2)
                )
            }
            _ => {
                self.labels += 1;
                let label = format!("skip{}", self.labels);
                format!(
                    "if ({}) goto {label};\n{}{label}:;\n",
                    self.integer(2),
                    self.block(depth - 1, 3)
                )
            }
        }
    }

    fn repetition(&mut self, depth: usize) -> String {
        let (counter, extra) = (format!("i{}", self.loops), self.integer(1));
        self.loops += 1;
        let body = self.block(depth - 1, 4);
        self.loops -= 1;
        match self.random.usize(..3) {
            0 => {
                format!("for (int {counter} = 0; {counter} < int({extra} & 3); {counter}++) {body}")
            }
            1 => format!(
                "{{ int {counter} = 4; while ({counter}-- && ({extra} || {counter} > 1)) {body}}}\n"
            ),
            _ => format!(
                "{{ int {counter} = 0; do {body}while (++{counter} < 2 || ({counter} < 4 && {extra})); }}\n"
            ),
        }
    }

    fn place(&mut self, depth: usize) -> String {
        match self.random.usize(..if depth == 0 { 7 } else { 9 }) {
            0..=4 => format!("v{}", self.random.usize(..VARIABLES)),
            5 | 6 => self
                .choose(&["m.small", "m.wide", "m.row[1]", "cells[1][0]", "(*cells)[1]"])
                .to_owned(),
            7 => format!("cells[{} & 1][!{}]", self.integer(depth - 1), self.integer(depth - 1)),
            _ => format!("(*(m.row + ({} & 1)))", self.integer(depth - 1)),
        }
    }

    /// An expression of some integer type, in brackets unless it needs none.
    fn integer(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.random.u8(..4) == 0 {
                self.choose(&LITERALS).to_owned()
            } else {
                self.place(0)
            };
        }
        let (a, b) = (self.integer(depth - 1), self.integer(depth - 1));
        let comparison = self.choose(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.usize(..15) {
            0 => format!("({a} {} {b})", self.choose(&["&", "|", "^", "&&", "||"])),
            1 => format!("({a} {comparison} {b})"),
            2 => format!(
                "(({}){a} {} (int){b})",
                self.choose(&UNSIGNED),
                self.choose(&["+", "-", "*"])
            ),
            3 => format!("((short){a} {} (signed char){b})", self.choose(&["+", "-", "*"])),
            4 => format!(
                "({a} {} (({}){b} & 126 | 2))",
                self.choose(&["/", "%"]),
                self.choose(&INTEGERS)
            ),
            5 => format!("((short){a} {} -(int({b} & 7) + 1))", self.choose(&["/", "%"])),
            6 => format!("({a} >> ({b} & 31))"),
            7 => format!("(({}){a} << ({b} & 31))", self.choose(&UNSIGNED)),
            8 => format!("({}{a})", self.choose(&["~", "!", "+", "-(short)", "-(unsigned)"])),
            9 => format!("(({}){a})", self.choose(&INTEGERS)),
            10 => format!("({} ? {a} : {b})", self.integer(depth - 1)),
            11 => format!("pick<{}>({}, {a}, {b})", self.choose(&INTEGERS), self.integer(0)),
            12 => format!("({} {comparison} {a})", self.float(depth - 1)),
            13 => format!(
                "({})tamed({})",
                self.choose(&["int", "long", "short", "bool"]),
                self.float(depth - 1)
            ),
            _ => format!("({a} ^ {b} {comparison} {} | sizeof({a} + {b}))", self.place(depth - 1)),
        }
    }

    fn float(&mut self, depth: usize) -> String {
        match self.random.usize(..if depth == 0 { 2 } else { 6 }) {
            0 => self.choose(&["f", "d"]).to_owned(),
            1 => format!("({})", self.choose(&FLOAT_LITERALS)),
            2 => format!("({}){}", self.choose(&["float", "double"]), self.integer(depth - 1)),
            3 => format!(
                "({} {} {})",
                self.float(depth - 1),
                self.choose(&["+", "-", "*", "/"]),
                self.integer(depth - 1)
            ),
            4 => format!(
                "({} ? {} : {})",
                self.integer(depth - 1),
                self.float(depth - 1),
                self.integer(0)
            ),
            _ => format!(
                "({} {} {})",
                self.float(depth - 1),
                self.choose(&["+", "-", "*", "/"]),
                self.float(depth - 1)
            ),
        }
    }
}
