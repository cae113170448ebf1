// PCA and truncated SVD on matrices whose decomposition is planted.

#include <eckart/linear/pca.hpp>
#include <eckart/linear/truncated_svd.hpp>

#include "engines/moments.hpp"
#include "numeric.hpp"

namespace eckart::numeric {
namespace {

template <class T>
class Svd : public testing::Test {};
TYPED_TEST_SUITE(Svd, Precisions);

/// A matrix with zero column means and these singular values.
struct Planted {
    Planted(Index rows, Index cols, const Vec& values)
        : axes(orthonormal_rows(values.size(), cols, 1)),
          x(times(orthonormal_rows(values.size(), rows, 2).transpose() * values.asDiagonal(),
                  axes)) {}

    /// The largest sine between a found axis and the planted one.
    template <Real T>
    [[nodiscard]] double worst_angle(const Matrix<T>& found) const {
        double worst = 0;
        for (Index j = 0; j < found.rows(); ++j) {
            const Vec axis = found.row(j).transpose().template cast<double>();
            worst =
                std::max(worst, (axis - axes.row(j).dot(axis) * axes.row(j).transpose()).norm());
        }
        return worst;
    }

    Mat axes;
    Mat x;
};

Vec powers_of_ten(Index count, double last) {
    return (Vec::LinSpaced(count, 0, last) * std::log(10)).array().exp();
}

template <Real T>
double orthogonality_error(const Matrix<T>& axes) {
    const Mat& rows = axes.template cast<double>();
    return largest_gap(times(rows, rows.transpose()), Mat::Identity(rows.rows(), rows.rows()));
}

/// Tall and wide, dense and sparse, whole and in parts, by both routes.
void for_each_route(
    const Vec& values,
    const std::function<void(const Planted&, const contract::Layout&, PcaSolver)>& test) {
    for (const auto& [rows, cols] : {std::pair(500, 300), {300, 500}}) {
        const Planted planted(rows, cols, values);
        for (const contract::Layout& layout :
             {contract::Layout{}, {.is_sparse = true}, {.cuts = {1, 120}}}) {
            for (const PcaSolver solver : {PcaSolver::full, PcaSolver::arpack}) {
                SCOPED_TRACE(testing::Message()
                             << rows << " rows, sparse " << layout.is_sparse << ", cuts "
                             << layout.cuts.size() << ", solver " << static_cast<int>(solver));
                test(planted, layout, solver);
            }
        }
    }
}

TYPED_TEST(Svd, EveryRouteFindsAGradedSpectrum) {
    using T = TypeParam;
    // Far below the root of the precision, where one Gram matrix sees only noise.
    const Vec values = powers_of_ten(12, within<T>(-4, -10));
    for_each_route(values, [&](const Planted& planted, const auto& layout, PcaSolver solver) {
        const auto pca = fit(laid_out<T>(planted.x, layout),
                             PcaOptions{.n_components = 12, .svd_solver = solver});
        EXPECT_TRUE(pca.report.converged);
        EXPECT_EQ(pca.report.solver == "krylov", solver == PcaSolver::arpack);
        EXPECT_LT(
            largest_gap(pca.model.singular_values.template cast<double>().cwiseQuotient(values),
                        Vec::Ones(12)),
            within<T>(2e-3, 1e-5));
        EXPECT_LT(planted.worst_angle(pca.model.components), within<T>(5e-3, 1e-4));
        EXPECT_LT(orthogonality_error(pca.model.components), within<T>(1e-4, 1e-9));
    });
}

TYPED_TEST(Svd, ValuesPastTheRankAreZeroAndWhitenToZero) {
    using T = TypeParam;
    for_each_route(
        Vec{{3, 2, 1}}, [&](const Planted& planted, const auto& layout, PcaSolver solver) {
            const Data<T> x = laid_out<T>(planted.x, layout);
            const auto pca =
                fit(x, PcaOptions{.n_components = 6, .whiten = true, .svd_solver = solver});
            EXPECT_TRUE(pca.model.singular_values.tail(3).isZero(0)) << pca.model.singular_values;
            EXPECT_TRUE(transform(pca.model, x).matrix().rightCols(3).isZero(0));
            EXPECT_LT(orthogonality_error(pca.model.components), 1e-4);
            EXPECT_EQ(pca.report.warnings.size(), 1);
        });
}

TYPED_TEST(Svd, FindsEveryCopyOfARepeatedValue) {
    using T = TypeParam;
    // A diagonal matrix leaves no rounding for the missing copies to grow from.
    Vec diagonal = Vec::LinSpaced(900, 1, 0.1);
    diagonal.head(40).setConstant(2);
    const Data<T> x = laid_out<T>(diagonal.asDiagonal(), {.is_sparse = true});
    const auto svd =
        fit(x, TruncatedSvdOptions{.n_components = 45, .algorithm = SvdAlgorithm::arpack});
    EXPECT_EQ(svd.report.solver, "krylov");
    EXPECT_LT(largest_gap(svd.model.singular_values, diagonal.head(45)), within<T>(1e-4, 1e-9));
}

TYPED_TEST(Svd, ALargeOffsetChangesNothing) {
    using T = TypeParam;
    const Vec values = 300 * powers_of_ten(5, -0.5);
    for_each_route(values, [&](const Planted& planted, const auto& layout, PcaSolver solver) {
        const double offset = layout.is_sparse ? within<T>(10, 1e5) : within<T>(1e3, 1e8);
        const Data<T> x = laid_out<T>(planted.x.array() + offset, layout);
        const auto pca = fit(x, PcaOptions{.n_components = 5, .svd_solver = solver});
        EXPECT_LT(planted.worst_angle(pca.model.components), within<T>(1e-3, 1e-7));
        EXPECT_NEAR(pca.model.explained_variance_ratio.sum(), 1, within<T>(1e-4, 1e-9));
        const Mat expected =
            times(planted.x, pca.model.components.transpose().template cast<double>());
        EXPECT_LT(largest_gap(transform(pca.model, x).matrix(), expected), within<T>(2e-3, 1e-6));
    });
}

TYPED_TEST(Svd, ExtremeUnitsAreSolvedOrRefused) {
    using T = TypeParam;
    const Vec values{{30, 20, 10}};
    for_each_route(values, [&](const Planted& planted, const auto& layout, PcaSolver solver) {
        const PcaOptions options{.n_components = 3, .svd_solver = solver};
        for (const double unit : {within<T>(1e-13, 1e-130), within<T>(1e13, 1e130)}) {
            const auto pca = fit(laid_out<T>(planted.x * unit, layout), options);
            EXPECT_LT(largest_gap(pca.model.singular_values.template cast<double>() / unit, values),
                      1e-3);
        }
        for (const double unit : {within<T>(1e-25, 1e-170), within<T>(1e25, 1e170)}) {
            EXPECT_THROW(fit(laid_out<T>(planted.x * unit, layout), options), InvalidInput);
        }
    });
}

TYPED_TEST(Svd, ColumnsInVeryDifferentUnitsKeepTheirVariances) {
    using T = TypeParam;
    const Vec values = 1e4 * powers_of_ten(6, -9);
    const Mat x = orthonormal_rows(6, 400, 1).transpose() * values.asDiagonal();
    const auto pca = fit(laid_out<T>(x, {}), PcaOptions{});
    EXPECT_LT(largest_gap(pca.model.singular_values.template cast<double>().cwiseQuotient(values),
                          Vec::Ones(6)),
              1e-4);
}

TYPED_TEST(Svd, TheErrorIsTheTailOfTheSpectrum) {
    using T = TypeParam;
    const Vec values = Vec::LinSpaced(40, 5, 1);
    const Planted planted(200, 90, values);
    const Data<T> x = laid_out<T>(planted.x, {});
    const auto svd = fit(x, TruncatedSvdOptions{.n_components = 7});
    const Matrix<T> back =
        inverse_transform(svd.model, dense(transform(svd.model, x).matrix())).matrix();
    EXPECT_NEAR(
        (back.template cast<double>() - planted.x).squaredNorm() / values.tail(33).squaredNorm(), 1,
        within<T>(1e-5, 1e-12));
}

TYPED_TEST(Svd, TheVarianceAlongALargeMeanDoesNotCancel) {
    using T = TypeParam;
    const Mat m = rounded<T>(normal(300, 6, 1).array() + within<T>(1e4, 1e9));
    const auto svd = fit(laid_out<T>(m, {}), TruncatedSvdOptions{.n_components = 3});
    const Mat centred = m.rowwise() - m.colwise().mean();
    const Mat scores = times(centred, svd.model.components.transpose().template cast<double>());
    EXPECT_LT(
        largest_gap(svd.model.explained_variance, scores.colwise().squaredNorm().transpose() / 300),
        5e-3);
}

TEST(Pca, AFractionNeedsNoFullDecomposition) {
    Vec diagonal = Vec::Constant(3000, 0.01);
    diagonal.head(60) = Vec::LinSpaced(60, 2, 1);
    const Data<double> x = laid_out<double>(diagonal.asDiagonal(), {.is_sparse = true});
    const auto pca = fit(x, PcaOptions{.n_components = 0.9});
    const Vec& shares = pca.model.explained_variance_ratio;
    EXPECT_EQ(pca.report.solver, "krylov");
    EXPECT_GT(shares.sum(), 0.9);
    EXPECT_LE(shares.head(shares.size() - 1).sum(), 0.9);
}

TEST(Pca, MinkaFindsAPlantedRank) {
    const Mat x = times(normal(600, 4, 1), normal(4, 25, 2)) + 0.3 * normal(600, 25, 3);
    EXPECT_EQ(fit(dense(x), PcaOptions{.n_components = RankRule::mle}).model.components.rows(), 4);
}

TEST(Covariance, SixteenBitSumsAreAsAccurateAsFloat) {
    // Two-valued columns are the worst case for rounding without a dither.
    Mat m = normal(20000, 100, 1);
    m.leftCols(50) = (m.leftCols(50).array() > 1).cast<double>();
    const Mat centred = m.rowwise() - m.colwise().mean();
    const Mat expected = times(centred.transpose(), centred);
    const Vec scales = expected.diagonal().cwiseSqrt().cwiseInverse();
    Source<float> source(laid_out<float>(m, {}));
    const Mat error =
        scales.asDiagonal() * (covariance(source).scatter - expected) * scales.asDiagonal();
    EXPECT_LT(error.norm() / 100, 2e-6);
    EXPECT_LT(error.cwiseAbs().maxCoeff(), 1e-5);
}

}  // namespace
}  // namespace eckart::numeric
