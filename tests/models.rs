//! Saved models, through the real binary. The fixtures were written by the release of their format.

mod common;

use common::Home;

const XOR: &str = "xor = examples([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])";

fn home_with_fixtures() -> Home {
    let home = Home::new();
    home.write("model.safetensors", include_bytes!("fixtures/models/model-v1.safetensors"));
    home.write("pictures.safetensors", include_bytes!("fixtures/models/pictures-v1.safetensors"));
    home.write("text-1.safetensors", include_bytes!("fixtures/models/text-v1.safetensors"));
    home.write("text-2.safetensors", include_bytes!("fixtures/models/text-v2.safetensors"));
    home
}

/// The examples and the model of the text fixtures, which are checkpoints after two epochs of Adam.
fn text_model(options: &str) -> String {
    format!(
        r#"d = examples([[4, 0, 1], [3, 0, 0], [2, 2, 0], [1, 4, 3]], [0, 1, 1, 0])
        net = sequential([embedding(5, 3, {options}), conv1d(3, 2, [2]), max_over_time(), linear(2, 2)])
        fn resume(file, epochs) {{
            train(net, d, epochs=epochs, batch=2, optimizer=adam(0.05), checkpoint=file, resume=true)
        }}"#
    )
}

#[test]
fn an_embedding_of_format_1_still_pads_however_it_is_loaded() {
    let script = r#"saved = [[-0.021899134, -0.37245974], [0.32878977, 0.8540639]]
        loaded = load("text-1.safetensors");  assert_close(loaded(d.x[:2]), saved)
        save(loaded, "again");  again = load("again");  assert_close(again(d.x[:2]), saved)
        assert(!allclose(net[0]([[3, 0]])[0, 1], zeros(3)))
        load(net, "again");  assert_close(net(d.x[:2]), saved)
        assert_close(net[0]([[3, 0]])[0, 1], zeros(3))"#;
    home_with_fixtures().script(&format!("{}\n{script}", text_model("sparse=true"))).succeeds();
}

#[test]
fn a_checkpoint_of_each_format_takes_the_steps_that_its_own_release_took() {
    for (format, options, losses) in [
        (1, "sparse=true", "[0.52591515, 0.38459954, 0.4742174, 0.20946047]"),
        (2, "sparse=true, padding_idx=0", "[0.51634145, 0.41190833, 0.45906302, 0.2383188]"),
    ] {
        // The second run starts afresh from the file that the first one saved.
        let (home, model) = (home_with_fixtures(), text_model(options));
        let resume =
            |epochs| format!("{model}\nrun = resume(\"text-{format}.safetensors\", {epochs})");
        home.script(&resume(3)).succeeds();
        home.script(&format!("{}\nassert_close(tensor(run.losses)[4:], {losses})", resume(4)))
            .succeeds();
    }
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

#[test]
fn every_kind_of_layer_comes_back_from_its_file() {
    let script = r#"first = linear(6, 4, bias=false)
        plain = sequential([noise(0.1), first, leaky_relu(), sparsity(0.1), dropout(0.2), prelu(4),
                            tied(first), tanh(), sigmoid(), batch_norm(6), softmax()])
        pictures = sequential([augment(1), conv2d(1, 2, [3, 1], padding="same"), relu(),
                               max_pool2d(2, stride=1), batch_norm(2), avg_pool2d(2, padding=1),
                               residual([conv2d(2, 3, 1)], conv2d(2, 3, 1, bias=false)),
                               residual(global_max_pool(), global_avg_pool()), flatten()])
        text = sequential([embedding(5, 3, sparse=true), rnn(3, 3), lstm(3, 2, bidirectional=true),
                           gru(4, 3, reverse=true), conv1d(3, 2, [2, 3]), highway(4), max_over_time()])
        decoder = sequential([conv2d(2, 4, 3, groups=2, dilation=2, padding="same"), group_norm(2, 4), elu(alpha=0.5),
                              conv_transpose2d(4, 2, 3, stride=2, output_padding=1, groups=2), relu(), softplus(),
                              upsample(scale_factor=0.5, mode="bilinear"), group_norm(1, 2, eps=0.1, affine=false),
                              upsample([2, 3]), logsigmoid(), flatten()])
        signals = sequential([conv1d(4, 4, 3, stride=2, dilation=2, groups=2, bias=false), softmax(dim=1), glu(),
                              conv1d(2, 4, 2, padding=1), leaky_relu(negative_slope=0.2), softplus(beta=2), unflatten(2, [2, 2]),
                              adaptive_avg_pool2d([1, 2]), flatten(start_dim=2), flatten(), log_softmax(1)])
        decoder = sequential([conv_transpose2d(2, 2, 2, dilation=2), decoder])
        for case in [[signals, randn(2, 5, 4)], [decoder, randn(2, 2, 3, 3)], [plain, randn(2, 6)], [pictures, randn(2, 1, 4, 4)], [text, [[4, 2, 1], [3, 0, 0]]]] {
            net = case[0];  x = case[1]
            train(net, examples(x, [0, 1]), epochs=2, checkpoint="run.safetensors")
            again = load("run.safetensors")
            assert_close(again(x), net(x))
            print(`${again}` == `${net}`, again.parameter_count() == net.parameter_count())
        }"#;
    assert_eq!(Home::new().script(script).succeeds().stdout, "true true\n".repeat(5));
}

#[test]
fn a_function_is_loaded_before_or_after_it_has_run_and_another_model_is_told_apart() {
    let home = Home::new();
    let define =
        format!("{XOR};  w = param(randn(2, 2));  net = sequential([|x| x @ w, linear(2, 2)])");
    let script = |more: &str| home.script(&format!("{define}\n{more}"));
    let saved = script("train(net, xor, checkpoint=\"f\");  print(w)").succeeds();
    script("load(\"f\")").exits(1).says("then load(net, file)");
    script("load(net, \"f\");  print(w)").succeeds().prints(&saved.stdout);
    script("net(xor.x);  load(net, \"f\");  print(w)").succeeds().prints(&saved.stdout);
    script("train(linear(2, 2), xor, checkpoint=\"f\", resume=true)")
        .exits(1)
        .says("has no tensor `weight`");
}

#[test]
fn a_file_from_which_a_functions_parameter_was_left_out_loads_and_says_so() {
    let home = Home::new();
    home.write("f", include_bytes!("fixtures/models/partial-v2.safetensors"));
    let script = r#"w = param(ones(2, 2));  l = linear(2, 2);  net = model(|x| l(x @ w))
        net(ones(1, 2));  load(net, "f");  print(l.bias.tolist())"#;
    let run = home.script(script).succeeds();
    let said = format!("{}{}", run.stdout, run.stderr);
    assert!(said.contains("[3.0, 4.0]") && said.contains("left unchanged: `w`"), "{said}");
}

#[test]
fn the_paths_of_a_t4_train_as_the_cpu_does_and_compile_for_it() {
    let losses = |device: &str| {
        let home = Home::new();
        let mut command = home.command(&["--device", device, "-c", include_str!("t4.rhai")]);
        let run = common::Run::from(command.env("LEARN_AS_T4", "1").output().unwrap()).succeeds();
        let compiled = home.path().join("cache/kernels").read_dir().map_or(0, Iterator::count);
        let numbers = run.stdout.lines().filter_map(|line| line.strip_prefix("loss "));
        (Vec::from_iter(numbers.map(|number| number.parse::<f64>().unwrap())), compiled)
    };
    let ((wanted, _), (got, compiled)) = (losses("cpu"), losses("sim"));
    assert!(wanted.len() >= 4 && got.len() == wanted.len(), "{got:?}");
    // Closer than TF32 would come.
    assert!(got.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-5), "{got:?}, {wanted:?}");
    if compiled < 10 {
        assert!(std::env::var_os("LEARN_REQUIRE_NVRTC").is_none(), "{compiled} were compiled");
        eprintln!("skipped: compiling for a T4, since there is no NVRTC");
    }
}
