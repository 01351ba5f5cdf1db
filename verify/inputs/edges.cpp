#include "verify/inputs/edges.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "verify/inputs/rng.h"
#include "verify/luck.h"

namespace ptxemu::verify {
namespace {

using isa::Dim3;
using Slot = TrialMaker::FieldSlot;
using Fields = std::vector<std::size_t>;

// Past 2^16, and a multiple of nothing that matters.
constexpr std::uint64_t long_size = 70'001;
// A kernel has at most this many trials for single fields, pairs of pointers or constants, in each way.
constexpr std::size_t most_of_each = 8;

std::uint32_t blocks_for(std::uint64_t size, std::uint32_t extent) {
  return static_cast<std::uint32_t>((size + extent - 1) / extent);
}

class EdgeMaker {
 public:
  EdgeMaker(const ModulePair& pair, const TrialMaker& maker, const Trial& base, const Footprints& footprints)
      : pair_(pair),
        maker_(maker),
        shapes_(maker.shapes()),
        base_(base),
        footprints_(footprints),
        rng_(base.profile.seed, 0) {
    base_.profile.constants = &maker.constants();
  }

  std::vector<EdgeTrial> make(Edge edge) && {
    switch (edge) {
      case Edge::integers: add_extreme_values(DataProfile::Edges::integers); break;
      case Edge::floats: add_extreme_values(DataProfile::Edges::floats); break;
      case Edge::block: add_large_blocks(); break;
      case Edge::relaunch: add_second_launches(); break;
      case Edge::size: add_large_sizes(); break;
      case Edge::offset: add_far_offsets(); break;
      case Edge::alignment: add_skews(); break;
      case Edge::alias: add_aliases(); break;
    }
    return std::move(trials_);
  }

 private:
  const Slot& slot(std::size_t field) const { return maker_.slots()[field]; }

  template <class Predicate>
  Fields fields_where(Predicate predicate) const {
    Fields fields;
    for (std::size_t field = 0; field < base_.fields.size(); ++field) {
      if (!slot(field).is_pinned && predicate(slot(field), base_.fields[field])) fields.push_back(field);
    }
    return fields;
  }
  Fields bounds() const {
    return fields_where([](const Slot& each, std::uint64_t) { return each.is_bound; });
  }
  Fields extents() const {
    return fields_where([](const Slot& each, std::uint64_t) { return each.is_extent(); });
  }
  // Those that the original uses.
  Fields pointers() const {
    return fields_where(
        [&](const Slot& each, std::uint64_t value) { return !each.is_integer() && footprints_.contains(value); });
  }
  static std::span<const std::size_t> first_few(const Fields& fields) {
    return std::span(fields).first(std::min(fields.size(), most_of_each));
  }

  const Footprint& footprint_of(std::size_t field) const { return footprints_.at(base_.fields[field]); }

  bool reads_integers() const {
    return std::ranges::any_of(maker_.uses().loads,
                               [](const auto& load) { return load.second.front().kind != InferredUse::Kind::real; });
  }

  // Kernels with vector accesses may need that of their sizes.
  void set(Trial& trial, std::span<const std::size_t> fields, std::uint64_t value) const {
    for (const std::size_t field : fields)
      trial.fields[field] = base_.profile.multiples_of_16 ? isa::round_up(value, 16) : value;
  }

  // The base trial with other data.
  Trial restyled() {
    Trial trial = base_;
    trial.profile.seed = rng_.next();
    trial.profile.style = rng_.next();
    trial.profile.special_odds = 0;
    return trial;
  }

  void add(Trial trial, std::string circumstance, std::optional<Promise> breaks = {}) {
    const bool is_new = trial != base_ && std::ranges::count(trials_, trial, &EdgeTrial::trial) == 0;
    if (is_new) trials_.push_back({std::move(trial), std::move(circumstance), breaks});
  }

  void add_extreme_values(DataProfile::Edges edges) {
    const bool floats = edges == DataProfile::Edges::floats;
    if (floats && pair_.criteria.tolerances.any()) return add_floats_for_a_tolerance();
    const Fields scalars = fields_where([&](const Slot& each, std::uint64_t value) {
      if (floats) return each.use().kind == InferredUse::Kind::real;
      return each.is_integer() ? !each.is_extent()
                               : each.use().kind == InferredUse::Kind::opaque && !footprints_.contains(value);
    });
    for (std::uint32_t number = 0; number < (scalars.empty() ? 6 : 24); ++number) {
      Trial trial = restyled();
      trial.profile.edges = edges;
      trial.profile.edge_odds = std::array{1, 1, 16}[number % 3];
      trial.profile.repeats = !floats && number % 6 == 4;
      for (const std::size_t field : scalars) {
        if (number < 3 || (scalars.size() > 1 && rng_.one_in(3))) continue;
        trial.fields[field] =
            (floats ? boundary_float : extreme_integer)(slot(field).use().type, maker_.constants(), rng_);
      }
      add(std::move(trial), floats ? "floats at the boundaries of rounding" : "extreme integers");
    }
  }

  void add_floats_for_a_tolerance() {
    for (std::uint32_t number = 0; number < 12; ++number) {
      Trial trial = restyled();
      trial.profile.scale = DataProfile::Scale::large;
      add(std::move(trial), "large floats, for which only a gross error counts");
    }
    for (std::uint32_t number = 0; number < 8; ++number) {
      Trial trial = restyled();
      trial.profile.scaled_with_specials = true;
      add(std::move(trial), "infinities or NaNs");
    }
  }

  void add_large_blocks() {
    if (shapes_.has_fixed_block()) return;
    const Dim3 line = shapes_.largest_block(1);
    std::vector blocks{line, line, line, line, Dim3{line.x - line.x / 32}, Dim3{line.x / 2 + 1}, Dim3{line.x / 4 * 3}};
    if (maker_.uses().thread_axes[1])
      blocks.insert(blocks.begin(), {shapes_.largest_block(32), shapes_.largest_block(32), shapes_.largest_block(4)});
    for (std::size_t number = 0; number < 2 * blocks.size(); ++number) {
      Trial trial = restyled();
      trial.block = blocks[number / 2];
      if (trial.block.count() == 0) continue;
      trial.grid = shapes_.grid_near({std::min(base_.grid.x, 2U), std::min(base_.grid.y, 2U)});
      const std::uint64_t width = std::uint64_t{trial.block.x} * trial.grid.x;
      for (const std::size_t field : bounds()) {
        if (number % 2 == 0 || rng_.one_in(2)) set(trial, {&field, 1}, number % 4 == 3 ? 2 * width + 1 : width);
      }
      trial.profile.repeats = number % 4 == 2;
      const std::uint64_t threads = trial.block.count();
      add(std::move(trial), fmt::format("a block of {} threads", threads));
    }
  }

  // State in a buffer or in one of the original's variables is compared after each trial.
  void add_second_launches() {
    if (!has_own_state(pair_.rewrite.module, pair_.original.module)) return;
    constexpr std::uint64_t elsewhere = 1 << 22;
    for (std::uint32_t number = 0; number < 4; ++number) {
      Trial trial = base_;
      trial.second_fields = number < 2 ? base_.fields : maker_.make(std::array{number}).fields;
      for (const std::size_t field : extents())
        trial.second_fields[field] = base_.fields[field] - (number == 3 && base_.fields[field] > 1 ? 1 : 0);
      for (const std::size_t field : pointers())
        trial.second_fields[field] = base_.fields[field] + (number % 3 == 0 ? 0 : elsewhere);
      add(std::move(trial), "a second launch");
    }
  }

  // The base trial with these sizes, its other sizes small, and a grid that covers them along the first `axes` axes.
  Trial sized(std::span<const std::size_t> fields, std::uint64_t size, std::uint32_t axes) {
    Trial trial = restyled();
    for (const std::size_t field : bounds()) set(trial, {&field, 1}, std::min<std::uint64_t>(base_.fields[field], 3));
    set(trial, fields, size);
    trial.grid = shapes_.grid_near(
        {axes >= 1 ? blocks_for(size, trial.block.x) : 1, axes == 2 ? blocks_for(size, trial.block.y) : 1});
    return trial;
  }

  std::vector<std::uint64_t> thresholds() const {
    std::vector<std::uint64_t> all = maker_.thresholds();
    std::erase_if(all, [](std::uint64_t constant) { return constant < 4 || constant > 1 << 20; });
    all.resize(std::min(all.size(), most_of_each));
    return all;
  }

  void add_large_sizes() {
    const std::string circumstance = "a large launch";
    const Fields sizes = bounds();
    const Fields strides = extents();
    const Fields integers = fields_where([](const Slot& each, std::uint64_t) { return each.is_integer(); });
    const bool has_columns = maker_.uses().block_axes[0];
    const bool has_rows = maker_.uses().block_axes[1];
    const auto add_grid = [&](Dim3 grid, Dim3 block) {
      Trial trial = restyled();
      trial.grid = shapes_.grid_near(grid);
      if (!shapes_.has_fixed_block()) trial.block = block;
      if (sizes.size() == 1) set(trial, sizes, std::uint64_t{trial.grid.x} * trial.block.x);
      add(std::move(trial), fmt::format("a grid of {} blocks", shapes_.grid_near(grid).count()));
    };
    for (const std::size_t& field : first_few(sizes)) {
      if (has_columns) add(sized({&field, 1}, long_size, 1), circumstance);
      // One warp's loop has the most iterations.
      Trial looping = sized({&field, 1}, long_size, 0);
      if (!shapes_.has_fixed_block()) looping.block = {std::min(base_.block.x, 4U)};
      add(looping, circumstance);
      looping.profile.repeats = true;
      if (reads_integers() || pair_.criteria.tolerances.any()) add(std::move(looping), "a long run of like values");
    }
    add_grid({blocks_for(long_size, base_.block.x) + 8}, base_.block);
    for (const std::uint64_t threshold : thresholds()) {
      for (const std::uint64_t size : {threshold, threshold + 1}) {
        if (threshold < long_size) add_grid({static_cast<std::uint32_t>(size)}, base_.block);
        // Ordinary trials have the small ones.
        if (threshold <= 16) continue;
        if (!sizes.empty())
          add(sized(sizes, size, has_columns && threshold > 4096 ? 1 : 0), fmt::format("a size of {}", size));
        for (const std::size_t& field : first_few(integers)) {
          Trial trial = restyled();
          set(trial, {&field, 1}, size);
          add(std::move(trial), fmt::format("a size of {}", size));
        }
      }
    }
    if (sizes.size() > 1) add(sized(sizes, 300, has_rows ? 2 : 1), circumstance);
    for (const std::size_t& field : first_few(strides)) add(sized({&field, 1}, long_size, 0), circumstance);
    if (has_rows) {
      add_grid({1, 300}, base_.block);
      for (const std::size_t& field : first_few(sizes)) {
        Trial trial = sized({&field, 1}, long_size, 0);
        trial.grid = shapes_.grid_near({1, blocks_for(long_size, trial.block.y)});
        add(std::move(trial), circumstance);
      }
    }
    Trial indexed = restyled();
    indexed.profile.index_base = isa::round_up(long_size, 16);
    if (maker_.dependences().most == DataDependence::address) add(std::move(indexed), "indices past 2^16");
    // More blocks than a GPU holds at once.
    add_grid({4500}, {std::min(base_.block.x, 32U)});
    add_end_of_grid(25, std::nullopt);
  }

  // Only the last few blocks run. That says nothing if the sides share out their work differently, which the same
  // blocks of a smaller grid show.
  void add_end_of_grid(std::uint32_t log_of_threads, std::optional<Promise> breaks) {
    if (!maker_.uses().block_axes[0] || !maker_.addresses().is_wide()) return;
    const Trial data = restyled();
    const auto ending_at = [&](std::uint32_t log) {
      Trial trial = data;
      trial.last_clusters = 3;
      const std::uint64_t blocks = (std::uint64_t{1} << log) / std::bit_floor(trial.block.x) + 2;
      trial.grid = shapes_.grid_near({static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, ~0U))});
      // Of several sizes, the first is most often that of the grid.
      const Fields sizes = bounds();
      set(trial, std::span(sizes).first(sizes.empty() ? 0 : 1), std::uint64_t{trial.grid.x} * trial.block.x);
      return trial;
    };
    Trial far = ending_at(log_of_threads);
    Trial control = ending_at(20);
    if (far.grid == control.grid) return;
    trials_.push_back({std::move(far), fmt::format("the last blocks of a grid of 2^{} threads", log_of_threads), breaks,
                       std::move(control)});
  }

  void add_far_offsets() {
    if (!maker_.addresses().is_wide()) return;
    // Without this, a product of powers of two could reach another pointer exactly.
    constexpr std::uint64_t uneven = 16 * 12'345;
    const Fields fields = extents();
    const auto far_trial = [&](std::uint32_t blocks) {
      Trial trial = restyled();
      trial.grid = shapes_.grid_near({blocks, blocks});
      return trial;
    };
    // A stride reaches 2^31 in the third block or the fifth, and 2^32 likewise. An int must not overflow in the
    // original.
    for (const auto& [log, blocks] : {std::pair{30U, 3U}, {32, 2}, {30, 5}, {31, 1}, {29, 3}, {31, 3}}) {
      for (const std::size_t field : first_few(fields)) {
        if (log >= isa::bits_of(slot(field).use().type)) continue;
        Trial trial = far_trial(blocks);
        trial.fields[field] =
            (std::uint64_t{1} << log) + (slot(field).use().kind == InferredUse::Kind::index ? uneven : 16);
        add(std::move(trial), fmt::format("a size or an offset past 2^{}", log), Promise::small);
      }
    }
    for (const std::uint64_t value : {~0U >> 1, 1U << 31}) {
      for (const std::size_t field : first_few(fields)) {
        Trial trial = restyled();
        trial.fields[field] = value;
        if (slot(field).use().size() >= 4)
          add(std::move(trial), fmt::format("a size or an offset of {}", value), Promise::small);
      }
    }
    for (const std::uint64_t factor : {50'000, 70'000}) {
      Trial trial = far_trial(3);
      set(trial, fields, factor);
      if (fields.size() > 1) add(std::move(trial), "a product of sizes past 2^31", Promise::small);
    }
    for (const std::uint32_t log : {24, 27, 30, 32}) {
      Trial trial = restyled();
      trial.profile.index_base = (std::uint64_t{1} << log) + uneven;
      if (maker_.dependences().most == DataDependence::address)
        add(std::move(trial), fmt::format("indices past 2^{}", log), Promise::small);
    }
    for (const std::uint32_t log : {30, 31, 32}) add_end_of_grid(log, Promise::small);
  }

  // A non-coherent load says that the source has __restrict__, so that pointer aliases no other.
  void add_aliases() {
    const Fields fields = fields_where([&](const Slot& each, std::uint64_t value) {
      return !each.is_integer() && footprints_.contains(value) && !footprints_.at(value).is_read_non_coherently;
    });
    for (const std::int64_t elements : {0, 1, -1}) {
      const std::size_t before = trials_.size();
      for (const std::size_t output : fields) {
        for (const std::size_t other : fields) {
          const Footprint& ours = footprint_of(output);
          const Footprint& theirs = footprint_of(other);
          // The buffer keeps the output's name, and so its tolerance.
          const bool is_pair =
              ours.writes != 0 && (theirs.writes == 0 || (other < output && pair_.criteria.tolerances.named.empty()));
          if (!is_pair || trials_.size() - before >= 2 * most_of_each) continue;
          Trial trial = base_;
          trial.fields[other] =
              base_.fields[output] +
              elements * (pair_.criteria.assumes(Promise::aligned) ? 256 : std::max(ours.widest, theirs.widest));
          add(std::move(trial),
              fmt::format("{} {} {}", slot(other).name, elements == 0 ? "equal to" : "overlapping", slot(output).name),
              Promise::no_alias);
        }
      }
    }
  }

  // The original's widest access may be on a path that tests the alignment, so its narrowest is tried too.
  void add_skews() {
    const Fields fields = pointers();
    for (const auto width : {&Footprint::widest, &Footprint::narrowest}) {
      const auto skew = [&](Trial& trial, std::size_t field) {
        const auto& pointee = slot(field).input->variable->pointee;
        trial.fields[field] +=
            std::max<std::uint64_t>(footprint_of(field).*width, pointee ? pointee->alignment.value_or(1) : 1);
      };
      for (const std::size_t field : first_few(fields)) {
        Trial trial = base_;
        skew(trial, field);
        const std::uint64_t bytes = trial.fields[field] - base_.fields[field];
        add(std::move(trial), fmt::format("{} aligned to {}", slot(field).name, bytes), Promise::aligned);
      }
      Trial trial = base_;
      for (const std::size_t field : fields) skew(trial, field);
      add(std::move(trial), "each pointer barely aligned", Promise::aligned);
    }
  }

  const ModulePair& pair_;
  const TrialMaker& maker_;
  const Shapes& shapes_;
  Trial base_;
  const Footprints& footprints_;
  Rng rng_;
  std::vector<EdgeTrial> trials_;
};

}  // namespace

std::vector<EdgeTrial> edge_trials(Edge edge, const ModulePair& pair, const TrialMaker& maker, const Trial& base,
                                   const Footprints& footprints) {
  return EdgeMaker(pair, maker, base, footprints).make(edge);
}

}  // namespace ptxemu::verify
