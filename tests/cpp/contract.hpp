// Data and comparisons for tests that the registry applies to every method.

#pragma once

#include <gtest/gtest.h>

#include <random>

#include "data/row_spool.hpp"
#include "local_workers.hpp"
#include "registry/registry.hpp"

namespace eckart::contract {

using registry::AnyData;
using registry::Precision;

/// Non-negative rows of three kinds, with about half of the entries zero.
inline Matrix<double> three_kinds(Index rows, Index cols) {
    std::mt19937 random(5);
    std::uniform_real_distribution<double> jitter(4, 5);
    return Matrix<double>::NullaryExpr(rows, cols, [&](Index i, Index j) {
        const bool is_used = i % 3 == j % 3 || (i + j) % 5 == 0;
        const double level = i % 3 == j % 3 ? static_cast<double>(1 + i % 3) : 0.05;
        return is_used ? level * jitter(random) : 0.0;
    });
}

/// How a matrix is handed to a method.
struct Layout {
    bool is_sparse = false;
    /// The rows at which it is cut into stacked parts.
    std::vector<Index> cuts = {};
    Vector<double> weights = {};
    /// The budget in bytes within which it is streamed from a file, or zero.
    Index memory = 0;
    /// Whether the parts are behind the remote executor.
    bool is_remote = false;
};

template <Real T>
Data<T> compressed(const Matrix<T>& m) {
    std::vector<T> values;
    std::vector<std::int32_t> columns;
    std::vector<std::int64_t> offsets = {0};
    for (Index i = 0; i < m.rows(); ++i) {
        for (std::int32_t j = 0; j < m.cols(); ++j) {
            if (m(i, j) != 0) {
                values.push_back(m(i, j));
                columns.push_back(j);
            }
        }
        offsets.push_back(std::ssize(values));
    }
    return csr(std::move(values), std::move(columns), std::move(offsets), m.cols());
}

template <Real T>
Data<T> laid_out(const Matrix<double>& m, Layout layout) {
    layout.cuts.push_back(m.rows());
    std::vector<Data<T>> parts;
    Index first = 0;
    for (const Index last : layout.cuts) {
        Matrix<T> part = m.middleRows(first, last - first).cast<T>();
        parts.push_back(layout.is_sparse ? compressed(part) : dense(std::move(part)));
        first = last;
    }
    if (layout.is_remote) {
        return behind_the_wire(parts, layout.weights);
    }
    Data<T> x = stack(parts);
    if (layout.memory > 0) {
        RowSpool<T> file;
        file.spill({layout.memory});
        file.append(x);
        x = file.finish();
    }
    return layout.weights.size() == 0 ? x : weighted(x, layout.weights);
}

inline Matrix<double> as_matrix(const registry::Output& output) {
    return std::visit(
        []<class Held>(const Held& held) -> Matrix<double> {
            if constexpr (std::same_as<Held, double>) {
                return Matrix<double>::Constant(1, 1, held);
            } else {
                return held.matrix().template cast<double>();
            }
        },
        output);
}

inline Matrix<double> as_matrix(const registry::Array& array) {
    const Index rows = array.shape.empty() ? 1 : array.shape.front();
    const Index cols = array.shape.size() < 2 ? 1 : array.shape.back();
    return Matrix<double>::NullaryExpr(rows, cols,
                                       [&](Index i, Index j) { return array.at(i * cols + j); });
}

/// The tolerance is relative to the largest entry, so zero asks for equality.
inline testing::AssertionResult agree(const Matrix<double>& actual, const Matrix<double>& expected,
                                      double tolerance) {
    if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
        return testing::AssertionFailure() << "the shapes differ";
    }
    const double scale = expected.cwiseAbs().maxCoeff();
    const double error = (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
    if (error <= tolerance * scale) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "they differ by " << error << " of " << scale;
}

/// The message of the exception of type E that work() throws.
template <class E, class Work>
std::string refusal(Work work) {
    try {
        work();
    } catch (const E& error) {
        return error.what();
    }
    return "nothing was thrown";
}

inline testing::AssertionResult mentions(std::string_view message, std::string_view words) {
    return testing::AssertionResult(message.find(words) != std::string_view::npos) << message;
}

/// One method in one precision.
class EveryMethod : public testing::TestWithParam<std::tuple<std::string_view, Precision>> {
public:
    static auto cases() {
        std::vector<std::string_view> names;
        for (const registry::Method& method : registry::methods()) {
            names.push_back(method.name);
        }
        return testing::Combine(testing::ValuesIn(names),
                                testing::Values(Precision::float32, Precision::float64));
    }

    static std::string case_name(const testing::TestParamInfo<ParamType>& info) {
        const bool is_float32 = std::get<Precision>(info.param) == Precision::float32;
        return std::string(std::get<0>(info.param)) + (is_float32 ? "_float32" : "_float64");
    }

protected:
    [[nodiscard]] AnyData data(const Matrix<double>& m, const Layout& layout = {}) const {
        return precision == Precision::float32 ? AnyData(laid_out<float>(m, layout))
                                               : AnyData(laid_out<double>(m, layout));
    }

    [[nodiscard]] registry::FitResult fit(const AnyData& x, const Context& context = {}) const {
        return registry::fit(method, x, options, context);
    }

    const registry::Method& method = *registry::find_method(std::get<0>(GetParam()));
    const Precision precision = std::get<Precision>(GetParam());
    registry::OptionValues options = {{std::string(method.size_option), Index{3}}};
    const Matrix<double> rows = three_kinds(301, 23);
};

}  // namespace eckart::contract
