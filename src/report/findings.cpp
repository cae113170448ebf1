#include "report/findings.hpp"

#include "io/text.hpp"

namespace eckart::report {
namespace {

std::vector<std::string> numbered(const std::string& prefix, Index count) {
    std::vector<std::string> names(count);
    for (Index i = 0; i < count; ++i) {
        names[i] = prefix + std::to_string(i);
    }
    return names;
}

}  // namespace

bool finds_clusters(const registry::Method& method) { return method.size_option == "n_clusters"; }

std::string_view row_operation(const registry::Method& method) {
    return finds_clusters(method) ? "predict" : "transform";
}

bool has_field(const registry::Method& method, std::string_view name) {
    return std::any_of(method.fields.begin(), method.fields.end(),
                       [name](const registry::FieldSpec& field) { return field.name == name; });
}

std::optional<registry::Array> components_of(const registry::Model& model) {
    for (const registry::FieldSpec& field : model.method().fields) {
        if (field.shape.size() == 2 && field.shape.back() == "n_features") {
            return model.field(field.name);
        }
    }
    return std::nullopt;
}

std::vector<std::string> feature_names(const registry::Model& model) {
    const std::vector<std::string>& names = model.preparation.feature_names;
    return names.empty() ? numbered("x", model.dimension("n_features")) : names;
}

std::vector<std::string> component_names(const registry::Method& method, Index count) {
    return numbered(finds_clusters(method) ? "" : io::lowercase(method.name), count);
}

std::vector<std::string> row_result_names(const registry::Method& method, Index count) {
    return finds_clusters(method) ? std::vector<std::string>{"cluster"}
                                  : component_names(method, count);
}

std::vector<Index> cluster_sizes(const registry::Model& model, const Rows<Label>& labels) {
    std::vector<Index> sizes(model.dimension("n_clusters"));
    for_slices(labels, [&](Index /*first*/, const auto& some) {
        for (const auto label : some.col(0)) {
            ++sizes.at(static_cast<Index>(label));
        }
    });
    return sizes;
}

Index width_of(const registry::Output& rows) {
    return std::visit(
        []<class Held>(const Held& held) -> Index {
            if constexpr (std::same_as<Held, double>) {
                return 1;
            } else {
                return held.cols();
            }
        },
        rows);
}

}  // namespace eckart::report
