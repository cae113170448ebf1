#include "engines/checks.hpp"

#include <fmt/format.h>

namespace eckart {
namespace {

struct FirstEntry {
    Index row = -1;
    Index column = 0;
    double value = 0;

    void merge(const FirstEntry& later) { *this = row < 0 ? later : *this; }
};

template <Real T>
struct FindRefusedPass {
    static constexpr std::string_view name = "find_refused";
    Refused kind;

    [[nodiscard]] bool refuses(T value) const {
        return !std::isfinite(value) || (kind >= Refused::negative && value < 0) ||
               (kind == Refused::not_positive && value == 0);
    }

    FirstEntry operator()(const Block<T>& block) const {
        const auto search = [&](Range rows) {
            FirstEntry found;
            std::vector<T> row(kind == Refused::not_positive ? block.cols : 0);
            for (Index i = rows.begin; i < rows.end && found.row < 0; ++i) {
                const auto test = [&](Index j, T value) {
                    if (refuses(value) && (found.row < 0 || j < found.column)) {
                        found = {block.first_row + i, j, value};
                    }
                };
                if (row.empty()) {
                    block.for_entries(i, test);
                    continue;
                }
                block.copy_row(i, row.data());
                for (Index j = 0; j < block.cols; ++j) {
                    test(j, row[j]);
                }
            }
            return found;
        };
        return reduce(block.rows, grain_for(block.row_cost()), search, merge_stats);
    }
};

std::string cause(double value) {
    if (std::isnan(value)) {
        return "the input contains NaN; fill in or remove missing values";
    }
    if (std::isinf(value)) {
        return "the input contains infinity; replace or remove it";
    }
    if (value < 0) {
        return fmt::format(
            "Negative values in data, such as {:g}, cannot be made of non-negative parts; shift or "
            "clip them",
            value);
    }
    return "the input contains zeros, where a beta_loss of 0 or less is infinite; add a small "
           "value to X or use a positive beta_loss";
}

}  // namespace

template <Real T>
void refuse_entries(Source<T>& x, Refused kind) {
    if (const FirstEntry entry = x.run(FindRefusedPass<T>{kind}); entry.row >= 0) {
        const auto& locate = x.executor().locate;
        throw InvalidEntry(entry.row, entry.column, cause(entry.value),
                           locate ? locate(entry.row, entry.column) : "");
    }
}

template <Real T>
void refuse_result(Source<T>& x) {
    refuse_entries(x, Refused::not_finite);
    throw InvalidInput(
        fmt::format("the result is out of the range of {}; X is on a far larger "
                    "scale than the data that was fitted",
                    precision_name<T>));
}

void check_columns(std::string_view what, Index columns, Index expected) {
    if (columns != expected) {
        throw InvalidInput(fmt::format("{} has {} features, but the model is expecting {}", what,
                                       columns, expected));
    }
}

#define ECKART_INSTANTIATE(T)                          \
    template void refuse_entries(Source<T>&, Refused); \
    template void refuse_result(Source<T>&);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
