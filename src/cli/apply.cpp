#include <fmt/format.h>
#include <unistd.h>

#include "cli/explain.hpp"
#include "cli/input.hpp"
#include "cli/output_folder.hpp"
#include "cli/request.hpp"
#include "cli/result_files.hpp"
#include "cli/terminal.hpp"
#include "io/model_file.hpp"
#include "io/text.hpp"
#include "report/findings.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"

namespace eckart::cli {
namespace {

Table read_for(const registry::Model& model, const Request& request, const Context& context) {
    ReadOptions reading = request.reading;
    reading.columns = model.preparation.feature_names;
    const Index needed = model.dimension("n_features");
    reading.n_features = needed;
    Table table =
        read_input(request, reading, model.dimension(model.method().size_option), context);
    if (table.cols() != needed) {
        throw InvalidInput(fmt::format("{}: the file has {}, but the model was fitted on {}",
                                       table.source, io::counted(table.cols(), "column"), needed));
    }
    if (!reading.columns.empty() && table.feature_names.empty()) {
        table.warnings.push_back(
            fmt::format("{} has no column names, so its columns are taken as {}", table.source,
                        io::listed(reading.columns)));
    }
    return table;
}

}  // namespace

void run_apply(const Request& request, const Context& context) {
    std::optional<OutputFolder> folder;
    if (request.output) {
        folder = OutputFolder(*request.output, {"rows.csv"}, request.force);
    }
    const registry::Model model = load_model(request.model);
    const registry::Method& method = model.method();
    const Table table = read_for(model, request, context);
    print_warnings(table.warnings);
    registry::Output rows;
    explain_errors(table, method, [&] {
        rows = registry::apply(model, report::row_operation(method), table.data, context);
    });

    const auto write = [&](const io::TextSink& sink) { write_rows(sink, table, method, rows); };
    const std::string written = folder ? folder->write({write}) : "";
    if (request.json) {
        report::write_apply_json(print, table, model, rows);
    } else if (folder) {
        print(report::describe_input(table) + written);
    } else {
        // A file or a pipe gets the ids as they are, so that they can be joined on.
        write_rows(print, table, method, rows, ::isatty(STDOUT_FILENO) != 0);
    }
}

}  // namespace eckart::cli
