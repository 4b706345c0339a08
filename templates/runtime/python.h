// The little of CPython that the binding needs. All of it is in the limited API too.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#ifdef Py_LIMITED_API
#define PyTuple_GET_ITEM PyTuple_GetItem
#define PyTuple_GET_SIZE PyTuple_Size
#define PyTuple_SET_ITEM PyTuple_SetItem
#define PyList_GET_ITEM PyList_GetItem
#define PyList_GET_SIZE PyList_Size
#define PyUnicode_CHECK_INTERNED(text) false
#endif

namespace opmint::python {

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

inline Owned call(PyObject* function, PyObject* argument) {
  return own(PyObject_CallFunctionObjArgs(function, argument, nullptr));
}

inline Owned call_method(PyObject* object, const char* name) {
  return own(PyObject_CallMethod(object, name, nullptr));
}

inline bool is_true(const Owned& object) { return holds(PyObject_IsTrue(object.get())); }

inline std::string_view text_of(PyObject* object) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(object, &size);
  if (!data) {
    throw Raised();
  }
  return {data, static_cast<size_t>(size)};
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (text.append(parts), ...);
  return text;
}

inline std::string type_name(PyObject* object) {
#ifdef Py_LIMITED_API
  PyObject* const type = reinterpret_cast<PyObject*>(Py_TYPE(object));
  const std::string home(text_of(attribute(type, "__module__").get()));
  return join(home == "builtins" ? "" : home + ".", text_of(attribute(type, "__name__").get()));
#else
  return Py_TYPE(object)->tp_name;
#endif
}

// Kept for the life of the process.
inline PyObject* imported(const char* module, const char* name) {
  return attribute(own(PyImport_ImportModule(module)).get(), name).release();
}

// What the binding uses of other modules. It is looked up when the module loads, since a
// function-local static that imports could deadlock with the GIL.
struct Imports {
  PyObject* tensor_type = imported("torch", "Tensor");
  PyObject* dtype_type = imported("torch", "dtype");
  PyObject* layout_type = imported("torch", "layout");
  PyObject* memory_format_type = imported("torch", "memory_format");
  PyObject* device_type = imported("torch", "device");
  PyObject* generator_type = imported("torch", "Generator");
  PyObject* torch = own(PyImport_ImportModule("torch")).release();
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

} // namespace opmint::python
