#include "cuda/core/error.h"

#include <cstdio>
#include <new>
#include <utility>

#include "isa/containers/images.h"

namespace ptxemu::cuda {
namespace {

CUresult code_of(support::ErrorKind kind) {
  switch (kind) {
    case support::ErrorKind::syntax:
    case support::ErrorKind::invalid_ptx:
    case support::ErrorKind::register_cap: return CUDA_ERROR_INVALID_PTX;
    case support::ErrorKind::invalid_data: return CUDA_ERROR_INVALID_IMAGE;
    case support::ErrorKind::io: return CUDA_ERROR_FILE_NOT_FOUND;
    case support::ErrorKind::unsupported: return CUDA_ERROR_NOT_SUPPORTED;
    case support::ErrorKind::usage:
    case support::ErrorKind::invalid_launch: return CUDA_ERROR_INVALID_VALUE;
    default: return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace

void report(const support::Diagnostic& diagnostic, std::string_view severity) {
  std::fprintf(stderr, "ptxemu: %s", support::render(diagnostic, severity).c_str());
}

void fail(CUresult code, std::string message, std::string hint) {
  report({.message = std::move(message), .hint = std::move(hint)});
  throw Error(code);
}

void fail_unimplemented(std::string_view what) {
  fail(CUDA_ERROR_NOT_SUPPORTED, std::string(what) + " is not implemented");
}

CUresult code_of_fault(support::ErrorKind kind) {
  switch (kind) {
    case support::ErrorKind::out_of_bounds:
    case support::ErrorKind::stack_overflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case support::ErrorKind::misaligned: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case support::ErrorKind::failed_assert: return CUDA_ERROR_ASSERT;
    case support::ErrorKind::deadlock:
    case support::ErrorKind::instruction_limit: return CUDA_ERROR_LAUNCH_TIMEOUT;
    case support::ErrorKind::unsupported: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    default: return CUDA_ERROR_LAUNCH_FAILED;
  }
}

CUresult code_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return error.code();
  } catch (const isa::NoCodeError& error) {
    report(error.diagnostic());
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  } catch (const support::Error& error) {
    report(error.diagnostic());
    return code_of(error.diagnostic().kind);
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    report({.message = error.what()}, "internal error");
    return CUDA_ERROR_UNKNOWN;
  }
}

}  // namespace ptxemu::cuda
