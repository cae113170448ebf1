#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eckart::report {

using Cells = std::vector<std::string>;

/// The rows as indented lines with their columns lined up. `alignment` has a < or a > for each.
std::string aligned(const std::vector<Cells>& rows, std::string_view alignment);

}  // namespace eckart::report
