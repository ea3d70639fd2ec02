// CUB's side of array_tasks.py, called as cub.py describes.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/transform_iterator.h>

namespace {

struct IsNegative {
  __device__ bool operator()(int x) const { return x < 0; }
};

struct Term {
  __host__ __device__ float operator()(float x) const {
    float scaled = x * 3;
    return scaled > 1.5f ? scaled : 0;
  }
};

} // namespace

extern "C" int sum(void *storage, size_t *bytes, const float *x, float *total, int n) {
  return cub::DeviceReduce::Sum(storage, *bytes, x, total, n);
}

extern "C" int scan(void *storage, size_t *bytes, const long long *x, long long *y, int n) {
  return cub::DeviceScan::InclusiveSum(storage, *bytes, x, y, n);
}

extern "C" int filter(void *storage, size_t *bytes, const int *x, int *kept, int *count, int n) {
  return cub::DeviceSelect::If(storage, *bytes, x, kept, count, n, IsNegative());
}

extern "C" int fused(void *storage, size_t *bytes, const float *x, float *total, int n) {
  return cub::DeviceReduce::Sum(storage, *bytes, thrust::make_transform_iterator(x, Term()), total,
                                n);
}
