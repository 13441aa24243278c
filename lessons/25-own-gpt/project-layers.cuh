// The layers of a GPT. Each launches its kernels, forward and backward.
// Arrays are row-major, with a row for each token of the batch. No pointer
// is const, so that a kernel fits whether or not its inputs are.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <vector>

#include "kernels/adam.cuh"
#include "kernels/add.cuh"
#include "kernels/attention.cuh"
#include "kernels/dense.cuh"
#include "kernels/embedding.cuh"
#include "kernels/gelu.cuh"
#include "kernels/loss.cuh"
#include "kernels/norm.cuh"

inline void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
    exit(1);
}

inline int cdiv(int n, int size) { return (n + size - 1) / size; }

// An array on the card, which is freed with its owner.
template <class T>
struct Buffer {
    T* data = nullptr;
    int count;

    explicit Buffer(int count) : count(count) {
        check(cudaMalloc(&data, count * sizeof(T)));
    }
    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(data); }

    void upload(const std::vector<T>& values) {
        check(cudaMemcpy(data, values.data(), count * sizeof(T),
                         cudaMemcpyHostToDevice));
    }
};

inline void set_to_zero(float* a, int n) {
    clear<<<cdiv(n, 256), 256>>>(a, n);
}

// A model's weights, with their gradients and Adam's two averages. Each kind
// lies in one array, so that one launch updates them all.
struct Weights {
    int n;
    Buffer<float> value, grad, mean, square;

    explicit Weights(const std::vector<float>& start)
        : n(start.size()), value(n), grad(n), mean(n), square(n) {
        value.upload(start);
        set_to_zero(grad.data, n);
        set_to_zero(mean.data, n);
        set_to_zero(square.data, n);
    }

    // Backward passes add to the gradient, so it is left clear for the next.
    void update(float lr, int step) {
        adam_update<<<cdiv(n, 256), 256>>>(value.data, grad.data, mean.data,
                                           square.data, lr, step, n);
        set_to_zero(grad.data, n);
    }
};

// A second stream. Only Adam waits for a weight's gradient, so that can be
// worked out there, beside the rest of the way back.
struct Aside {
    cudaStream_t stream;
    cudaEvent_t mark;

    Aside() {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming));
    }
    Aside(const Aside&) = delete;
    ~Aside() {
        cudaEventDestroy(mark);
        cudaStreamDestroy(stream);
    }

    // Gives the stream, which now waits for all that the main one was given.
    cudaStream_t fork() {
        check(cudaEventRecord(mark));
        check(cudaStreamWaitEvent(stream, mark));
        return stream;
    }

    void join() {
        check(cudaEventRecord(mark, stream));
        check(cudaStreamWaitEvent(0, mark));
    }
};

// What the layers of one model share: its parameters, and a step's memory.
struct Workspace {
    int batch = 0, time = 0;  // of the pass that is under way
    std::vector<float> start;  // of the weights, while layers are being made
    std::unique_ptr<Weights> weights;
    std::vector<std::unique_ptr<Buffer<float>>> kept;
    size_t used = 0;
    std::mt19937 random{1};
    Aside aside;

    int rows() const { return batch * time; }

    // Adds n weights, and says where they lie among all.
    int parameter(int n, float level, float spread) {
        int first = start.size();
        std::normal_distribution<float> bell;
        for (int i = 0; i < n; i++)
            start.push_back(level + spread * bell(random));
        return first;
    }
    float* value(int parameter) { return weights->value.data + parameter; }
    float* grad(int parameter) { return weights->grad.data + parameter; }

    // Every step asks for the same sizes in the same order, so only the
    // first ones call cudaMalloc.
    float* room(int n) {
        if (used == kept.size()) kept.push_back(nullptr);
        if (!kept[used] || kept[used]->count < n)
            kept[used] = std::make_unique<Buffer<float>>(n);
        return kept[used++]->data;
    }
};

// `forward` remembers what `backward` will need. `backward` takes the
// gradient of the output, and gives that of the input.
struct Layer {
    virtual float* forward(Workspace& work, float* x) = 0;
    virtual float* backward(Workspace& work, float* dy) = 0;
    virtual ~Layer() {}
};

inline dim3 strips(int rows, int columns) {
    return dim3(cdiv(columns, 128), cdiv(rows, 32));
}

inline dim3 squares(int rows, int columns) {
    return dim3(cdiv(columns, 128), cdiv(rows, 128));
}

// dw += x^T dy, with about three blocks for each multiprocessor of an H100.
inline void add_weight_gradient(float* x, float* dy, float* dw, int rows,
                                int inputs, int outputs,
                                cudaStream_t stream) {
    dim3 grid = squares(inputs, outputs);
    grid.z = std::min(std::max(396 / int(grid.x * grid.y), 1),
                      cdiv(rows, 128));
    dense_dw<<<grid, 128, 0, stream>>>(x, dy, dw, rows, inputs, outputs);
}

struct Dense : Layer {
    int inputs, outputs;
    int w, bias;
    float* x = nullptr;

    Dense(Workspace& work, int inputs, int outputs)
        : inputs(inputs), outputs(outputs),
          w(work.parameter(inputs * outputs, 0, 0.02f)),
          bias(work.parameter(outputs, 0, 0)) {}

    float* forward(Workspace& work, float* input) override {
        int rows = work.rows();
        float* y = work.room(rows * outputs);
        x = input;
        dense_forward<<<squares(rows, outputs), 128>>>(
            x, work.value(w), work.value(bias), y, rows, inputs, outputs);
        return y;
    }

    float* backward(Workspace& work, float* dy) override {
        int rows = work.rows();
        float* dx = work.room(rows * inputs);
        cudaStream_t aside = work.aside.fork();
        dense_dx<<<squares(rows, inputs), 128>>>(dy, work.value(w), dx, rows,
                                                 inputs, outputs);
        column_sums<<<strips(rows, outputs), 128, 0, aside>>>(
            dy, work.grad(bias), rows, outputs);
        add_weight_gradient(x, dy, work.grad(w), rows, inputs, outputs,
                            aside);
        return dx;
    }
};

struct Norm : Layer {
    int width;
    int gain, bias;
    float *plain = nullptr, *scales = nullptr;

    Norm(Workspace& work, int width)
        : width(width), gain(work.parameter(width, 1, 0)),
          bias(work.parameter(width, 0, 0)) {}

    float* forward(Workspace& work, float* x) override {
        int rows = work.rows(), n = rows * width;
        float* y = work.room(n);
        plain = work.room(n);
        scales = work.room(rows);
        norm_forward<<<rows, 32 * cdiv(width, 32)>>>(x, plain, scales, width);
        affine_forward<<<cdiv(n, 256), 256>>>(
            plain, work.value(gain), work.value(bias), y, rows, width);
        return y;
    }

    float* backward(Workspace& work, float* dy) override {
        int rows = work.rows();
        float* dx = work.room(rows * width);
        float* dplain = work.room(rows * width);
        affine_backward<<<strips(rows, width), 128>>>(
            plain, work.value(gain), dy, dplain, work.grad(gain), rows,
            width);
        column_sums<<<strips(rows, width), 128>>>(dy, work.grad(bias), rows,
                                                  width);
        norm_backward<<<rows, 32 * cdiv(width, 32)>>>(plain, scales, dplain,
                                                      dx, width);
        return dx;
    }
};

struct Gelu : Layer {
    int width;
    float* x = nullptr;

    explicit Gelu(int width) : width(width) {}

    float* forward(Workspace& work, float* input) override {
        int n = work.rows() * width;
        float* y = work.room(n);
        x = input;
        gelu_forward<<<cdiv(n, 256), 256>>>(x, y, n);
        return y;
    }

    float* backward(Workspace& work, float* dy) override {
        int n = work.rows() * width;
        float* dx = work.room(n);
        gelu_backward<<<cdiv(n, 256), 256>>>(x, dy, dx, n);
        return dx;
    }
};

// Takes each token's queries, keys and values. WIDTH is that of one head.
template <int WIDTH>
struct Attention : Layer {
    int heads;
    float *qkv = nullptr, *out = nullptr, *lse = nullptr;

    explicit Attention(int heads) : heads(heads) {}

    dim3 grid(Workspace& work) const {
        return dim3(heads, work.batch, cdiv(work.time, 64));
    }

    float* forward(Workspace& work, float* x) override {
        qkv = x;
        out = work.room(work.rows() * heads * WIDTH);
        lse = work.room(work.rows() * heads);
        attend<WIDTH><<<grid(work), 128>>>(qkv, out, lse, work.time);
        return out;
    }

    float* backward(Workspace& work, float* dy) override {
        float* dx = work.room(3 * work.rows() * heads * WIDTH);
        float* delta = work.room(work.rows() * heads);
        attend_dq<WIDTH><<<grid(work), 128>>>(qkv, out, dy, lse, dx, delta,
                                              work.time);
        attend_dkv<WIDTH><<<grid(work), 128>>>(qkv, dy, lse, delta, dx,
                                               work.time);
        return dx;
    }
};

// Layers one after the other. The way back takes them in reverse.
struct Chain : Layer {
    std::vector<std::unique_ptr<Layer>> layers;

    void add(Layer* layer) { layers.emplace_back(layer); }

    float* forward(Workspace& work, float* x) override {
        for (auto& layer : layers) x = layer->forward(work, x);
        return x;
    }

    float* backward(Workspace& work, float* dy) override {
        for (int i = int(layers.size()) - 1; i >= 0; i--)
            dy = layers[i]->backward(work, dy);
        return dy;
    }
};

// x + chain(x). Since x is used twice, its gradient is a sum too.
struct Residual : Chain {
    int width;

    explicit Residual(int width) : width(width) {}

    float* forward(Workspace& work, float* x) override {
        int n = work.rows() * width;
        float* y = work.room(n);
        float* branch = Chain::forward(work, x);
        add_arrays<<<cdiv(n, 256), 256>>>(x, branch, y, n);
        return y;
    }

    float* backward(Workspace& work, float* dy) override {
        int n = work.rows() * width;
        float* dx = work.room(n);
        size_t mark = work.used;
        float* branch = Chain::backward(work, dy);
        add_arrays<<<cdiv(n, 256), 256>>>(dy, branch, dx, n);
        work.aside.join();
        work.used = mark;  // the branch's own gradients are done with
        return dx;
    }
};
