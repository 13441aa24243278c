//! Saved models, through the real binary. The fixtures were written by the release of their format.

mod common;

use common::Home;

const XOR: &str = "xor = examples([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])";

fn home_with_fixtures() -> Home {
    let home = Home::new();
    home.write("model.safetensors", include_bytes!("fixtures/models/model-v1.safetensors"));
    home.write("pictures.safetensors", include_bytes!("fixtures/models/pictures-v1.safetensors"));
    home
}

#[test]
fn models_of_format_1_give_the_outputs_that_they_gave_when_saved() {
    let script = r#"net = load("model.safetensors");  pictures = load("pictures.safetensors")
        assert_close(net([[0.5, -1]]), [[0.20321494, -0.7022325]])
        assert_close(pictures(arange(16).reshape(1, 1, 4, 4)), [[0.70081174, 0.4692074]])
        print(net)"#;
    let structure = "sequential([linear(2, 4), prelu(1), dropout(0.1), linear(4, 2)])";
    home_with_fixtures().script(script).succeeds().prints(structure);
}

#[test]
fn a_checkpoint_of_format_1_resumes() {
    let script = r#"net = sequential([linear(2, 4), prelu(), dropout(0.1), linear(4, 2)])
        run = train(net, xor, epochs=3, checkpoint="model.safetensors", resume=true,
                    after_epoch=|run| print("finished epoch", run.epochs))
        print(run.steps, "steps")"#;
    let run = home_with_fixtures().script(&format!("{XOR}\n{script}")).succeeds();
    assert_eq!(run.stdout, "finished epoch 3\n3 steps\n");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let (home, fixture) = (Home::new(), include_bytes!("fixtures/models/model-v1.safetensors"));
    let (mut bytes, note) = (fixture.to_vec(), br#""learn.version":"1"#);
    let at = bytes.windows(note.len()).position(|window| window == note).expect("a version");
    bytes[at + note.len() - 1] = b'9';
    home.write("newer.safetensors", bytes);
    home.script(r#"load("newer.safetensors")"#)
        .exits(1)
        .says("a newer learn saved it, in format 9");
}
