__device__ int table[4];

__global__ void set(int* a) { a[0] = 1; }

int main() { set<<<1, 1>>>(table); }  // error[invalid-pointer]: cudaGetSymbolAddress
