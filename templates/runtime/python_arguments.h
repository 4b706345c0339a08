// Matches the arguments of a Python call to one overload's parameters.
#pragma once

#include "python_types.h"

#include <optional>

namespace opmint::python {

// A schema's 32 arguments, the options beside `out`, and `requires_grad`.
constexpr int kMaxParameters = 40;

enum Flags : unsigned {
  kRequired = 1,
  kTakesNone = 2,
  kSpreads = 4, // Its items may be passed as arguments of their own, as in ones(2, 3).
  kIsSelf = 8,  // It may also be passed as `input`, as in torch's own functions.
  kPlaces = 16, // It gives the device that the call leaves out.
};

struct Parameter {
  const char* name;
  const char* type_name;
  Match (*match)(PyObject*);
  Owned (*usual)(PyObject*);
  unsigned flags;
  // The N of `int[N]`, which one int may stand for.
  int length;
  PyObject* interned;
};

template <class Type>
constexpr Parameter parameter(const char* name, unsigned flags = 0, int length = 0) {
  return {name, Type::kName, Type::match, Type::usual, flags, length, nullptr};
}

class Arguments;

// Its parameters are those of the schema, then the options if it has `out`, then `requires_grad`.
struct Overload {
  const char* name;
  const char* signature;
  // Null under the stable ABI, where `entry` is called instead.
  Owned (*call)(const Arguments&);
  Parameter* parameters;
  int count;
  int positional;
  // Where the four options start, and where `out` is, or -1.
  int options;
  int out;
  PyObject* entry = nullptr;
};

struct Function {
  const char* space;
  const char* name;
  Overload* overloads;
  int count;
  // Whether ordinary operators have its name too. They are called through torch.ops.
  bool has_others = false;

  Owned packet() const { return attribute(attribute(imports->ops, space).get(), name); }
};

// The C++ value of an argument. python_aten.h has it for torch's types.
template <class Type, class = void>
struct Reader : Type {};

struct Mismatch {
  enum class Cause : uint8_t { None, TooMany, Unknown, Repeated, Missing, WrongType };

  Cause cause = Cause::None;
  int place = 0;
  // The keyword that is unknown, or the value that is wrong.
  PyObject* object = nullptr;
};

class Arguments {
 public:
  Arguments(const char* function, const Overload& overload)
      : function(function), overload(overload) {}

  const char* const function;
  const Overload& overload;
  bool traced = false;

  Mismatch bind(PyObject* const* args, Py_ssize_t count, PyObject* keywords, bool skip_out) {
    using Cause = Mismatch::Cause;
    const int last = overload.positional - 1;
    const bool spread = last >= 0 && count > last && (overload.parameters[last].flags & kSpreads) &&
        !Ints::is_list(args[last]) && args[last] != Py_None;
    if (count > overload.positional && !spread) {
      return {Cause::TooMany, static_cast<int>(count)};
    }
    for (int place = 0; place < overload.count; ++place) {
      slots_[place] = place < count && place <= last ? args[place] : nullptr;
    }
    // Making a tuple for one plain int would be a tenth of a small call.
    const bool lone = spread && count == last + 1 && PyLong_CheckExact(args[last]);
    if (spread && !lone) {
      give(last, tuple_of(count - last, [&](Py_ssize_t item) { return args[last + item]; }));
    }
    for (Py_ssize_t given = 0; keywords && given < PyTuple_GET_SIZE(keywords); ++given) {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords, given);
      const int place = find(keyword);
      if (place < 0 && !(skip_out && PyUnicode_Compare(keyword, imports->out) == 0)) {
        return {Cause::Unknown, 0, keyword};
      }
      if (place >= 0 && std::exchange(slots_[place], args[count + given])) {
        return {Cause::Repeated, place};
      }
    }
    for (int place = 0; place < overload.count; ++place) {
      if (lone && place == last) {
        continue;
      }
      if (!slots_[place] ? overload.parameters[place].flags & kRequired : !accept(place)) {
        return {slots_[place] ? Cause::WrongType : Cause::Missing, place, slots_[place]};
      }
    }
    return {};
  }

  // Null if the argument was left out.
  PyObject* operator[](int place) const { return slots_[place]; }
  bool has(int place) const { return slots_[place] && slots_[place] != Py_None; }

  void give(int place, Owned object) {
    slots_[place] = object.get();
    made_.push_back(std::move(object));
  }

  template <class Type>
  using Read = decltype(Reader<Type>::read(nullptr));

  template <class Type>
  Read<Type> get(int place) const {
    return naming(place, Reader<Type>::read);
  }
  template <class Type>
  Read<Type> get(int place, Read<Type> fallback) const {
    return slots_[place] ? get<Type>(place) : fallback;
  }
  template <class Type>
  std::optional<Read<Type>> optional(int place, std::optional<Read<Type>> fallback = {}) const {
    return !slots_[place] ? fallback
        : has(place)      ? std::make_optional(get<Type>(place))
                          : std::nullopt;
  }
  Owned usual(int place) const {
    return has(place) ? naming(place, overload.parameters[place].usual) : share(Py_None);
  }

  __attribute__((noinline)) std::string explain(const Mismatch& mismatch) const {
    using Cause = Mismatch::Cause;
    if (mismatch.cause == Cause::TooMany) {
      return join(
          "takes ", std::to_string(overload.positional), " positional argument(s) but ",
          std::to_string(mismatch.place), " were given");
    }
    if (mismatch.cause == Cause::Unknown) {
      return join("got an unexpected keyword argument '", Str::read(mismatch.object), "'");
    }
    const Parameter& wanted = overload.parameters[mismatch.place];
    if (mismatch.cause != Cause::WrongType) {
      const bool repeated = mismatch.cause == Cause::Repeated;
      return join(
          repeated ? "got multiple values for" : "missing required", " argument '", wanted.name,
          "'");
    }
    std::string found = type_name(mismatch.object);
    if (Ints::is_list(mismatch.object) && wanted.match(own(PyTuple_New(0)).get()) != Match::No) {
      Ints::each(mismatch.object, [&](PyObject* item) {
        if (wanted.match(own(PyTuple_Pack(1, item)).get()) == Match::No) {
          found = join("one that holds a ", type_name(item));
        }
      });
    }
    return join("argument '", wanted.name, "' must be ", wanted.type_name, ", not ", found);
  }

 private:
  template <class ItemAt>
  static Owned tuple_of(Py_ssize_t size, ItemAt item_at) {
    Owned tuple = own(PyTuple_New(size));
    for (Py_ssize_t item = 0; item < size; ++item) {
      PyTuple_SET_ITEM(tuple.get(), item, Py_NewRef(item_at(item)));
    }
    return tuple;
  }

  int find(PyObject* keyword) const {
    // Keywords in source code are interned, and only those of a dict may not be.
    for (const bool by_text : {false, true}) {
      for (int place = 0; place < overload.count; ++place) {
        PyObject* const name = overload.parameters[place].interned;
        if (by_text ? PyUnicode_Compare(name, keyword) == 0 : name == keyword) {
          return place;
        }
      }
    }
    const bool is_input = (overload.parameters[0].flags & kIsSelf) &&
        PyUnicode_CompareWithASCIIString(keyword, "input") == 0;
    return is_input ? 0 : -1;
  }

  bool accept(int place) {
    const Parameter& wanted = overload.parameters[place];
    PyObject* const object = slots_[place];
    if (object == Py_None) {
      return wanted.flags & kTakesNone;
    }
    if (wanted.length && Int::match(object) != Match::No) {
      give(place, tuple_of(wanted.length, [&](Py_ssize_t) { return object; }));
    }
    const Match match = wanted.match(slots_[place]);
    traced |= match == Match::Traced;
    return match != Match::No;
  }

  template <class Value>
  Value naming(int place, Value (*read)(PyObject*)) const {
    try {
      return read(slots_[place]);
    } catch (const TooLarge&) {
      const char* name = overload.parameters[place].name;
      raise(PyExc_RuntimeError, join(function, "(): argument '", name, "' overflows 64 bits"));
    }
  }

  PyObject* slots_[kMaxParameters];
  std::vector<Owned> made_;
};

} // namespace opmint::python
