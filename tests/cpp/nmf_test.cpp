#include <eckart/linear/truncated_svd.hpp>
#include <eckart/nonnegative/nmf.hpp>

#include "engines/nnls.hpp"
#include "numeric.hpp"

namespace eckart::numeric {
namespace {

template <class T>
class Nmf : public testing::Test {};
TYPED_TEST_SUITE(Nmf, Precisions);

/// A positive matrix of rank 4, disturbed by a factor of about 1 +- noise.
Mat planted(double noise) {
    const Mat exact = times(normal(90, 4, 1).cwiseAbs2(), normal(4, 37, 2).cwiseAbs2());
    return exact.array() * (noise * normal(90, 37, 3)).array().exp();
}

double divergence(const Mat& data, const Mat& fitted, double beta) {
    const auto x = data.array();
    const auto y = fitted.array();
    if (beta == 0) {
        return (x / y - (x / y).log() - 1).sum();
    }
    if (beta == 1) {
        return ((x > 0).select(x * (x / y).log(), 0) - x + y).sum();
    }
    return (x.pow(beta) + (beta - 1) * y.pow(beta) - beta * x * y.pow(beta - 1)).sum() /
           (beta * (beta - 1));
}

template <Real T>
Mat fitted(const NmfResult<T>& result) {
    return times(result.weights.matrix().template cast<double>(),
                 result.model.components.template cast<double>());
}

TYPED_TEST(Nmf, EveryLossRecoversPlantedFactorsInAnyUnits) {
    using T = TypeParam;
    for (const double beta : {2.0, 1.0, 0.0, 1.5}) {
        for (const double unit : {1e-9, 1.0, 1e9}) {
            const Mat x = unit * planted(0);
            const auto result =
                fit(laid_out<T>(x, {}), NmfOptions{.n_components = 4, .beta_loss = beta});
            EXPECT_TRUE(result.report.warnings.empty()) << result.report.warnings.front();
            EXPECT_LT((fitted(result) - x).norm() / x.norm(), 5e-3)
                << "beta " << beta << ", unit " << unit;
        }
    }
}

TYPED_TEST(Nmf, TheReportedErrorIsThatOfTheFactors) {
    using T = TypeParam;
    for (const double beta : {2.0, 1.0, 0.0, 0.5}) {
        for (const bool is_sparse : {false, true}) {
            Mat x = rounded<T>(planted(0.2));
            x = (x.array() > (beta >= 1 ? 1 : 0)).select(x, 0);
            const auto result = fit(laid_out<T>(x, {.is_sparse = is_sparse}),
                                    NmfOptions{.n_components = 3, .beta_loss = beta});
            EXPECT_NEAR(result.model.reconstruction_err /
                            std::sqrt(2 * divergence(x, fitted(result), beta)),
                        1, within<T>(1e-4, 1e-10))
                << beta;
        }
    }
}

TEST(NmfUpdates, LeeSeungFollowsThePlainFormulaAndNeverRises) {
    const Mat x = planted(0.3);
    for (const double beta : {2.0, 1.0, 0.0, 3.0}) {
        Mat w = normal(90, 3, 4).cwiseAbs();
        Mat h = normal(3, 37, 5).cwiseAbs();
        const NmfOptions options{.init = NmfInit::custom,
                                 .solver = NmfSolver::mu,
                                 .beta_loss = beta,
                                 .tol = 0,
                                 .max_iter = 8,
                                 .initial_weights = w,
                                 .initial_components = h};
        const double exponent = beta < 1 ? 1 / (2 - beta) : beta > 2 ? 1 / (beta - 1) : 1;
        const auto update = [&](const Mat& data, Mat& left, const Mat& right) {
            const Mat y = times(left, right);
            const Mat gain = times(data.array() * y.array().pow(beta - 2), right.transpose());
            const Mat loss = times(y.array().pow(beta - 1), right.transpose());
            left.array() *= (gain.array() / loss.array()).pow(exponent);
        };
        for (int step = 0; step < 8; ++step) {
            update(x, w, h);
            h.transposeInPlace();
            update(x.transpose(), h, w.transpose());
            h.transposeInPlace();
        }
        for (const bool is_sparse : {false, true}) {
            std::vector<double> losses;
            const Context context{
                .on_progress = [&](const Progress& p) { losses.push_back(p.loss); }};
            const auto result =
                fit(laid_out<double>(x, {.is_sparse = is_sparse}), options, context);
            EXPECT_LT(largest_gap(result.model.components, h), 1e-9) << beta;
            EXPECT_EQ(losses.size(), 8);
            EXPECT_TRUE(std::ranges::is_sorted(losses, std::greater()));
        }
    }
}

TEST(NmfUpdates, PenalizedFitsAreStationary) {
    const Mat x = planted(0.3);
    for (const double beta : {2.0, 1.0}) {
        const NmfOptions options{.n_components = 3,
                                 .beta_loss = beta,
                                 .tol = 1e-13,
                                 .alpha_w = 0.02,
                                 .alpha_h = 0.01,
                                 .l1_ratio = 0.4};
        const auto result = fit(dense(x), options);
        const Mat& w = result.weights.matrix();
        const Mat& h = result.model.components;
        const Mat y = times(w, h);
        const Mat slope = (y - x).array() * y.array().pow(beta - 2);
        const Mat by_w = times(slope, h.transpose()).array() + 37 * 0.02 * (0.4 + 0.6 * w.array());
        const Mat by_h = times(w.transpose(), slope).array() + 90 * 0.01 * (0.4 + 0.6 * h.array());
        // At a minimum each entry is zero or its gradient is, and no gradient is negative.
        EXPECT_LT(w.cwiseMin(by_w).cwiseAbs().maxCoeff(), 0.02) << beta;
        EXPECT_LT(h.cwiseMin(by_h).cwiseAbs().maxCoeff(), 0.05) << beta;
    }
}

TEST(NmfUpdates, PoissonWeightsKeepTheRowSums) {
    const Mat x = thinned(80, 50, 0.3, 1).cwiseAbs();
    const auto result = fit(laid_out<double>(x, {.is_sparse = true}),
                            NmfOptions{.n_components = 5, .beta_loss = BetaLoss::kullback_leibler});
    EXPECT_LT(largest_gap(fitted(result).rowwise().sum(), x.rowwise().sum()), 1e-6);
}

TEST(NmfUpdates, TheErrorLiesJustAboveTheSvds) {
    const Mat x = planted(0.1);
    const double tail =
        x.squaredNorm() -
        fit(dense(x), TruncatedSvdOptions{.n_components = 4}).model.singular_values.squaredNorm();
    const double error = fit(dense(x), NmfOptions{.n_components = 4}).model.reconstruction_err;
    EXPECT_GE(error * error, tail * (1 - 1e-9));
    EXPECT_LT(error * error, tail * 1.05);
}

TEST(NmfUpdates, ADeadPartComesBack) {
    const Mat x = planted(0);
    Mat w = normal(90, 4, 4).cwiseAbs();
    Mat h = normal(4, 37, 5).cwiseAbs();
    w.col(2).setZero();
    h.row(2).setZero();
    const auto result =
        fit(dense(x),
            NmfOptions{.init = NmfInit::custom, .initial_weights = w, .initial_components = h});
    EXPECT_LT(result.model.reconstruction_err, 5e-3 * x.norm());
}

TEST(NmfUpdates, AllZeroDataGivesZeroFactors) {
    const Mat x = Mat::Zero(9, 5);
    for (const double beta : {2.0, 1.0}) {
        const auto result = fit(dense(x), NmfOptions{.n_components = 2, .beta_loss = beta});
        EXPECT_TRUE(fitted(result).isZero(0));
        EXPECT_EQ(result.model.reconstruction_err, 0);
    }
}

TEST(Nnls, SolvesANearlyDependentBasis) {
    // Coordinate descent alone would need millions of sweeps.
    const Mat h = 1 + 0.003 * normal(6, 40, 1).array();
    const Mat expected = normal(20, 6, 2).cwiseMax(0);
    const Mat gram = times(h, h.transpose());
    Mat p = Mat::Zero(20, padded<double>(6));
    p.leftCols(6) = times(expected, gram);
    Mat w(20, p.cols());
    Nnls<double>(gram, {}).solve(view(w), view(p));
    EXPECT_LT(largest_gap(w.leftCols(6), expected), 1e-5);
}

}  // namespace
}  // namespace eckart::numeric
