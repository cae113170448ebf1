#include "report/summary.hpp"

#include <fmt/format.h>

#include "data/budget.hpp"
#include "io/columns.hpp"
#include "io/text.hpp"
#include "report/findings.hpp"
#include "report/text_table.hpp"

namespace eckart::report {
namespace {

std::string title_of(const registry::Model& model) {
    const registry::Method& method = model.method();
    return fmt::format("{} with {}", method.name,
                       io::counted(model.dimension(method.size_option),
                                   finds_clusters(method) ? "cluster" : "component"));
}

/// Fitted numbers such as the inertia, each on a line under its Python name.
std::string scalar_fields(const registry::Model& model) {
    std::string text;
    for (const auto& [name, array] : model.fields()) {
        if (array.shape.empty() && !array.is_integer()) {
            text += fmt::format("{}: {:.6g}\n", name, array.at(0));
        }
    }
    return text;
}

struct ColumnSummary {
    double least = std::numeric_limits<double>::quiet_NaN();
    double greatest = least;
    double sum = 0;
    Index unusable = 0;

    void add(double value) {
        least = std::fmin(least, value);
        greatest = std::fmax(greatest, value);
        sum += value;
        unusable += std::isfinite(value) ? 0 : 1;
    }
};

}  // namespace

std::string describe_input(const Table& table) {
    std::string text =
        fmt::format("Read {} and {} from {}\n  {}, as {}", io::counted(table.rows(), "row"),
                    io::counted(table.cols(), "column"), table.source, table.format,
                    table.is_float() ? "float32" : "float64");
    if (table.is_sparse()) {
        const Index stored = std::visit([](const auto& x) { return x.stored(); }, table.data);
        text += ", sparse with " + io::counted(stored, "stored value");
    }
    if (!table.row_ids.empty()) {
        const std::string column =
            table.id_name.empty() ? "" : fmt::format(" in \"{}\"", io::excerpt(table.id_name));
        text += fmt::format("; row ids{} (\"{}\", ...) are carried, not fitted", column,
                            io::excerpt(table.row_ids.slice(0, 1).front()));
    }
    if (table.memory) {
        text += fmt::format("\n  Streamed from disk within a memory budget of {}",
                            size_text(static_cast<double>(*table.memory)));
    }
    return text + '\n';
}

std::string describe_columns(const Table& table) {
    constexpr Index most_shown = 30;
    const Index shown = std::min(table.cols(), most_shown);
    std::vector<Cells> lines = {{"column", "name", "least", "mean", "greatest", ""}};
    std::vector<ColumnSummary> columns(shown);
    io::for_column_pieces(table, io::all_columns(shown), [&](const Matrix<double>& values) {
        for (Index i = 0; i < values.size(); ++i) {
            columns[i % shown].add(values(i));
        }
    });
    for (Index j = 0; j < shown; ++j) {
        const auto& [least, greatest, sum, unusable] = columns[j];
        lines.push_back({std::to_string(table.fields.empty() ? j + 1 : table.fields[j]),
                         table.feature_names.empty() ? "" : io::excerpt(table.feature_names[j]),
                         fmt::format("{:.6g}", least),
                         fmt::format("{:.6g}", sum / static_cast<double>(table.rows())),
                         fmt::format("{:.6g}", greatest),
                         unusable > 0 ? fmt::format("{} NaN or infinite", unusable) : ""});
    }
    const Index hidden = table.cols() - shown;
    return describe_input(table) + '\n' + aligned(lines, "><>>><") +
           (hidden > 0 ? fmt::format("  and {} more\n", fmt::group_digits(hidden)) : "");
}

std::string describe_fit(const registry::Model& model, const Report& report, double seconds) {
    const std::string steps = report.n_iter > 1 ? ", " + io::counted(report.n_iter, "step") : "";
    return fmt::format("Fitted {} in {:.2f} s ({}{}{})\n{}", title_of(model), seconds,
                       report.solver, steps, report.converged ? "" : ", not converged",
                       scalar_fields(model));
}

std::string describe_model(const registry::Model& model) {
    const std::vector<std::string>& names = model.preparation.feature_names;
    std::vector<Cells> options;
    for (const auto& [name, value] : model.options()) {
        options.push_back({name, model.method().option(name).format(value)});
    }
    return fmt::format("{}, in {}\nFitted on {}{}\n{}\nOptions:\n{}", title_of(model),
                       model.precision() == registry::Precision::float32 ? "float32" : "float64",
                       io::counted(model.dimension("n_features"), "column"),
                       names.empty() ? " without names" : ": " + io::listed(names),
                       scalar_fields(model), aligned(options, "<<"));
}

std::string describe_methods() {
    std::vector<Cells> lines = {{"command", "class", "family", "scales", ""}};
    for (const registry::Method& method : registry::methods()) {
        lines.push_back({std::string(method.command), std::string(method.name),
                         std::string(method.family), method.scales ? "yes" : "no",
                         std::string(method.summary)});
    }
    return aligned(lines, "<<<<<") +
           "\nA method that scales takes data larger than memory: see --memory."
           "\nSee `eckart COMMAND --help` for a method's options.\n";
}

}  // namespace eckart::report
