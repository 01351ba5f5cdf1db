#include "isa/mnemonic.h"

#include <algorithm>

namespace ptxemu::isa {

Mnemonic::Words Mnemonic::modifiers() const {
  Words words;
  for (std::size_t dot = text_.find('.'); dot != std::string::npos;) {
    const std::size_t start = dot + 1;
    dot = text_.find('.', start);
    words.push_back(std::string_view(text_).substr(start, dot - start));
  }
  return words;
}

bool Mnemonic::has(std::string_view modifier) const {
  const Words words = modifiers();
  return std::ranges::find(words, modifier) != words.end();
}

boost::container::small_vector<Type, 4> Mnemonic::types() const {
  boost::container::small_vector<Type, 4> named;
  for (const std::string_view word : modifiers()) {
    if (const auto type = type_named(word)) named.push_back(*type);
  }
  return named;
}

Space Mnemonic::space() const {
  for (const std::string_view word : modifiers()) {
    if (const auto named = space_named(word)) return *named;
  }
  return Space::generic;
}

std::uint32_t Mnemonic::vector_size() const {
  for (const std::string_view word : modifiers()) {
    if (word == "v2" || word == "v4" || word == "v8") return word[1] - '0';
  }
  return 1;
}

}  // namespace ptxemu::isa
