// The command of every method.

#include <fmt/format.h>

#include <chrono>

#include "cli/explain.hpp"
#include "cli/input.hpp"
#include "cli/output_folder.hpp"
#include "cli/request.hpp"
#include "cli/result_files.hpp"
#include "cli/terminal.hpp"
#include "data/local.hpp"
#include "io/columns.hpp"
#include "io/model_file.hpp"
#include "io/text.hpp"
#include "report/findings.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace eckart::cli {
namespace {

registry::Value option_value(const registry::OptionSpec& spec, const std::string& text) {
    const bool is_choice =
        std::find(spec.choices.begin(), spec.choices.end(), text) != spec.choices.end();
    if (spec.takes_matrix && !is_choice && std::filesystem::exists(text)) {
        const Table table = read_table(text);
        return spec.checked(io::matrix_of_columns(table, io::all_columns(table.cols())));
    }
    return spec.parse(text);
}

registry::OptionValues option_values(const Request& request) {
    registry::OptionValues values;
    for (const auto& [name, text] : request.options) {
        try {
            values[name] = option_value(request.method->option(name), text);
        } catch (const InvalidOption& fault) {
            throw InvalidOption(with_flags(fault.what(), *request.method));
        }
    }
    return values;
}

/// The number of components or clusters, or a usual one if that is left to the fit.
Index likely_size(const registry::Method& method, const registry::OptionValues& options) {
    const auto given = options.find(std::string(method.size_option));
    const Index* size = given != options.end() ? std::get_if<Index>(&given->second) : nullptr;
    return size != nullptr ? *size : 16;
}

}  // namespace

void run_fit(const Request& request, const Context& context) {
    const registry::Method& method = *request.method;
    const registry::OptionValues options = option_values(request);
    std::optional<OutputFolder> folder;
    if (request.output) {
        folder = OutputFolder(*request.output, {"rows.csv", "components.csv", "model.safetensors"},
                              request.force);
    }
    Table table = read_input(request, request.reading, likely_size(method, options), context);
    print_warnings(table.warnings);
    const auto weights =
        request.weights ? std::optional(take_weights(table, *request.weights)) : std::nullopt;

    std::optional<registry::FitResult> fitted;
    std::optional<registry::Output> rows;
    const auto start = std::chrono::steady_clock::now();
    explain_errors(table, method, [&] {
        const auto weigh = [&](const auto& x) -> registry::AnyData {
            return weights ? weighted_by(x, *weights) : x;
        };
        fitted = registry::fit(method, std::visit(weigh, table.data), options, context);
        if (folder || !method.row_results.empty()) {
            rows = registry::apply(*fitted, report::row_operation(method), table.data, context);
        }
    });
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    registry::Model& model = fitted->model;
    model.preparation.feature_names = table.feature_names;
    for (std::string& warning : fitted->report.warnings) {
        warning = with_flags(warning, method);
    }
    print_warnings(fitted->report.warnings);

    std::string written;
    if (folder) {
        written = '\n' + folder->write({
                             [&](const auto& sink) { write_rows(sink, table, method, *rows); },
                             [&](const auto& sink) { write_components(sink, model); },
                             [&](const auto& sink) { sink(encode_model(model)); },
                         });
    }
    print(request.json ? report::fit_json(table, *fitted, rows)
                       : fmt::format("{}{}\n{}{}", report::describe_input(table),
                                     report::describe_fit(model, fitted->report, elapsed.count()),
                                     report::describe_findings(model, rows), written));
}

}  // namespace eckart::cli
