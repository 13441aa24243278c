//! What a model that is written as a function holds.

use super::transformer_tests::with_a_file;
use crate::library::testing::{error, output};

#[test]
fn parameters_are_held_however_the_function_has_run() {
    let define = "w = param(ones(2, 2));  l = linear(2, 2);  p = #{gains: [param(ones(2))]}
        fn scaled(x) { x * p.gains[0] }
        net = model(|x| scaled(l(x @ w)));  x = ones(1, 2)";
    let show = "print(net.parameter_count(), net.parameters().len, net.state_dict().keys())";
    for run in [
        "",
        "no_grad { net(x) };",
        "outputs(net, x);",
        "accuracy(net, examples(x, [1]));",
        "freeze(net);  net(x);",
        "net(x);  w = param(zeros(2, 2));",
    ] {
        let expected = r#"12 4 ["l.bias", "l.weight", "p.gains.0", "w"]"#;
        assert_eq!(output(&[define, run, show]), expected, "{run}");
    }
}

#[test]
fn a_branch_not_taken_is_saved_and_loaded() {
    for (a, b, pick) in [
        ("a", "b", "if k == 0 { x @ a } else { b(x) }"),
        ("p.a", "p.b", "if k == 0 { x @ p.a } else { p.b(x) }"),
        ("list[0]", "list[1]", "if k == 0 { x @ list[k] } else { list[k](x) }"),
    ] {
        for (before, after) in
            [("", ""), ("net(x)", ""), ("", "net(x)"), ("net(x)", "k = 1;  net(x)")]
        {
            let fresh = format!(
                "a = param(randn(2, 2));  b = linear(2, 2);  p = #{{a: a, b: b}};  list = [a, b]
                 k = 0;  net = sequential([|x| {pick}, linear(2, 1)])"
            );
            let script = format!(
                "x = ones(1, 2);  {fresh}\n{before}\nsave(net, file, adam(0.1));  old = [{a}, {b}]
                 {fresh}\n{after}\nload(net, file, adam(0.1))
                 print(net.parameter_count(), equal(old[0], a), equal(old[1].bias, b.bias))"
            );
            assert_eq!(with_a_file(&script), "13 true true", "{script}");
        }
    }
}

#[test]
fn a_variable_that_is_given_a_new_parameter_is_saved_with_it() {
    let script = r#"w = param(ones(2));  net = model(|x| x * w);  net(ones(2))
        save(#{w: [2, 3]}, file);  w = param(load(file).w)
        save(#{net: net}, file);  print(load(file)["net.w"].tolist())"#;
    assert_eq!(with_a_file(script), "[2.0, 3.0]");
}

#[test]
fn functions_that_share_a_map_or_an_array_move_only_their_own() {
    for (shared, first, second, count) in
        [("#{g: g, d: d}", "p.g", "p.d", 1), ("[g, d]", "p[0]", "p[1]", 2)]
    {
        let script = format!(
            "g = param(ones(1));  d = param(ones(1));  both = {shared}
             fn make(p, x) {{ x * {first} }}
             fn judge(p, x) {{ x * {second} }}
             maker = model(|x| make(both, x));  critic = model(|x| judge(both, x))
             critic(maker(ones(1))).sum().backward();  sgd(1).step(maker.parameters())
             freeze(maker);  print(g.item(), d.item(), maker.parameter_count())
             critic.zero_grad();  critic(ones(1)).sum().backward();  print(d.grad.item())"
        );
        assert_eq!(output(&[&script]), format!("0.0 1.0 {count}\n1.0"));
    }
}

#[test]
fn a_function_holds_only_the_members_that_it_spells_out() {
    for (shared, own, other) in [
        ("[g, d]", "p[0]", "p[1]"),
        ("#{g: g, d: d}", "p.g", r#"p["d"]"#),
        ("#{pair: [g, d]}", "p.pair[0]", "p.pair[1]"),
    ] {
        for before in ["", "maker(x);  critic(x)"] {
            let script = format!(
                "x = ones(1);  g = param(ones(1));  d = param(ones(1));  p = {shared}
                 maker = model(|x| x * {own});  critic = model(|x| x * {other})\n{before}
                 save(maker, file);  freeze(maker)
                 critic(x).sum().backward();  sgd(1).step(critic);  load(maker, file)
                 print(d.item(), maker.parameter_count())"
            );
            assert_eq!(with_a_file(&script), "0.0 1", "{script}");
        }
    }
}

#[test]
fn a_function_that_may_use_the_whole_holds_it() {
    for body in ["p[0] + p[k]", "p[0] + p[-1]", "p[0] * p.len()", "p[0] + last(p)", "p[0] + rest()"]
    {
        let script = format!(
            "p = [param(ones(1)), param(ones(1))];  k = 0
             fn last(all) {{ all[1] }}\nfn rest() {{ p[0] + p[1] }}
             print(model(|x| x * ({body})).parameter_count())"
        );
        assert_eq!(output(&[&script]), "2", "{body}");
    }
}

#[test]
fn unfreezing_undoes_all_of_freezing() {
    let script = "experts = [linear(2, 2), linear(2, 2)];  k = 0;  net = model(|x| experts[k](x))
        freeze(net);  net(ones(2));  unfreeze(net);  print(experts[1].weight.requires_grad)";
    assert_eq!(output(&[script]), "true");
}

#[test]
fn functions_may_name_each_other() {
    let script = "u = param(ones(1));  v = param(ones(2))
        a = model(|x| if x.len > 1 { b(x[1:]) } else { x * u })
        b = model(|x| if x.len > 1 { a(x[1:]) } else { x * v })
        print(a.parameter_count());  a(ones(4));  print(a.parameter_count())";
    assert_eq!(output(&[script]), "3\n3");
}

#[test]
fn functions_that_call_each_other_move_and_save_all_that_they_use() {
    for second in ["model(|x| a(l(x[1:])) * v)", "sequential([|x| x[1:] * v, l, |x| a(x)])"] {
        for rows in 2..7 {
            let script = format!(
                "u = param(ones(1));  v = param(ones(1));  l = linear(1, 1)
                 a = model(|x| if x.len > 1 {{ b(x) }} else {{ x * u }});  b = {second}
                 own = [u, v, l.weight, l.bias];  old = own.map(|it| it.item())
                 a(ones({rows}, 1)).sum().backward();  sgd(1).step(a)
                 print(a.parameter_count(), own.all(|it, i| it.item() != old[i]))"
            );
            assert_eq!(output(&[&script]), "4 true", "{script}");
        }
    }
}

/// Checks that a model comes back from its file, with or without a first run on either side. Gives
/// the names of its layers.
fn names_after_a_round_trip(define: &str) -> String {
    let runs = ["", "net(x)"].map(|before| ["", "net(x)"].map(|after| (before, after)));
    let trip = |(before, after): &(&str, &str)| {
        with_a_file(&format!(
            "x = randn(3, 2);  fn l() {{ linear(2, 2, bias=false) }}
             {define}\n{before}\nsave(net, file);  y = net(x)
             {define}\n{after}\nload(net, file);  assert_close(net(x), y)
             print(net.state_dict().keys())"
        ))
    };
    let names = Vec::from_iter(runs.as_flattened().iter().map(trip));
    assert!(names.iter().all(|other| *other == names[0]), "{define}: {names:?}");
    names[0].replace(".weight", "").replace('"', "")
}

#[test]
fn a_layer_picked_from_a_model_keeps_its_name() {
    for body in [
        "s[2](s[0](x))",
        "s[:-1](x)",
        "s[2](s[0..2](x))",
        "s(x) + s[:1](x) + s[0](x)",
        "{ for layer in s.layers { x = layer(x) };  x }",
        "sequential([s[2], tanh(), s[0]])(x)",
    ] {
        let define = format!("s = sequential([l(), relu(), l()]);  net = model(|x| {body})");
        assert_eq!(names_after_a_round_trip(&define), "[s.0, s.2]", "{body}");
    }
    let script = "s = sequential([linear(1, 1), linear(1, 1)]);  k = 0;  net = model(|x| s[k](x))
        net(ones(1));  k = 1;  net(ones(1));  print(net.parameters().len)";
    assert_eq!(output(&[script]), "4");
}

#[test]
fn a_function_may_use_its_neighbours_in_a_sequential() {
    for layers in ["l(), |h| h @ net[0].weight", "|h| net[1](h), l(), |h| h @ net[1].weight"] {
        names_after_a_round_trip(&format!("net = sequential([{layers}])"));
    }
}

#[test]
fn variables_of_one_name_are_told_apart_in_any_order_of_use() {
    for body in ["k(far(x))", "far(k(x))"] {
        for (value, call, names) in [("l()", "k", "[k, k_]"), ("[l()]", "k[0]", "[k, k_.0]")] {
            let define = format!(
                "k = {value};  fn far(x) {{ {call}(x) }}
                 net = {{ let k = l();  model(|x| {body}) }}"
            );
            assert_eq!(names_after_a_round_trip(&define), names, "{define}");
        }
    }
}

#[test]
fn a_file_that_names_a_slice_by_its_position_still_loads() {
    let script = r#"s = sequential([linear(1, 1, bias=false), linear(1, 1, bias=false)])
        save(#{"0.0.weight": [[2]], "1.0.weight": [[2]], "1.1.weight": [[3]], "s.1.weight": [[3]]}, file)
        net = model(|x| s[:1](x) + s(x));  net(ones(1));  load(net, file);  print(net(ones(1)).item())"#;
    assert_eq!(with_a_file(script), "8.0");
}

#[test]
fn a_loss_gets_all_the_tensors_that_a_model_gives() {
    let script = r#"seed(1);  x = randn(32, 2);  y = x @ [[1], [2]];  a = linear(2, 1);  w = param(zeros(2, 2))
        pair = sequential([|x| x, |x| [a(x), x @ w]])
        both = |out, y| mse(out[0], y) + mse(out[1][:, :1], -y)
        train(pair, examples(x, y), loss=both, optimizer=sgd(0.3), epochs=60, validation=8)
        assert_close(a.weight, [[1, 2]], 0.01, 0.01);  assert_close(w[:, 0], [-1, -2], 0.01, 0.01)
        print(pair(x)[1].shape, evaluate(pair, examples(x, y), loss=both).loss < 1e-3)

        vae = model(|x| #{again: x @ w, more: [a(x)]});  rebuilds = |out, x| mse(out.again, x)
        train(vae, dataset(x), loss=rebuilds, optimizer=sgd(0.5), epochs=30)
        train(vae, examples(x, y), loss=rebuilds, target="input", optimizer=sgd(0.5), epochs=10)
        assert_close(w, eye(2), 0.01, 0.01);  print(vae(x).keys(), vae.parameter_count())"#;
    assert_eq!(output(&[script]), "[32, 2] true\n[\"again\", \"more\"] 7");
    let said = error("train(|x| [x, x], examples(ones(2, 2)))");
    assert!(said.contains("loss=|output, target|"), "{said}");
}
