// A generated Python function: it picks an overload and calls it as torch.ones would.
#pragma once

#include "python_arguments.h"

#include <ATen/PythonTorchFunctionTLS.h>

#include "layouts.h"

namespace opmint::python {

struct Function {
  const char* space;
  const char* name;
  Overload* overloads;
  int count;
  // Whether ordinary operators have its name too. They are called through torch.ops.
  bool has_others = false;
};

// The four options, from the first.
enum Option { kDtype, kLayout, kDevice, kPinMemory };

// `with torch.device(...)` is a mode that knows only torch's own functions, so its work is done
// here. Any other mode must see the call.
inline void apply_modes(Arguments& arguments) {
  using Modes = at::impl::PythonTorchFunctionTLS;
  const Overload& overload = arguments.overload;
  const int device = overload.options + kDevice;
  bool is_placed = false;
  for (int place = 0; place < overload.options; ++place) {
    is_placed |= (overload.parameters[place].flags & kPlaces) && arguments.has(place);
  }
  const auto lacks_device = [&] { return !is_placed && !arguments.has(device); };
  if (at::impl::torch_function_mode_enabled()) {
    for (int64_t place = Modes::stack_len() - 1; place >= 0; --place) {
      const c10::SafePyObject& held = *Modes::get_stack_at(place);
      PyObject* const mode = held.ptr(&held.pyinterpreter());
      arguments.traced |= reinterpret_cast<PyObject*>(Py_TYPE(mode)) != imports->device_context;
      if (is_instance(mode, imports->device_context) && lacks_device()) {
        arguments.give(device, own(PyObject_GetAttr(mode, imports->device)));
      }
    }
  }
  if (lacks_device()) {
    const at::Device fallback = torch::tensors::get_default_device();
    if (!fallback.is_cpu()) {
      arguments.give(device, own(THPDevice_New(fallback)));
    }
  }
}

// Beside `out`, an option can only confirm what `out` already is.
inline void check_against_out(const Arguments& arguments, bool requires_grad) {
  const int options = arguments.overload.options;
  const at::Tensor out = arguments.get<Tensor>(arguments.overload.out);
  const auto confirm = [&](const char* name, bool agrees, auto given, auto actual) {
    TORCH_CHECK(
        agrees, arguments.function, "(): ", name, " ", given, " does not match ", name, " of out (",
        actual, ")");
  };
  if (const auto dtype = arguments.optional<Dtype>(options + kDtype)) {
    confirm("dtype", *dtype == out.scalar_type(), *dtype, out.scalar_type());
  }
  if (const auto layout = arguments.optional<Layout>(options + kLayout)) {
    confirm("layout", *layout == out.layout(), *layout, out.layout());
  }
  if (const auto device = arguments.optional<Device>(options + kDevice)) {
    const bool same_index =
        !device->has_index() || !out.device().has_index() || *device == out.device();
    confirm("device", device->type() == out.device().type() && same_index, *device, out.device());
  }
  if (arguments.optional<Bool>(options + kPinMemory).value_or(false)) {
    confirm("pin_memory", out.is_pinned(), "True", "False");
  }
  TORCH_CHECK(
      !requires_grad || out.is_floating_point() || out.is_complex(),
      "Only Tensors of floating point and complex dtype can require gradients");
}

inline Owned packet_of(const Function& function) {
  return attribute(attribute(imports->ops, function.space).get(), function.name);
}

C10_NOINLINE inline Owned call_through_torch_ops(
    const Function& function, const Arguments& arguments) {
  const Overload& overload = arguments.overload;
  const Owned positional = own(PyList_New(0)), keywords = own(PyDict_New());
  for (int place = 0; place < (overload.out < 0 ? overload.count - 1 : overload.out + 1); ++place) {
    if (!arguments[place]) {
      continue;
    }
    const Owned value = arguments.usual(place);
    if (is_instance(value.get(), THPVariableClass)) {
      // A jagged tensor would refuse the call itself, and not say why.
      check_not_nested(function.name, Tensor::read(value.get()));
    }
    holds(
        place < overload.positional && place == PyList_GET_SIZE(positional.get())
            ? PyList_Append(positional.get(), value.get())
            : PyDict_SetItem(keywords.get(), overload.parameters[place].interned, value.get()));
  }
  const Owned packet = packet_of(function);
  const Owned op = attribute(packet.get(), *overload.name ? overload.name : "default");
  return own(PyObject_Call(op.get(), own(PyList_AsTuple(positional.get())).get(), keywords.get()));
}

inline Owned call_bound(const Function& function, Arguments& arguments) {
  const Overload& overload = arguments.overload;
  const int last = overload.count - 1;
  const bool requires_grad = arguments.has(last) && arguments.get<Bool>(last);
  if (overload.out >= 0) {
    check_against_out(arguments, requires_grad);
  }
  apply_modes(arguments);
  if (arguments.traced) {
    Owned result = call_through_torch_ops(function, arguments);
    return requires_grad ? own(PyObject_CallMethod(result.get(), "requires_grad_", nullptr))
                         : std::move(result);
  }
  Warnings warnings;
  const at::Tensor result = overload.call(arguments);
  warnings.emit();
  if (requires_grad) {
    result.set_requires_grad(true);
  }
  return own(THPVariable_Wrap(result));
}

// One call, as Python passed it.
struct Invocation {
  const Function& function;
  PyObject* const* args;
  Py_ssize_t count;
  PyObject* keywords;

  // Calls `visit` with each overload that agrees on `out`, until it returns true.
  template <class Visit>
  void each_candidate(Visit visit) const {
    PyObject* out = nullptr;
    for (Py_ssize_t given = 0; keywords && given < PyTuple_GET_SIZE(keywords); ++given) {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords, given);
      if (keyword == imports->out ||
          (!PyUnicode_CHECK_INTERNED(keyword) && PyUnicode_Compare(keyword, imports->out) == 0)) {
        out = args[count + given];
      }
    }
    // Overloads with `out` come last. If the call suits none of them or none of the others, the
    // rest say why.
    const bool wants_out = function.overloads[0].out >= 0 ||
        (out && out != Py_None && function.overloads[function.count - 1].out >= 0);
    for (int place = 0; place < function.count; ++place) {
      const Overload& overload = function.overloads[place];
      if ((overload.out >= 0) == wants_out) {
        Arguments arguments(function.name, overload);
        if (visit(arguments, arguments.bind(args, count, keywords, out == Py_None))) {
          return;
        }
      }
    }
  }

  [[noreturn]] C10_NOINLINE void refuse() const {
    std::string reason, reasons;
    int candidates = 0;
    each_candidate([&](const Arguments& arguments, const Mismatch& mismatch) {
      reason = mismatch.cause == Mismatch::Cause::None ? "the arguments changed"
                                                       : arguments.explain(mismatch);
      reasons += c10::str("\n * ", arguments.overload.signature, "\n     ", reason);
      return ++candidates < 0;
    });
    raise(
        PyExc_TypeError,
        candidates == 1
            ? c10::str(function.name, "(): ", reason)
            : c10::str(
                  function.name, "() received an invalid combination of arguments - got (", types(),
                  "), but expected one of:", reasons));
  }

  std::string types() const {
    std::string listed;
    for (Py_ssize_t place = 0; place < count + (keywords ? PyTuple_GET_SIZE(keywords) : 0); ++place) {
      listed += place ? ", " : "";
      if (place >= count) {
        listed.append(Str::read(PyTuple_GET_ITEM(keywords, place - count))).append("=");
      }
      listed += Py_TYPE(args[place])->tp_name;
    }
    return listed;
  }
};

// Runs `work`, and gives Python whatever it throws.
template <class Work>
PyObject* guarded(Work work) {
  try {
    return work().release();
  } catch (const Raised&) {
    return nullptr;
  } catch (const std::exception&) {
    torch::translate_exception_to_python(std::current_exception());
    return nullptr;
  }
}

inline PyObject* invoke(const Invocation& invocation) {
  return guarded([&] {
    Owned result;
    invocation.each_candidate([&](Arguments& arguments, const Mismatch& mismatch) {
      if (mismatch.cause == Mismatch::Cause::None) {
        result = call_bound(invocation.function, arguments);
      }
      return result != nullptr;
    });
    if (!result && invocation.function.has_others) {
      const Owned packet = packet_of(invocation.function);
      return own(PyObject_Vectorcall(
          packet.get(), invocation.args, invocation.count, invocation.keywords));
    }
    if (!result) {
      invocation.refuse();
    }
    return result;
  });
}

struct Export {
  const Function& function;
  PyMethodDef method;
};

template <const Function& function>
Export exported(const char* doc) {
  const auto entry = +[](PyObject*, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return invoke({function, args, count, keywords});
  };
  const auto method = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry));
  return {function, {function.name, method, METH_FASTCALL | METH_KEYWORDS, doc}};
}

inline PyObject* make_module(
    const char* name, PyCFunction from_meta, std::initializer_list<Export> exports) {
  return guarded([&] {
    imports = new Imports();
    // A module's functions point into its definition for as long as they live.
    auto& methods = *new std::vector<PyMethodDef>();
    for (const Export& each : exports) {
      methods.push_back(each.method);
      for (const Overload& overload :
           at::ArrayRef<Overload>(each.function.overloads, each.function.count)) {
        for (int place = 0; place < overload.count; ++place) {
          Parameter& parameter = overload.parameters[place];
          parameter.interned = own(PyUnicode_InternFromString(parameter.name)).release();
        }
      }
    }
    methods.push_back({"__from_meta__", from_meta, METH_VARARGS, nullptr});
    methods.push_back({});
    PyModuleDef* const definition = new PyModuleDef{PyModuleDef_HEAD_INIT,
                                                    name,
                                                    nullptr,
                                                    -1,
                                                    methods.data(),
                                                    nullptr,
                                                    nullptr,
                                                    nullptr,
                                                    nullptr};
    return own(PyModule_Create(definition));
  });
}

} // namespace opmint::python
