// What the binding files share. This folder is the only user of pybind11.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/table.h"
#include "gil.h"
#include "objective/targets.h"

namespace bocage {

namespace py = pybind11;
using namespace py::literals;

/// A C-contiguous array, converted on the way in if need be.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), size_t(array.size())};
}

/// A view, with the Python objects whose memory it points into.
template <class View>
struct Owning : View {
  std::vector<py::object> owners;
};

using PyTable = Owning<Table>;
using PyTargets = Owning<Targets>;

inline void raise_pending_signal() {
  const GilHeld gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

/// Runs engine code on `threads` threads with the GIL released. Ctrl-C interrupts it.
inline void run_engine(int threads, FunctionRef<void()> body) {
  const GilReleased released;
  with_threads(threads, body, raise_pending_signal);
}

void bind_table(py::module_& module);
void bind_model(py::module_& module);
void bind_objective(py::module_& module);
void bind_collective(py::module_& module);
void bind_mpi(py::module_& module);
void bind_encode(py::module_& module);
void bind_derived(py::module_& module);
void bind_config(py::module_& module);
void bind_booster(py::module_& module);
void bind_forest(py::module_& module);
void bind_predict(py::module_& module);

}  // namespace bocage
