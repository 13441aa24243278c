// The CUDA runtime, written over a few primitives that the simulator provides (host/cuda.rs).
// Work runs at once and in order. Streams and events only record what is known to come before
// what, so that a missing synchronisation can be reported.

#define CUDART_VERSION 13000
#define CUDART_CB
#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaStreamLegacy ((cudaStream_t)0)
#define cudaStreamPerThread ((cudaStream_t)0)
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2
#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4
#define cudaHostRegisterDefault 0
#define cudaHostRegisterPortable 1
#define cudaHostRegisterMapped 2
#define cudaHostRegisterReadOnly 8
#define cudaMemAttachSingle 4
#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2
#define cudaCpuDeviceId (-1)
#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceMapHost 8

enum cudaError {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInitializationError = 3,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInvalidPitchValue = 12,
    cudaErrorInvalidSymbol = 13,
    cudaErrorInvalidDevicePointer = 17,
    cudaErrorInvalidMemcpyDirection = 21,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorNotReady = 600,
    cudaErrorIllegalAddress = 700,
    cudaErrorLaunchOutOfResources = 701,
    cudaErrorLaunchTimeout = 702,
    cudaErrorPeerAccessAlreadyEnabled = 704,
    cudaErrorAssert = 710,
    cudaErrorHostMemoryAlreadyRegistered = 712,
    cudaErrorHostMemoryNotRegistered = 713,
    cudaErrorLaunchFailure = 719,
    cudaErrorNotSupported = 801,
    cudaErrorUnknown = 999
};
typedef cudaError cudaError_t;

enum cudaMemcpyKind {
    cudaMemcpyHostToHost = 0,
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost = 2,
    cudaMemcpyDeviceToDevice = 3,
    cudaMemcpyDefault = 4
};

struct CUstream_st { int unused; };
typedef CUstream_st* cudaStream_t;
struct CUevent_st { long long nanoseconds; bool is_recorded; };
typedef CUevent_st* cudaEvent_t;

// ---- The primitives. Each gives an error code, and remembers it unless it is 0. ----

// `space` is 0 for device memory, 1 for pinned and 2 for managed.
int __learn_cuda_allocate(void** pointer, size_t bytes, int space);
int __learn_cuda_free(const void* pointer, int space);
int __learn_cuda_register(const void* pointer, size_t bytes, int is_wanted);
// Gives a `cudaMemoryType` rather than an error code.
int __learn_cuda_space(const void* pointer);
// `flags` has 1 for an asynchronous copy, 2 if `to` is a symbol and 4 if `from` is one.
int __learn_cuda_copy(const void* to, const void* from, size_t bytes, int kind, int flags,
                      const void* stream);
int __learn_cuda_set(void* to, int value, size_t bytes, const void* stream);
int __learn_cuda_symbol(const void* symbol, void** pointer, size_t* bytes);
int __learn_cuda_launch(const void* kernel, void** args, size_t shared, const void* stream,
                        unsigned, unsigned, unsigned, unsigned, unsigned, unsigned);
// The host waits for one stream or event, or for everything.
int __learn_cuda_synchronize(const void* stream_or_event, int everything);
// From now on `later` comes after what `earlier` holds so far.
int __learn_cuda_order(const void* later, const void* earlier);
// Warns unless the host has waited for the work before an event.
int __learn_cuda_require_reached(const void* event);
// Gives the last error, and replaces it unless `replacement` is negative.
int __learn_cuda_last_error(int replacement);
int __learn_cuda_reset();
// The clock of `__learn_nanoseconds`, without the note that a program gets for reading it.
long long __learn_cuda_timestamp();
size_t __learn_cuda_memory_used();
int __learn_cuda_allow_shared(const void* kernel, int bytes);

// ---- Errors ----

inline cudaError_t __learn_cuda_fail(cudaError_t error) {
    __learn_cuda_last_error(error);
    return error;
}
inline cudaError_t cudaGetLastError() { return (cudaError_t)__learn_cuda_last_error(0); }
inline cudaError_t cudaPeekAtLastError() { return (cudaError_t)__learn_cuda_last_error(-1); }

inline const char* __learn_cuda_describe(cudaError_t error, bool by_name) {
#define __LEARN_ERROR(code, text) if (error == code) return by_name ? (const char*)#code : text
    __LEARN_ERROR(cudaSuccess, "no error");
    __LEARN_ERROR(cudaErrorInvalidValue, "invalid argument");
    __LEARN_ERROR(cudaErrorMemoryAllocation, "out of memory");
    __LEARN_ERROR(cudaErrorInitializationError, "initialization error");
    __LEARN_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument");
    __LEARN_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument");
    __LEARN_ERROR(cudaErrorInvalidSymbol, "invalid device symbol");
    __LEARN_ERROR(cudaErrorInvalidDevicePointer, "invalid device pointer");
    __LEARN_ERROR(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy");
    __LEARN_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected");
    __LEARN_ERROR(cudaErrorInvalidDevice, "invalid device ordinal");
    __LEARN_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle");
    __LEARN_ERROR(cudaErrorNotReady, "device not ready");
    __LEARN_ERROR(cudaErrorIllegalAddress, "an illegal memory access was encountered");
    __LEARN_ERROR(cudaErrorLaunchOutOfResources, "too many resources requested for launch");
    __LEARN_ERROR(cudaErrorAssert, "device-side assert triggered");
    __LEARN_ERROR(cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped");
    __LEARN_ERROR(cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region");
    __LEARN_ERROR(cudaErrorLaunchFailure, "unspecified launch failure");
    __LEARN_ERROR(cudaErrorNotSupported, "operation not supported");
    __LEARN_ERROR(cudaErrorUnknown, "unknown error");
#undef __LEARN_ERROR
    return "unrecognized error code";
}
inline const char* cudaGetErrorString(cudaError_t error) { return __learn_cuda_describe(error, false); }
inline const char* cudaGetErrorName(cudaError_t error) { return __learn_cuda_describe(error, true); }

// ---- Allocation ----

inline cudaError_t __learn_cuda_new(void* pointer, size_t bytes, int space) {
    return (cudaError_t)__learn_cuda_allocate((void**)pointer, bytes, space);
}
template <class T> cudaError_t cudaMalloc(T** pointer, size_t bytes) {
    return __learn_cuda_new((void*)pointer, bytes, 0);
}
template <class T> cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t stream) {
    return __learn_cuda_new((void*)pointer, bytes, 0);
}
template <class T> cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned flags = 0) {
    return __learn_cuda_new((void*)pointer, bytes, 1);
}
template <class T> cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned flags) {
    return __learn_cuda_new((void*)pointer, bytes, 1);
}
template <class T> cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned flags = 1) {
    return __learn_cuda_new((void*)pointer, bytes, 2);
}
template <class T> cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
    *pitch = (width + 511) / 512 * 512;
    return __learn_cuda_new((void*)pointer, *pitch * height, 0);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T** pointer, void* host, unsigned flags) {
    *pointer = (T*)host;
    return cudaSuccess;
}
inline cudaError_t cudaFree(void* pointer) { return (cudaError_t)__learn_cuda_free(pointer, 0); }
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) { return cudaFree(pointer); }
inline cudaError_t cudaFreeHost(void* pointer) { return (cudaError_t)__learn_cuda_free(pointer, 1); }
inline cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
    return (cudaError_t)__learn_cuda_register(pointer, bytes, 1);
}
inline cudaError_t cudaHostUnregister(void* pointer) { return (cudaError_t)__learn_cuda_register(pointer, 0, 0); }

enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation,
    cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy
};
inline cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
    return cudaSuccess;
}
inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device, cudaStream_t stream = 0) {
    return cudaSuccess;
}
enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
struct cudaMemLocation { cudaMemLocationType type; int id; };
inline cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, cudaMemLocation to) {
    return cudaSuccess;
}
inline cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation to, unsigned flags,
                                        cudaStream_t stream = 0) {
    return cudaSuccess;
}
inline cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
    *total = (size_t)2 << 30;
    *unused = *total - __learn_cuda_memory_used();
    return cudaSuccess;
}

// ---- Copies ----

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return (cudaError_t)__learn_cuda_copy(to, from, bytes, kind, 0, 0);
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes,
                                   cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t stream = 0) {
    return (cudaError_t)__learn_cuda_copy(to, from, bytes, kind, 1, stream);
}
inline cudaError_t __learn_cuda_copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                          size_t width, size_t height, int kind, int flags,
                                          cudaStream_t stream) {
    if (width > to_pitch || width > from_pitch) return __learn_cuda_fail(cudaErrorInvalidPitchValue);
    int error = 0;
    for (size_t row = 0; row < height && error == 0; row++)
        error = __learn_cuda_copy((char*)to + row * to_pitch, (const char*)from + row * from_pitch,
                                  width, kind, flags, stream);
    return (cudaError_t)error;
}
inline cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
    return __learn_cuda_copy_rows(to, to_pitch, from, from_pitch, width, height, kind, 0, 0);
}
inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream = 0) {
    return __learn_cuda_copy_rows(to, to_pitch, from, from_pitch, width, height, kind, 1, stream);
}
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream = 0) {
    return (cudaError_t)__learn_cuda_set(to, value, bytes, stream);
}
inline cudaError_t cudaMemset(void* to, int value, size_t bytes) { return cudaMemsetAsync(to, value, bytes); }
inline cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
    cudaError_t error = cudaSuccess;
    for (size_t row = 0; row < height && error == cudaSuccess; row++)
        error = cudaMemset((char*)to + row * pitch, value, width);
    return error;
}

template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* from, size_t bytes = sizeof(T), size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
    return (cudaError_t)__learn_cuda_copy((const char*)&symbol + offset, from, bytes, kind, 2, 0);
}
template <class T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0) {
    return (cudaError_t)__learn_cuda_copy((const char*)&symbol + offset, from, bytes, kind, 3, stream);
}
template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, const T& symbol, size_t bytes = sizeof(T), size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
    return (cudaError_t)__learn_cuda_copy(to, (const char*)&symbol + offset, bytes, kind, 4, 0);
}
template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0) {
    return (cudaError_t)__learn_cuda_copy(to, (const char*)&symbol + offset, bytes, kind, 5, stream);
}
template <class T> cudaError_t cudaGetSymbolSize(size_t* bytes, const T& symbol) {
    void* pointer;
    return (cudaError_t)__learn_cuda_symbol((const void*)&symbol, &pointer, bytes);
}
template <class T> cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
    size_t bytes;
    return (cudaError_t)__learn_cuda_symbol((const void*)&symbol, pointer, &bytes);
}

// ---- Launches that take a list of pointers to their arguments ----

template <class F>
cudaError_t cudaLaunchKernel(F kernel, dim3 grid, dim3 block, void** args, size_t shared = 0,
                             cudaStream_t stream = 0) {
    return (cudaError_t)__learn_cuda_launch((const void*)kernel, args, shared, stream, grid.x, grid.y, grid.z,
                                            block.x, block.y, block.z);
}
template <class F>
cudaError_t cudaLaunchCooperativeKernel(F kernel, dim3 grid, dim3 block, void** args, size_t shared = 0,
                                        cudaStream_t stream = 0) {
    return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}

// ---- Streams and events ----

inline cudaError_t cudaDeviceSynchronize() { return (cudaError_t)__learn_cuda_synchronize(0, 1); }
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaDeviceReset() { return (cudaError_t)__learn_cuda_reset(); }
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
    *stream = (cudaStream_t)calloc(1, sizeof(CUstream_st));
    return cudaSuccess;
}
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    return cudaStreamCreate(stream);
}
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
    return cudaStreamCreate(stream);
}
inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = -5;
    return cudaSuccess;
}
inline cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (!stream) return __learn_cuda_fail(cudaErrorInvalidResourceHandle);
    free(stream);
    return cudaSuccess;
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return (cudaError_t)__learn_cuda_synchronize(stream, 0);
}
inline cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0) {
    return (cudaError_t)__learn_cuda_order(stream, event);
}
inline cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes = 0,
                                            unsigned flags = 0) {
    return cudaSuccess;
}
typedef void (*cudaHostFn_t)(void* data);
inline cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    cudaError_t error = cudaStreamSynchronize(stream);
    function(data);
    return error;
}
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void* data);
inline cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                         unsigned flags) {
    function(stream, cudaStreamSynchronize(stream), data);
    return cudaSuccess;
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = 0) {
    *event = (cudaEvent_t)calloc(1, sizeof(CUevent_st));
    return cudaSuccess;
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { return cudaEventCreate(event); }
inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    return cudaSuccess;
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0) {
    event->is_recorded = true;
    event->nanoseconds = __learn_cuda_timestamp();
    return (cudaError_t)__learn_cuda_order(event, stream);
}
inline cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return (cudaError_t)__learn_cuda_synchronize(event, 0);
}
inline cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!start->is_recorded || !end->is_recorded) return __learn_cuda_fail(cudaErrorInvalidResourceHandle);
    __learn_cuda_require_reached(end);
    __learn_nanoseconds();  // Only now has the program read a clock.
    *milliseconds = (float)(end->nanoseconds - start->nanoseconds) * 1e-6f;
    return cudaSuccess;
}

// ---- The device: an H100's limits, under the simulator's own name ----

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin;
    size_t sharedMemPerMultiprocessor, memPitch, textureAlignment;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int maxThreadsDim[3], maxGridSize[3];
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int asyncEngineCount, deviceOverlap, concurrentKernels, canMapHostMemory, unifiedAddressing;
    int managedMemory, concurrentManagedAccess, cooperativeLaunch, streamPrioritiesSupported;
    int integrated, kernelExecTimeoutEnabled, computeMode, ECCEnabled, tccDriver, isMultiGpuBoard;
    int maxTexture1D, maxTexture2D[2], maxTexture3D[3];
    int pageableMemoryAccess, pciBusID, pciDeviceID, pciDomainID;
};

inline cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : __learn_cuda_fail(cudaErrorInvalidDevice);
}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* p, int device) {
    if (device != 0) return __learn_cuda_fail(cudaErrorInvalidDevice);
    memset(p, 0, sizeof(cudaDeviceProp));
    memcpy(p->name, "learn simulator", 16);
    p->totalGlobalMem = (size_t)2 << 30;
    p->totalConstMem = 64 << 10;
    p->sharedMemPerBlock = 48 << 10;
    p->sharedMemPerBlockOptin = 227 << 10;
    p->sharedMemPerMultiprocessor = 228 << 10;
    p->memPitch = 2147483647;
    p->textureAlignment = 512;
    p->maxTexture1D = p->maxTexture2D[0] = 131072;
    p->maxTexture2D[1] = 65536;
    p->maxTexture3D[0] = p->maxTexture3D[1] = p->maxTexture3D[2] = 16384;
    p->major = 9;
    p->multiProcessorCount = 132;
    p->warpSize = 32;
    p->regsPerBlock = p->regsPerMultiprocessor = 65536;
    p->maxThreadsPerBlock = p->maxThreadsDim[0] = p->maxThreadsDim[1] = 1024;
    p->maxThreadsDim[2] = 64;
    p->maxThreadsPerMultiProcessor = 2048;
    p->maxBlocksPerMultiProcessor = 32;
    p->maxGridSize[0] = 2147483647;
    p->maxGridSize[1] = p->maxGridSize[2] = 65535;
    p->clockRate = 1980000;
    p->memoryClockRate = 2619000;
    p->memoryBusWidth = 5120;
    p->l2CacheSize = 50 << 20;
    p->asyncEngineCount = 3;
    p->deviceOverlap = p->concurrentKernels = p->canMapHostMemory = p->unifiedAddressing = 1;
    p->managedMemory = p->concurrentManagedAccess = p->cooperativeLaunch = 1;
    p->streamPrioritiesSupported = 1;
    return cudaSuccess;
}

enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };

enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock, cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ,
    cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ,
    cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrMaxSharedMemoryPerBlockOptin,
    cudaDevAttrMaxSharedMemoryPerMultiprocessor, cudaDevAttrTotalConstantMemory, cudaDevAttrWarpSize,
    cudaDevAttrMaxRegistersPerBlock, cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerMultiProcessor,
    cudaDevAttrMaxBlocksPerMultiprocessor, cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor, cudaDevAttrClockRate, cudaDevAttrMemoryClockRate,
    cudaDevAttrGlobalMemoryBusWidth, cudaDevAttrL2CacheSize, cudaDevAttrAsyncEngineCount,
    cudaDevAttrConcurrentKernels, cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess,
    cudaDevAttrCooperativeLaunch, cudaDevAttrComputeMode, cudaDevAttrMaxRegistersPerMultiprocessor,
    cudaDevAttrCanMapHostMemory, cudaDevAttrUnifiedAddressing, cudaDevAttrGpuOverlap
};
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp p;
    cudaError_t error = cudaGetDeviceProperties(&p, device);
    if (error != cudaSuccess) return error;
    int values[] = {
        p.maxThreadsPerBlock, p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2],
        p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2],
        (int)p.sharedMemPerBlock, (int)p.sharedMemPerBlockOptin,
        (int)p.sharedMemPerMultiprocessor, (int)p.totalConstMem, p.warpSize,
        p.regsPerBlock, p.multiProcessorCount, p.maxThreadsPerMultiProcessor,
        p.maxBlocksPerMultiProcessor, p.major,
        p.minor, p.clockRate, p.memoryClockRate,
        p.memoryBusWidth, p.l2CacheSize, p.asyncEngineCount,
        p.concurrentKernels, p.managedMemory, p.concurrentManagedAccess,
        p.cooperativeLaunch, p.computeMode, p.regsPerMultiprocessor,
        p.canMapHostMemory, p.unifiedAddressing, p.deviceOverlap};
    *value = values[(int)attribute];
    return cudaSuccess;
}
inline cudaError_t cudaGetDevice(int* device) { *device = 0; return cudaSuccess; }
inline cudaError_t cudaGetDeviceCount(int* count) { *count = 1; return cudaSuccess; }
inline cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) { return cudaGetDevice(device); }
inline cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) { *can = 0; return cudaSuccess; }
inline cudaError_t cudaSetDeviceFlags(unsigned flags) { return cudaSuccess; }
inline cudaError_t cudaDriverGetVersion(int* version) { *version = CUDART_VERSION; return cudaSuccess; }
inline cudaError_t cudaRuntimeGetVersion(int* version) { *version = CUDART_VERSION; return cudaSuccess; }
inline cudaError_t cudaProfilerStart() { return cudaSuccess; }
inline cudaError_t cudaProfilerStop() { return cudaSuccess; }

// ---- Tuning. Only the limit on shared memory changes what a program may do. ----

enum cudaSharedMemConfig { cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaSharedCarveout { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100 };

size_t __learn_cuda_limits[3] = {1 << 10, 1 << 20, 8 << 20};
inline cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) { __learn_cuda_limits[limit] = value; return cudaSuccess; }
inline cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) { *value = __learn_cuda_limits[limit]; return cudaSuccess; }
inline cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig config) { return cudaSuccess; }
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) { return cudaSuccess; }
template <class F> cudaError_t cudaFuncSetCacheConfig(F kernel, cudaFuncCache preference) { return cudaSuccess; }
template <class F> cudaError_t cudaFuncSetAttribute(F kernel, cudaFuncAttribute attribute, int value) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    return (cudaError_t)__learn_cuda_allow_shared((const void*)kernel, value);
}
// The simulator allocates no registers, so only threads and dynamic shared memory count here.
template <class F>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, F kernel, int threads, size_t shared) {
    if (threads <= 0) return __learn_cuda_fail(cudaErrorInvalidValue);
    int by_threads = 64 / ((threads + 31) / 32), by_memory = (int)((228 << 10) / (shared + 1024));
    *blocks = by_threads < by_memory ? by_threads : by_memory;
    if (*blocks > 32) *blocks = 32;
    return cudaSuccess;
}
template <class F>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, F kernel, size_t shared = 0, int most = 0) {
    *threads = most > 0 && most < 1024 ? most : 1024;
    cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared);
    *blocks *= 132;
    return error;
}
