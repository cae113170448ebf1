// Seeded matrices and plain references for the numerical tests.

#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "contract.hpp"
#include "core/matrix.hpp"
#include "core/random.hpp"

namespace eckart::numeric {

using Mat = Matrix<double>;
using Vec = Vector<double>;
using contract::laid_out;
using Precisions = testing::Types<float, double>;

/// A tolerance for each precision.
template <Real T>
constexpr double within(double for_float, double for_double) {
    return std::same_as<T, float> ? for_float : for_double;
}

/// Normal entries that float holds exactly, so that both precisions see the same matrix.
inline Mat normal(Index rows, Index cols, Seed seed) {
    Random random(seed);
    return Mat::NullaryExpr(rows, cols,
                            [&] { return double{static_cast<float>(random.normal())}; });
}

/// The same with all but a share of the entries zero.
inline Mat thinned(Index rows, Index cols, double share, Seed seed) {
    Random random(~seed);
    return normal(rows, cols, seed).unaryExpr([&](double x) {
        return random.uniform() < share ? x : 0;
    });
}

template <Real T>
Mat rounded(const Mat& m) {
    return m.cast<T>().template cast<double>();
}

inline Mat times(const Mat& a, const Mat& b) {
    Mat c = Mat::Zero(a.rows(), b.cols());
    for (Index i = 0; i < a.rows(); ++i) {
        for (Index p = 0; p < a.cols(); ++p) {
            c.row(i) += a(i, p) * b.row(p);
        }
    }
    return c;
}

/// Orthonormal rows by Gram-Schmidt, each also orthogonal to the row of ones.
inline Mat orthonormal_rows(Index rows, Index cols, Seed seed) {
    Mat m = normal(rows, cols, seed);
    for (Index i = 0; i < rows; ++i) {
        for (int round = 0; round < 2; ++round) {
            m.row(i).array() -= m.row(i).mean();
            for (Index j = 0; j < i; ++j) {
                m.row(i) -= m.row(i).dot(m.row(j)) * m.row(j);
            }
        }
        m.row(i).normalize();
    }
    return m;
}

/// `size` normal rows about each of some centres, in order.
inline Mat blobs(const Mat& centres, Index size, double spread, Seed seed) {
    Mat m = spread * normal(centres.rows() * size, centres.cols(), seed);
    for (Index i = 0; i < m.rows(); ++i) {
        m.row(i) += centres.row(i / size);
    }
    return m;
}

template <class A, class B>
double largest_gap(const A& a, const B& b) {
    EXPECT_EQ(a.rows(), b.rows());
    EXPECT_EQ(a.cols(), b.cols());
    return (a.template cast<double>() - b.template cast<double>())
        .cwiseAbs()
        .template maxCoeff<Eigen::PropagateNaN>();
}

/// Runs a test on the kernels of each target that this CPU has.
inline void on_each_target(const std::function<void()>& test) {
    const std::int64_t supported = hwy::SupportedTargets();
    for (std::int64_t rest = supported; rest != 0; rest &= rest - 1) {
        const std::int64_t target = rest & -rest;
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        test();
    }
    hwy::SetSupportedTargetsForTest(0);
}

}  // namespace eckart::numeric
