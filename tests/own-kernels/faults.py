"""Makes a learner's kernels fail on a real GPU, round after round, at the prompt and in `train`.

    python3 faults.py LEARN [ROUNDS]

After each fault the prompt must be alive, every tensor whole and the line named. The card's memory
must not grow, so nothing else may be using the card.
"""

import json
import re
import signal
import subprocess
import sys
import threading
import time

SETUP = """
__global__ void risky(const float* x, float* y, int fault, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    y[i] = fault ? 7 : 0.5f * x[i];
    if (fault == 1) for (long long k = 0; k < 40; k++) y[i + (1ll << k)] = 7;
    assert(fault != 2);
    while (fault == 3 && *(volatile float*)y == 7) {}
}
fn hoard() { let all = [];  for i in 0..100 { all.push(zeros(2000000000, dtype="f64")) } }
fn launch(x, y, fault) {
    if fault == 4 { hoard() }
    if fault == 3 { print("endless") }
    risky<<<cdiv(x.numel(), 64), 64>>>(x, y, fault, x.numel());
    y
}
fn halving(fault, at) {
    let calls = 0
    differentiable(|x| { calls += 1;  launch(x, unset(x.shape), if calls == at { fault } else { 0 }) },
                   |dy, x, y| launch(dy, unset(dy.shape), 0))
}
fn make(fault, at) { seed(1);  sequential([linear(8, 32), halving(fault, at), tanh(), linear(32, 2)]) }
fn fit(net, steps) { train(net, d, batch=10, epochs=1, batches=steps, optimizer=adam(0.01));  () }
fn digest(tensors) { tensors.map(|x| (x.detach().to("f64") ** 2).sum().item()) }
d = examples(randn(3000, 8), randn(3000, 2))
x = randn(100);  small = randn(100);  large = randn(4000000);  others = [randn(50), randn(3000000)]
"""
FAULTS = {
    1: ("a wild write", "y[i + (1ll << k)] = 7"),
    2: ("an assert", "assert(fault != 2)"),
    3: ("an endless loop", "while (fault == 3"),
    4: ("no memory", "out of GPU memory"),
}


class Prompt:
    def __init__(self, learn: str) -> None:
        self.process = subprocess.Popen(
            [learn, "--device", "gpu", "--json"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, entry: str) -> tuple[str, str]:
        """Gives the entry's status, and all that it showed. An endless loop gets Ctrl-C."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"entry": entry}), file=self.process.stdin, flush=True)
        shown: list[str] = []
        for line in map(json.loads, self.process.stdout):
            if line["type"] == "end":
                return line["status"], "\n".join(shown)
            shown.append(line.get("rendered") or line.get("text") or "")
            if shown[-1].strip() == "endless":
                threading.Timer(0.5, self.process.send_signal, [signal.SIGINT]).start()
        raise AssertionError(f"the prompt has died:\n{shown}")

    def value(self, entry: str) -> str:
        status, shown = self.run(entry)
        assert status == "ok", shown
        return shown.strip()


def at_the_prompt(prompt: Prompt, fault: int, array: str) -> tuple[str, str]:
    return prompt.run(f"launch(x, {array}, {fault})")


def in_training(prompt: Prompt, fault: int, at: int) -> tuple[str, str]:
    prompt.value(f"net = make({fault}, {at});  ()")
    status, shown = prompt.run("fit(net, 300)")
    stated = re.search(r"as they were after step (\d+)", shown)
    assert stated or fault == 4, shown
    steps = int(stated[1]) if stated else at - 1
    assert 0 < steps < at, shown
    twin = prompt.value(f"twin = make(0, 0);  fit(twin, {steps});  print(digest(twin.parameters()))")
    assert prompt.value("print(digest(net.parameters()))") == twin, f"not as after step {steps}"
    return status, shown


def megabytes_in_use() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query).split()[0])


def main() -> None:
    prompt, rounds = Prompt(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100
    prompt.value(SETUP + "fit(make(0, 0), 5)")
    variables = "print(digest([x, small, large] + others))"
    before, in_use = prompt.value(variables), []
    for number in range(rounds):
        fault, trains, started = 4 - number // 2 % 4, number % 2 == 1, time.monotonic()
        if trains:
            status, shown = in_training(prompt, fault, 20 + 2 * number)
        else:
            status, shown = at_the_prompt(prompt, fault, "large" if number // 8 % 2 else "small")
        name, named = FAULTS[fault]
        assert status != "ok" and named in shown, f"{name}: {status}\n{shown}"
        assert prompt.value(variables) == before, f"{name} changed a variable"
        if number < 8:
            print(f"-- {name}, {time.monotonic() - started:.1f} s\n{shown.strip()}", flush=True)
        if number % 8 == 7:
            in_use.append(megabytes_in_use())
            print(f"{number + 1} faults, {in_use[-1]} MB in use", flush=True)
    print(f"survived {rounds} faults")
    assert max(in_use[2:], default=0) <= max(in_use[:2], default=0), "the card's memory has grown"


if __name__ == "__main__":
    main()
