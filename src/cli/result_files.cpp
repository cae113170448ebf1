#include "cli/result_files.hpp"

#include "io/text.hpp"
#include "report/findings.hpp"

namespace eckart::cli {

void write_rows(const io::TextSink& sink, const Table& table, const registry::Method& method,
                const registry::Output& rows, bool escapes) {
    const auto shown = [&](const std::string& text) {
        return escapes ? io::printable(text) : text;
    };
    io::write_csv_header(sink, table.id_name.empty() ? "id" : shown(table.id_name),
                         report::row_result_names(method, report::width_of(rows)));
    report::for_slices(rows, [&](Index first, const auto& some) {
        std::vector<std::string> ids = table.row_ids.slice(first, some.rows());
        std::ranges::transform(ids, ids.begin(), shown);
        io::write_csv_rows(sink, ids, view(some), first);
    });
}

void write_components(const io::TextSink& sink, const registry::Model& model) {
    const registry::Array array = report::components_of(model).value();
    const Index rows = array.shape[0];
    const Index cols = array.shape[1];
    const auto write = [&]<class V>(const V* values) {
        if constexpr (Real<V>) {
            io::write_csv_header(
                sink, report::finds_clusters(model.method()) ? "cluster_id" : "component",
                report::feature_names(model));
            io::write_csv_rows(sink, report::component_names(model.method(), rows),
                               View<const V>{values, rows, cols, cols});
        }
    };
    std::visit(write, array.data);
}

}  // namespace eckart::cli
