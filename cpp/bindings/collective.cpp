// The engine's collectives, carried by an mpi4py communicator, so that the core never links MPI.
//
// Every operation opens with the same one: an allgather of fixed-size envelopes. A rank that has
// failed can therefore answer whichever operation the others are in, and none is left waiting.
// Short messages, which most are, travel inside the envelope.
#include "comm/collective.h"

#include <array>
#include <bit>
#include <numeric>

#include "base/random.h"
#include "common.h"

namespace bocage {
namespace {

enum class Operation : u64 { allreduce, reduce_scatter, allgather, finish, fail };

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

class MpiCollective final : public Collective {
 public:
  explicit MpiCollective(const py::object& comm)
      : comm_(comm),
        mpi_(py::module_::import("mpi4py.MPI")),
        rank_(comm.attr("Get_rank")().cast<size_t>()),
        envelopes_(comm.attr("Get_size")().cast<size_t>()),
        allgather_(comm.attr("Allgather")),
        own_buffer_(byte_view(std::span(&own_, 1))),
        all_buffer_(byte_view(std::span(envelopes_))) {}

  size_t rank() const override { return rank_; }

  size_t size() const override { return envelopes_.size(); }

  std::span<const RowRun> row_runs() const override { return runs_; }

  void set_row_runs(const std::vector<std::pair<size_t, size_t>>& runs) {
    runs_.clear();
    for (const auto& [first_row, rows] : runs) runs_.push_back({first_row, rows});
  }

  void allreduce(std::span<i64> values, Reduction reduction) override {
    const py::gil_scoped_acquire gil;
    open(Operation::allreduce, std::as_bytes(values));
    if (!own_.holds_message()) {
      const char* name = reduction == Reduction::sum ? "SUM" : "MAX";
      comm_.attr("Allreduce")(mpi_.attr("IN_PLACE"), view(values), mpi_.attr(name));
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
    const py::gil_scoped_acquire gil;
    open(Operation::reduce_scatter, std::as_bytes(values));
    comm_.attr("Reduce_scatter")(view(values), view(own_sums),
                                 std::vector(counts.begin(), counts.end()), mpi_.attr("SUM"));
    traffic.histogram_bytes += values.size_bytes();
    count(traffic.histogram_bytes_sent, values.size_bytes() - own_sums.size_bytes());
  }

  std::vector<Bytes> allgather(std::span<const std::byte> message) override {
    const py::gil_scoped_acquire gil;
    open(Operation::allgather, message);
    std::vector<size_t> lengths;  // of the messages that have yet to travel
    for (const Envelope& each : envelopes_)
      lengths.push_back(each.holds_message() ? 0 : each.length);
    Bytes rest(std::accumulate(lengths.begin(), lengths.end(), size_t{0}));
    if (!rest.empty()) {
      comm_.attr("Allgatherv")(byte_view(message.first(lengths[rank_])),
                               py::make_tuple(byte_view(std::span(rest)), lengths));
      count(traffic.other_bytes_sent, lengths[rank_] * (size() - 1));
    }
    std::vector<Bytes> messages;
    const std::byte* next = rest.data();
    for (const Envelope& each : envelopes_) {
      const std::byte* start = each.holds_message() ? each.message.data() : next;
      messages.emplace_back(start, start + each.length);
      if (!each.holds_message()) next += each.length;
    }
    return messages;
  }

  /// Every rank's last call. Returns whether any rank failed.
  bool close(bool failed) {
    if (!is_broken_) post(failed ? Operation::fail : Operation::finish, {});
    return is_broken_;
  }

  Traffic traffic;

 private:
  void open(Operation operation, std::span<const std::byte> message) {
    if (!is_broken_) post(operation, message);
    if (is_broken_) throw RankFailed();
  }

  /// All ranks see the same envelopes, so they all break off at the same point.
  void post(Operation operation, std::span<const std::byte> message) {
    own_.operation = operation;
    own_.length = message.size();
    if (own_.holds_message()) std::copy(message.begin(), message.end(), own_.message.begin());
    allgather_(own_buffer_, all_buffer_);
    count(traffic.other_bytes_sent, sizeof(Envelope) * (size() - 1));
    is_broken_ = std::any_of(envelopes_.begin(), envelopes_.end(), [&](const Envelope& each) {
      return each.operation == Operation::fail || each.operation != operation ||
             (operation != Operation::allgather && each.length != own_.length);
    });
  }

  void count(size_t& total, size_t bytes) {
    ++traffic.operations;
    total += bytes;
  }

  py::object comm_, mpi_;
  size_t rank_;
  Envelope own_{};
  std::vector<Envelope> envelopes_;
  py::object allgather_, own_buffer_, all_buffer_;
  std::vector<RowRun> runs_;
  bool is_broken_ = false;
};

py::list allgather_bytes(MpiCollective& ranks, const py::bytes& bytes) {
  const auto message = std::string_view(bytes);
  py::list messages;
  for (const Bytes& each : ranks.allgather(std::as_bytes(std::span(message)))) {
    messages.append(py::bytes(reinterpret_cast<const char*>(each.data()), each.size()));
  }
  return messages;
}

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

  py::class_<MpiCollective, Collective>(module, "MpiCollective")
      .def(py::init<const py::object&>(), "comm"_a)
      .def_property_readonly("traffic", [](const MpiCollective& self) { return self.traffic; })
      .def("allgather", &allgather_bytes, "message"_a)
      .def("set_row_runs", &MpiCollective::set_row_runs, "runs"_a, "Each as (first row, rows).")
      .def("close", &MpiCollective::close, "failed"_a);

  module.def("row_hashes", &row_hashes, "table"_a, "threads"_a,
             "A hash of each row's values, by which ranks and checkpoints compare their data.");
}

}  // namespace bocage
