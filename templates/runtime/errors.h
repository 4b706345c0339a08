// How a kernel raises.
#pragma once

#include <exception>
#include <initializer_list>

#include "number.h"

#ifdef __CUDACC__
#undef NDEBUG
#include <cassert>
#endif

namespace opmint {

// What `raise` throws. The glue turns it into torch's error, with the operator's name.
struct Failure : std::exception {};

// Ends the trial of an element whose course the host cannot follow.
struct Undecided final : Failure {
  const char* what() const noexcept override { return describe(Fault::Unknown); }
};

// One piece of a message, shown as Python shows it.
struct Part {
  enum class Form : uint8_t { Hidden, Text, Number, Ints, Floats, Indices };

  Form form;
  Text text;
  Number number;
  List<int64_t> ints = {};
  List<double> floats = {};

  OPMINT_HD Part() : form(Form::Hidden) {}
  OPMINT_HD Part(Text text) : form(Form::Text), text(text) {}
  template <size_t N>
  OPMINT_HD Part(const char (&literal)[N]) : Part(Text(literal)) {}
  OPMINT_HD Part(const Number& number) : form(Form::Number), number(number) {}
  OPMINT_HD Part(List<int64_t> ints) : form(Form::Ints), ints(ints) {}
  OPMINT_HD Part(List<double> floats) : form(Form::Floats), floats(floats) {}
  // The indices of the element at `position` among `sizes`.
  OPMINT_HD Part(List<int64_t> sizes, const Number& position)
      : form(Form::Indices), number(position), ints(sizes) {}
};

[[noreturn]] void raise_on_host(std::initializer_list<Part> message);

template <class... Parts>
__attribute__((cold)) OPMINT_OUTLINE void raise(Parts... parts) {
#ifdef __CUDA_ARCH__
  // A device cannot format: it shows the words of the message without its values.
  const Part message[] = {Part(), Part(parts)...};
  const char* words = "assertion failed";
  for (int place = sizeof...(Parts); place > 0; --place) {
    words = message[place].text.is_literal ? message[place].text.data : words;
  }
  __assert_fail(words, "an opmint kernel", 0, "");
#else
  raise_on_host({Part(parts)...});
#endif
}

OPMINT_INLINE Text text_of(const char* words) {
  size_t size = 0;
  while (words[size]) {
    ++size;
  }
  return {words, size, true};
}

__attribute__((cold)) OPMINT_OUTLINE void raise_fault(Fault fault) {
  raise(text_of(describe(fault)));
}

} // namespace opmint
