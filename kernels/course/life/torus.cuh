// The board's edges are joined: leaving on one side, you come back on the other.
#pragma once

__device__ __forceinline__ int before(int i, int count) { return i == 0 ? count - 1 : i - 1; }

__device__ __forceinline__ int after(int i, int count) { return i + 1 == count ? 0 : i + 1; }
