// The calls behind `from_meta`. tensor_meta.py has checked the type of each argument.
#pragma once

#include "python_function.h"

namespace opmint::python {

template <class Type>
auto unless_none(PyObject* object) {
  return object == Py_None ? std::nullopt : std::make_optional(Type::read(object));
}

inline std::vector<int64_t> int_list(PyObject* object) {
  std::vector<int64_t> items;
  Ints::each(object, [&](PyObject* item) { items.push_back(Int::read(item)); });
  return items;
}

// From a record's fields, and those of its data if it has any, to what makes the tensor.
template <class Meta>
PyObject* from_meta(PyObject*, PyObject* args) {
  return guarded([&] {
    Py_ssize_t place = 0;
    const auto next = [&] { return PyTuple_GetItem(args, place++); };
    const auto next_list = [&] {
      PyObject* const object = next();
      return object == Py_None ? std::nullopt : std::make_optional(int_list(object));
    };
    const Meta meta(
        typename Meta::Record{
            Int::read(next()), int_list(next()), next_list(), next_list(), unless_none<Int>(next()),
            Int::read(next()), Int::read(next()), std::string(Str::read(next())),
            unless_none<Int>(next()), Bool::read(next())});
    long long offset = meta.storage_offset();
    if (PyTuple_Size(args) > place) {
      offset = meta.offset_in(
          typename Meta::Data{
              std::string(Str::read(next())), unless_none<Int>(next()), Int::read(next()),
              Int::read(next()), Int::read(next()), Int::read(next())});
    }
    const Owned strides = own(PyList_New(0));
    for (const int64_t stride : meta.strides()) {
      holds(PyList_Append(strides.get(), own(PyLong_FromLongLong(stride)).get()));
    }
    const long long bytes = meta.nbytes();
    const int index = meta.device_index();
    return own(Py_BuildValue("siOLL", meta.dtype_name(), index, strides.get(), offset, bytes));
  });
}

} // namespace opmint::python
