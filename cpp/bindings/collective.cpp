// The engine's collectives, carried by a `Transport` (see ranks.py), so that the core links no
// network.
//
// Every operation opens with the same one: an allgather of fixed-size envelopes. A rank that has
// failed can therefore answer whichever operation the others are in, and none is left waiting.
// Short messages, which most are, travel inside the envelope.
#include "comm/collective.h"

#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "base/random.h"
#include "common.h"

namespace bocage {
namespace {

enum class Operation : u64 { allreduce, reduce_scatter, allgather, finish, fail };

constexpr size_t kLargeBytes = 1 << 20;

struct Envelope {
  Operation operation;
  u64 length;  // of the message, in bytes
  std::array<std::byte, 240> message;

  bool holds_message() const { return length <= message.size(); }
};

/// What one rank has sent, counted as the usual algorithms send it: recursive doubling for
/// gathering, and recursive halving for reducing.
struct Traffic {
  size_t operations = 0;
  size_t histogram_bytes = 0;  // passed to reduce-scatter, of which the rank's own share stays
  size_t histogram_bytes_sent = 0;
  size_t other_bytes_sent = 0;
};

struct RankFailed : std::runtime_error {
  RankFailed() : std::runtime_error("Another rank failed.") {}
};

/// An array over the engine's own memory. Giving it a base stops numpy from copying.
template <class T>
py::array view(std::span<T> values) {
  return py::array_t<std::remove_const_t<T>>(py::ssize_t(values.size()), values.data(), py::none());
}

template <class T>
py::array byte_view(std::span<T> values) {
  return view(std::span(reinterpret_cast<const u8*>(values.data()), values.size_bytes()));
}

class TransportCollective final : public Collective {
 public:
  explicit TransportCollective(const py::object& transport)
      : transport_(transport),
        rank_(transport.attr("rank").cast<size_t>()),
        envelopes_(transport.attr("size").cast<size_t>()),
        envelope_bytes_(byte_view(std::span(envelopes_))),
        envelope_sizes_(py::cast(std::vector(envelopes_.size(), sizeof(Envelope)))) {}

  size_t rank() const override { return rank_; }

  size_t size() const override { return envelopes_.size(); }

  std::span<const RowRun> row_runs() const override { return runs_; }

  void set_row_runs(const std::vector<std::pair<size_t, size_t>>& runs) {
    runs_.clear();
    for (const auto& [first_row, rows] : runs) runs_.push_back({first_row, rows});
  }

  void allreduce(std::span<i64> values, Reduction reduction) override {
    const GilHeld gil;
    open(Operation::allreduce, std::as_bytes(values));
    if (!envelopes_[rank_].holds_message()) {
      carry("allreduce", view(values), reduction == Reduction::sum ? "sum" : "max");
      return count(traffic.other_bytes_sent, 2 * values.size_bytes() * (size() - 1) / size());
    }
    for (size_t rank = 0; rank < size(); ++rank) {
      if (rank == rank_) continue;
      const Column theirs{envelopes_[rank].message.data(), sizeof(i64)};
      for (size_t i = 0; i < values.size(); ++i) {
        const i64 value = theirs.stored<i64>(i);
        values[i] = reduction == Reduction::sum ? values[i] + value : std::max(values[i], value);
      }
    }
  }

  void reduce_scatter(std::span<const i64> values, std::span<const size_t> counts,
                      std::span<i64> own_sums) override {
    const GilHeld gil;
    open(Operation::reduce_scatter, std::as_bytes(values));
    carry("reduce_scatter", view(values), std::vector(counts.begin(), counts.end()),
          view(own_sums));
    traffic.histogram_bytes += values.size_bytes();
    count(traffic.histogram_bytes_sent, values.size_bytes() - own_sums.size_bytes());
  }

  std::vector<Bytes> allgather(std::span<const std::byte> message) override {
    const GilHeld gil;
    std::vector<Bytes> messages;
    const py::array_t<u8> joined = allgather_joined(message);
    const auto* next = reinterpret_cast<const std::byte*>(joined.data());
    for (const size_t length : lengths_) {
      messages.emplace_back(next, next + length);
      next += length;
    }
    return messages;
  }

  /// Views of one array, since a forest is too large to copy lightly.
  py::list allgather_views(const py::bytes& bytes) {
    const py::array joined = allgather_joined(std::as_bytes(std::span(std::string_view(bytes))));
    py::list messages;
    py::ssize_t start = 0;
    for (const py::ssize_t length : lengths_) {
      messages.append(joined[py::slice(start, start + length, 1)]);
      start += length;
    }
    return messages;
  }

  /// Every rank's last call in a fit. Returns whether any rank failed, in which case they are now
  /// in step again, to tell each other why.
  bool close(bool failed) {
    if (is_cut_off) return false;
    if (!is_broken_) post(failed ? Operation::fail : Operation::finish, {});
    return std::exchange(is_broken_, false);
  }

  /// The transport raised in the middle of an operation, so nothing more can be sent.
  bool is_cut_off = false;
  Traffic traffic;

 private:
  /// The messages end to end. Sets `lengths_`.
  py::array_t<u8> allgather_joined(std::span<const std::byte> message) {
    open(Operation::allgather, message);
    lengths_.clear();
    for (const Envelope& each : envelopes_) lengths_.push_back(each.length);
    const size_t total = std::reduce(lengths_.begin(), lengths_.end());
    py::array_t<u8> joined(static_cast<py::ssize_t>(total));
    auto* next = reinterpret_cast<std::byte*>(joined.mutable_data());
    if (std::ranges::all_of(envelopes_, &Envelope::holds_message)) {
      for (const Envelope& each : envelopes_) {
        next = std::copy_n(each.message.begin(), each.length, next);
      }
      return joined;
    }
    std::ranges::copy(message, next + std::reduce(lengths_.begin(), lengths_.begin() + rank_));
    // A rank that had no memory for the messages must get its chance to say so.
    if (total > kLargeBytes) open(Operation::allgather, {});
    carry("allgather", joined, lengths_);
    count(traffic.other_bytes_sent, message.size() * (size() - 1));
    return joined;
  }

  template <class... Arguments>
  void carry(const char* operation, const Arguments&... arguments) {
    if (std::exchange(is_cut_off, true)) throw RankFailed();
    transport_.attr(operation)(arguments...);
    is_cut_off = false;
  }

  void open(Operation operation, std::span<const std::byte> message) {
    if (!is_broken_) post(operation, message);
    if (is_broken_) throw RankFailed();
  }

  /// All ranks see the same envelopes, so they all break off at the same point.
  void post(Operation operation, std::span<const std::byte> message) {
    Envelope& own = envelopes_[rank_];
    own.operation = operation;
    own.length = message.size();
    if (own.holds_message()) std::ranges::copy(message, own.message.begin());
    carry("allgather", envelope_bytes_, envelope_sizes_);
    count(traffic.other_bytes_sent, sizeof(Envelope) * (size() - 1));
    is_broken_ = std::any_of(envelopes_.begin(), envelopes_.end(), [&](const Envelope& each) {
      return each.operation == Operation::fail || each.operation != operation ||
             (operation != Operation::allgather && each.length != own.length);
    });
  }

  void count(size_t& total, size_t bytes) {
    ++traffic.operations;
    total += bytes;
  }

  py::object transport_;
  size_t rank_;
  std::vector<Envelope> envelopes_;
  py::object envelope_bytes_, envelope_sizes_;
  std::vector<size_t> lengths_;
  std::vector<RowRun> runs_;
  bool is_broken_ = false;
};

/// 0 for a cell that is 0, so that a sparse table and its dense copy agree.
u64 cell_hash(size_t feature, double value) {
  if (value == 0) return 0;
  return scramble(std::bit_cast<u64>(value == value ? value : kMissing) + feature * kGoldenRatio);
}

Array<u64> row_hashes(const PyTable& table, int threads) {
  constexpr size_t kBlockRows = 256;
  Array<u64> result(py::ssize_t(table.rows));
  u64* hashes = result.mutable_data();
  const auto hash_block = [&](Range rows, size_t) {
    std::fill_n(hashes + rows.begin, rows.size(), 0);
    double values[kBlockRows];
    for (size_t feature = 0; feature < table.columns.size(); ++feature) {
      table.columns[feature].read(rows, values);
      for (size_t i = 0; i < rows.size(); ++i)
        hashes[rows.begin + i] += cell_hash(feature, values[i]);
    }
    for (size_t row = rows.begin; table.is_sparse() && row < rows.end; ++row) {
      const Range entries = table.sparse.entries(row);
      for (size_t at = entries.begin; at < entries.end; ++at) {
        hashes[row] += cell_hash(size_t(table.sparse.features[at]), table.sparse.values[at]);
      }
    }
  };
  run_engine(threads, [&] { parallel_blocks(table.rows, kBlockRows, hash_block); });
  return result;
}

}  // namespace

void bind_collective(py::module_& module) {
  py::class_<Collective>(module, "Collective");
  py::register_exception<RankFailed>(module, "RankFailed", PyExc_RuntimeError);

  py::class_<Traffic>(module, "Traffic")
      .def_readonly("operations", &Traffic::operations)
      .def_readonly("histogram_bytes", &Traffic::histogram_bytes)
      .def_readonly("histogram_bytes_sent", &Traffic::histogram_bytes_sent)
      .def_readonly("other_bytes_sent", &Traffic::other_bytes_sent);

  py::class_<TransportCollective, Collective>(module, "TransportCollective")
      .def(py::init<const py::object&>(), "transport"_a)
      .def_readonly("is_cut_off", &TransportCollective::is_cut_off)
      .def_property_readonly("traffic",
                             [](const TransportCollective& self) { return self.traffic; })
      .def("allgather", &TransportCollective::allgather_views, "message"_a)
      .def("set_row_runs", &TransportCollective::set_row_runs, "runs"_a,
           "Each as (first row, rows).")
      .def("close", &TransportCollective::close, "failed"_a);

  module.def("row_hashes", &row_hashes, "table"_a, "threads"_a,
             "A hash of each row's values, by which ranks and checkpoints compare their data.");
}

}  // namespace bocage
