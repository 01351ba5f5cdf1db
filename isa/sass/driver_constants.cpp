#include "isa/sass/driver_constants.h"

#include <vector>

namespace ptxemu::isa::sass {
namespace {

using Kind = DriverConstant::Kind;

class Table {
 public:
  Table& at(std::uint32_t offset, Kind kind) {
    rows_.push_back({offset, kind, {}});
    return *this;
  }
  // `count` is for the axes of a vector, or the members of a family.
  Table& at(std::uint32_t offset, Special special, std::uint8_t count = 1, Kind kind = Kind::special) {
    for (std::uint8_t index = 0; index < count; ++index) rows_.push_back({offset + 4U * index, kind, {special, index}});
    return *this;
  }
  Table& cluster_at(std::uint32_t shape, std::uint32_t reciprocals, std::uint32_t clusters, std::uint32_t size) {
    return at(shape, Special::cluster_nctaid, 3)
        .at(reciprocals, Special::cluster_nctaid, 3, Kind::special_reciprocal)
        .at(clusters, Special::nclusterid, 3)
        .at(size, Special::cluster_nctarank);
  }
  std::vector<DriverConstant> rows() const { return rows_; }

 private:
  std::vector<DriverConstant> rows_;
};

// Graphs and cooperative groups use only the first few %envreg, and later architectures have room for no more.
constexpr std::uint8_t environment_registers = 10;

Table before_blackwell() {
  return Table()
      .at(0x0, Special::ntid, 3)
      .at(0xc, Special::nctaid, 3)
      .at(0x18, Kind::shared_window)
      .at(0x20, Kind::local_window)
      .at(0x28, Kind::stack_top)
      .at(0x2c, Special::dynamic_smem_size)
      .at(0x30, Special::gridid)
      .at(0x10c, Special::nsmid)
      .at(0x114, Kind::reserved_shared_size);
}

std::vector<DriverConstant> from_turing() {
  return before_blackwell()
      .at(0x40, Kind::bank0_address)
      .at(0x50, Kind::bank3_address)
      .at(0x88, Special::envreg, 32)
      .at(0x118, Kind::descriptor)
      .at(0x120, Kind::reserved_shared_size)
      .at(0x124, Special::total_smem_size)
      .rows();
}

std::vector<DriverConstant> of_hopper() {
  return before_blackwell()
      .at(0x40, Special::envreg, environment_registers)
      .at(0x68, Kind::reserved_shared_size)
      .at(0x6c, Kind::zero)
      .at(0xd0, Kind::bank3_address)
      .at(0x13c, Kind::all_ones)
      .at(0x140, Special::is_explicit_cluster)
      .cluster_at(0x144, 0x150, 0x15c, 0x188)
      .at(0x18c, Kind::zero)
      .at(0x198, Kind::parameters_address)
      .at(0x208, Kind::descriptor)
      .rows();
}

std::vector<DriverConstant> from_blackwell() {
  return Table()
      .at(0x120, Kind::bank3_address)
      .at(0x140, Special::gridid)
      .at(0x16c, Kind::reserved_shared_size)
      .at(0x250, Special::envreg, environment_registers)
      .at(0x278, Kind::reserved_shared_size)
      .at(0x27c, Kind::zero)
      .cluster_at(0x2a0, 0x2b0, 0x2c0, 0x2cc)
      .at(0x2ac, Special::dynamic_smem_size)
      .at(0x2bc, Kind::all_ones)
      .at(0x2d0, Special::nsmid)
      .at(0x2f8, Kind::local_window)
      .at(0x348, Kind::parameters_address)
      .at(0x358, Kind::descriptor)
      .at(0x360, Special::ntid, 3)
      .at(0x36c, Special::is_explicit_cluster)
      .at(0x370, Special::nctaid, 3)
      .at(0x37c, Kind::stack_top)
      .rows();
}

}  // namespace

std::uint32_t DriverConstant::size() const {
  return kind >= Kind::shared_window || (kind == Kind::special && type_of(special.which) == Type::u64) ? 8 : 4;
}

std::span<const DriverConstant> driver_constants(std::uint32_t sm) {
  static const std::array tables{from_turing(), of_hopper(), from_blackwell()};
  return tables[sm >= 100 ? 2 : sm >= 90 ? 1 : 0];
}

}  // namespace ptxemu::isa::sass
