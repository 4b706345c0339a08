#include "errors.h"

#include <charconv>
#include <string>
#include <utility>

namespace opmint {
namespace {

struct Message final : Failure {
  std::string text;
  const char* what() const noexcept override { return text.c_str(); }
};

std::string show(int128 value) {
  std::string digits;
  for (uint128 rest = magnitude(value); digits.empty() || rest != 0; rest /= 10) {
    digits.insert(digits.begin(), static_cast<char>('0' + rest % 10));
  }
  return value < 0 ? "-" + digits : digits;
}

std::string shortest(double value) {
  if (value != value) {
    return "nan";
  }
  char buffer[32];
  const bool fixed = value == 0 || (::fabs(value) >= 1e-4 && ::fabs(value) < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, value, format).ptr};
}

std::string show(double value) {
  const std::string text = shortest(value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string show(const Number& value) {
  switch (value.kind) {
    case Kind::Bool: return value.holds() ? "True" : "False";
    case Kind::Int: return show(value.whole);
    case Kind::Float: return show(value.parts.real);
    case Kind::Complex: break;
  }
  const std::string imag = shortest(value.parts.imag) + "j";
  if (value.parts.real == 0 && !std::signbit(value.parts.real)) {
    return imag;
  }
  return "(" + shortest(value.parts.real) + (imag[0] == '-' ? "" : "+") + imag + ")";
}

template <class T>
std::string show(List<T> list) {
  std::string text = "[";
  for (int64_t place = 0; place < list.size; ++place) {
    text += (place ? ", " : "") + show(Number(list.data[place]));
  }
  return text + "]";
}

std::string show_indices(List<int64_t> sizes, int64_t position) {
  std::string text = "(";
  for (int64_t place = 0; place < sizes.size; ++place) {
    text += (place ? ", " : "") + show(int128(index_along(sizes, position, place)));
  }
  return text + (sizes.size == 1 ? ",)" : ")");
}

} // namespace

void raise_on_host(std::initializer_list<Part> parts) {
  Message message;
  for (const Part& part : parts) {
    switch (part.form) {
      case Part::Form::Hidden: break;
      case Part::Form::Text: message.text.append(part.text.data, part.text.size); break;
      case Part::Form::Ints: message.text += show(part.ints); break;
      case Part::Form::Floats: message.text += show(part.floats); break;
      case Part::Form::Indices:
        message.text += show_indices(part.ints, static_cast<int64_t>(part.number.whole));
        break;
      case Part::Form::Number:
        message.text += part.number.failed() ? describe(part.number.fault) : show(part.number);
    }
  }
  throw message;
}

} // namespace opmint
