// An instruction's dotted name, such as "ld.global.v4.f32".
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "isa/types.h"

namespace ptxemu::isa {

class Mnemonic {
 public:
  // Views of the mnemonic's text, without their dots.
  using Words = boost::container::small_vector<std::string_view, 8>;

  Mnemonic() = default;
  explicit Mnemonic(std::string text) : text_(std::move(text)) {}

  const std::string& text() const { return text_; }
  // The first word: "ld", "cp", "wmma".
  std::string_view opcode() const { return std::string_view(text_).substr(0, text_.find('.')); }
  // Every later word, in the order written.
  Words modifiers() const;
  bool has(std::string_view modifier) const;

  // The modifiers that name types, in the order written.
  boost::container::small_vector<Type, 4> types() const;
  // The first state space named, or generic.
  Space space() const;
  // 4 for ".v4"; 1 if it names no vector.
  std::uint32_t vector_size() const;

  bool operator==(const Mnemonic&) const = default;

 private:
  std::string text_;
};

}  // namespace ptxemu::isa
