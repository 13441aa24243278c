// Two streams share one counter atomically, and an event hands their work to a third.
#include <cstdio>

__global__ void fill(int* data, int value, int* count) {
    data[threadIdx.x] = value;
    atomicAdd(count, 1);
}

__global__ void add(const int* data, int* count) { atomicAdd(count, data[threadIdx.x]); }

int main() {
    int *data, *count, *result;
    cudaMalloc(&data, 64 * sizeof(int));
    cudaMalloc(&count, sizeof(int));
    cudaMallocHost(&result, sizeof(int));
    cudaMemset(count, 0, sizeof(int));
    cudaStream_t streams[3];
    cudaEvent_t done[2];
    for (auto& stream : streams) cudaStreamCreate(&stream);
    for (int s = 0; s < 2; s++) {
        cudaEventCreate(&done[s]);
        fill<<<1, 32, 0, streams[s]>>>(data + 32 * s, s + 1, count);
        cudaEventRecord(done[s], streams[s]);
        cudaStreamWaitEvent(streams[2], done[s], 0);
    }
    add<<<1, 64, 0, streams[2]>>>(data, count);
    cudaMemcpyAsync(result, count, sizeof(int), cudaMemcpyDeviceToHost, streams[2]);
    cudaStreamSynchronize(streams[2]);
    printf("%d %s\n", *result, cudaGetErrorString(cudaGetLastError()));
    printf("%s\n", cudaGetErrorName(cudaMalloc(&count, (size_t)1 << 50)));
    cudaDeviceReset();
}
