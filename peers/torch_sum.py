#!/usr/bin/env python3
"""PyTorch's time to sum 2^28 floats: the peer for `sum_vector` in `learn bench kernels`.

Prints one JSON line. Each run is timed between two events, on an input far larger than the cache.
"""

import json
import statistics

import torch

SIZE = 1 << 28
RUNS = 51


def main() -> None:
    values = torch.rand(SIZE, device="cuda") * 2 - 1
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(RUNS + 1)]
    # The first sum warms up, and keeps the card busy while the host queues the others.
    for mark in marks:
        values.sum()
        mark.record()
    torch.cuda.synchronize()
    us = 1e3 * statistics.median(marks[i].elapsed_time(marks[i + 1]) for i in range(RUNS))
    line = {
        "kernel": "torch.sum",
        "size": SIZE,
        "us": round(us, 3),
        "gb_per_s": round(4 * SIZE / us / 1e3),
        "device": torch.cuda.get_device_name(),
    }
    print(json.dumps(line))


if __name__ == "__main__":
    main()
