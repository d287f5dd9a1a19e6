// The one C++ file of the tool: <charconv> is fast_float and Ryu, already in the C++ library.
#include "app/numbers.h"

#include "reference.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string>

const char *scan_number(const char *begin, const char *end, number *value) {
    const bool negative = begin < end && *begin == '-';
    const char *digits = begin + (negative || (begin < end && *begin == '+'));
    if (digits == end || *digits == '-')
        return nullptr;
    uint64_t whole = 0;
    const auto integer = std::from_chars(digits, end, whole);
    const bool continues =
        integer.ptr < end && (*integer.ptr == '.' || (*integer.ptr | ' ') == 'e');
    if (integer.ec == std::errc() && !continues && !(negative && whole > UINT64_C(1) << 63)) {
        const auto real = static_cast<double>(whole);
        *value = {true, negative ? -i128(whole) : i128(whole), negative ? 0 - real : real};
        return integer.ptr;
    }
    double magnitude = 0;
    const auto real = std::from_chars(digits, end, magnitude);
    if (real.ec == std::errc::result_out_of_range) // too large, or so small that it rounds to 0
        magnitude = std::strtod(std::string(digits, real.ptr).c_str(), nullptr);
    if (real.ec == std::errc::invalid_argument || (real.ec != std::errc() && magnitude > 1))
        return nullptr;
    *value = {false, 0, negative ? -magnitude : magnitude};
    return real.ptr;
}

char *format_integer(i128 value, char text[NUMBER_CHARS]) {
    constexpr int64_t low_digits = 1000000000000000000;
    if (value >= INT64_MIN && value <= INT64_MAX)
        *std::to_chars(text, text + NUMBER_CHARS - 1, static_cast<int64_t>(value)).ptr = 0;
    else
        std::snprintf(text, NUMBER_CHARS, "%lld%018lld", static_cast<long long>(value / low_digits),
                      std::llabs(static_cast<long long>(value % low_digits)));
    return text;
}

namespace {

// Plain digits where people expect them, as Python prints floats.
template <class Real>
char *format_shortest(Real value, char *text) {
    const bool plain =
        value == 0 || (std::abs(value) >= Real(1e-4) && std::abs(value) < Real(1e15));
    const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
    *std::to_chars(text, text + NUMBER_CHARS - 1, value, style).ptr = 0;
    return text;
}

// The fewest digits that lie nearer to this 16-bit float than to its neighbours.
char *format_half(double value, int fraction_bits, int min_exponent, char *text) {
    if (value == 0 || !std::isfinite(value))
        return format_real(value, text);
    const int exponent = std::max(std::ilogb(std::nextafter(value, 0.0)), min_exponent);
    for (int digits = 1;; digits++) {
        std::snprintf(text, NUMBER_CHARS, "%.*g", digits, value);
        const double rounded = std::strtod(text, nullptr);
        if (std::abs(rounded - value) < std::ldexp(0.5, exponent - fraction_bits))
            return format_real(rounded, text);
    }
}

} // namespace

char *format_real(double value, char text[NUMBER_CHARS]) {
    return format_shortest(std::isnan(value) ? std::abs(value) : value, text);
}

number element_at(bty_type type, const void *elements, int64_t index) {
    double real = reference_value(elements, type, index);
    if (type == BTY_U64)
        return {true, static_cast<const uint64_t *>(elements)[index], real};
    if (type == BTY_I64)
        return {true, static_cast<const int64_t *>(elements)[index], real};
    if (type == BTY_BOOL)
        real = real != 0;
    return {!is_float_type(type), is_float_type(type) ? 0 : static_cast<int64_t>(real), real};
}

char *format_element(bty_type type, const void *elements, int64_t index, char text[NUMBER_CHARS]) {
    const number value = element_at(type, elements, index);
    switch (type) {
    case BTY_F16: return format_half(value.real, 10, -14, text);
    case BTY_BF16: return format_half(value.real, 7, -126, text);
    case BTY_F32: return format_shortest(static_cast<float>(value.real), text);
    case BTY_F64: return format_real(value.real, text);
    default: return format_integer(value.integer, text);
    }
}
