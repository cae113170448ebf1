#pragma once

#include "core/parallel.hpp"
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

/// The columns of the result of row_operation().
Index width_of(const registry::Output& rows);

/// Calls use(first row, matrix) with that result, a few rows at a time.
template <class Use>
void for_slices(const registry::Output& rows, Use&& use) {
    std::visit(
        [&]<class Held>(const Held& held) {
            if constexpr (!std::same_as<Held, double>) {
                for_pieces({0, held.rows()}, 8 * grain_for(8 + held.cols()), [&](Range some) {
                    use(some.begin, held.slice(some.begin, some.size()));
                });
            }
        },
        rows);
}

}  // namespace eckart::report
