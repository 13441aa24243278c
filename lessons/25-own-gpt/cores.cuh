// What tiles.cuh and bands.cuh are made of: copies, and TF32 products.
#pragma once

constexpr int THREADS = 128;  // in a block

// Starts copying four floats to shared memory. Both places must be
// multiples of 16 bytes.
__device__ __forceinline__ void start_four(float* to, const float* from) {
#if __CUDA_ARCH__ >= 800
    unsigned place = unsigned(__cvta_generic_to_shared(to));
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;"
                 :: "r"(place), "l"(from) : "memory");
#else
    *reinterpret_cast<float4*>(to) = *reinterpret_cast<const float4*>(from);
#endif
}

// Waits for the loads that this thread has started. It is no barrier.
__device__ __forceinline__ void await_loads() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// The whole block starts filling a tile from `corner` on, where rows are
// `pitch` apart. Only `rows` x `columns` exist: the rest is zeros.
template <int ROWS, int COLUMNS, int PITCH>
__device__ __forceinline__ void start_tile(float (*tile)[PITCH],
                                           const float* corner, int pitch,
                                           int rows, int columns) {
    constexpr int FOURS = COLUMNS / 4;
    bool is_aligned = pitch % 4 == 0 && size_t(corner) % 16 == 0;
    if (is_aligned && rows >= ROWS && columns >= COLUMNS) {
#pragma unroll
        for (int first = 0; first < ROWS * FOURS; first += THREADS) {
            unsigned i = first + threadIdx.x % THREADS;
            int y = i / FOURS, x = i % FOURS * 4;
            if (y < ROWS) start_four(&tile[y][x], corner + y * pitch + x);
        }
        return;
    }
    for (int i = threadIdx.x; i < ROWS * COLUMNS; i += THREADS) {
        int y = i / COLUMNS, x = i % COLUMNS;
        tile[y][x] = y < rows && x < columns ? corner[y * pitch + x] : 0.0f;
    }
}

// sums (16 x 8) += a (16 x 8) times b (8 x 8), by the whole warp. With
// g = lane / 4 and t = lane % 4, a lane holds, as (row, column):
//     a     (g, t)    (g + 8, t)    (g, t + 4)    (g + 8, t + 4)
//     b     (t, g)    (t + 4, g)
//     sums  (g, 2t)   (g, 2t + 1)   (g + 8, 2t)   (g + 8, 2t + 1)
__device__ __forceinline__ void mma(float* sums, const float* a,
                                    const float* b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])),
          "r"(__float_as_uint(a[2])), "r"(__float_as_uint(a[3])),
          "r"(__float_as_uint(b[0])), "r"(__float_as_uint(b[1])));
#else
    // A card before Ampere has no TF32, so its lanes pass the factors round.
    int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int k = 0; k < 8; k++) {
        float left[2], right[2];
        for (int i = 0; i < 2; i++) {
            left[i] = __shfl_sync(~0u, a[k / 4 * 2 + i], 4 * g + k % 4);
            right[i] = __shfl_sync(~0u, b[k / 4], 8 * t + 4 * i + k % 4);
        }
        for (int i = 0; i < 4; i++) sums[i] += left[i / 2] * right[i % 2];
    }
#endif
}
