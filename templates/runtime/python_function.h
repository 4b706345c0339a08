// A generated Python function: it picks an overload and calls it as torch.ones would.
#pragma once

#ifdef Py_LIMITED_API
#include "python_stable.h"
#else
#include "python_aten.h"
#endif

namespace opmint::python {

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

  [[noreturn]] __attribute__((noinline)) void refuse() const {
    std::string reason, reasons;
    int candidates = 0;
    each_candidate([&](const Arguments& arguments, const Mismatch& mismatch) {
      reason = mismatch.cause == Mismatch::Cause::None ? "the arguments changed"
                                                       : arguments.explain(mismatch);
      reasons += join("\n * ", arguments.overload.signature, "\n     ", reason);
      return ++candidates < 0;
    });
    raise(
        PyExc_TypeError,
        candidates == 1
            ? join(function.name, "(): ", reason)
            : join(
                  function.name, "() received an invalid combination of arguments - got (", types(),
                  "), but expected one of:", reasons));
  }

  Owned passed_to(PyObject* callee) const {
    const Owned listed = own(PyTuple_New(count)), named = own(PyDict_New());
    for (Py_ssize_t place = 0; place < count; ++place) {
      PyTuple_SET_ITEM(listed.get(), place, Py_NewRef(args[place]));
    }
    for (Py_ssize_t place = 0; keywords && place < PyTuple_GET_SIZE(keywords); ++place) {
      holds(PyDict_SetItem(named.get(), PyTuple_GET_ITEM(keywords, place), args[count + place]));
    }
    return own(PyObject_Call(callee, listed.get(), named.get()));
  }

  std::string types() const {
    std::string listed;
    for (Py_ssize_t place = 0; place < count + (keywords ? PyTuple_GET_SIZE(keywords) : 0);
         ++place) {
      listed += place ? ", " : "";
      if (place >= count) {
        listed.append(Str::read(PyTuple_GET_ITEM(keywords, place - count))).append("=");
      }
      listed += type_name(args[place]);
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
  } catch (const std::exception& error) {
    translate_exception(error);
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
      return invocation.passed_to(invocation.function.packet().get());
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
      for (int index = 0; index < each.function.count; ++index) {
        const Overload& overload = each.function.overloads[index];
        for (int place = 0; place < overload.count; ++place) {
          Parameter& parameter = overload.parameters[place];
          parameter.interned = own(PyUnicode_InternFromString(parameter.name)).release();
        }
      }
    }
    methods.push_back({"__from_meta__", from_meta, METH_VARARGS, nullptr});
    methods.push_back(kOwnMethod);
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
