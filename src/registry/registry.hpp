// Every method behind one interface, for the command, model files, Python and the contract tests.

#pragma once

#include "methods/schema.hpp"

namespace eckart::registry {

using AnyData = std::variant<Data<float>, Data<double>>;

/// What an operation gives: a number, or values for each row in the precision of the data.
using Output = std::variant<double, Rows<float>, Rows<double>, Rows<Label>>;

/// A function that a method's header declares beside fit().
struct Operation {
    /// "transform", "inverse_transform", "predict", "score", "lower_bound", ...
    std::string_view name;
    std::string_view help;
    /// False if it needs only options, as lower_bound does.
    bool needs_fit = true;
    /// Takes the model struct, in the precision of x.
    Output (*run)(const void* model, const AnyData& x, const Context& context) = nullptr;
};

/// A result that fit() gives for each row.
struct RowSpec {
    /// "labels", "weights".
    std::string_view name;
    std::string_view help;
    /// The operation that gives the same for the fitted rows, if any.
    std::string_view equals;
};

/// What a typed fit() returned.
struct ErasedResult {
    std::shared_ptr<void> model;
    std::vector<Output> rows;
    Report report;
};

/// The base holds `name`, `options` and `fields`.
struct Method : Schema {
    /// The shortest command: "svd".
    std::string_view command;
    /// The class name as a command: "truncated-svd". It may equal `command`.
    std::string_view kebab_name;
    std::string_view family;
    /// One line, and the paragraphs after it.
    std::string_view summary;
    std::string_view description;
    /// The option that -k sets: "n_components" or "n_clusters".
    std::string_view size_option;
    /// Whether the fit is written as passes, and so runs on any executor.
    bool scales = false;
    /// Whether negative entries are refused.
    bool needs_nonnegative = false;
    /// Parameters that only the Python class takes, because scikit-learn's does.
    std::vector<OptionSpec> python_options;
    std::vector<RowSpec> row_results;
    std::vector<Operation> operations;
    /// Takes the options from a model struct in the precision of x.
    ErasedResult (*run_fit)(const void* model, const AnyData& x, const Context& context) = nullptr;

    /// Continues from the model struct. Null if the method has no partial_fit.
    decltype(run_fit) run_partial_fit = nullptr;

    /// Null if the method has none of that name.
    [[nodiscard]] const Operation* operation(std::string_view operation_name) const;
};

/// All methods, by family and then by name.
const std::vector<Method>& methods();

/// The method with this class name, command or kebab-case name, or null.
const Method* find_method(std::string_view name);

/// How a table became the matrix that was fitted.
struct Preparation {
    /// One for each feature, or none if the columns had no names.
    std::vector<std::string> feature_names;
};

using Fields = std::map<std::string, Array, std::less<>>;

/// A fitted model of any method. Copies share the arrays.
class Model {
public:
    /// Takes over the method's model struct for this precision.
    Model(const Method& method, Precision precision, std::shared_ptr<void> typed);
    /// Copies the fields, converting them to this precision.
    /// @throws InvalidInput if one is missing, unknown, not finite or of the wrong shape.
    Model(const Method& method, Precision precision, const OptionValues& options,
          const Fields& fields);

    [[nodiscard]] const Method& method() const { return *method_; }
    [[nodiscard]] Precision precision() const { return precision_; }
    /// Every option but the fit arguments.
    [[nodiscard]] OptionValues options() const;
    /// Views, which live as long as the model. method().fields gives their order.
    [[nodiscard]] Fields fields() const;
    [[nodiscard]] Array field(std::string_view name) const;
    /// "n_features", "n_clusters" and whatever else the fields' shapes name.
    [[nodiscard]] Dimensions dimensions() const;
    [[nodiscard]] Index dimension(std::string_view name) const;
    /// @throws InvalidInput unless options, shapes, values and preparation are all sound.
    void check() const;
    /// The same model in another precision, or a copy that shares the arrays.
    [[nodiscard]] Model as(Precision wanted) const;
    /// The method's model struct.
    [[nodiscard]] void* typed() const { return typed_.get(); }

    Preparation preparation;

private:
    const Method* method_;
    Precision precision_;
    std::shared_ptr<void> typed_;
};

struct FitResult {
    Model model;
    /// In the order of Method::row_results.
    std::vector<Output> rows;
    Report report;
};

FitResult fit(const Method& method, const AnyData& x, const OptionValues& options,
              const Context& context = {});

/// Takes more rows into a model under these options, or starts a stream if `so_far` is null.
/// @throws InvalidOption if the method has no partial_fit.
FitResult partial_fit(const Method& method, const Model* so_far, const AnyData& x,
                      const OptionValues& options, const Context& context = {});

/// Runs an operation in the precision of x, whatever that of the model.
/// @throws InvalidOption if the method has no such operation.
Output apply(const Model& model, std::string_view operation, const AnyData& x,
             const Context& context = {});

/// apply() for the rows that were fitted, at no cost where the fit gave the answer already.
Output apply(const FitResult& fitted, std::string_view operation, const AnyData& x,
             const Context& context = {});

/// Runs an operation that needs no fit.
Output evaluate(const Method& method, std::string_view operation, const AnyData& x,
                const OptionValues& options, const Context& context = {});

}  // namespace eckart::registry
