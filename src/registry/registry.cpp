#include "registry/registry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace eckart::registry {
namespace {

Precision precision_in(const AnyData& x) {
    return std::holds_alternative<Data<float>>(x) ? Precision::float32 : Precision::float64;
}

/// A model struct that holds nothing but options.
std::shared_ptr<void> unfitted(const Method& method, Precision precision,
                               const OptionValues& options) {
    std::shared_ptr<void> model = method.model[precision].make();
    for (const auto& [name, value] : options) {
        const OptionSpec& spec = method.option(name);
        spec.set(spec, method.model[precision].options(model.get()), spec.checked(value));
    }
    return model;
}

const Operation& required_operation(const Method& method, std::string_view name) {
    const Operation* operation = method.operation(name);
    if (operation == nullptr) {
        throw InvalidOption(fmt::format("{} has no {}", method.name, name));
    }
    return *operation;
}

bool is_finite(const Array& array) {
    return std::visit(
        [count = array.size()](const auto* values) {
            return std::all_of(values, values + count, [](auto v) { return std::isfinite(v); });
        },
        array.data);
}

}  // namespace

const Operation* Method::operation(std::string_view operation_name) const {
    const auto found = std::find_if(operations.begin(), operations.end(),
                                    [&](const Operation& o) { return o.name == operation_name; });
    return found == operations.end() ? nullptr : &*found;
}

const Method* find_method(std::string_view name) {
    for (const Method& method : methods()) {
        if (name == method.name || name == method.command || name == method.kebab_name) {
            return &method;
        }
    }
    return nullptr;
}

Model::Model(const Method& method, Precision precision, std::shared_ptr<void> typed)
    : method_(&method), precision_(precision), typed_(std::move(typed)) {}

Model::Model(const Method& method, Precision precision, const OptionValues& options,
             const Fields& fields)
    : Model(method, precision, unfitted(method, precision, options)) {
    for (const FieldSpec& spec : method.fields) {
        const auto refuse = [&](std::string_view reason) {
            throw InvalidInput(fmt::format("the {} model's {} {}", method.name, spec.name, reason));
        };
        const auto given = fields.find(spec.name);
        if (given == fields.end()) {
            refuse("is missing");
        }
        const Array& array = given->second;
        if (array.shape.size() != spec.shape.size()) {
            refuse(fmt::format("has shape ({}) but should have ({})", fmt::join(array.shape, ", "),
                               fmt::join(spec.shape, ", ")));
        }
        if (field(spec.name).is_integer() && !array.is_integer()) {
            refuse("should hold integers");
        }
        spec.access[precision].assign(typed(), array);
    }
    for (const auto& given : fields) {
        static_cast<void>(field(given.first));
    }
    check();
}

OptionValues Model::options() const {
    OptionValues values;
    for (const OptionSpec& spec : method_->options) {
        if (!spec.is_fit_argument) {
            values.emplace(spec.name, spec.get(spec, method_->model[precision_].options(typed())));
        }
    }
    return values;
}

Fields Model::fields() const {
    Fields arrays;
    for (const FieldSpec& spec : method_->fields) {
        arrays.emplace(spec.name, spec.access[precision_].view(typed()));
    }
    return arrays;
}

Array Model::field(std::string_view name) const {
    for (const FieldSpec& spec : method_->fields) {
        if (spec.name == name) {
            return spec.access[precision_].view(typed());
        }
    }
    throw InvalidInput(fmt::format("a {} model has no field {}", method_->name, name));
}

Dimensions Model::dimensions() const { return method_->dimensions(typed(), precision_); }

Index Model::dimension(std::string_view name) const {
    for (const auto& [known, size] : dimensions()) {
        if (known == name) {
            return size;
        }
    }
    throw InvalidInput(fmt::format("a {} model has no dimension {}", method_->name, name));
}

void Model::check() const {
    method_->check_options(method_->model[precision_].options(typed()));
    const Index n_features = dimension("n_features");
    const auto& names = preparation.feature_names;
    if (!names.empty() && std::ssize(names) != n_features) {
        throw InvalidInput(fmt::format("the {} model has {} features but {} feature names",
                                       method_->name, n_features, names.size()));
    }
    for (const auto& [name, array] : fields()) {
        if (!is_finite(array)) {
            throw InvalidInput(fmt::format("the {} model's {} holds NaN or infinity{}",
                                           method_->name, name,
                                           precision_ == Precision::float32 ? " as float32" : ""));
        }
    }
}

Model Model::as(Precision wanted) const {
    if (wanted == precision_) {
        return *this;
    }
    Model converted(*method_, wanted, options(), fields());
    converted.preparation = preparation;
    return converted;
}

FitResult fit(const Method& method, const AnyData& x, const OptionValues& options,
              const Context& context) {
    const Precision precision = precision_in(x);
    ErasedResult result = method.run_fit(unfitted(method, precision, options).get(), x, context);
    for (const OptionSpec& spec : method.options) {
        if (spec.is_fit_argument) {
            spec.set(spec, method.model[precision].options(result.model.get()), spec.default_value);
        }
    }
    return {Model(method, precision, std::move(result.model)), std::move(result.rows),
            std::move(result.report)};
}

FitResult partial_fit(const Method& method, const Model* so_far, const AnyData& x,
                      const OptionValues& options, const Context& context) {
    if (method.run_partial_fit == nullptr) {
        throw InvalidOption(fmt::format("{} has no partial_fit", method.name));
    }
    const Precision precision = precision_in(x);
    const Model start = so_far != nullptr
                            ? Model(method, precision, options, so_far->fields())
                            : Model(method, precision, unfitted(method, precision, options));
    ErasedResult result = method.run_partial_fit(start.typed(), x, context);
    return {Model(method, precision, std::move(result.model)), std::move(result.rows),
            std::move(result.report)};
}

Output apply(const Model& model, std::string_view operation, const AnyData& x,
             const Context& context) {
    const auto run = required_operation(model.method(), operation).run;
    const Precision precision = precision_in(x);
    return precision == model.precision() ? run(model.typed(), x, context)
                                          : run(model.as(precision).typed(), x, context);
}

Output apply(const FitResult& fitted, std::string_view operation, const AnyData& x,
             const Context& context) {
    const std::vector<RowSpec>& specs = fitted.model.method().row_results;
    for (std::size_t i = 0; i < specs.size(); ++i) {
        if (specs[i].equals == operation) {
            return fitted.rows[i];
        }
    }
    return apply(fitted.model, operation, x, context);
}

Output evaluate(const Method& method, std::string_view operation, const AnyData& x,
                const OptionValues& options, const Context& context) {
    const Operation& found = required_operation(method, operation);
    if (found.needs_fit) {
        throw InvalidOption(fmt::format("{} of {} needs a fitted model", operation, method.name));
    }
    return found.run(unfitted(method, precision_in(x), options).get(), x, context);
}

}  // namespace eckart::registry
