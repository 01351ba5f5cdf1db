// C++ that needs the calling convention, the stack or the driver.
#include <cassert>
#include <cstdarg>
#include <cstdlib>

#include "block_sum.cuh"

struct Node {
  __device__ virtual ~Node() {}
  __device__ virtual unsigned sum() const = 0;
};

struct Leaf : Node {
  __device__ explicit Leaf(unsigned value) : value(value) {}
  __device__ unsigned sum() const override { return value; }
  unsigned value;
};

struct Fork : Node {
  __device__ Fork(Node* left, Node* right) : left(left), right(right) {}
  __device__ ~Fork() override {
    delete left;
    delete right;
  }
  __device__ unsigned sum() const override { return left->sum() + right->sum(); }
  Node* left;
  Node* right;
};

// Threads split at different places, so their calls diverge.
__device__ Node* tree_of(const unsigned* in, unsigned count) {
  if (count == 1) return new Leaf(*in);
  const unsigned left = (count + threadIdx.x % 2) / 2;
  return new Fork(tree_of(in, left), tree_of(in + left, count - left));
}

BLOCK_SUM(virtual_calls) {
  unsigned sum = 0;
  for (unsigned i = 0; i < threads; i += 32) {
    Node* tree = tree_of(in + i, 7);
    sum += tree->sum();
    delete tree;
    for (unsigned rest = 7; rest < 32; ++rest) sum += in[i + rest];
  }
  return sum;
}

__device__ __noinline__ unsigned fold(const unsigned* values, unsigned count) {
  if (count == 1) return *values;
  auto* pairs = static_cast<unsigned*>(alloca(count / 2 * sizeof(unsigned)));
  for (unsigned i = 0; i < count / 2; ++i) pairs[i] = values[2 * i] + values[2 * i + 1];
  return fold(pairs, count / 2);
}

BLOCK_SUM(recursion_with_alloca) { return fold(in, threads); }

struct Bins {
  char used;
  double totals[9];
};

__device__ __noinline__ Bins with(Bins bins, unsigned value) {
  bins.totals[value % bins.used] += value;
  return bins;
}

BLOCK_SUM(structs_by_value) {
  Bins bins{static_cast<char>(1 + threadIdx.x % 9)};
  for (unsigned i = 0; i < threads; ++i) bins = with(bins, in[i]);
  double sum = 0;
  for (const double total : bins.totals) sum += total;
  return sum;
}

__device__ __noinline__ unsigned add_all(int count, ...) {
  va_list rest;
  va_start(rest, count);
  unsigned sum = 0;
  while (count-- != 0) sum += va_arg(rest, unsigned);
  va_end(rest);
  return sum;
}

BLOCK_SUM(variadic_calls) {
  unsigned sum = add_all(0);
  for (unsigned i = 0; i < threads; i += 4) sum = add_all(2, sum, in[i]) + add_all(3, in[i + 1], in[i + 2], in[i + 3]);
  return sum;
}

__device__ void (*deleter)(void*) = free;

BLOCK_SUM(heap) {
  auto* wide = static_cast<unsigned __int128*>(malloc(sizeof(unsigned __int128)));
  assert(wide != nullptr);
  *wide = 0;
  for (unsigned i = 0; i < threads; ++i) *wide += static_cast<unsigned __int128>(in[i]) << threadIdx.x % 90;
  const unsigned sum = *wide >> threadIdx.x % 90;
  deleter(wide);
  return sum;
}
