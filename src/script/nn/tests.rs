//! Training as a learner types it.

use crate::script::testing::{error, output};

const XOR: &str = "seed(1);  xor = examples([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]);";

#[test]
fn each_shape_of_output_learns_xor() {
    for ending in
        ["linear(8, 2)", "linear(8, 2), softmax()", "linear(8, 1)", "linear(8, 1), sigmoid()"]
    {
        for loss in ["()", "\"mse\""] {
            let model = format!("net = sequential([linear(2, 8), tanh(), {ending}]);");
            let fit = format!("train(net, xor, epochs=150, optimizer=adam(0.05), loss={loss});");
            let score = format!("accuracy(net, xor, loss={loss}) == 1");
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
fn a_frozen_layer_stays_as_it_is() {
    let script = "net = sequential([freeze(linear(2, 4)), linear(4, 2)])
        before = [net[0].weight.clone(), net[1].weight.clone()]
        train(net, xor)
        print(allclose(net[0].weight, before[0]), allclose(net[1].weight, before[1]))";
    assert_eq!(output(&[XOR, script]), "true false");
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
        ("adam(-1)", "learning rate must be 0 or more"),
    ] {
        let message = error(&format!("{XOR} {input}"));
        assert!(message.contains(expected), "{input}: {message}");
    }
}
