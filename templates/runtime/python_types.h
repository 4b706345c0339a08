// One class for each type of argument: which Python objects it takes, and how it reads them.
#pragma once

#include "python.h"

#include <torch/csrc/Device.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/DynamicTypes.h>
#include <torch/csrc/Layout.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/utils/device_lazy_init.h>

#include <cstring>
#include <string_view>

namespace opmint::python {

// `Traced` is for objects that Python must see the call for: symbolic numbers, and tensors with a
// __torch_function__. Such a call goes through torch.ops, with each argument in its `usual` form.
enum class Match : uint8_t { No, Traced, Yes };

// Thrown by `read`. The caller names the argument.
struct TooLarge {};

inline Match match_if(bool accepted) { return accepted ? Match::Yes : Match::No; }
inline bool is_instance(PyObject* object, PyObject* type) {
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(type));
}

struct AsGiven {
  static Owned usual(PyObject* object) { return share(object); }
};

struct Tensor : AsGiven {
  static constexpr const char* kName = "Tensor";

  static Match match(PyObject* object) {
    PyObject* const type = reinterpret_cast<PyObject*>(Py_TYPE(object));
    if (type == THPVariableClass || !is_instance(object, THPVariableClass)) {
      return match_if(type == THPVariableClass);
    }
    const Owned hook = own(PyObject_GetAttr(type, imports->torch_function));
    return hook.get() == imports->no_torch_function ? Match::Yes : Match::Traced;
  }
  static at::Tensor read(PyObject* object) {
    return reinterpret_cast<TensorObject*>(object)->tensor;
  }
};

struct Bool {
  static constexpr const char* kName = "bool";

  static bool is_numpy(PyObject* object) {
    return std::strncmp(Py_TYPE(object)->tp_name, "numpy.bool", 10) == 0;
  }
  static Match match(PyObject* object) {
    return is_instance(object, imports->sym_bool)
        ? Match::Traced
        : match_if(PyBool_Check(object) || is_numpy(object));
  }
  static bool read(PyObject* object) { return holds(PyObject_IsTrue(object)); }
  static Owned usual(PyObject* object) { return own(PyBool_FromLong(read(object))); }
};

struct Int {
  static constexpr const char* kName = "int";

  static Match match(PyObject* object) {
    if (PyLong_Check(object)) {
      return match_if(!PyBool_Check(object));
    }
    if (is_instance(object, imports->sym_int)) {
      return Match::Traced;
    }
    if (is_instance(object, THPVariableClass)) {
      const at::Tensor tensor = Tensor::read(object);
      return match_if(at::isIntegralType(tensor.scalar_type(), false) && tensor.sym_numel() == 1);
    }
    if (!PyIndex_Check(object) || Bool::is_numpy(object)) {
      return Match::No;
    }
    // Every NumPy array has __index__, which only one with a single integer lets succeed.
    if (PySequence_Check(object) && !Owned(PyNumber_Index(object))) {
      PyErr_Clear();
      return Match::No;
    }
    return Match::Yes;
  }
  static int64_t read(PyObject* object) {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow) {
      throw TooLarge();
    }
    if (value == -1 && PyErr_Occurred()) {
      throw Raised();
    }
    return value;
  }
  static Owned usual(PyObject* object) {
    return is_instance(object, imports->sym_int) ? share(object)
                                                 : own(PyLong_FromLongLong(read(object)));
  }
};

struct Scalar {
  static constexpr const char* kName = "Number";

  static bool is_symbolic(PyObject* object) {
    return is_instance(object, imports->sym_int) || is_instance(object, imports->sym_float) ||
        is_instance(object, imports->sym_bool);
  }
  static Match match(PyObject* object) {
    if (PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object)) {
      return Match::Yes;
    }
    if (is_instance(object, THPVariableClass)) {
      const at::Tensor tensor = Tensor::read(object);
      const bool number = tensor.dim() == 0 && !tensor.requires_grad();
      // The item of a fake tensor is symbolic.
      const bool plain = reinterpret_cast<PyObject*>(Py_TYPE(object)) == THPVariableClass;
      return number && !plain ? Match::Traced : match_if(number);
    }
    return is_symbolic(object)
        ? Match::Traced
        : match_if(Bool::is_numpy(object) || holds(PyObject_IsInstance(object, imports->complex)));
  }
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
      return read(usual(object).get());
    }
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) {
      return value;
    }
    const uint64_t large = PyLong_AsUnsignedLongLong(object);
    if (PyErr_Occurred()) {
      PyErr_Clear();
      throw TooLarge();
    }
    return large;
  }
  static Owned usual(PyObject* object) {
    if (PyBool_Check(object) || is_symbolic(object)) {
      return share(object);
    }
    if (is_instance(object, THPVariableClass)) {
      return own(PyObject_CallMethod(object, "item", nullptr));
    }
    if (Bool::is_numpy(object)) {
      return Bool::usual(object);
    }
    PyTypeObject* const type = PyIndex_Check(object)        ? &PyLong_Type
        : holds(PyObject_IsInstance(object, imports->real)) ? &PyFloat_Type
                                                            : &PyComplex_Type;
    return own(PyObject_CallOneArg(reinterpret_cast<PyObject*>(type), object));
  }
};

struct Float {
  static constexpr const char* kName = "float";

  static Match match(PyObject* object) {
    return PyComplex_Check(object) ? Match::No : Scalar::match(object);
  }
  static double read(PyObject* object) {
    const bool plain = PyFloat_Check(object) || PyLong_Check(object);
    const double value = PyFloat_AsDouble(plain ? object : Scalar::usual(object).get());
    if (value == -1 && PyErr_Occurred()) {
      throw Raised();
    }
    return value;
  }
  static Owned usual(PyObject* object) { return Scalar::usual(object); }
};

template <class Item>
struct ListOf {
  static bool is_list(PyObject* object) { return PyTuple_Check(object) || PyList_Check(object); }

  // A lone item, as in ones(3), stands for a list of it.
  template <class Visit>
  static void each(PyObject* list, Visit visit) {
    if (!is_list(list)) {
      return visit(list);
    }
    // Reading an item can run Python code that changes the list.
    for (Py_ssize_t place = 0; place < PySequence_Fast_GET_SIZE(list); ++place) {
      visit(share(PySequence_Fast_GET_ITEM(list, place)).get());
    }
  }

  static Match match(PyObject* object) {
    Match worst = match_if(is_list(object));
    if (worst != Match::No) {
      each(object, [&](PyObject* item) { worst = std::min(worst, Item::match(item)); });
    }
    return worst;
  }
  static auto read(PyObject* object) {
    c10::SmallVector<decltype(Item::read(object)), 8> items;
    each(object, [&](PyObject* item) { items.push_back(Item::read(item)); });
    return items;
  }
  static Owned usual(PyObject* object) {
    Owned items = own(PyList_New(0));
    each(object, [&](PyObject* item) {
      holds(PyList_Append(items.get(), Item::usual(item).get()));
    });
    return items;
  }
};

struct Ints : ListOf<Int> {
  static constexpr const char* kName = "tuple of ints";
};

struct Floats : ListOf<Float> {
  static constexpr const char* kName = "tuple of floats";
};

struct Str : AsGiven {
  static constexpr const char* kName = "str";

  static Match match(PyObject* object) { return match_if(PyUnicode_Check(object)); }
  static std::string_view read(PyObject* object) {
    Py_ssize_t size = 0;
    const char* data = PyUnicode_AsUTF8AndSize(object, &size);
    if (!data) {
      throw Raised();
    }
    return {data, static_cast<size_t>(size)};
  }
};

struct Dtype {
  static constexpr const char* kName = "torch.dtype";

  static Match match(PyObject* object) {
    return match_if(THPDtype_Check(object) || THPPythonScalarType_Check(object));
  }
  static at::ScalarType read(PyObject* object) {
    if (THPDtype_Check(object)) {
      return reinterpret_cast<THPDtype*>(object)->scalar_type;
    }
    const PyTypeObject* type = reinterpret_cast<PyTypeObject*>(object);
    return type == &PyFloat_Type ? at::kDouble
        : type == &PyLong_Type   ? at::kLong
        : type == &PyBool_Type   ? at::kBool
                                 : at::kComplexDouble;
  }
  static Owned usual(PyObject* object) {
    return share(reinterpret_cast<PyObject*>(torch::getTHPDtype(read(object))));
  }
};

struct Layout : AsGiven {
  static constexpr const char* kName = "torch.layout";

  static Match match(PyObject* object) { return match_if(THPLayout_Check(object)); }
  static at::Layout read(PyObject* object) { return reinterpret_cast<THPLayout*>(object)->layout; }
};

struct MemoryFormat : AsGiven {
  static constexpr const char* kName = "torch.memory_format";

  static Match match(PyObject* object) { return match_if(THPMemoryFormat_Check(object)); }
  static at::MemoryFormat read(PyObject* object) {
    return reinterpret_cast<THPMemoryFormat*>(object)->memory_format;
  }
};

struct Device {
  static constexpr const char* kName = "torch.device, str or int";

  static Match match(PyObject* object) {
    return match_if(
        THPDevice_Check(object) || PyUnicode_Check(object) || Int::match(object) == Match::Yes);
  }
  static at::Device read(PyObject* object) {
    at::Device device = THPDevice_Check(object) ? reinterpret_cast<THPDevice*>(object)->device
        : PyUnicode_Check(object)               ? at::Device(std::string(Str::read(object)))
                                                : read(of_index(object).get());
    torch::utils::maybe_initialize_device(device);
    return device;
  }
  static Owned usual(PyObject* object) { return own(THPDevice_New(read(object))); }

  static Owned of_index(PyObject* index) {
    return own(
        PyObject_CallOneArg(reinterpret_cast<PyObject*>(&THPDeviceType), Int::usual(index).get()));
  }
};

struct Generator : AsGiven {
  static constexpr const char* kName = "torch.Generator";

  static Match match(PyObject* object) { return match_if(is_instance(object, THPGeneratorClass)); }
  static at::Generator read(PyObject* object) { return THPGenerator_Unwrap(object); }
};

} // namespace opmint::python
