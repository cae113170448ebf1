#include "report/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace eckart::report {

std::string aligned(const std::vector<Cells>& rows, std::string_view alignment) {
    std::vector<std::size_t> widths(alignment.size());
    for (const Cells& row : rows) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            widths[j] = std::max(widths[j], row[j].size());
        }
    }
    std::string text;
    for (const Cells& row : rows) {
        for (std::size_t j = 0; j < row.size(); ++j) {
            if (widths[j] > 0) {
                text += alignment[j] == '<' ? fmt::format("  {:<{}}", row[j], widths[j])
                                            : fmt::format("  {:>{}}", row[j], widths[j]);
            }
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

}  // namespace eckart::report
