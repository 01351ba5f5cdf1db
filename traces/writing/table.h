// A table of fixed-size rows, streamed out as CSV, compressed CSV or a NumPy structured array.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ptxemu::traces {

static_assert(std::endian::native == std::endian::little, "rows go into a .npy file as they are in memory");

enum class Format : std::uint8_t { csv, csv_zst, npy };

struct Column {
  enum class Kind : std::uint8_t {
    number,  // unsigned
    mask,    // 32 bits, which CSV shows in hex
    text,    // ASCII as char32_t, padded with zeros
    index,   // 32 bits, for which CSV shows one of `texts`
  };

  std::string name;
  Kind kind = Kind::number;
  std::uint32_t bytes = 4;
  // The list may grow. None of its texts needs quotes.
  const std::vector<std::string>* texts = nullptr;
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(std::string_view bytes) = 0;
  // Replaces the first bytes that were written.
  virtual void rewrite_start(std::string_view bytes) = 0;
};

// Fills a row, column by column. A value's type must have its column's size.
class RowCursor {
 public:
  explicit RowCursor(char* row) : next_(row) {}

  template <class... Values>
  void put(const Values&... values) {
    ((std::memcpy(next_, &values, sizeof values), next_ += sizeof values), ...);
  }

 private:
  char* next_;
};

class Encoder;

class Table {
 public:
  Table(const std::vector<Column>& columns, Format format, Sink& sink);
  ~Table();

  // The cursor is valid until the next call.
  RowCursor add_row() {
    if (used_ == buffer_.size()) flush();
    ++rows_;
    used_ += row_size_;
    return RowCursor(&buffer_[used_ - row_size_]);
  }
  void finish();

  std::uint64_t rows() const { return rows_; }

 private:
  void flush();

  std::unique_ptr<Encoder> encoder_;
  std::size_t row_size_ = 0;
  std::vector<char> buffer_;  // a whole number of rows
  std::size_t used_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace ptxemu::traces
