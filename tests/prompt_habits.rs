//! What someone who knows Python, NumPy or PyTorch types on the first day either works, or gets an
//! error that says what to type instead.

mod common;

use common::Home;

const SETUP: &str = "x = arange(6).reshape(2, 3); a = [3, 1, 2]; n = 7; net = linear(3, 1);";

/// Types each input at one prompt, and gives what each put on the chosen stream.
fn answers(inputs: &[&str], stream: fn(common::Run) -> String) -> Vec<String> {
    // Each of the two lines after an input puts one mark on one stream.
    let lines: String = inputs.iter().map(|input| format!("{input}\nprint(\"§\")\n:§\n")).collect();
    let text = stream(Home::new().pipe(&[], format!("{SETUP}\n{lines}")));
    let answers: Vec<String> = text.split('§').map(|answer| answer.trim().to_owned()).collect();
    assert_eq!(answers.len(), inputs.len() + 1, "an input swallowed the next:\n{text}");
    answers
}

#[test]
fn what_works_gives_pythons_answer() {
    let cases = [
        ("x.sum(axis=0, keepdims=true).tolist()", "[[3.0, 5.0, 7.0]]"),
        ("[0 < n <= 7, 0 < n <= 1]", "[true, false]"),
        ("tensor(range(1, 4)).tolist()", "[1.0, 2.0, 3.0]"),
        ("[int(\" 42\"), float(\"-inf\")]", "[42, -inf]"),
        ("[round(2.5), round(1.5, 400), round(tensor(1.5), 50).item()]", "[2.0, 1.5, 1.5]"),
        (
            "[pow(3, 30), remainder(-7, 3), maximum(1, 16777217)]",
            "[205891132094649.0, 2.0, 16777217.0]",
        ),
        ("[isfinite(1e300), tensor(2) in a, tensor(5) in a]", "[true, true, false]"),
        ("fn less(a, b) { a - b }; [less(b=1, a=5), 5.less(b=2)]", "[4, 3]"),
        ("b = [2, 0.5, NAN, tensor(1)]; b.sort(); b", "[0.5, 1.0, 2, NaN]"),
        ("b = [0.3, 0.1, 0.2]; b.sort(|p, q| p - q); b", "[0.1, 0.2, 0.3]"),
        ("[\"bb\", \"c\", \"aa\"].order(|p, q| p.len() < q.len())", "[\"c\", \"bb\", \"aa\"]"),
        ("b = randn(99).tolist(); b.sort(|p, q| randn().item()); b.len()", "99"),
        ("s = \"a-b-c\"; s.replace(\"-\", \", \"); s", "a, b, c"),
    ];
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(answers(&inputs, |run| run.stdout)[..cases.len()], expected);
}

#[test]
fn what_does_not_work_says_what_to_type() {
    let cases = [
        ("import numpy as np", "`randn(2, 3)`"),
        ("from torch import *", "no modules"),
        ("nn.Linear(3, 4)", "`linear(2, 8)`"),
        ("print(f\"n is {n}\")", "backticks"),
        ("zeros((2, 3))", "`[2, 3]`"),
        ("rows, columns = x.shape", "`rows = x.shape[0]"),
        ("let [p, q] = x.chunk(2, 1)", "`parts = x.chunk(2, 1); a = parts[0]"),
        ("let (p, q) = x.chunk(2, 1)", "a = parts[0]"),
        ("let p, q = x.chunk(2, 1)", "a = parts[0]"),
        ("[p, q] = x.chunk(2, 1)", "a = parts[0]"),
        ("(p, q) = x.chunk(2, 1)", "a = parts[0]"),
        ("for [p, q] in [a] { p }", "a = pair[0]"),
        ("ctc_loss(x, x)", "`learn` does not"),
        ("softmin(x)", "`softmax(-x)`"),
        ("MaxPool1d(2)", "one pixel high"),
        ("relu(inplace=true)", "leave it out"),
        ("d = {\"lr\": 1}", "`#{epochs: 3}`"),
        ("[i * i for i in a]", ".map("),
        ("for i, item in enumerate(a):", "`for (item, i) in"),
        ("if n > 1: print(n)", "use braces"),
        ("y = 1 if n > 1 else 2", "`if x > 0 { 1 } else { 2 }`"),
        ("def f(x): return x", "`fn name(x)"),
        ("fn f(x, lr=0.1) { x }", "no defaults"),
        ("f = lambda x: x", "`|x| x * 2`"),
        ("with torch.no_grad():", "`no_grad {"),
        ("if not true { 1 }", "`!done`"),
        ("x.grad is None", "`w.grad == ()`"),
        ("~(x > 1)", "`!(x > 0)`"),
        ("n++", "`i += 1`"),
        ("%timeit x + x", "`:time EXPRESSION`"),
        ("randn?", "`:help NAME`"),
        ("print（1）", "not the same character as `(`"),
        ("zeros(n // 2)", "`//` starts a comment"),
        ("half = n // 2", "error: this does not divide"),
        ("a.append(4)", "`a.push(4)`"),
        ("a.sort(|p, q| p - r)", "no variable called `r`"),
        ("[1, \"a\"].sort()", "have no order"),
        ("(0..3).map(|i| i)", "`map` cannot take a range and a function"),
        ("len(a.sort())", "an empty value has no length"),
        ("x in a", "must be a number, not a tensor"),
        ("x.shape()", "`x.shape`"),
        ("x.max(1).values", "`x.argmax(1)`"),
        ("x.cuda()", "`:device NAME`"),
        ("randn(2, requires_grad=true)", "`param(randn(2, 3))`"),
        ("net.forward(x)", "`net(x)`"),
        ("sgd(net.parameters(), lr=0.1)", "opt.step(net)"),
        ("print(1 2)", "expecting ',' in the arguments of this call"),
    ];
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for (answer, wanted) in answers(&inputs, |run| run.stderr).iter().zip(expected) {
        assert!(answer.contains(wanted), "wanted {wanted}:\n{answer}");
    }
}

#[test]
fn an_ordinary_comment_or_comparison_gets_no_warning() {
    let lines = "n = 7 // 7 days\nprint(n * 6) // 42\nn + 1   // 8\nb = [n // the first (of two)\n, 2]\n0 < n && n < 9";
    assert_eq!(Home::new().script(lines).succeeds().prints("true").stderr, "");
}

#[test]
fn help_has_a_page_for_python() {
    Home::new().script(":help pytorch").succeeds().prints("param(randn(3))").prints("|x|");
}

#[test]
fn a_bracket_in_a_comment_does_not_end_a_list_of_several_lines() {
    let lines = "x = [1 // a)\n, 2]\ny = max(3,\n4 // b)\n)\nprint(x, y)\n";
    Home::new().pipe(&[], lines).succeeds().prints("[1, 2] 4");
}
