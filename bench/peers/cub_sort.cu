// CUB's and CUDA C's side of sort_tasks.py, called as cub.py describes.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/std/functional>

#include <algorithm>

namespace {

using Word = unsigned long long;

/// No key of the task has all bits set.
constexpr Word freeSlot = ~Word{0};

__global__ void addRows(const Word *keys, const Word *values, Word *table, Word *sums, int slots,
                        int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  Word key = keys[i];
  Word value = values[i];
  unsigned slot = (key * 0x9E3779B97F4A7C15ULL >> 32) & (slots - 1);
  for (;; slot = (slot + 1) & (slots - 1)) {
    Word seen = static_cast<volatile Word *>(table)[slot];
    if (seen == freeSlot)
      seen = atomicCAS(table + slot, freeSlot, key);
    if (seen == freeSlot || seen == key)
      break;
  }
  atomicAdd(sums + slot, value);
}

template <typename T>
void restore(void *storage, T *to, const T *from, int n) {
  if (storage != nullptr)
    cudaMemcpyAsync(to, from, sizeof(T) * n, cudaMemcpyDeviceToDevice);
}

} // namespace

// Both sorts copy their input and sort the copy in place. An even number of passes ends there.

extern "C" int longs(void *storage, size_t *bytes, const long long *x, long long *y,
                     long long *spare, int n) {
  restore(storage, y, x, n);
  cub::DoubleBuffer<long long> keys(y, spare);
  cudaError_t error = cub::DeviceRadixSort::SortKeys(storage, *bytes, keys, n);
  if (keys.Current() != y)
    restore(storage, y, keys.Current(), n);
  return error;
}

/// Each array has the keys, and then the values.
extern "C" int pairs(void *storage, size_t *bytes, const int *x, int *y, int *spare, int n) {
  restore(storage, y, x, 2 * n);
  cub::DoubleBuffer<int> keys(y, spare);
  cub::DoubleBuffer<int> values(y + n, spare + n);
  cudaError_t error = cub::DeviceRadixSort::SortPairs(storage, *bytes, keys, values, n);
  if (keys.Current() != y)
    restore(storage, y, keys.Current(), 2 * n);
  return error;
}

/// `spare` has room for the keys and the values, and `groups` for the same again.
extern "C" int sortAndReduce(void *storage, size_t *bytes, const long long *keys,
                             const long long *values, long long *spare, long long *groups,
                             int *count, int n) {
  size_t toSort = *bytes;
  size_t toReduce = *bytes;
  cudaError_t sorted =
      cub::DeviceRadixSort::SortPairs(storage, toSort, keys, spare, values, spare + n, n);
  cudaError_t reduced = cub::DeviceReduce::ReduceByKey(
      storage, toReduce, spare, groups, spare + n, groups + n, count, cuda::std::plus<>(), n);
  *bytes = std::max(toSort, toReduce);
  return sorted != cudaSuccess ? sorted : reduced;
}

extern "C" int hashTable(void *storage, size_t *, const Word *keys, const Word *values, Word *table,
                         Word *sums, int slots, int n) {
  if (storage != nullptr) {
    cudaMemsetAsync(table, 0xFF, sizeof(Word) * slots);
    cudaMemsetAsync(sums, 0, sizeof(Word) * slots);
    addRows<<<(n + 255) / 256, 256>>>(keys, values, table, sums, slots, n);
  }
  return cudaGetLastError();
}
