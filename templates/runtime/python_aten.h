// With the default ABI, a call that has been parsed goes to the C++ API, as torch.ones would.
#pragma once

#include "python_readers.h"

#include <ATen/PythonTorchFunctionTLS.h>

#include "host.h"
#include "layouts.h"

namespace opmint::python {

// A kernel may also be reached through torch.ops, or from C++, where the GIL is not held.
inline constexpr Host kInterpreter = {
    []() -> void* { return PyThreadState_GetUnchecked() ? PyEval_SaveThread() : nullptr; },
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

C10_NOINLINE inline Owned call_through_torch_ops(
    const Function& function, const Arguments& arguments) {
  const Overload& overload = arguments.overload;
  const Owned positional = own(PyList_New(0)), keywords = own(PyDict_New());
  for (int place = 0; place < (overload.out < 0 ? overload.count - 1 : overload.out + 1); ++place) {
    if (!arguments[place]) {
      continue;
    }
    const Owned value = arguments.usual(place);
    if (is_tensor(value.get())) {
      // A jagged tensor would refuse the call itself, and not say why.
      check_not_nested(function.name, Reader<Tensor>::read(value.get()));
    }
    holds(
        place < overload.positional && place == PyList_GET_SIZE(positional.get())
            ? PyList_Append(positional.get(), value.get())
            : PyDict_SetItem(keywords.get(), overload.parameters[place].interned, value.get()));
  }
  const Owned packet = function.packet();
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
  Owned result = overload.call(arguments);
  warnings.emit();
  if (requires_grad) {
    Reader<Tensor>::read(result.get()).set_requires_grad(true);
  }
  return result;
}

inline void translate_exception(const std::exception&) {
  torch::translate_exception_to_python(std::current_exception());
}

inline constexpr PyMethodDef kOwnMethod = {};

} // namespace opmint::python
