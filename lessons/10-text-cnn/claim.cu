// keys is [slots] and starts as all -1. ids and slot_of are [n].
// atomicCAS(address, expected, value) writes value only if it finds
// expected there, and returns whatever it found.
__global__ void claim(int* slot_of, int* keys, const int* ids,
                      int n, int slots) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int id = ids[i];
    int slot = id % slots;
    // TODO: claim this slot, or move on if another id owns it.
    slot_of[i] = slot;
}
