// An embedding's gradient for many places. Like ordered_sum.cu it gives the same bits in every run,
// but it first sorts each id's places into a *bucket*, so no block has to look through them all.
//
// The atomics only hand out room, in any order. The kernels run from the top of this file down, and
// the first four have one thread a place.

// The engine defines this anew: the columns of one warp, a multiple of 32.
#ifndef STRIPE
#define STRIPE 128
#endif

const int CHUNK = 32, SPAN = 8;

struct Bucket {
    int count, start;
};

// Padding gets no gradient.
__device__ __forceinline__ int id_at(int place, const float* ids, int padding, int places, int rows) {
    if (place >= places) return -1;
    float id = ids[place];
    return id >= 0.0f && id < rows && id != padding ? (int)id : -1;
}

// `buckets` starts as zeros. It has one for each id, and one more that counts the room taken.
extern "C" __global__ void count_places(Bucket* buckets, int* turns, const float* ids, int padding,
                                        int places, int rows) {
    int place = blockIdx.x * blockDim.x + threadIdx.x, id = id_at(place, ids, padding, places, rows);
    if (id >= 0) turns[place] = atomicAdd(&buckets[id].count, 1);
}

// Additions to one address take turns, so a warp adds up its wishes first, and asks once.
extern "C" __global__ void claim_room(Bucket* buckets, const int* turns, const float* ids, int padding,
                                      int places, int rows) {
    int place = blockIdx.x * blockDim.x + threadIdx.x, id = id_at(place, ids, padding, places, rows);
    int lane = threadIdx.x % 32, wish = id >= 0 && turns[place] == 0 ? buckets[id].count : 0;
    int so_far = wish, start = 0;
    for (int distance = 1; distance < 32; distance *= 2) {
        int earlier = __shfl_up_sync(~0u, so_far, distance);
        if (lane >= distance) so_far += earlier;
    }
    if (lane == 31 && so_far > 0) start = atomicAdd(&buckets[rows].count, so_far);
    start = __shfl_sync(~0u, start, 31);
    if (wish > 0) buckets[id].start = start + so_far - wish;
}

extern "C" __global__ void fill_buckets(int* unsorted, const Bucket* buckets, const int* turns,
                                        const float* ids, int padding, int places, int rows) {
    int place = blockIdx.x * blockDim.x + threadIdx.x, id = id_at(place, ids, padding, places, rows);
    if (id >= 0) unsorted[buckets[id].start + turns[place]] = place;
}

// A place's rank is how many of its bucket's are earlier. `ids_out` is as in ordered_sum.cu.
extern "C" __global__ void sort_buckets(int* __restrict__ sorted, int* __restrict__ ranks, float* ids_out,
                                        const int* __restrict__ unsorted, const Bucket* buckets,
                                        const float* ids, int padding, int places, int rows) {
    int place = blockIdx.x * blockDim.x + threadIdx.x, id = id_at(place, ids, padding, places, rows);
    if (place >= places) return;
    int rank = -1;
    if (id >= 0) {
        Bucket bucket = buckets[id];
        rank = 0;
#pragma unroll 16
        for (int k = 0; k < bucket.count; k++) rank += unsorted[bucket.start + k] < place;
        sorted[bucket.start + rank] = place;
    }
    ranks[place] = rank;
    if (ids_out) ids_out[place] = rank == 0 ? id : -1.0f;
}

// The sums take two launches. First each CHUNK-th place of a bucket adds up its chunk of `values`,
// the gradients. If there are several chunks, their sums go to `parts`. Then, with no `parts`, the
// bucket's first place adds up those, which are now the `values`.
struct Job {
    int count;   // of values to add up
    int target;  // the row of `sums` for the result, or -1 - that of `parts`

    __device__ float* row(float* sums, float* parts, int width) const {
        return target < 0 ? parts + (-1 - target) * width : sums + target * width;
    }
};

__device__ __forceinline__ Job job_of(int place, bool has_parts, const int* ranks, const Bucket* buckets,
                                      const float* ids, bool goes_by_place) {
    int rank = ranks[place], id = (int)ids[place], all = buckets[id].count, count = 0;
    bool is_long = all > CHUNK;
    if (has_parts && rank % CHUNK == 0) count = min(all - rank, CHUNK);
    if (!has_parts && rank == 0 && is_long) count = (all + CHUNK - 1) / CHUNK;
    return {count, has_parts && is_long ? -1 - place : goes_by_place ? place : id};
}

// A warp takes SPAN of the sorted places, and a stripe of columns.
extern "C" __global__ void add_buckets(float* __restrict__ sums, float* __restrict__ parts,
                                       const float* __restrict__ values, const int* sorted,
                                       const int* ranks, const Bucket* buckets, const float* ids,
                                       bool goes_by_place, int rows, int width) {
    int first = (blockIdx.x * blockDim.y + threadIdx.y) * SPAN, own = first + threadIdx.x;
    int step = parts ? 1 : CHUNK, first_column = blockIdx.y * STRIPE + threadIdx.x;
    Job mine = {0, 0};
    if (threadIdx.x < SPAN && own < buckets[rows].count) {
        mine = job_of(sorted[own], parts != nullptr, ranks, buckets, ids, goes_by_place);
    }
    for (unsigned busy = __ballot_sync(~0u, mine.count > 0); busy; busy &= busy - 1) {
        int lane = __ffs(busy) - 1;
        Job job = {__shfl_sync(~0u, mine.count, lane), __shfl_sync(~0u, mine.target, lane)};
        float sum[STRIPE / 32] = {};
#pragma unroll 4
        for (int k = 0; k < job.count; k++) {
            const float* row = values + sorted[first + lane + k * step] * width;
#pragma unroll
            for (int j = 0; j < STRIPE / 32; j++) sum[j] += row[min(first_column + 32 * j, width - 1)];
        }
        float* row = job.row(sums, parts, width);
#pragma unroll
        for (int j = 0; j < STRIPE / 32; j++) {
            if (first_column + 32 * j < width) row[first_column + 32 * j] = sum[j];
        }
    }
}

// For rows that would leave most of a warp idle. A thread takes up to four columns of one place.
extern "C" __global__ void add_narrow_buckets(float* __restrict__ sums, float* __restrict__ parts,
                                              const float* __restrict__ values, const int* sorted,
                                              const int* ranks, const Bucket* buckets, const float* ids,
                                              bool goes_by_place, int rows, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, threads = (width + 3) / 4;
    int own = i / threads, first_column = i % threads * 4, step = parts ? 1 : CHUNK;
    if (own >= buckets[rows].count) return;
    Job job = job_of(sorted[own], parts != nullptr, ranks, buckets, ids, goes_by_place);
    if (job.count == 0) return;
    float sum[4] = {};
#pragma unroll 8
    for (int k = 0; k < job.count; k++) {
        const float* row = values + sorted[own + k * step] * width;
#pragma unroll
        for (int j = 0; j < 4; j++) sum[j] += row[min(first_column + j, width - 1)];
    }
    float* row = job.row(sums, parts, width);
#pragma unroll
    for (int j = 0; j < 4; j++) {
        if (first_column + j < width) row[first_column + j] = sum[j];
    }
}
