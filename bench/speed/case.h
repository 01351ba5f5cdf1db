// Times one piece of native work, and writes a launch file that has ptxemu do the same and check its result.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <vector>

using Floats = std::vector<float>;
using Ints = std::vector<int>;
using Words = std::vector<unsigned>;

// Where the cases go, and the module that they run, which lies there.
inline std::filesystem::path root;
inline std::string module_file;
inline std::mt19937 generator(1);

template <class T, class Make>
std::vector<T> generate(std::size_t count, Make make) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(make());
  return values;
}

inline Floats random_floats(std::size_t count) {
  return generate<float>(count, [] { return static_cast<float>(generator() >> 8) / (1 << 24); });
}

inline Words random_words(std::size_t count) { return generate<unsigned>(count, std::ref(generator)); }

class Case {
 public:
  explicit Case(std::string kernel) : kernel_(std::move(kernel)), dir_(root / kernel_) {
    std::filesystem::create_directories(dir_);
  }

  template <class T>
  void buffer(const std::string& name, const char* type, const std::vector<T>& values) {
    buffers_ += (buffers_.empty() ? "" : ", ") + store(name, name + ".bin", type, values);
  }

  // Times `work` on a fresh copy of `output` and writes the launch file.
  template <class T, class Work>
  void measure(const std::string& name, const char* type, const std::vector<T>& output, const std::string& launch,
               Work work) {
    buffer(name, type, output);
    std::vector<T> result = output;
    double best = 1e30;
    for (int run = 0; run < 5; ++run) {
      std::copy(output.begin(), output.end(), result.begin());
      const auto start = std::chrono::steady_clock::now();
      work(result.data());
      const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
      best = std::min(best, took.count());
    }
    std::ofstream(dir_ / "launch.json") << R"({"module": "../)" << module_file << R"(", "buffers": {)" << buffers_
                                        << R"(}, "launches": [{"kernel": ")" << kernel_ << "\", " << launch
                                        << R"(}], "expect": {)" << store(name, "expected.bin", type, result) << "}}\n";
    std::printf("%s %.6f\n", kernel_.c_str(), best);
  }

 private:
  template <class T>
  std::string store(const std::string& name, const std::string& file, const char* type, const std::vector<T>& values) {
    std::ofstream(dir_ / file, std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return '"' + name + R"(": {"type": ")" + type + R"(", "file": ")" + file + "\"}";
  }

  std::string kernel_, buffers_;
  std::filesystem::path dir_;
};
