//! Language models as a learner writes them: their data, tied weights, and the names in their files.

use crate::library::testing::{error, output};

/// Runs a script in which `file` names a fresh file.
pub(super) fn with_a_file(script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    output(&[&format!("file = {:?}", folder.path().join("net.safetensors")), script])
}

#[test]
fn shakespeare_is_whole_and_comes_back_as_text() {
    let script = r#"d = dataset("shakespeare");  v = vocabulary(d);  w = windows(d, 64, stride=32)
        print(d.text.len(), d.train.len, d.test.len, v.len, d.train.x.dtype)
        print(v.decode(d.train[:5].x), v.decode(d.train[:5].y), v.encode("\n !z").tolist())
        print(w.train.x.shape, w.test.y.shape, v.decode(w.train[1].y) == d.text.sub_string(33, 64))"#;
    let expected = "1115394 1003854 111539 65 i64\nFirst irst  [0.0, 1.0, 2.0, 64.0]\n[31369, 64] [1742, 64] true";
    assert_eq!(output(&[script]), expected);
    assert!(error(r#"vocabulary(characters("abc")).encode("é")"#).contains("no 'é'"));
    assert!(error(r#"windows(characters("abc"), 9)"#).contains("only 2"));
    assert!(error(r#"windows(dataset("shakespeare"), 500000, 1)"#).contains("memory"));
}

#[test]
fn a_small_gpt_learns_a_text_and_goes_on_with_it() {
    let script = r#"seed(1);  d = characters("abacad" * 60);  v = vocabulary(d)
        wte = embedding(4, 16, std=0.3);  wpe = param(0.3 * randn(4, 16));  qkv = linear(16, 48)
        norm = layer_norm(16);  mlp = sequential([rms_norm(16), linear(16, 16), gelu(), linear(16, 16)])
        head = linear(16, 4, bias=false);  head.weight = wte.weight
        net = model(|ids| {
            let x = wte(ids) + wpe
            let y = qkv(norm(x)).reshape(-1, 4, 3, 2, 8).permute(2, 0, 3, 1, 4)
            x = x + scaled_dot_product_attention(y[0], y[1], y[2], is_causal=true).transpose(1, 2).flatten(2)
            head(x + mlp(x))
        })
        train(net, windows(d, 4, stride=1), epochs=8, optimizer=adam(0.02))
        next = multinomial(softmax(5 * net(v.encode(["abac", "baca", "cada"]))[:, -1]), 1)
        print(v.decode(next.flatten()), accuracy(net, windows(d, 4).test) > 0.8)"#;
    assert_eq!(output(&[script]), "adb true");
}

#[test]
fn tied_weights_stay_one_through_training_saving_and_loading() {
    let script = r#"seed(1);  ids = randint(0, 5, [8]);  d = examples(ids, (ids + 1) % 5)
        fn build(tie) {
            let net = sequential([embedding(5, 3), layer_norm(3), silu(), linear(3, 5, bias=false)])
            if tie { net[3].weight = net[0].weight }
            net
        }
        fn is_tied(net) { net.parameter_count() == 21 && equal(net[0].weight, net[3].weight) }
        net = build(true);  w = param(net[0].weight)
        cross_entropy(silu(layer_norm(w[ids], 3)) @ w.T, d.y).backward()
        train(net, d, batch=8, optimizer=sgd(1));  assert_close(net[3].weight, w - w.grad)
        save(net, file);  again = load(file);  train(again, d);  print(is_tied(net), is_tied(again))

        state = net.state_dict();  state.remove("3.weight");  save(state, file)
        other = build(true);  load(other, file);  print(equal(other[3].weight, net[0].weight))
        save(build(false), file)
        try { load(other, file) } catch (e) { print(`${e}`.contains("are tied in this model")) }
        other[3].weight = net[0].weight.detach();  print(is_tied(other))

        table = embedding(5, 3);  save(sequential([table, tied(table, bias=false)]), file)
        again = load(file);  print(again.parameter_count(), again(ids).shape)"#;
    assert_eq!(with_a_file(script), "true true\ntrue\ntrue\ntrue\n15 [8, 5]");
    assert!(
        error("a = linear(2, 3);  a.weight = linear(3, 2).weight")
            .contains("cannot take the place")
    );
}

#[test]
fn a_function_keeps_its_own_names_and_loads_under_others() {
    let script = r#"blocks = [];  for i in 0..2 { b = #{up: linear(2, 2, bias=false), gain: param(ones(2))};  blocks.push(b) }
        wte = param(randn(2, 2));  alias = [wte];  last = linear(2, 2)
        fn block(x, b) { b.up(x) * b.gain }
        fn stack_up(x) { for b in blocks { x = block(x, b) };  x }
        net = model(|x| stack_up(x @ wte) @ last.weight);  x = ones(1, 2);  net(x)
        print(net.state_dict().keys())

        fn first() { let w = param(randn(2, 2));  let layer = linear(2, 2);  model(|x| layer(x @ w)) }
        fn second() { let p = #{a: param(randn(2, 2)), b: linear(2, 2)};  model(|x| p.b(x @ p.a)) }
        one = first();  two = second();  opt = adam(0.1);  two(x)
        train(one, examples(x, x), optimizer=opt);  save(one, file, opt);  load(two, file, adam(0.1))
        print(load_names(one), load_names(two), equal(one(x), two(x)))
        save(#{a: ones(2, 2), b: linear(2, 2)}, file);  load(two, file);  print(two.state_dict()["p.a"].sum().item())
        save(#{param0: 2 * ones(2, 2), "0": linear(2, 2)}, file);  load(one, file);  print(one.state_dict().w.sum().item())
        fn load_names(net) { net.state_dict().keys() }"#;
    let expected = [
        r#"["blocks.0.gain", "blocks.0.up.weight", "blocks.1.gain", "blocks.1.up.weight", "last.weight", "wte"]"#,
        r#"["layer.bias", "layer.weight", "w"] ["p.a", "p.b.bias", "p.b.weight"] true"#,
        "4.0",
        "8.0",
    ];
    assert_eq!(with_a_file(script), expected.join("\n"));
}

#[test]
fn what_does_not_fit_is_named() {
    let attend =
        |rest: &str| format!("x = ones(2, 4, 5, 8);  scaled_dot_product_attention(x, {rest})");
    for (script, part) in [
        (attend("x[..., :4], x"), "the same width"),
        (attend("x, x[:, :, :4]"), "a value for each key"),
        (attend("x[:, :2], x[:, :2]"), "enable_gqa"),
        (attend("x, x, ones(3, 5)"), "does not stretch"),
        (attend("x, x, ones(5, 5).to(\"i64\")"), "mask != 0"),
        (attend("x, x, dropout_p=1"), "from 0 up to 1"),
        ("n = layer_norm(4);  n(ones(4, 3))".into(), "ends in [4]"),
        ("rms_norm(ones(4, 3), 3, ones(4))".into(), "weight of shape [3]"),
        ("layer_norm(0)".into(), "each 1 or more"),
        ("gelu(approximate=\"fast\")".into(), "\"none\" or \"tanh\""),
        ("multinomial([1, -2], 1)".into(), "softmax"),
        ("multinomial([0, 0], 1)".into(), "all 0"),
        ("multinomial([1, 0, 1], 3)".into(), "replacement=true"),
        ("read_text(\".\")".into(), "not an ordinary file"),
    ] {
        assert!(error(&script).contains(part), "{script}\n{}", error(&script));
    }
}
