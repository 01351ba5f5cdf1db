// The speed baseline for variety.cu. It is run as native.cpp is.
#include <array>

#include "bench/speed/case.h"
#include "bench/speed/variety.h"

namespace {

using Halves = std::vector<_Float16>;

std::string launch_of(int threads, const std::string& arguments) {
  return R"("grid": [)" + std::to_string(threads / 256) + R"(], "block": [256], "args": [)" + arguments + "]";
}

// A kernel that replaces each element x with Work(x, rounds).
template <auto Work, class T>
void for_each_element(const char* kernel, const char* type, const std::vector<T>& values, int rounds) {
  const auto n = static_cast<int>(values.size());
  Case(kernel).measure("x", type, values, launch_of(n, std::to_string(rounds) + R"(, "x")"), [&](T* x) {
    for (int i = 0; i < n; ++i) x[i] = Work(x[i], rounds);
  });
}

Halves random_halves(std::size_t count) {
  return generate<_Float16>(count, [] { return static_cast<float>(generator() % 2048) / 2048; });
}

void halves() {
  const int n = 1 << 18;
  const int degree = 32;
  const Halves coefficients = random_halves(degree);
  Case c("halves");
  c.buffer("coefficients", "f16", coefficients);
  c.measure("x", "f16", random_halves(n), launch_of(n / 2, R"(32, "coefficients", "x")"), [&](_Float16* x) {
    for (int i = 0; i < n; ++i) {
      _Float16 sum = 0;
      for (const _Float16 coefficient : coefficients) {
        const auto product = static_cast<_Float16>(static_cast<float>(sum) * static_cast<float>(x[i]));
        sum = static_cast<_Float16>(static_cast<float>(product) + static_cast<float>(coefficient));
      }
      x[i] = sum;
    }
  });
}

// The factors are small integers, so that every order of summing gives the same bits.
void tensor() {
  const int n = 320;
  const auto small = [] { return static_cast<float>(generator() % 16); };
  const Halves a = generate<_Float16>(n * n, small);
  const Halves b = generate<_Float16>(n * n, small);
  Case c("tensor");
  c.buffer("a", "f16", a);
  c.buffer("b", "f16", b);
  c.measure("c", "f32", Floats(n * n), launch_of(n * n / 8, R"(320, "a", "b", "c")"), [&](float* out) {
    for (int i = 0; i < n * n; ++i) {
      const _Float16* row = &a[i / n * n];
      const _Float16* column = &b[i % n * n];
      float sum = 0;
      for (int k = 0; k < n; ++k) sum = std::fma(static_cast<float>(row[k]), static_cast<float>(column[k]), sum);
      out[i] = sum;
    }
  });
}

void shuffles() {
  const int n = 1 << 20;
  Case("shuffles").measure("keys", "u32", random_words(n), launch_of(n, R"("keys")"), [&](unsigned* keys) {
    for (unsigned* warp = keys; warp != keys + n; warp += 32) {
      for (int size = 2; size <= 32; size *= 2) {
        for (int distance = size / 2; distance > 0; distance /= 2) {
          std::array<unsigned, 32> next;
          for (int lane = 0; lane < 32; ++lane)
            next[lane] = exchanged(warp[lane], warp[lane ^ distance], lane, size, distance);
          std::ranges::copy(next, warp);
        }
      }
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: bench_variety_native DIR\n", stderr), 2;
  root = argv[1];
  module_file = "variety.ptx";
  const int n = 1 << 15;
  for_each_element<lorenz>("doubles", "f64", generate<double>(n, [] { return generator() * 0x1p-32; }), 256);
  for_each_element<dice>("longs", "u64", generate<std::uint64_t>(n, std::ref(generator)), 512);
  halves();
  tensor();
  shuffles();
  for_each_element<table_walk>("locals", "u32", random_words(n), 256);
  for_each_element<newton>("calls", "f32", random_floats(n), 128);
  for_each_element<automaton>("divergence", "u32", random_words(n), 128);
  for_each_element<ring>("spills", "f32", random_floats(n), 16);
}
