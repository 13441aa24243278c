//! Training as a learner types it.

use crate::library::testing::{error, output};

const XOR: &str = "seed(1);  xor = examples([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]);";

#[test]
fn each_shape_of_output_learns_xor() {
    for ending in
        ["linear(8, 2)", "linear(8, 2), softmax()", "linear(8, 1)", "linear(8, 1), sigmoid()"]
    {
        for loss in ["()", "\"mse\""] {
            let model = format!("net = sequential([linear(2, 8), tanh(), {ending}]);");
            let fit = format!("train(net, xor, epochs=150, optimizer=adam(0.05), loss={loss});");
            let score = format!(
                "accuracy(net, xor, loss={loss}) == 1 && \
                 allclose(predict(net, xor.x, loss={loss}), xor.y)"
            );
            assert_eq!(output(&[XOR, &model, &fit, &score]), "true", "{ending} {loss}");
        }
    }
}

#[test]
fn a_function_trains_its_parameters_and_layers() {
    let script = "w = param(randn(2, 8));  last = linear(8, 2);  drop = dropout(0.1)
        fn forward(x) { last(drop(tanh(x @ w + 0.5))) }
        train(forward, xor, epochs=200, optimizer=adam(0.05));";
    assert_eq!(output(&[XOR, script, "accuracy(forward, xor) == 1"]), "true");
}

#[test]
fn an_optimizer_forgets_the_gradients_that_it_used() {
    let script = "opt = sgd(1);  w = param(zeros(1))
        for i in 0..3 { opt.zero_grad();  w.sum().backward();  opt.step(w) }";
    assert_eq!(output(&[script, "w.item()"]), "-3.0");
}

#[test]
fn a_parameter_that_starts_late_takes_adams_first_steps() {
    output(&["a = param(zeros(1));  b = param(zeros(1));  o = adam(1.0)
        for i in 0..1000 { a.zero_grad(); a.sum().backward(); o.step([a, b]) }
        for i in 0..2 { b.zero_grad(); b.sum().backward(); o.step([a, b]) }
        assert_close(b.sum(), -2)"]);
}

#[test]
fn batch_norm_trains_through_a_last_batch_of_one() {
    let script = "net = sequential([linear(2, 4), batch_norm(4), relu(), linear(4, 2)])
        print(train(net, xor, batch=3, epochs=2).steps, int(net.state_dict()[\"1.num_batches_tracked\"]))";
    assert_eq!(output(&[XOR, script]), "4 2");
}

#[test]
fn a_frozen_layer_stays_as_it_is() {
    let script = "net = sequential([freeze(linear(2, 4)), linear(4, 2)])
        before = [net[0].weight.clone(), net[1].weight.clone()]
        train(net, xor)
        print(allclose(net[0].weight, before[0]), allclose(net[1].weight, before[1]))";
    assert_eq!(output(&[XOR, script]), "true false");
}

#[test]
fn a_function_keeps_its_frozen_parameters() {
    let script = "w = param(ones(2, 2));  last = linear(2, 2);  net = model(|x| last(x @ w))
        net(xor.x);  freeze(net);  unfreeze(last);  train(net, xor)
        print(net.parameters().len)";
    assert_eq!(output(&[XOR, script]), "3");
}

#[test]
fn options_at_their_edges_still_train() {
    for (options, expected) in
        [("batch=1000", "1"), ("batch=1, validation=1", "3"), ("epochs=0", "0")]
    {
        let fit = format!("train(linear(2, 2), xor, {options}).steps");
        assert_eq!(output(&[XOR, &fit]), expected, "{options}");
    }
    assert_eq!(
        output(&[XOR, "train(linear(2, 2), xor, epochs=0)"]),
        "0 epochs: nothing was trained"
    );
}

#[test]
fn whole_numbers_to_predict_are_not_classes_in_a_part_that_has_only_two() {
    let script = "net = linear(1, 1);  few = examples([[0], [1]], [0, 1])
        run = train(net, examples([[2], [3]], [2, 3]), validation=few)
        print(run.validation_loss[0] == evaluate(net, few, loss=\"mse\").loss)";
    assert_eq!(output(&[script]), "true");
}

#[test]
fn a_model_as_wide_as_its_input_can_be_told_to_classify() {
    let setup = "seed(1);  net = linear(20, 20);  data = examples(randn(4, 20), [0, 1, 1, 0]);";
    let classifies = |options| format!("evaluate(net, data, #{{{options}}}).accuracy != ()");
    let asked = ["", "target: \"label\"", "loss: \"cross_entropy\""].map(classifies);
    assert_eq!(output(&[setup, &asked[0], &asked[1], &asked[2]]), "false\ntrue\ntrue");
}

#[test]
fn ids_can_be_their_own_labels() {
    let fit = "train(embedding(3, 3), examples([[1, 2]]), loss=\"cross_entropy\").steps";
    assert_eq!(output(&[fit]), "1");
}

#[test]
fn layers_are_picked_by_range_and_slice() {
    let setup = "net = sequential([linear(2, 3), relu(), tanh()]);";
    let picks = [setup, "print(net[:-1])", "print(net[1..=1])", "print(net[2..9])"];
    assert_eq!(
        output(&picks),
        "sequential([linear(2, 3), relu()])\nsequential([relu()])\nsequential([tanh()])"
    );
}

#[test]
fn a_diverging_run_names_the_step() {
    let fit = "train(linear(2, 1), xor, epochs=500, optimizer=sgd(100), loss=\"mse\")";
    let message = error(&format!("{XOR} {fit}"));
    assert!(
        message.contains("the loss became inf at step") && message.contains("learning rate"),
        "{message}"
    );
}

#[test]
fn mistakes_are_named() {
    for (input, expected) in [
        ("train(linear(3, 2), xor)", "linear(3, 2) cannot take shape [4, 2]"),
        ("train(relu(), xor)", "nothing to learn"),
        ("train(linear(2, 2), xor, epoch=2)", "epochs"),
        ("train(linear(2, 2), xor, patience=2)", "validation"),
        ("train(linear(2, 2), examples([[0, 1]], [5]))", "labels go up to 5"),
        ("train(linear(2, 2), examples(ones(2, 2), [-1, 1]))", "one label is -1"),
        ("train(linear(2, 3), examples(ones(2, 2)))", "there are no labels"),
        ("train(linear(2, 2), xor, validation=0.1)", "cannot hold out 0.1 of 4"),
        ("train(linear(2, 2), xor, seconds=-1)", "seconds must be 0 or more"),
        ("train(linear(2, 2), xor, validation=examples(ones(1, 3), [0]))", "validation examples"),
        ("train(linear(1, 1), examples([[1], [0.0 / 0.0]], [0, 1]), batch=1)", "example 1 holds"),
        ("n = relu();  for i in 0..40 { n = residual(n) }", "nest at most 32"),
        ("n = relu();  for i in 0..30 { n = sequential(n, n) }", "at most 100000 layers"),
        ("adam(linear(2, 2).parameters())", "opt.step(net)"),
        ("adam().step()", "opt.step(net)"),
        ("net = relu();  net(ones(2), 1)", "not 2 arguments"),
        ("adam(-1)", "learning rate must be 0 or more"),
    ] {
        let message = error(&format!("{XOR} {input}"));
        assert!(message.contains(expected), "{input}: {message}");
    }
}

#[test]
fn a_function_that_ends_in_probabilities_is_not_squashed_again() {
    let figures = |outputs: usize, ending: &str| -> Vec<f32> {
        let script = format!(
            "seed(1);  x = randn(20, 3);  d = examples(x, x[:, 0] > 0);  last = linear(3, {outputs})
            net = model(|x| {{ let s = last(x);  {ending} }});  squash = softmax()
            for loss in train(net, d, epochs=2, batch=10, optimizer=sgd(1)).losses {{ print(loss) }}
            print(evaluate(net, d).loss);  print(accuracy(net, d));  print(predict(net, d).sum().item())"
        );
        let printed = crate::library::testing::output(&[&script]);
        printed.lines().map(|line| line.parse().unwrap()).collect()
    };
    for (outputs, ending) in [
        (2, "softmax(s, 1)"),
        (2, "squash(s)"),
        (2, "s.exp() / s.exp().sum(1, keepdim=true)"),
        (1, "sigmoid(s).flatten()"),
    ] {
        crate::tensor::testing::assert_close(
            &figures(outputs, ending),
            &figures(outputs, "s"),
            1e-5,
        );
    }
}

#[test]
fn training_can_be_chained_and_shows_nothing_by_itself() {
    let shown = |entry| output(&["net = dropout(0.5);  fn rest() { net.training(false) }", entry]);
    assert_eq!(shown("print(net.training(true)(ones(64)).max().item())"), "2.0");
    for entry in ["net.training(true)", "if true { training(net, true) }", "rest()"] {
        assert_eq!(shown(entry), "", "{entry}");
    }
    for entry in ["rest();  net", "rest();  [net][0]", "freeze(rest())"] {
        assert_eq!(shown(entry), shown("net"), "{entry}");
    }
    assert_eq!(shown("rest();  1 + 1"), "2");
}
