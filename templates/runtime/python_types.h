// One class for each type of argument: which Python objects it takes, and their usual form in
// Python. Those that need nothing of torch also read a C++ value; python_aten.h reads the others.
#pragma once

#include "python.h"

#include <algorithm>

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

inline bool is_tensor(PyObject* object) { return is_instance(object, imports->tensor_type); }

// For a tensor that stands for a number. The element of a fake one is symbolic.
inline Match match_element(PyObject* tensor, bool accepted) {
  const bool plain = reinterpret_cast<PyObject*>(Py_TYPE(tensor)) == imports->tensor_type;
  return accepted && !plain ? Match::Traced : match_if(accepted);
}

struct AsGiven {
  static Owned usual(PyObject* object) { return share(object); }
};

struct Tensor : AsGiven {
  static constexpr const char* kName = "Tensor";

  static Match match(PyObject* object) {
    PyObject* const type = reinterpret_cast<PyObject*>(Py_TYPE(object));
    if (type == imports->tensor_type || !is_tensor(object)) {
      return match_if(type == imports->tensor_type);
    }
#ifdef Py_LIMITED_API
    return Match::Traced;
#else
    const Owned hook = own(PyObject_GetAttr(type, imports->torch_function));
    return hook.get() == imports->no_torch_function ? Match::Yes : Match::Traced;
#endif
  }
};

struct Bool {
  static constexpr const char* kName = "bool";

  static bool is_numpy(PyObject* object) {
    return type_name(object).compare(0, 10, "numpy.bool") == 0;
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
    if (is_tensor(object)) {
      const Owned dtype = attribute(object, "dtype"), one = own(PyLong_FromLong(1));
      return match_element(
          object,
          !is_true(attribute(dtype.get(), "is_floating_point")) &&
              !is_true(attribute(dtype.get(), "is_complex")) &&
              dtype != attribute(imports->torch, "bool") &&
              holds(
                  PyObject_RichCompareBool(call_method(object, "numel").get(), one.get(), Py_EQ)));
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
    if (is_tensor(object)) {
      return call_method(object, "item");
    }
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
    if (is_tensor(object)) {
      const bool number =
          !is_true(attribute(object, "ndim")) && !is_true(attribute(object, "requires_grad"));
      return match_element(object, number);
    }
    return is_symbolic(object)
        ? Match::Traced
        : match_if(Bool::is_numpy(object) || holds(PyObject_IsInstance(object, imports->complex)));
  }
  // An int that only an unsigned word holds, or else 0.
  static uint64_t unsigned_beyond(PyObject* object) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    const uint64_t large = overflow ? PyLong_AsUnsignedLongLong(object) : 0;
    if (overflow && PyErr_Occurred()) {
      PyErr_Clear();
      throw TooLarge();
    }
    return large;
  }
  static Owned usual(PyObject* object) {
    if (PyFloat_CheckExact(object) || PyBool_Check(object) || is_symbolic(object)) {
      return share(object);
    }
    if (PyLong_CheckExact(object)) {
      unsigned_beyond(object);
      return share(object);
    }
    if (is_tensor(object)) {
      return call_method(object, "item");
    }
    if (Bool::is_numpy(object)) {
      return Bool::usual(object);
    }
    PyTypeObject* const type = PyIndex_Check(object)        ? &PyLong_Type
        : holds(PyObject_IsInstance(object, imports->real)) ? &PyFloat_Type
                                                            : &PyComplex_Type;
    Owned number = call(reinterpret_cast<PyObject*>(type), object);
    return type == &PyLong_Type ? usual(number.get()) : std::move(number);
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
  static Owned usual(PyObject* object) {
    const bool traced = Scalar::match(object) == Match::Traced;
    return traced ? Scalar::usual(object) : own(PyFloat_FromDouble(read(object)));
  }
};

template <class Item>
struct ListOf {
  using Each = Item;

  static bool is_list(PyObject* object) { return PyTuple_Check(object) || PyList_Check(object); }

  // A lone item, as in ones(3), stands for a list of it.
  template <class Visit>
  static void each(PyObject* list, Visit visit) {
    if (!is_list(list)) {
      return visit(list);
    }
    // Reading an item can run Python code that changes the list.
    const bool is_tuple = PyTuple_Check(list);
    for (Py_ssize_t place = 0; place < Py_SIZE(list); ++place) {
      visit(share(is_tuple ? PyTuple_GET_ITEM(list, place) : PyList_GET_ITEM(list, place)).get());
    }
  }

  static Match match(PyObject* object) {
    Match worst = match_if(is_list(object));
    if (worst != Match::No) {
      each(object, [&](PyObject* item) { worst = std::min(worst, Item::match(item)); });
    }
    return worst;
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
  static std::string_view read(PyObject* object) { return text_of(object); }
};

struct Dtype {
  static constexpr const char* kName = "torch.dtype";

  // The name of the dtype that a Python type stands for, or null.
  static const char* name_for(PyObject* object) {
    const PyTypeObject* type = reinterpret_cast<PyTypeObject*>(object);
    return type == &PyFloat_Type  ? "float64"
        : type == &PyLong_Type    ? "int64"
        : type == &PyBool_Type    ? "bool"
        : type == &PyComplex_Type ? "complex128"
                                  : nullptr;
  }
  static Match match(PyObject* object) {
    return match_if(is_instance(object, imports->dtype_type) || name_for(object));
  }
  static Owned usual(PyObject* object) {
    return name_for(object) ? attribute(imports->torch, name_for(object)) : share(object);
  }
};

template <PyObject* Imports::* Type>
struct OfType : AsGiven {
  static Match match(PyObject* object) { return match_if(is_instance(object, imports->*Type)); }
};

struct Layout : OfType<&Imports::layout_type> {
  static constexpr const char* kName = "torch.layout";
};

struct MemoryFormat : OfType<&Imports::memory_format_type> {
  static constexpr const char* kName = "torch.memory_format";
};

struct Generator : OfType<&Imports::generator_type> {
  static constexpr const char* kName = "torch.Generator";
};

struct Device {
  static constexpr const char* kName = "torch.device, str or int";

  static bool is_ready(PyObject* object) { return is_instance(object, imports->device_type); }
  static Match match(PyObject* object) {
    return match_if(
        is_ready(object) || PyUnicode_Check(object) || Int::match(object) == Match::Yes);
  }
  static Owned usual(PyObject* object) {
    if (is_ready(object)) {
      return share(object);
    }
    return call(imports->device_type, PyUnicode_Check(object) ? object : Int::usual(object).get());
  }
};

} // namespace opmint::python
