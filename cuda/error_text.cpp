#include "cuda/error_text.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <string>

#include "cuda/generated.h"

namespace ptxemu::cuda {
namespace {

// "cudaErrorInvalidPitchValue" and "CUDA_ERROR_INVALID_PITCH_VALUE" both give "invalid pitch value".
std::string words_of(std::string_view name) {
  const bool shouted = name.starts_with("CUDA");
  name.remove_prefix(std::string_view(shouted ? "CUDA_ERROR_" : "cudaError").size());
  std::string words;
  bool after_small_letter = false;
  for (const unsigned char letter : name) {
    if (letter == '_' || (after_small_letter && std::isupper(letter) != 0)) words += ' ';
    if (letter != '_') words += static_cast<char>(std::tolower(letter));
    after_small_letter = std::islower(letter) != 0;
  }
  return words;
}

std::map<int, std::string> describe_all() {
  // Programs and their tests match these word for word. The two APIs give an error the same code.
  std::map<int, std::string> descriptions = {
      {0, "no error"},
      {1, "invalid argument"},
      {2, "out of memory"},
      {3, "initialization error"},
      {4, "driver shutting down"},
      {9, "invalid configuration argument"},
      {100, "no CUDA-capable device is detected"},
      {101, "invalid device ordinal"},
      {200, "device kernel image is invalid"},
      {201, "invalid device context"},
      {209, "no kernel image is available for execution on the device"},
      {218, "a PTX JIT compilation failed"},
      {222, "the provided PTX was compiled with an unsupported toolchain."},
      {400, "invalid resource handle"},
      {500, "named symbol not found"},
      {600, "device not ready"},
      {700, "an illegal memory access was encountered"},
      {701, "too many resources requested for launch"},
      {702, "the launch timed out and was terminated"},
      {710, "device-side assert triggered"},
      {719, "unspecified launch failure"},
      {801, "operation not supported"},
      {900, "operation not permitted when stream is capturing"},
  };
  for (const ErrorName& error : error_names()) {
    if (!descriptions.contains(error.code)) descriptions[error.code] = words_of(error.name);
  }
  return descriptions;
}

}  // namespace

const char* error_name(int code) {
  const auto found = std::ranges::find(error_names(), code, &ErrorName::code);
  return found == error_names().end() ? nullptr : found->name;
}

const char* error_description(int code) {
  static const std::map<int, std::string> descriptions = describe_all();
  return error_name(code) == nullptr ? nullptr : descriptions.at(code).c_str();
}

}  // namespace ptxemu::cuda
