#include "report/json.hpp"

#include <nlohmann/json.hpp>

#include "report/findings.hpp"

namespace eckart::report {
namespace {

using Json = nlohmann::ordered_json;

std::string line_of(const Json& json) {
    return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

/// What stands between the brackets of an array or an object.
std::string contents_of(const Json& json) {
    const std::string line = line_of(json);
    return line.substr(1, line.size() - 3);
}

Json json_of(const registry::OptionSpec& spec, const registry::Value& value) {
    return std::visit(
        [&]<class Held>(const Held& held) {
            if constexpr (std::same_as<Held, std::monostate>) {
                return Json();
            } else if constexpr (std::same_as<Held, Matrix<double>>) {
                return Json(spec.format(value));
            } else {
                return Json(held);
            }
        },
        value);
}

Json json_of(const registry::Array& array) {
    Json values = Json::array();
    for (Index i = 0; i < array.size(); ++i) {
        values.push_back(array.is_integer() ? Json(static_cast<Index>(array.at(i)))
                                            : Json(array.at(i)));
    }
    return array.shape.empty() ? values.front() : values;
}

Json identity_of(const registry::Model& model) {
    Json json = {{"method", model.method().name}};
    for (const auto& [name, size] : model.dimensions()) {
        json[std::string(name)] = size;
    }
    json["feature_names"] = feature_names(model);
    return json;
}

Json summary_of(const registry::Model& model) {
    Json json = identity_of(model);
    for (const registry::FieldSpec& field : model.method().fields) {
        if (field.shape.empty() || (field.shape.size() == 1 && field.shape[0] != "n_features")) {
            json[std::string(field.name)] = json_of(model.field(field.name));
        }
    }
    for (const auto& [name, value] : model.options()) {
        json["options"][name] = json_of(model.method().option(name), value);
    }
    return json;
}

}  // namespace

std::string fit_json(const Table& table, const registry::FitResult& fitted,
                     const std::optional<registry::Output>& rows) {
    Json json = summary_of(fitted.model);
    json["n_samples"] = table.rows();
    if (const auto* labels = rows ? std::get_if<Rows<Label>>(&*rows) : nullptr) {
        json["cluster_sizes"] = cluster_sizes(fitted.model, *labels);
    }
    json["memory"] = table.memory ? Json(*table.memory) : Json();
    json["solver"] = fitted.report.solver;
    json["converged"] = fitted.report.converged;
    json["warnings"] = table.warnings;
    for (const std::string& warning : fitted.report.warnings) {
        json["warnings"].push_back(warning);
    }
    return line_of(json);
}

void write_apply_json(const io::TextSink& sink, const Table& table, const registry::Model& model,
                      const registry::Output& rows) {
    Json json = identity_of(model);
    json["n_samples"] = table.rows();
    json["warnings"] = table.warnings;
    json["columns"] = row_result_names(model.method(), width_of(rows));
    sink("{");
    sink(contents_of(json));
    // The two long lists are written as they are read.
    const auto write_list = [&](const std::string& name, const auto& items_of) {
        sink(",\"" + name + "\":[");
        for_slices(rows, [&](Index first, const auto& some) {
            sink(first > 0 ? "," : "");
            sink(contents_of(items_of(first, some)));
        });
        sink("]");
    };
    if (table.row_ids.empty()) {
        sink(",\"ids\":null");
    } else {
        write_list("ids", [&](Index first, const auto& some) {
            return Json(table.row_ids.slice(first, some.rows()));
        });
    }
    write_list("rows", [](Index /*first*/, const auto& some) {
        Json values;
        for (const auto& row : some.rowwise()) {
            values.push_back(std::vector(row.data(), row.data() + row.size()));
        }
        return values;
    });
    sink("}\n");
}

std::string model_json(const registry::Model& model) { return line_of(summary_of(model)); }

std::string table_json(const Table& table) {
    return line_of({
        {"format", table.format},
        {"n_samples", table.rows()},
        {"n_features", table.cols()},
        {"dtype", table.is_float() ? "float32" : "float64"},
        {"sparse", table.is_sparse()},
        {"feature_names", table.feature_names.empty() ? Json() : Json(table.feature_names)},
        {"id_name", table.row_ids.empty() ? Json() : Json(table.id_name)},
        {"warnings", table.warnings},
    });
}

std::string methods_json() {
    Json list = Json::array();
    for (const registry::Method& method : registry::methods()) {
        Json options = Json::array();
        for (const registry::OptionSpec& spec : method.options) {
            options.push_back({{"name", spec.name},
                               {"flag", "--" + std::string(spec.flag)},
                               {"default", json_of(spec, spec.default_value)},
                               {"accepts", spec.accepted()},
                               {"help", spec.help}});
        }
        list.push_back({{"name", method.name},
                        {"command", method.command},
                        {"family", method.family},
                        {"scales", method.scales},
                        {"summary", method.summary},
                        {"options", options}});
    }
    return line_of(list);
}

}  // namespace eckart::report
