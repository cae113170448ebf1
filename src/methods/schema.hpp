// What a public header declares about a method's options and model, as tables. The tables are
// written by tools/generate.py.

#pragma once

#include <eckart/core.hpp>
#include <map>
#include <typeinfo>

namespace eckart::registry {

/// The value of any option: unset, a truth value, a count, a seed, a number, a choice or a matrix.
using Value = std::variant<std::monostate, bool, Index, Seed, double, std::string, Matrix<double>>;

/// Options by name. One that is absent takes its default.
using OptionValues = std::map<std::string, Value, std::less<>>;

struct Interval {
    double low = 0;
    double high = 0;
    bool includes_low = false;
    bool includes_high = false;

    /// False for NaN.
    [[nodiscard]] bool contains(double x) const {
        return (includes_low ? x >= low : x > low) && (includes_high ? x <= high : x < high);
    }
};

struct OptionSpec {
    /// As Python and model files spell it: "alpha_W".
    std::string_view name;
    /// As the command spells it, without the dashes in front: "alpha-w".
    std::string_view flag = {};
    std::string_view help = {};
    Value default_value = {};

    /// How an empty optional is spelt ("None", "auto"), or empty if a value is required.
    std::string_view unset = {};
    bool takes_bool = false;
    std::optional<Interval> integers = {};
    std::optional<Interval> reals = {};
    std::vector<std::string_view> choices = {};
    bool takes_matrix = false;
    bool is_seed = false;
    /// Belongs to one fit, like a starting matrix, and is not kept in the model.
    bool is_fit_argument = false;

    /// Access to this member of the method's options struct. `set` takes a checked value.
    Value (*get)(const OptionSpec& self, const void* options) = nullptr;
    void (*set)(const OptionSpec& self, void* options, Value value) = nullptr;

    /// What is accepted, as a phrase: `an integer of at least 1 or "auto"`.
    [[nodiscard]] std::string accepted() const;
    /// Throws InvalidOption about a value, shown as the user gave it.
    [[noreturn]] void refuse(std::string_view shown) const;
    /// The value in the form that `set` takes. @throws InvalidOption unless it is accepted.
    [[nodiscard]] Value checked(Value value) const;
    /// The checked value that a user typed. @throws InvalidOption
    [[nodiscard]] Value parse(std::string_view text) const;
    /// The value as a user would type it. A matrix is only described.
    [[nodiscard]] std::string format(const Value& value) const;
};

/// A view of a scalar, a vector or a row-major matrix.
struct Array {
    std::variant<float*, double*, Index*, Label*> data;
    /// Empty for a scalar.
    std::vector<Index> shape;

    [[nodiscard]] Index size() const;
    [[nodiscard]] bool is_integer() const { return data.index() >= 2; }
    /// The entry at a flat position.
    [[nodiscard]] double at(Index i) const {
        return std::visit([i](const auto* values) { return static_cast<double>(values[i]); }, data);
    }
};

enum class Precision { float32, float64 };

template <Real T>
constexpr Precision precision_of = std::same_as<T, float> ? Precision::float32 : Precision::float64;

/// One of something for each precision.
template <class V>
struct ByPrecision {
    V float32 = {};
    V float64 = {};

    const V& operator[](Precision p) const { return p == Precision::float32 ? float32 : float64; }
};

/// Access to one member of a model struct. `assign` converts, and takes an array of the right rank.
struct FieldAccess {
    Array (*view)(const void* model) = nullptr;
    void (*assign)(void* model, const Array& values) = nullptr;
};

struct FieldSpec {
    /// The Python attribute, less its underscore.
    std::string_view name;
    std::string_view help;
    /// Names of the dimensions, such as "n_features". Empty for a scalar.
    std::vector<std::string_view> shape;
    ByPrecision<FieldAccess> access;
};

/// Access to a model struct as a whole.
struct ModelAccess {
    const std::type_info* type = nullptr;
    std::shared_ptr<void> (*make)() = nullptr;
    void* (*options)(const void* model) = nullptr;
};

/// The size of each named dimension.
using Dimensions = std::vector<std::pair<std::string_view, Index>>;

struct Schema {
    /// The Python class: "TruncatedSVD".
    std::string_view name;
    const std::type_info* options_type = nullptr;
    ByPrecision<ModelAccess> model;
    std::vector<OptionSpec> options;
    std::vector<FieldSpec> fields;

    /// @throws InvalidOption if there is none of that name.
    [[nodiscard]] const OptionSpec& option(std::string_view option_name) const;
    /// @throws InvalidOption unless every member of the options struct is in range.
    void check_options(const void* values) const;
    /// @throws InvalidInput if the fields of the model struct disagree about one.
    Dimensions dimensions(const void* fitted, Precision precision) const;
};

const std::vector<Schema>& schemas();

/// The schema of an options struct or a model struct.
const Schema& schema_of(const std::type_info& type);

}  // namespace eckart::registry
