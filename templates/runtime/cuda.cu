#include "cuda.h"

#include "launch.cuh"

namespace opmint {
namespace {

constexpr int kStoresPerThread = 4;

struct alignas(16) Words {
  uint64_t low, high;
};

// Writes `count` aligned copies of `words`, and its bytes over the `head` before and `tail` after.
__global__ void fill(Words* data, int64_t count, int head, int tail, Words words) {
  const int thread = static_cast<int>(threadIdx.x);
  const int64_t first = int64_t(blockIdx.x) * (kThreads * kStoresPerThread) + thread;
  for (int store = 0; store < kStoresPerThread; ++store) {
    if (first + store * kThreads < count) {
      data[first + store * kThreads] = words;
    }
  }
  if (first < 16) {
    const auto byte =
        static_cast<unsigned char>((thread < 8 ? words.low : words.high) >> (thread % 8 * 8));
    if (thread >= 16 - head) {
      reinterpret_cast<unsigned char*>(data)[thread - 16] = byte;
    }
    if (thread < tail) {
      reinterpret_cast<unsigned char*>(data + count)[thread] = byte;
    }
  }
}

struct Batch {
  uint64_t items[kThreads];
};

__global__ void copy(uint64_t* data, int count, Batch batch) {
  if (static_cast<int>(threadIdx.x) < count) {
    data[threadIdx.x] = batch.items[threadIdx.x];
  }
}

} // namespace

void fill_on_cuda(const Target& target, int64_t bytes, const Pattern& pattern) {
  const int head =
      static_cast<int>(lesser<int64_t>(-reinterpret_cast<uintptr_t>(target.data) % 16, bytes));
  unsigned char turned[16];
  for (int place = 0; place < 16; ++place) {
    turned[place] = pattern.bytes[(head + place) % 16];
  }
  Words words;
  __builtin_memcpy(&words, turned, 16);
  const int64_t count = (bytes - head) / 16;
  Words* const aligned = reinterpret_cast<Words*>(static_cast<char*>(target.data) + head);
  const int tail = static_cast<int>((bytes - head) % 16);
  launch(
      fill, count / (kThreads * kStoresPerThread) + 1, target.stream, aligned, count, head, tail,
      words);
}

// The items travel as kernel parameters. Unlike a copy from host memory, that never waits for the
// device, and a captured graph keeps them.
const void* copy_to_cuda(Call& call, const Target& target, const void* items, int64_t count) {
  uint64_t* const data = static_cast<uint64_t*>(call.scratch(count * 8));
  for (int64_t done = 0; done < count; done += kThreads) {
    const int size = static_cast<int>(lesser<int64_t>(count - done, kThreads));
    Batch batch = {};
    __builtin_memcpy(batch.items, static_cast<const char*>(items) + done * 8, size * 8);
    launch(copy, 1, target.stream, data + done, size, batch);
  }
  return data;
}

} // namespace opmint
