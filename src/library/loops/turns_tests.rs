//! Whatever a loop written by hand does, listing its turns changes no result.

use std::rc::Rc;

use anyhow::Result;

use crate::library::testing::{interpreter, output};
use crate::report::diagnostics;
use crate::tensor::Device;
use crate::tensor::gpu::{Accelerator, Replayer};
use crate::tensor::testing::{on_devices, on_every_launcher};

on_every_launcher!(
    usual_loops_reuse_their_graphs,
    batches_at_ever_new_addresses_reuse_graphs,
    what_outlives_a_turn_keeps_its_values,
    loops_that_are_left_or_change_their_ways,
    a_loop_that_calls_train_is_left_alone,
    a_bad_index_names_its_line_and_moves_no_weight,
    a_bad_index_leaves_running_figures_whole,
);
// On a GPU a learner's kernel needs the real program: see `tests/kernels-on-gpu.sh`.
on_devices!(a_loop_that_launches_the_learners_kernel: sim Sim);

const SETUP: &str =
    "seed(3);  xs = randn(48, 2);  ys = randint(0, 2, [48]);  x = xs[0..2];  y = ys[0..2]
    net = sequential([linear(2, 3), tanh(), linear(3, 2)]);  opt = adam(0.05);  seen = []
    fn descend(loss) { loss.backward();  opt.step(net);  net.zero_grad() }";

const WEIGHTS: &str = "for weight in net.parameters() { print(weight.flatten().tolist()) }";

fn accelerator() -> Rc<Accelerator> {
    let Device::Cuda(gpu) = Device::current() else { unreachable!("the CPU has no launcher") };
    gpu
}

/// No loop is listed within a run of `train`.
fn unlisted<T>(work: impl FnOnce() -> T) -> T {
    let _run = Replayer::<()>::new(accelerator());
    work()
}

/// Checks that lists make no difference to the weights, nor to the numbers and tensors that `script`
/// leaves in `seen`. Returns how many graphs were recorded, and how many times one was launched.
#[track_caller]
fn agree(script: &str) -> (usize, usize) {
    let shown = "for it in seen { print(if type_of(it) == \"tensor\" { it.flatten().tolist() } else { it }) }";
    let run = || output(&[SETUP, &format!("{script};"), shown, WEIGHTS]);
    let before = accelerator().turn_counts();
    let direct = unlisted(run);
    assert_eq!(accelerator().turn_counts(), before);
    assert_eq!(run(), direct, "{script}");
    let after = accelerator().turn_counts();
    (after.recordings - before.recordings, after.replays - before.replays)
}

/// A turn is at most three lists, and addresses come again every second turn.
#[track_caller]
fn agree_with_graphs(script: &str) {
    let (recordings, replays) = agree(script);
    assert!(
        replays >= 8 && replays >= 3 * recordings,
        "{replays} of {recordings} graphs: {script}"
    );
}

fn usual_loops_reuse_their_graphs() -> Result<()> {
    // The first turn is not listed, and then each of the two memories needs a list that is new.
    let plain = "for i in 0..16 { loss = mse_loss(net(x), x);  descend(loss) }";
    assert_eq!(agree(plain).1, agree(&plain.replace("16", "12")).1 + 4 * lists_a_turn());
    for script in [
        plain,
        "for i in 0..16 { descend(cross_entropy(net(x), y)) }",
        "for i in 0..16 { opt.zero_grad();  opt.lr *= 0.9;  k = randint(0, 48, [2])
            loss = cross_entropy(net(dropout(xs[k], 0.3)), ys[k]);  loss.backward();  opt.step(net) }",
        "for epoch in 0..4 {
            for batch in batches(examples(xs[0..9], ys[0..9]), 2) { descend(cross_entropy(net(batch.x), batch.y)) }
            seen.push(no_grad(|| net(xs[0..9]).sum().item())) }",
        // Updates by hand, gradients that add up, and two optimizers.
        "for i in 0..16 { mse_loss(net(x), x).backward()
            for w in net.parameters() { w -= 0.1 * w.grad;  w.zero_grad() } }",
        "for i in 0..8 { for k in 0..4 { loss = mse_loss(net(x + k), x);  loss.backward() }
            opt.step(net);  net.zero_grad() }",
        "critic = linear(2, 1);  other = sgd(0.1)
        for i in 0..16 { fake = net(randn(2, 2));  critic.zero_grad()
            judged = (critic(fake.detach()) - critic(x)).mean();  judged.backward();  other.step(critic)
            loss = -critic(fake).mean();  descend(loss) }
        seen.push(critic.weight)",
        "autocast(\"bf16\", || { for i in 0..16 { descend(mse_loss(net(x), x)) } })",
    ] {
        agree_with_graphs(script);
    }
    Ok(())
}

/// The simulator's loss is read after every `backward`, to see that it is finite.
fn lists_a_turn() -> usize {
    if Device::current().is_gpu() { 1 } else { 2 }
}

fn batches_at_ever_new_addresses_reuse_graphs() -> Result<()> {
    agree_with_graphs(
        "for i in 0..40 { loss = cross_entropy(net(xs[i..i + 2]), ys[i..i + 2]);  descend(loss) }",
    );
    Ok(())
}

fn what_outlives_a_turn_keeps_its_values() -> Result<()> {
    for script in [
        "for i in 0..16 { out = net(x);  loss = mse_loss(out, x);  descend(loss);  seen.push(loss.detach()) }
        seen += [out, out.grad]",
        "h = zeros(2, 2);  total = zeros([])
        for i in 0..16 { h = tanh(net(x + h.detach()));  loss = h.sum();  descend(loss);  total += loss.detach() }
        seen = [h, total]",
        "history = zeros(32);  best = x
        for i in 0..32 { out = net(x);  descend(mse_loss(out, x));  history[i] = out.sum().detach()
            if i == 3 { best = out;  late = param(ones(2)) } }
        seen = [history, best, best.grad, late]",
    ] {
        agree_with_graphs(script);
    }
    Ok(())
}

fn loops_that_are_left_or_change_their_ways() -> Result<()> {
    for script in [
        "i = 0;  loop { i += 1;  loss = mse_loss(net(x), x);  if i % 4 == 0 { continue };  descend(loss)
            if i > 20 { break } }
        seen.push(loss)",
        "fn fit() { while true { let loss = mse_loss(net(x), x);  descend(loss);  seen.push(loss.item())
            if seen.len() == 16 { return loss } } }
        last = fit();  seen.push(last)",
        "try { for i in 0..20 { descend(cross_entropy(net(x), y + i / 16 * 2)) } } catch (e) { seen.push(e.message) }",
        "for i in 0..20 { try { descend(cross_entropy(net(x), y + i % 10 / 9 * 2)) } catch { seen.push(i) } }",
    ] {
        agree_with_graphs(script);
    }
    Ok(())
}

fn a_loop_that_calls_train_is_left_alone() -> Result<()> {
    let script = |turns| {
        format!(
            "for i in 0..{turns} {{ loss = mse_loss(net(x), x);  descend(loss)
                if i == 7 {{ seen.push(train(net, examples(x, x), epochs=5, batch=2).replayed) }}
                seen.push(loss) }}"
        )
    };
    assert_eq!(agree(&script(8)), agree(&script(12)));
    assert_eq!(output(&[SETUP, &script(8), "seen[7]"]), "true");
    Ok(())
}

fn a_loop_that_launches_the_learners_kernel() -> Result<()> {
    agree(
        "__global__ void cube(const float* x, float* y, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) y[i] = x[i] * x[i] * x[i];
        }
        cubed = differentiable(cube, |dy, x, y| dy * 3 * x * x)
        for i in 0..8 { descend(mse_loss(cubed(net(x)), x)) }",
    );
    Ok(())
}

fn a_bad_index_leaves_running_figures_whole() -> Result<()> {
    let run = || {
        let (prompt, recorder) = interpreter();
        let setup =
            "seed(1);  ids = tensor([[0], [1], [2], [3]]);  total = zeros(1);  opt = sgd(0.1)
            net = sequential([embedding(5, 3), flatten(), batch_norm(3)]);  net.training(true)";
        prompt.run("input", setup)?;
        let script = "for i in 0..8 {
                loss = mse_loss(net(ids + i / 6 * 9), ones(4, 3));  total[0] += loss.detach()
                loss.backward();  opt.step(net);  net.zero_grad()
            }";
        assert!(prompt.run("input", script).is_err());
        prompt.run("input", "net.training(false);  print(net(ids).tolist(), total.tolist())")?;
        anyhow::Ok(format!("{:?}", recorder.take()))
    };
    assert_eq!(run()?, unlisted(run)?);
    Ok(())
}

fn a_bad_index_names_its_line_and_moves_no_weight() -> Result<()> {
    let run = || {
        let (prompt, recorder) = interpreter();
        prompt.run("input", SETUP)?;
        let script = "for i in 0..12 {
            loss = cross_entropy(net(x), y + i / 9 * 2)
            descend(loss)
        }";
        let found = diagnostics(&prompt.run("input", script).unwrap_err()).remove(0);
        prompt.run("input", &format!("descend(net(x).sum());  {WEIGHTS}"))?;
        let places = Vec::from_iter(found.labels.iter().map(|label| &script[label.bytes.clone()]));
        anyhow::Ok((found.message, places.join(", "), format!("{:?}", recorder.take())))
    };
    let listed = run()?;
    assert!(listed.0.contains("but there are 2 classes") && listed.1.contains("cross_entropy"));
    assert_eq!(listed, unlisted(run)?);
    Ok(())
}
