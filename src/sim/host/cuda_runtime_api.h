// The CUDA runtime API.
