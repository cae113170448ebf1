#include <fmt/format.h>

#include <cmath>
#include <eckart/scan.hpp>

#include "io/text.hpp"

namespace eckart {

MemorySize::MemorySize(const std::string& text) {
    const std::string lower = io::lowercase(io::trimmed(text));
    const std::size_t end = std::min(lower.find_first_of("bkmgt"), lower.size());
    const auto number = io::parse_number(io::trimmed(std::string_view(lower).substr(0, end)));
    const std::string_view unit = std::string_view(lower).substr(end);
    double size = unit.empty() || unit == "b" ? number.value_or(0) : 0;
    for (int power = 1; const char prefix : std::string_view("kmgt")) {
        const std::string_view rest = unit.starts_with(prefix) ? unit.substr(1) : "?";
        if (rest.empty() || rest == "i" || rest == "ib" || rest == "b") {
            size = number.value_or(0) * std::pow(rest == "b" ? 1000 : 1024, power);
        }
        ++power;
    }
    if (!(size >= 1 && size < 1e18)) {
        throw InvalidOption(
            fmt::format("memory is \"{}\"; use a size such as 500M or 2G", io::excerpt(text)));
    }
    bytes = static_cast<Index>(size);
}

}  // namespace eckart
