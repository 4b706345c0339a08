// Under the stable ABI, a call that has been parsed goes on in Python. See stable_calls.py.
#pragma once

#include "python_arguments.h"

namespace opmint::python {

inline PyObject* entries = nullptr;

inline Owned call_bound(const Function& function, Arguments& arguments) {
  Overload& overload = const_cast<Overload&>(arguments.overload);
  if (!overload.entry) {
    const std::string name = join(function.name, *overload.name ? "." : "", overload.name);
    overload.entry = own(PyMapping_GetItemString(entries, name.c_str())).release();
  }
  const Owned keywords = own(PyDict_New());
  for (int place = 0; place < overload.count; ++place) {
    if (arguments[place]) {
      PyObject* const name = overload.parameters[place].interned;
      holds(PyDict_SetItem(keywords.get(), name, arguments.usual(place).get()));
    }
  }
  PyObject* const traced = arguments.traced ? Py_True : Py_False;
  return own(PyObject_CallFunctionObjArgs(overload.entry, traced, keywords.get(), nullptr));
}

inline void translate_exception(const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
}

inline PyObject* connect(PyObject*, PyObject* table) {
  entries = Py_NewRef(table);
  return Py_NewRef(Py_None);
}

inline const PyMethodDef kOwnMethod = {"__connect__", connect, METH_O, nullptr};

} // namespace opmint::python
