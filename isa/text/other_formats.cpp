#include "isa/text/other_formats.h"

#include <algorithm>
#include <initializer_list>

#include "isa/text/lexer.h"

namespace ptxemu::isa::text {

void reject_other_formats(const support::Source& source) {
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return source.text.find(part) != std::string::npos; });
  };
  const auto reject = [&](std::string message, std::string hint = "make PTX with: nvcc -ptx kernel.cu -o kernel.ptx") {
    throw support::Error(source.diagnose(support::ErrorKind::syntax, {}, std::move(message), std::move(hint)));
  };
  if (source.text.find('\0') != std::string::npos) {
    reject("this file is binary, not PTX text",
           "unpack it if it is compressed, and save text as UTF-8; make PTX with nvcc -ptx, or get it out of a "
           "program with cuobjdump -ptx");
  }
  const Token first = Lexer(source).peek();
  if (first.kind == TokenKind::end) reject("this file holds no PTX");
  if (has({".entry ", ".entry\t", "\n.version "}) || first.text == ".version") {
    if (first.kind == TokenKind::dotted_word || !has({"Fatbin ptx code:"})) return;
    reject("this file is a listing from cuobjdump, with headings around its PTX",
           "give the program itself, or save each module with cuobjdump -xptx all");
  }
  if (has({".headerflags", ".elftype", "c[0x0]["})) reject("this file is SASS, a GPU's machine code, not PTX");
  if (first.kind == TokenKind::dotted_word) return;
  if (first.text == "{") reject("this file is JSON, not PTX", "a launch file is known by a name that ends in .json");
  if (has({"target triple = "})) reject("this file is LLVM IR, not PTX", "make PTX with: llc -march=nvptx64");
  if (has({"__global__", "__device__"}))
    reject("this file is CUDA C++, not PTX", "name it NAME.cu, or make PTX with: nvcc -ptx kernel.cu -o kernel.ptx");
  reject("this file is not PTX, which begins with .version");
}

}  // namespace ptxemu::isa::text
