// A cooperative launch, in which every block reads what another wrote before the grid's barrier.
#include <cooperative_groups.h>
#include <cstdio>

__global__ void rotate(int* cells, int turns) {
    auto grid = cooperative_groups::this_grid();
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = gridDim.x * blockDim.x;
    int value = i;
    for (int turn = 0; turn < turns; turn++) {
        cells[i] = value;
        grid.sync();
        value = cells[(i + 50) % n];
        grid.sync();
    }
    cells[i] = value;
}

int main() {
    int *cells, turns = 3, first;
    cudaMalloc(&cells, 4 * 48 * sizeof(int));
    void* args[] = {&cells, &turns};
    cudaLaunchCooperativeKernel((void*)rotate, 4, 48, args);
    cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost);
    printf("%d\n", first);
    cudaFree(cells);
}
