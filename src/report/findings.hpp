#pragma once

#include "registry/registry.hpp"

// What every output shows of a model, found from its registry entry, and under the same names.
namespace eckart::report {

bool finds_clusters(const registry::Method& method);

/// The operation whose result is shown for each row: its cluster, or else its scores.
std::string_view row_operation(const registry::Method& method);

bool has_field(const registry::Method& method, std::string_view name);

/// The field with a row of features for each component or cluster, if the model has one.
std::optional<registry::Array> components_of(const registry::Model& model);

/// The columns' own names, or x0, x1, ... as in Python.
std::vector<std::string> feature_names(const registry::Model& model);

/// pca0, pca1, ... as in Python. Clusters go by their bare numbers.
std::vector<std::string> component_names(const registry::Method& method, Index count);

/// The names of the columns that row_operation() gives.
std::vector<std::string> row_result_names(const registry::Method& method, Index count);

std::vector<Index> cluster_sizes(const registry::Model& model, const Rows<Label>& labels);

/// Calls use(matrix) with the result of row_operation().
template <class Use>
void with_matrix(const registry::Output& rows, Use&& use) {
    std::visit(
        [&]<class Held>(const Held& held) {
            if constexpr (!std::same_as<Held, double>) {
                use(held.matrix());
            }
        },
        rows);
}

}  // namespace eckart::report
