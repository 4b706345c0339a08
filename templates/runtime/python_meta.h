// The call behind `from_meta`. tensor_meta.py has checked the type of each argument.
#pragma once

#include "python_function.h"

namespace opmint::python {

template <class Type>
auto unless_none(PyObject* object) {
  return object == Py_None ? std::nullopt : std::make_optional(Type::read(object));
}

template <class Meta>
PyObject* from_meta(PyObject*, PyObject* args) {
  return guarded([&] {
    const auto at = [&](Py_ssize_t place) { return own(PySequence_GetItem(args, place)); };
    const auto sizes = Ints::read(at(1).get());
    const auto strides = unless_none<Ints>(at(2).get()), dim_order = unless_none<Ints>(at(3).get());
    const Meta meta(typename Meta::Record{
        Int::read(at(0).get()), sizes, view(strides), view(dim_order), unless_none<Int>(at(4).get()),
        Int::read(at(5).get()), Int::read(at(6).get()), std::string(Str::read(at(7).get())),
        unless_none<Int>(at(8).get()), Bool::read(at(9).get())});
    if (const auto data = unless_none<Tensor>(at(10).get())) {
      return own(THPVariable_Wrap(meta.view(*data)));
    }
    at::Device device = meta.device();
    torch::utils::maybe_initialize_device(device);
    return own(THPVariable_Wrap(meta.empty()));
  });
}

} // namespace opmint::python
