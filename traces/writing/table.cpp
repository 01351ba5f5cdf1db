// Encodes a table's rows in each format.
#include "traces/writing/table.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <new>
#include <optional>
#include <utility>

#include "isa/types.h"
#include "support/diagnostic.h"

namespace ptxemu::traces {

class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual void encode(std::string_view rows) = 0;
  virtual void finish(std::uint64_t row_count) = 0;
};

namespace {

// Small enough to stay in the processor's cache, and large enough to make system calls rare.
constexpr std::size_t piece_size = 1 << 18;

class NpyEncoder final : public Encoder {
 public:
  NpyEncoder(const std::vector<Column>& columns, Sink& sink) : sink_(sink) {
    for (const Column& column : columns) {
      const bool is_text = column.kind == Column::Kind::text;
      fields_ += fmt::format("('{}', '<{}{}'), ", column.name, is_text ? 'U' : 'u',
                             is_text ? column.bytes / sizeof(char32_t) : column.bytes);
    }
    sink_.write(header(0));
  }

  void encode(std::string_view rows) override { sink_.write(rows); }
  void finish(std::uint64_t row_count) override { sink_.rewrite_start(header(row_count)); }

 private:
  // The header's size does not depend on the count, so it can be rewritten in place.
  std::string header(std::uint64_t row_count) const {
    constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
    constexpr std::size_t prefix_size = magic.size() + sizeof(std::uint16_t);
    constexpr std::size_t alignment = 64;
    std::string text = fmt::format("{{'descr': [{}], 'fortran_order': False, 'shape': ({:20},)}}", fields_, row_count);
    text.resize(isa::round_up(prefix_size + text.size() + 1, alignment) - prefix_size, ' ');
    text.back() = '\n';
    return std::string(magic) + static_cast<char>(text.size() & 0xff) + static_cast<char>(text.size() >> 8) + text;
  }

  Sink& sink_;
  std::string fields_;
};

class Compressor {
 public:
  explicit Compressor(Sink& sink) : sink_(sink) {
    if (!context_) throw std::bad_alloc();
    // On traces the fastest level does about as well as the default.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void compress(std::string_view bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      const std::size_t pending = ZSTD_compressStream2(context_.get(), &out, &in, directive);
      if (ZSTD_isError(pending) != 0) {
        throw support::Error(support::ErrorKind::io,
                             fmt::format("cannot compress the trace: {}", ZSTD_getErrorName(pending)));
      }
      sink_.write({buffer_.data(), out.pos});
      done = directive == ZSTD_e_end ? pending == 0 : in.pos == in.size;
    }
  }

 private:
  Sink& sink_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  std::vector<char> buffer_ = std::vector<char>(ZSTD_CStreamOutSize());
};

template <class T>
T read(const char* field) {
  T value;
  std::memcpy(&value, field, sizeof value);
  return value;
}

std::uint64_t read_number(const char* field, std::uint32_t bytes) {
  switch (bytes) {
    case 1: return read<std::uint8_t>(field);
    case 2: return read<std::uint16_t>(field);
    case 4: return read<std::uint32_t>(field);
    default: return read<std::uint64_t>(field);
  }
}

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(std::vector<Column> columns, bool compressed, Sink& sink) : columns_(std::move(columns)), sink_(sink) {
    if (compressed) compressor_.emplace(sink);
    for (const Column& column : columns_) end_field(std::ranges::copy(column.name, room(column.name.size())).out);
    end_row();
  }

  void encode(std::string_view rows) override {
    for (const char* field = rows.begin(); field != rows.end(); end_row()) {
      for (const Column& column : columns_) {
        end_field(put(column, field));
        field += column.bytes;
      }
    }
  }

  void finish(std::uint64_t /*row_count*/) override { flush(ZSTD_e_end); }

 private:
  // Returns the end of the field's text.
  char* put(const Column& column, const char* field) {
    constexpr std::size_t most_digits = 20;
    if (column.kind == Column::Kind::index) {
      const std::string& text = (*column.texts)[read<std::uint32_t>(field)];
      return std::ranges::copy(text, room(text.size())).out;
    }
    char* out = room(std::max<std::size_t>(most_digits, column.bytes));
    if (column.kind == Column::Kind::number) {
      return std::to_chars(out, out + most_digits, read_number(field, column.bytes)).ptr;
    }
    if (column.kind == Column::Kind::mask) {
      const auto mask = read<std::uint32_t>(field);
      for (int shift = 28; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[(mask >> shift) & 15];
      return out;
    }
    for (std::size_t at = 0; at < column.bytes && field[at] != 0; at += sizeof(char32_t)) *out++ = field[at];
    return out;
  }

  // Reserves space for a field of this size and its comma.
  char* room(std::size_t size) {
    if (used_ + size >= text_.size()) text_.resize(2 * (used_ + size + 1));
    return &text_[used_];
  }

  void end_field(char* end) {
    *end = ',';
    used_ = end + 1 - text_.data();
  }

  void end_row() {
    text_[used_ - 1] = '\n';
    if (used_ >= piece_size) flush(ZSTD_e_continue);
  }

  void flush(ZSTD_EndDirective directive) {
    const std::string_view text(text_.data(), std::exchange(used_, 0));
    compressor_ ? compressor_->compress(text, directive) : sink_.write(text);
  }

  std::vector<Column> columns_;
  Sink& sink_;
  std::optional<Compressor> compressor_;
  std::vector<char> text_;
  std::size_t used_ = 0;
};

std::unique_ptr<Encoder> encoder_for(const std::vector<Column>& columns, Format format, Sink& sink) {
  if (format == Format::npy) return std::make_unique<NpyEncoder>(columns, sink);
  return std::make_unique<CsvEncoder>(columns, format == Format::csv_zst, sink);
}

}  // namespace

Table::Table(const std::vector<Column>& columns, Format format, Sink& sink)
    : encoder_(encoder_for(columns, format, sink)) {
  for (const Column& column : columns) row_size_ += column.bytes;
  buffer_.resize(isa::round_up(piece_size, row_size_));
}

Table::~Table() = default;

void Table::flush() { encoder_->encode({buffer_.data(), std::exchange(used_, 0)}); }

void Table::finish() {
  flush();
  encoder_->finish(rows_);
}

}  // namespace ptxemu::traces
