_global_ void twice(float* a) {}
