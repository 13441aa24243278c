__global__ void add(float4* a) {
    a[0] = a[1] + a[2];
}
