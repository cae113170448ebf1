// What every method promises, checked through the registry so that none can be left out.

#include "contract.hpp"

#include <limits>
#include <numeric>

#include "io/model_file.hpp"

namespace eckart::contract {
namespace {

using registry::FitResult;
using registry::Model;
using registry::Operation;
using registry::OptionSpec;
using registry::Value;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A few dozen of the suite's rows to a block.
constexpr Index small_budget = 20'000;

/// The order that sorts a matrix's rows by their sums.
std::vector<Index> order_of(const Matrix<double>& m) {
    std::vector<Index> order(m.rows());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](Index a, Index b) { return m.row(a).sum() < m.row(b).sum(); });
    return order;
}

class Contract : public EveryMethod {
protected:
    /// Routes to one answer agree to rounding, or as far as an iteration converges by default.
    [[nodiscard]] double tolerance() const { return precision == Precision::float32 ? 1e-3 : 1e-6; }

    /// Compares fields but not counts, such as of iterations, which rounding may change.
    void expect_same_fields(const Model& actual, const Model& expected, double allowed,
                            bool in_any_order = false) const {
        for (const registry::FieldSpec& spec : method.fields) {
            if (actual.field(spec.name).is_integer()) {
                continue;
            }
            Matrix<double> a = as_matrix(actual.field(spec.name));
            Matrix<double> b = as_matrix(expected.field(spec.name));
            if (in_any_order && !spec.shape.empty() && spec.shape.front() == "n_clusters") {
                a = a(order_of(a), Eigen::indexing::all).eval();
                b = b(order_of(b), Eigen::indexing::all).eval();
            }
            EXPECT_TRUE(agree(a, b, allowed)) << spec.name;
        }
    }

    /// The result of an operation on the rows, or for inverse_transform on their scores.
    [[nodiscard]] Matrix<double> run(const Model& model, const Operation& operation,
                                     const Matrix<double>& m, const Layout& layout = {},
                                     const Context& context = {}) const {
        const Matrix<double> input = operation.name == "inverse_transform"
                                         ? as_matrix(apply(model, "transform", data(m)))
                                         : m;
        return as_matrix(apply(model, operation.name, data(input, layout), context));
    }

    void expect_same_as_one_dense_block(const Layout& layout) const {
        const Model expected = fit(data(rows)).model;
        expect_same_fields(fit(data(rows, layout)).model, expected, tolerance());
        for (const Operation& operation : method.operations) {
            EXPECT_TRUE(agree(run(expected, operation, rows, layout),
                              run(expected, operation, rows), tolerance()))
                << operation.name;
        }
    }

    /// The fit, and each operation on rows, names the entry and the cause.
    void expect_entry_refused(double entry, std::string_view cause) const {
        const Model model = fit(data(rows)).model;
        Matrix<double> bad = rows;
        bad(200, 22) = entry;
        for (const Layout& layout : {Layout{}, Layout{.is_sparse = true}, Layout{.cuts = {100}},
                                     Layout{.memory = method.scales ? small_budget : 0},
                                     Layout{.cuts = {100}, .is_remote = method.scales}}) {
            const AnyData x = data(bad, layout);
            std::map<std::string_view, std::string> messages = {
                {"fit", refusal<InvalidEntry>([&] { return fit(x); })}};
            for (const Operation& o : method.operations) {
                if (o.name != "inverse_transform") {
                    messages[o.name] = refusal<InvalidEntry>([&] { apply(model, o.name, x); });
                }
            }
            for (const auto& [name, message] : messages) {
                EXPECT_TRUE(mentions(message, cause)) << name;
                EXPECT_TRUE(mentions(message, "X[200, 22]")) << name;
            }
        }
    }
};

TEST_P(Contract, SparseEqualsDense) { expect_same_as_one_dense_block({.is_sparse = true}); }

TEST_P(Contract, UnevenPartsEqualOneBlock) {
    if (!method.scales) {
        GTEST_SKIP() << "the method needs all rows at once";
    }
    expect_same_as_one_dense_block({.cuts = {1, 3, 170}});
    expect_same_as_one_dense_block({.is_sparse = true, .cuts = {1, 3, 170}});
}

TEST_P(Contract, StreamedAndRemoteEqualMemory) {
    if (!method.scales) {
        GTEST_SKIP() << "the method needs all rows at once";
    }
    const Vector<double> weights = Vector<double>::NullaryExpr(
        rows.rows(), [](Index i) { return static_cast<double>(i < 100 ? 0 : i % 4); });
    for (Layout layout :
         {Layout{.memory = small_budget}, Layout{.is_sparse = true, .memory = small_budget},
          Layout{.cuts = {1, 3, 170}, .is_remote = true},
          Layout{.is_sparse = true, .cuts = {1, 3, 170}, .is_remote = true}}) {
        expect_same_as_one_dense_block(layout);
        layout.weights = weights;
        expect_same_fields(fit(data(rows, layout)).model,
                           fit(data(rows, {.weights = weights})).model, tolerance(), true);
    }
}

TEST_P(Contract, OneThreadEqualsManyBitForBit) {
    // Large enough to be cut into many pieces, and noisy enough for the order of sums to show.
    const Matrix<double> large = three_kinds(9001, 70);
    const Index memory = method.scales ? 3'000'000 : 0;
    for (const Layout& layout : {Layout{}, Layout{.is_sparse = true}, Layout{.memory = memory},
                                 Layout{.is_sparse = true, .memory = memory}}) {
        const Model one = fit(data(large, layout), {.threads = 1}).model;
        EXPECT_TRUE(encode_model(fit(data(large, layout), {.threads = 3}).model) ==
                    encode_model(one));
        for (const Operation& operation : method.operations) {
            EXPECT_TRUE(agree(run(one, operation, large, layout, {.threads = 3}),
                              run(one, operation, large, layout, {.threads = 1}), 0))
                << operation.name;
        }
    }
}

TEST_P(Contract, LoadedEqualsSaved) {
    const Model saved = fit(data(rows)).model;
    const Model loaded = decode_model(encode_model(saved));
    EXPECT_EQ(loaded.precision(), precision);
    EXPECT_TRUE(loaded.options() == saved.options());
    expect_same_fields(loaded, saved, 0);
    for (const Operation& operation : method.operations) {
        EXPECT_TRUE(agree(run(loaded, operation, rows), run(saved, operation, rows), 0));
    }
}

TEST_P(Contract, WeightsActAsRepeats) {
    Layout layout;
    layout.weights.resize(rows.rows());
    std::vector<Index> repeated;
    Matrix<double> with_outliers = rows;
    for (Index i = 0; i < rows.rows(); ++i) {
        layout.weights[i] = static_cast<double>(i % 4);
        repeated.insert(repeated.end(), i % 4, i);
        with_outliers(i, 0) += i % 4 == 0 ? 1000 : 0;
    }
    const Model expected = fit(data(rows(repeated, Eigen::indexing::all))).model;
    for (const bool is_sparse : {false, true}) {
        layout.is_sparse = is_sparse;
        // Other rows give another random start, and so other numbers to the same clusters.
        expect_same_fields(fit(data(with_outliers, layout)).model, expected, tolerance(), true);
    }
}

TEST_P(Contract, RowResultsEqualTheirOperation) {
    const FitResult fitted = fit(data(rows));
    EXPECT_TRUE(fitted.report.converged);
    ASSERT_EQ(fitted.rows.size(), method.row_results.size());
    for (const Operation& operation : method.operations) {
        if (operation.name != "inverse_transform") {
            EXPECT_TRUE(agree(as_matrix(apply(fitted, operation.name, data(rows))),
                              run(fitted.model, operation, rows), tolerance()))
                << operation.name;
        }
    }
}

TEST_P(Contract, ARowGetsTheSameResultAlone) {
    const Model model = fit(data(rows)).model;
    for (const Operation& operation : method.operations) {
        const Matrix<double> all =
            operation.needs_fit ? run(model, operation, rows) : Matrix<double>();
        if (all.rows() == rows.rows()) {
            EXPECT_TRUE(agree(run(model, operation, rows.row(77)), all.row(77), tolerance()))
                << operation.name;
        }
    }
}

TEST_P(Contract, OptionsOutOfRangeAreRefused) {
    for (const OptionSpec& spec : method.options) {
        std::vector<Value> bad = {nan, infinity, std::string("nonsense")};
        if (spec.integers) {
            bad.emplace_back(static_cast<Index>(spec.integers->low) - 1);
        }
        if (spec.reals) {
            bad.insert(bad.end(), {spec.reals->low - 0.5, spec.reals->high + 0.5});
        }
        for (const Value& value : bad) {
            const registry::OptionValues given = {{std::string(spec.name), value}};
            EXPECT_TRUE(
                mentions(refusal<InvalidOption>([&] { registry::fit(method, data(rows), given); }),
                         std::string(spec.name) + " is "));
        }
    }
}

TEST_P(Contract, TheTypedFitChecksItsOptions) {
    const auto model = method.model[precision].make();
    const OptionSpec& size = method.option(method.size_option);
    size.set(size, method.model[precision].options(model.get()), Index{-1});
    EXPECT_TRUE(
        mentions(refusal<InvalidOption>([&] { method.run_fit(model.get(), data(rows), {}); }),
                 std::string(size.name) + " is -1; use an integer"));
}

TEST_P(Contract, AModelThatWasNeverFittedIsRefused) {
    const Model empty(method, precision, method.model[precision].make());
    for (const Operation& operation : method.operations) {
        if (operation.needs_fit) {
            EXPECT_TRUE(
                mentions(refusal<InvalidInput>([&] { apply(empty, operation.name, data(rows)); }),
                         "fit it"));
        }
    }
}

TEST_P(Contract, RowsOfAnotherWidthAreRefused) {
    const Model model = fit(data(rows)).model;
    for (const Operation& operation : method.operations) {
        if (operation.needs_fit) {
            const AnyData narrow = data(rows.leftCols(17));
            EXPECT_TRUE(mentions(
                refusal<InvalidInput>([&] { apply(model, operation.name, narrow); }), "17"));
        }
    }
}

TEST_P(Contract, NanIsRefused) { expect_entry_refused(nan, "NaN"); }

TEST_P(Contract, InfinityIsRefused) { expect_entry_refused(infinity, "infinity"); }

TEST_P(Contract, NegativeEntriesAreRefusedOnlyWhereDeclared) {
    if (method.needs_nonnegative) {
        expect_entry_refused(-1, "Negative values in data");
    } else {
        EXPECT_NO_THROW(fit(data(-rows)).model.check());
    }
}

TEST_P(Contract, TheInputIsOnlyRead) {
    const auto check = [&]<Real T>(const Matrix<T>& lent) {
        const Model model = fit(dense(lent)).model;
        for (const Operation& operation : method.operations) {
            if (operation.name != "inverse_transform") {
                apply(model, operation.name, dense(lent));
            }
        }
        EXPECT_TRUE(lent == rows.cast<T>());
    };
    if (precision == Precision::float32) {
        check(Matrix<float>(rows.cast<float>()));
    } else {
        check(Matrix<double>(rows));
    }
}

TEST_P(Contract, CancellationStopsEverything) {
    const Context cancelled = {.cancelled = [] { return true; }};
    EXPECT_THROW(static_cast<void>(fit(data(rows), cancelled)), Interrupted);
    const Model model = fit(data(rows)).model;
    for (const Operation& operation : method.operations) {
        EXPECT_THROW(static_cast<void>(run(model, operation, rows, {}, cancelled)), Interrupted)
            << operation.name;
    }
}

INSTANTIATE_TEST_SUITE_P(All, Contract, EveryMethod::cases(), EveryMethod::case_name);

}  // namespace
}  // namespace eckart::contract
