// Python's objects as the values of torch's C++ API.
#pragma once

#include "python_arguments.h"

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <torch/csrc/Device.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/Layout.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/utils/device_lazy_init.h>

// torch's headers for these include pybind11 and autograd, which triple the time to compile.
TORCH_API PyObject* THPVariable_Wrap(const at::TensorBase& tensor);
TORCH_API at::Generator THPGenerator_Unwrap(PyObject* generator);
namespace torch {
TORCH_API void translate_exception_to_python(const std::exception_ptr& error);
namespace tensors {
TORCH_API at::Device get_default_device();
} // namespace tensors
} // namespace torch

namespace opmint::python {

template <>
struct Reader<Tensor> {
  // How THPVariable begins, since torch 2.10.
  struct Object {
    PyObject_HEAD at::Tensor tensor;
  };
  static at::Tensor read(PyObject* object) { return reinterpret_cast<Object*>(object)->tensor; }
};

inline Owned wrapped(const at::Tensor& tensor) { return own(THPVariable_Wrap(tensor)); }

template <>
struct Reader<Scalar> {
  static at::Scalar read(PyObject* object) {
    if (PyFloat_Check(object)) {
      return PyFloat_AS_DOUBLE(object);
    }
    if (PyBool_Check(object)) {
      return object == Py_True;
    }
    if (PyComplex_Check(object)) {
      return c10::complex<double>(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    }
    if (!PyLong_Check(object)) {
      return read(Scalar::usual(object).get());
    }
    const uint64_t large = Scalar::unsigned_beyond(object);
    return large ? at::Scalar(large) : at::Scalar(Int::read(object));
  }
};

template <class List>
struct Reader<List, std::void_t<typename List::Each>> {
  static auto read(PyObject* object) {
    c10::SmallVector<decltype(List::Each::read(object)), 8> items;
    List::each(object, [&](PyObject* item) { items.push_back(List::Each::read(item)); });
    return items;
  }
};

// An optional list that was read, as the C++ API takes it.
template <class T, unsigned N>
std::optional<at::ArrayRef<T>> view(const std::optional<c10::SmallVector<T, N>>& items) {
  return items ? std::make_optional(at::ArrayRef<T>(*items)) : std::nullopt;
}

template <>
struct Reader<Dtype> {
  static at::ScalarType read(PyObject* object) {
    return reinterpret_cast<THPDtype*>(Dtype::usual(object).get())->scalar_type;
  }
};

template <>
struct Reader<Layout> {
  static at::Layout read(PyObject* object) { return reinterpret_cast<THPLayout*>(object)->layout; }
};

template <>
struct Reader<MemoryFormat> {
  static at::MemoryFormat read(PyObject* object) {
    return reinterpret_cast<THPMemoryFormat*>(object)->memory_format;
  }
};

template <>
struct Reader<Device> {
  static at::Device read(PyObject* object) {
    at::Device device = PyUnicode_Check(object)
        ? at::Device(std::string(Str::read(object)))
        : reinterpret_cast<THPDevice*>(Device::usual(object).get())->device;
    torch::utils::maybe_initialize_device(device);
    return device;
  }
};

template <>
struct Reader<Generator> {
  static at::Generator read(PyObject* object) { return THPGenerator_Unwrap(object); }
};

} // namespace opmint::python
