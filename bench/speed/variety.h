// One thread's work in the kernels of variety.cu, which the native baseline shares.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define SHARED __device__ inline
#else
#define SHARED inline
#endif

// Euler steps of the Lorenz system.
SHARED double lorenz(double x, int steps) {
  double y = 1;
  double z = 1;
  for (int i = 0; i < steps; ++i) {
    const double dx = 10 * (y - x);
    const double dy = std::fma(x, 28 - z, -y);
    const double dz = std::fma(x, y, z * (-8.0 / 3));
    x = std::fma(dx, 0.005, x);
    y = std::fma(dy, 0.005, y);
    z = std::fma(dz, 0.005, z);
  }
  return x;
}

// Sums a 64-bit generator's output.
SHARED std::uint64_t dice(std::uint64_t state, int rounds) {
  std::uint64_t sum = 0;
  for (int i = 0; i < rounds; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    sum += (state ^ state >> 29) * 0xbf58476d1ce4e5b9U >> 7;
  }
  return sum;
}

SHARED unsigned exchanged(unsigned own, unsigned other, int lane, int size, int distance) {
  const bool keeps_least = ((lane & size) == 0) == ((lane & distance) == 0);
  const unsigned least = own < other ? own : other;
  return keeps_least ? least : own ^ other ^ least;
}

// Each thread indexes its array in its own order.
SHARED unsigned table_walk(unsigned state, int rounds) {
  unsigned table[32];
  for (unsigned i = 0; i < 32; ++i) table[i] = state + i;
  for (int i = 0; i < rounds; ++i) {
    state = state * 1664525 + 1013904223;
    table[state >> 27] += table[state >> 22 & 31] ^ state;
  }
  return table[state & 31];
}

[[gnu::noinline]] SHARED float cube_root_step(float guess, float x) {
  return std::fma(guess, 2.0F, x / (guess * guess)) / 3;
}

SHARED float newton(float x, int rounds) {
  float guess = 1;
  for (int i = 0; i < rounds; ++i) guess = cube_root_step(guess, x + static_cast<float>(i));
  return guess;
}

// Neighbouring threads take different cases at almost every step.
SHARED unsigned automaton(unsigned state, int rounds) {
  unsigned value = 1;
  for (int i = 0; i < rounds; ++i) {
    state = state * 1664525 + 1013904223;
    switch (state >> 29) {
      case 0: value += state >> 3; break;
      case 1: value = value * 5 + 1; break;
      case 2: value ^= value >> 7; break;
      case 3: value = value << 9 | value >> 23; break;
      case 4:
        while (value % 4 == 0 && value != 0) value >>= 1;
        break;
      case 5: value = value > state ? value - state : value + 7; break;
      case 6:
        for (unsigned k = state >> 8 & 3; k > 0; --k) value = value * value + k;
        break;
      default: value = ~value;
    }
  }
  return value;
}

// Diffusion round a ring of 48 cells, all of them live throughout.
SHARED float ring(float seed, int steps) {
  constexpr int count = 48;
  float cells[count];
  for (int i = 0; i < count; ++i) cells[i] = seed * static_cast<float>(i % 7);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < count; ++i) cells[i] = std::fma(cells[(i + 1) % count] - cells[i], 0.25F, cells[i]);
  }
  float sum = 0;
  for (const float cell : cells) sum = std::fma(sum, 0.5F, cell);
  return sum;
}
