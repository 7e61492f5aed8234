// The `Transport` of ranks.py over an mpi4py communicator.
//
// It is not written in Python, where Ctrl-C could be raised in the middle of an operation and leave
// the other ranks waiting in it.
#include "common.h"

namespace bocage {
namespace {

using Counts = std::vector<py::ssize_t>;

class MpiTransport {
 public:
  MpiTransport(const py::object& comm, py::ssize_t most_bytes)
      : rank(comm.attr("Get_rank")().cast<size_t>()),
        size(comm.attr("Get_size")().cast<size_t>()),
        comm_(comm),
        mpi_(py::module_::import("mpi4py.MPI")),
        in_place_(mpi_.attr("IN_PLACE")),
        most_bytes_(most_bytes) {}

  void allgather(const py::array& values, const Counts& counts) const {
    if (values.nbytes() > most_bytes_) {
      for_each_piece(values, counts, [&](size_t owner, const py::object& piece, const py::slice&) {
        comm_.attr("Bcast")(piece, owner);
      });
    } else if (std::ranges::count(counts, counts[0]) == std::ssize(counts)) {
      comm_.attr("Allgather")(in_place_, values);
    } else {
      comm_.attr("Allgatherv")(in_place_, py::make_tuple(values, counts));
    }
  }

  void allreduce(const py::array& values, const std::string& reduction) const {
    const py::object operation = mpi_.attr(reduction == "sum" ? "SUM" : "MAX");
    for_each_piece(values, {values.size()}, [&](size_t, const py::object& piece, const py::slice&) {
      comm_.attr("Allreduce")(in_place_, piece, operation);
    });
  }

  void reduce_scatter(const py::array& values, const Counts& counts, const py::array& own) const {
    if (values.nbytes() <= most_bytes_) {
      comm_.attr("Reduce_scatter")(values, own, counts);
      return;
    }
    for_each_piece(values, counts, [&](size_t owner, const py::object& piece, const py::slice& at) {
      comm_.attr("Reduce")(piece, owner == rank ? py::object(own[at]) : py::none(),
                           "root"_a = owner);
    });
  }

  const size_t rank, size;

 private:
  /// Calls visit(number of the run, piece, its place in the run) for pieces that MPI can count.
  template <class Visitor>
  void for_each_piece(const py::array& values, const Counts& counts, const Visitor& visit) const {
    const py::ssize_t step = most_bytes_ / values.itemsize();
    py::ssize_t first = 0;
    for (size_t run = 0; run < counts.size(); first += counts[run++]) {
      for (py::ssize_t start = 0; start < counts[run]; start += step) {
        const py::ssize_t stop = std::min(start + step, counts[run]);
        visit(run, values[py::slice(first + start, first + stop, 1)], py::slice(start, stop, 1));
      }
    }
  }

  py::object comm_, mpi_, in_place_;
  py::ssize_t most_bytes_;
};

}  // namespace

void bind_mpi(py::module_& module) {
  py::class_<MpiTransport>(module, "MpiTransport")
      .def(py::init<const py::object&, py::ssize_t>(), "comm"_a, "most_bytes_a_call"_a)
      .def_readonly("rank", &MpiTransport::rank)
      .def_readonly("size", &MpiTransport::size)
      .def("allgather", &MpiTransport::allgather, "values"_a, "counts"_a)
      .def("allreduce", &MpiTransport::allreduce, "values"_a, "reduction"_a)
      .def("reduce_scatter", &MpiTransport::reduce_scatter, "values"_a, "counts"_a, "own"_a);
}

}  // namespace bocage
