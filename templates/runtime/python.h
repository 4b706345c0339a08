// The little of CPython's and torch's Python layers that the binding needs.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "host.h"

// torch's headers for these include pybind11 and autograd, which triple the time to compile.
TORCH_API extern PyObject* THPVariableClass;
TORCH_API extern PyObject* THPGeneratorClass;
TORCH_API PyObject* THPVariable_Wrap(const at::TensorBase& tensor);
TORCH_API at::Generator THPGenerator_Unwrap(PyObject* generator);
namespace torch {
TORCH_API void translate_exception_to_python(const std::exception_ptr& error);
namespace tensors {
TORCH_API at::Device get_default_device();
} // namespace tensors
} // namespace torch

namespace opmint::python {

// How THPVariable begins, since torch 2.10.
struct TensorObject {
  PyObject_HEAD at::Tensor tensor;
};

// Thrown when a Python exception has been set.
struct Raised {};

[[noreturn]] inline void raise(PyObject* type, const std::string& message) {
  PyErr_Format(type, "%s", message.c_str());
  throw Raised();
}

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Owned = std::unique_ptr<PyObject, Release>;

// Takes the new reference that a call returned.
inline Owned own(PyObject* object) {
  if (!object) {
    throw Raised();
  }
  return Owned(object);
}

inline Owned share(PyObject* object) { return Owned(Py_NewRef(object)); }

inline bool holds(int status) {
  if (status < 0) {
    throw Raised();
  }
  return status;
}

inline Owned attribute(PyObject* object, const char* name) {
  return own(PyObject_GetAttrString(object, name));
}

// Kept for the life of the process.
inline PyObject* imported(const char* module, const char* name) {
  return attribute(own(PyImport_ImportModule(module)).get(), name).release();
}

// What the binding uses of other modules. It is looked up when the module loads, since a
// function-local static that imports could deadlock with the GIL.
struct Imports {
  PyObject* sym_int = imported("torch", "SymInt");
  PyObject* sym_float = imported("torch", "SymFloat");
  PyObject* sym_bool = imported("torch", "SymBool");
  PyObject* ops = imported("torch", "ops");
  PyObject* no_torch_function = imported("torch._C", "_disabled_torch_function_impl");
  PyObject* device_context = imported("torch.utils._device", "DeviceContext");
  PyObject* real = imported("numbers", "Real");
  PyObject* complex = imported("numbers", "Complex");
  PyObject* device = own(PyUnicode_InternFromString("device")).release();
  PyObject* out = own(PyUnicode_InternFromString("out")).release();
  PyObject* torch_function = own(PyUnicode_InternFromString("__torch_function__")).release();
};
inline const Imports* imports = nullptr;

// A kernel may also be reached through torch.ops, or from C++, where the GIL is not held.
inline constexpr Host kInterpreter = {
    []() -> void* {
      PyThreadState* const holder = _PyThreadState_UncheckedGet();
      return holder && holder == PyGILState_GetThisThreadState() ? PyEval_SaveThread() : nullptr;
    },
    [](void* paused) { PyEval_RestoreThread(static_cast<PyThreadState*>(paused)); },
};

// Holds torch's warnings until the call ends, since a kernel may run without the GIL.
class Warnings final : c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override { messages_.push_back(warning.msg()); }

  void emit() const {
    for (const std::string& message : messages_) {
      holds(PyErr_WarnEx(PyExc_UserWarning, message.c_str(), 1));
    }
  }

 private:
  std::vector<std::string> messages_;
  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

} // namespace opmint::python
