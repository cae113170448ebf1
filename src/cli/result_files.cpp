#include "cli/result_files.hpp"

#include "report/findings.hpp"

namespace eckart::cli {

void write_rows(const io::TextSink& sink, const Table& table, const registry::Method& method,
                const registry::Output& rows) {
    report::with_matrix(rows, [&](const auto& matrix) {
        io::write_csv(sink, table.id_name.empty() ? "id" : table.id_name,
                      report::row_result_names(method, matrix.cols()), table.row_ids, view(matrix));
    });
}

void write_components(const io::TextSink& sink, const registry::Model& model) {
    const registry::Array array = report::components_of(model).value();
    const Index rows = array.shape[0];
    const Index cols = array.shape[1];
    const auto write = [&]<class V>(const V* values) {
        if constexpr (Real<V>) {
            io::write_csv(sink, report::finds_clusters(model.method()) ? "cluster_id" : "component",
                          report::feature_names(model),
                          report::component_names(model.method(), rows),
                          View<const V>{values, rows, cols, cols});
        }
    };
    std::visit(write, array.data);
}

}  // namespace eckart::cli
