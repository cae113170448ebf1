#include <eckart/centres/kmeans.hpp>
#include <set>

#include "methods/centres/seeding.hpp"
#include "numeric.hpp"

namespace eckart::numeric {
namespace {

template <class T>
class KMeans : public testing::Test {};
TYPED_TEST_SUITE(KMeans, Precisions);

/// The rows whose label is not that of a nearest centre, to within rounding.
template <Real T>
Index count_mislabelled(const Mat& x, const Matrix<T>& centres, const Matrix<Label>& labels) {
    const Mat& c = centres.template cast<double>();
    Index wrong = 0;
    for (Index i = 0; i < x.rows(); ++i) {
        const Vec squares = (c.rowwise() - x.row(i)).rowwise().squaredNorm();
        wrong += squares[labels(i, 0)] > squares.minCoeff() * (1 + within<T>(1e-6, 1e-13)) ? 1 : 0;
    }
    return wrong;
}

/// Whether consecutive runs of `size` rows are exactly the clusters.
bool recovers_runs(const Matrix<Label>& labels, Index size) {
    std::set<std::pair<Index, Label>> pairs;
    for (Index i = 0; i < labels.rows(); ++i) {
        pairs.emplace(i / size, labels(i, 0));
    }
    const std::set<Label> used(labels.data(), labels.data() + labels.size());
    return pairs.size() == used.size() && std::ssize(used) == labels.rows() / size;
}

TYPED_TEST(KMeans, PruningAndScreensChangeNoLabelAtAnyStep) {
    using T = TypeParam;
    struct Case {
        Index cols;
        Index k;
        bool is_sparse;
        /// One column on this scale leaves the screens little to go by.
        double stretch;
    };
    // Lanes, pairs in one group and in several, quads, and sparse.
    for (const Case c : {Case{3, 20, false, 1},
                         {70, 9, false, 1},
                         {270, 70, false, 1},
                         {130, 200, false, 1},
                         {130, 200, false, 300},
                         {5, 20, false, 1e5},
                         {60, 17, true, 1}}) {
        Mat m = c.is_sparse
                    ? thinned(900, c.cols, 0.2, 1)
                    : times(normal(900, 4, 1), normal(4, c.cols, 2)) + normal(900, c.cols, 3);
        m.col(0) = m.col(0).array().sign() * c.stretch;
        m = rounded<T>(m);
        const Data<T> x = laid_out<T>(m, {.is_sparse = c.is_sparse});
        const auto test = [&] {
            Source<T> source(x);
            Clusters<T> clusters(source, moments(source));
            clusters.reset(m.topRows(c.k).template cast<T>());
            double inertia = infinity;
            for (int step = 0; step < 6; ++step) {
                clusters.lloyd("test", {.max_steps = 1});
                ASSERT_EQ(count_mislabelled(m, clusters.centres(), clusters.labels().matrix()), 0)
                    << c.cols << " columns, step " << step;
                const double before = std::exchange(inertia, clusters.inertia());
                EXPECT_LE(inertia, before * (1 + 1e-6));
            }
            EXPECT_EQ(nearest_centres(source, clusters.centres()).matrix(),
                      clusters.labels().matrix());
        };
        c.stretch == 1 && std::same_as<T, float> ? on_each_target(test) : test();
    }
}

TYPED_TEST(KMeans, TiesGoToTheLowestCentre) {
    using T = TypeParam;
    for (const auto& [cols, is_sparse] : {std::pair(4, false), {300, false}, {300, true}}) {
        const Mat distinct = normal(40, cols, 1);
        const KMeansModel<T> model{{.n_clusters = 80}, distinct.replicate(2, 1).cast<T>()};
        const auto labels =
            predict(model, laid_out<T>(distinct, {.is_sparse = is_sparse})).matrix();
        EXPECT_EQ(labels, Vector<Label>::LinSpaced(40, 0, 39));
    }
}

TYPED_TEST(KMeans, RowsFarOutsideTheModelGetTheirNearestCentre) {
    using T = TypeParam;
    for (const Index cols : {3, 200}) {
        const KMeansModel<T> model{{.n_clusters = 30}, normal(30, cols, 1).cast<T>()};
        const Mat m = rounded<T>(normal(50, cols, 2) * within<T>(1e3, 1e9));
        EXPECT_EQ(count_mislabelled(m, model.cluster_centers,
                                    predict(model, laid_out<T>(m, {})).matrix()),
                  0);
    }
}

TYPED_TEST(KMeans, CentresAreTheMeansAndDistancesAreExact) {
    using T = TypeParam;
    const Mat m = rounded<T>(blobs(1000 * normal(6, 12, 1), 50, 1, 2));
    for (const bool is_sparse : {false, true}) {
        const Data<T> x = laid_out<T>(m, {.is_sparse = is_sparse});
        const auto result = fit(x, KMeansOptions{.n_clusters = 6});
        const Matrix<Label>& labels = result.labels.matrix();
        ASSERT_TRUE(recovers_runs(labels, 50));
        const Mat centres = result.model.cluster_centers.template cast<double>();
        const Matrix<T> distances = transform(result.model, x).matrix();
        double inertia = 0;
        for (Index i = 0; i < 300; ++i) {
            EXPECT_LT(largest_gap(centres.row(labels(i, 0)),
                                  m.middleRows(i / 50 * 50, 50).colwise().mean()),
                      within<T>(3e-4, 1e-10));
            const Vec expected = (centres.rowwise() - m.row(i)).rowwise().norm();
            EXPECT_LT(
                largest_gap(
                    distances.row(i).transpose().template cast<double>().cwiseQuotient(expected),
                    Vec::Ones(6)),
                within<T>(3e-5, 1e-10));
            inertia += std::pow(expected[labels(i, 0)], 2);
        }
        EXPECT_NEAR(result.model.inertia / inertia, 1, within<T>(1e-6, 1e-10));
    }
}

TEST(KMeansRepair, MendsTwoCentresInOneBlobAndOneAcrossTwo) {
    const Mat x = blobs(Mat{{0, 0}, {100, 0}, {110, 0}}, 60, 1, 1);
    KMeansOptions options{.n_clusters = 3, .init = Mat{{-1, 0}, {1, 0}, {105, 0}}};
    EXPECT_FALSE(recovers_runs(fit(dense(x), options).labels.matrix(), 60));
    options.repair = true;
    EXPECT_TRUE(recovers_runs(fit(dense(x), options).labels.matrix(), 60));
}

TEST(KMeansRepair, RecoversAGridThatSeedingAloneMisses) {
    const Mat grid = Mat::NullaryExpr(
        100, 2, [](Index i, Index j) { return 10.0 * (j == 0 ? i / 10 : i % 10); });
    const Mat x = blobs(grid, 30, 1, 1);
    int repaired = 0;
    int plain = 0;
    for (Seed seed = 0; seed < 10; ++seed) {
        KMeansOptions options{.n_clusters = 100, .random_state = seed};
        repaired += recovers_runs(fit(dense(x), options).labels.matrix(), 30) ? 1 : 0;
        options.repair = false;
        plain += recovers_runs(fit(dense(x), options).labels.matrix(), 30) ? 1 : 0;
    }
    EXPECT_EQ(repaired, 10);
    EXPECT_LT(plain, 7);
}

TEST(KMeansSeeding, AFewDistantRowsAmongManyGetACentre) {
    Mat x = blobs(Mat{{0, 0}, {10, 0}}, 100000, 1, 1);
    x.middleRows(777, 5).array() += 2000;
    for (Seed seed = 0; seed < 5; ++seed) {
        for (const bool repair : {false, true}) {
            const auto result = fit(
                dense(x), KMeansOptions{.n_clusters = 3, .repair = repair, .random_state = seed});
            EXPECT_LT(result.model.inertia, 2.05 * 200000);
        }
    }
}

TEST(KMeansSeeding, DrawsInProportionToCost) {
    // From the heavy row at 0, the rows at 1 and -3 cost 1 and 9. The better of two draws is the
    // near one only if both are.
    const Mat points{{0}, {1}, {-3}};
    Source<double> source(weighted(dense(points), Vec{{1e9, 1, 1}}));
    int near = 0;
    for (Seed seed = 0; seed < 20000; ++seed) {
        near += plus_plus(source.whole().value(), 2, seed)(1, 0) == 1 ? 1 : 0;
    }
    EXPECT_NEAR(near, 200, 50);
}

TEST(KMeansWeights, ALightClusterSurvivesAHeavyRowPassingThrough) {
    const Mat x{{0.1}, {0.3}, {6}, {7}};
    const auto result = fit(weighted(dense(x), Vec{{1e-9, 1e-9, 1e9, 1e9}}),
                            KMeansOptions{.n_clusters = 2, .init = Mat{{5.9}, {8}}, .tol = 0});
    EXPECT_EQ(result.labels.matrix(), (Vector<Label>{{0, 0, 0, 1}}));
    Source<double> source(weighted(dense(x), Vec{{1e-9, 1e-9, 1e9, 1e9}}));
    Clusters<double> clusters(source, moments(source));
    clusters.reset(Mat{{5.9}, {8}});
    clusters.assign();
    clusters.reset(Mat{{1}, {7}});
    clusters.lloyd("test", {});
    EXPECT_NEAR(clusters.centres()(0, 0), 0.2, 1e-12);
}

TEST(KMeansBound, IsTheScatterThatTheLeadingComponentsLeave) {
    const Vec values{{9, 5, 3, 2, 1}};
    const Mat x = orthonormal_rows(5, 200, 1).transpose() * values.asDiagonal();
    for (Index k = 1; k <= 7; ++k) {
        const KMeansOptions options{.n_clusters = k, .init = KMeansInit::pca};
        const double bound = lower_bound(dense(x), options);
        EXPECT_NEAR(bound, values.tail(std::max<Index>(6 - k, 0)).squaredNorm(), 1e-9);
        EXPECT_GE(fit(dense(x), options).model.inertia, bound * (1 - 1e-12));
    }
}

TEST(KMeansBound, ThePcaStartFindsBlobsInNoise) {
    const Mat x = blobs(1.2 * normal(5, 400, 1).cwiseMax(1), 40, 1, 2);
    const KMeansOptions options{.n_clusters = 5, .init = KMeansInit::pca, .repair = false};
    EXPECT_TRUE(recovers_runs(fit(dense(x), options).labels.matrix(), 40));
}

}  // namespace
}  // namespace eckart::numeric
