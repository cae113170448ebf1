#include "cli/input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/columns.hpp"
#include "io/readers.hpp"

namespace eckart::cli {
namespace {

Data<double> weights_in(const Table& table, Index column) {
    RowSpool<double> weights;
    if (table.memory) {
        weights.spill({*table.memory});
    }
    Index row = 0;
    io::for_column_pieces(table, {column}, [&](const Matrix<double>& piece) {
        for (const double weight : piece.col(0)) {
            if (!std::isfinite(weight) || weight < 0) {
                throw InvalidInput(
                    fmt::format("{}: the weight is {}, but must be finite and at least 0",
                                table.locate(row, column), weight));
            }
            ++row;
        }
        weights.append(dense(piece));
    });
    return weights.finish();
}

bool are_equal(const RowIds& a, const RowIds& b) {
    bool equal = true;
    for_pieces({0, a.size()}, 4096, [&](Range some) {
        equal = equal && a.slice(some.begin, some.size()) == b.slice(some.begin, some.size());
    });
    return equal;
}

}  // namespace

Table read_input(const Request& request, const ReadOptions& reading, Index k,
                 const Context& context) {
    const Paths paths(request.inputs.begin(), request.inputs.end());
    if (request.memory) {
        return scan(paths, {request.memory, reading}, context);
    }
    const Index usable = usable_memory();
    // A fit holds up to three sets of results at once, and lists rows as it works on them.
    const Index per_row = 64 + 3 * sizeof(double) * padded<double>(std::min(k, Index{1} << 16));
    const io::Room room{Budget::within(usable), usable / 10 * 9, per_row};
    return io::read_files(paths, reading, room, context);
}

Data<double> take_weights(Table& table, const std::string& name) {
    const std::vector<std::string>& names = table.feature_names;
    if (const Index column = std::find(names.begin(), names.end(), name) - names.begin();
        column < std::ssize(names)) {
        Data<double> weights = weights_in(table, column);
        io::keep_columns(table, io::all_columns(table.cols(), column));
        return weights;
    }
    if (!std::filesystem::exists(name)) {
        throw InvalidOption(fmt::format("--weights: \"{}\" is neither a column of {} nor a file",
                                        name, table.source));
    }
    const Table file = table.memory ? scan(name, {.memory = *table.memory}) : read_table(name);
    if (file.rows() != table.rows() || file.cols() != 1) {
        throw InvalidInput(fmt::format("{}: the weights are {} x {}, but {} needs {} x 1",
                                       file.source, file.rows(), file.cols(), table.source,
                                       table.rows()));
    }
    if (!file.row_ids.empty() && !table.row_ids.empty() &&
        !are_equal(file.row_ids, table.row_ids)) {
        throw InvalidInput(
            fmt::format("{}: the row ids differ from those of {}; put the rows in the same order",
                        file.source, table.source));
    }
    return weights_in(file, 0);
}

}  // namespace eckart::cli
