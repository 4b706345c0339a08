// Counter-based random numbers: a draw is a pure function of its stream and an element's position.
//
// The bits are those of SplitMix64 (Steele, Lea and Flood, 2014) at that position. A second word of
// key is added between its two rounds, so that no two streams are parts of one sequence.
#pragma once

#include "elements.h"
#include "functions.h"

namespace opmint {

struct Stream {
  uint64_t start = 0, key = 0;
  // False where the host tries out an element for a device.
  bool is_known = true;

  OPMINT_INLINE static Stream seeded(const Elements& seed) {
    const uint64_t* const words = static_cast<const uint64_t*>(seed.data);
    return {words[0], words[1]};
  }

  OPMINT_INLINE uint64_t bits(uint64_t position) const {
    uint64_t z = start + position * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9 + key;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  OPMINT_INLINE uint64_t more_bits(uint64_t position) const {
    return Stream{key, start}.bits(position);
  }

  // The stream of one draw in the kernel's text, or of one trip of a loop around it.
  OPMINT_INLINE Stream branch() const { return *this; }
  template <class... Others>
  OPMINT_INLINE Stream branch(int64_t number, Others... others) const {
    return Stream{bits(number), more_bits(number), is_known}.branch(others...);
  }

  OPMINT_INLINE double uniform(int64_t position) const { return fraction(bits(position)); }

  // Box and Muller's method. The first word has the leading 40 bits of the radius's fraction and 24
  // of the angle's, which is all that `rough_normal` needs in order to give nearly the same value.
  template <class Math>
  OPMINT_INLINE double normal(int64_t position) const {
    const uint64_t first = bits(position), second = more_bits(position);
    const double area = fraction((first & kHigh40) | second >> 40) + 0x1p-53;
    const double turn = fraction(first << 40 | (second & ~kHigh24)) - (0.5 - 0x1p-53);
    return ::sqrt(-2 * Math::log(area)) * Math::sin(special::kPi * turn);
  }
  OPMINT_INLINE double rough_normal(int64_t position) const {
    const uint64_t word = bits(position);
    const float area = static_cast<float>(fraction(word & kHigh40) + 0x1p-41);
    const int32_t odd = static_cast<int32_t>(word << 1 & 0x1ffffff) - 0xffffff;
    const float angle = static_cast<float>(odd) * static_cast<float>(special::kPi * 0x1p-25);
    return ::sqrtf(-2 * vector::logf(area)) * rough::small_sine(angle);
  }

  // An integer below `span`, where 0 stands for 2^64. No value is favoured by more than 2^-32.
  OPMINT_INLINE uint32_t below(int64_t position, uint32_t span) const {
    const uint64_t word = bits(position);
    return ((word >> 32) * span + (uint64_t(uint32_t(word)) * span >> 32)) >> 32;
  }
  OPMINT_INLINE uint64_t below(int64_t position, uint64_t span) const {
    const uint128 carried = span >> 32 ? uint128(more_bits(position)) * span >> 64 : 0;
    return span ? uint64_t((uint128(bits(position)) * span + carried) >> 64) : bits(position);
  }

 private:
  static constexpr uint64_t kHigh40 = ~uint64_t(0) << 24, kHigh24 = ~uint64_t(0) << 40;

  // The leading 52 bits, in [0, 1). AVX2 has no conversion from 64-bit integers.
  OPMINT_INLINE static double fraction(uint64_t word) {
    return same_bits<double>(word >> 12 | 0x3ff0000000000000) - 1;
  }
};

} // namespace opmint
