// Every kernel against plain loops, on every target, at sizes that are no multiple of a vector.

#include <cstring>
#include <numeric>

#include "data/executor.hpp"
#include "kernels/gram.hpp"
#include "kernels/nonnegative.hpp"
#include "kernels/products.hpp"
#include "kernels/screens.hpp"
#include "numeric.hpp"

namespace eckart::numeric {
namespace {

template <class T>
class Kernels : public testing::Test {};
TYPED_TEST_SUITE(Kernels, Precisions);

template <Real T>
Matrix<T> widened(const Mat& m) {
    Matrix<T> wide = Matrix<T>::Zero(m.rows(), padded<T>(m.cols()));
    wide.leftCols(m.cols()) = m.cast<T>();
    return wide;
}

TEST(Targets, TheBaselineAndTheBestRunDifferentCode) {
    std::vector<float> sums;
    const Matrix<float> row = normal(1, 1000, 1).cast<float>();
    on_each_target([&] { sums.push_back(kernels::dot(row.data(), row.data(), row.size())); });
    ASSERT_GE(sums.size(), 2);
    EXPECT_NE(sums.front(), sums.back());
}

TYPED_TEST(Kernels, DenseProducts) {
    using T = TypeParam;
    on_each_target([] {
        for (const auto [m, depth, n] : {std::array<Index, 3>{1, 1, 1},
                                         {7, 3, 5},
                                         {13, 300, 16},
                                         {9, 1100, 32},
                                         {50, 17, 49},
                                         {20, 5, 600}}) {
            const Mat a = normal(m, depth, 1);
            const Mat b = normal(depth, n, 2);
            const Mat expected = times(a, b);
            const Matrix<T>& left = a.cast<T>();
            const Matrix<T> flipped = left.transpose();
            const Matrix<T>& right = b.cast<T>();
            // The extra column shows a write past the end of a row.
            Matrix<T> c = Matrix<T>::Constant(m, n + 1, 7);
            kernels::multiply<T>(view(left), view(right), view(c).left(n));
            EXPECT_LT(largest_gap(c.leftCols(n), expected), within<T>(5e-4, 1e-12));
            kernels::multiply_transposed<T>(view(flipped), view(right), view(c).left(n),
                                            Store::add);
            EXPECT_LT(largest_gap(c.leftCols(n), 2 * expected), within<T>(5e-4, 1e-12));
            kernels::multiply<T>(view(left), view(right), view(c).left(n), Store::subtract);
            EXPECT_LT(largest_gap(c.leftCols(n), expected), within<T>(5e-4, 1e-12));
            EXPECT_TRUE((c.col(n).array() == 7).all());
        }
    });
}

TYPED_TEST(Kernels, SparseProducts) {
    using T = TypeParam;
    Mat a = thinned(12, 2500, 0.05, 1);
    a.row(3).setZero();
    a.row(7) = normal(1, 2500, 2);
    Source<T> source(laid_out<T>(a, {.is_sparse = true}));
    const SparseView<T> sparse = source.whole()->sparse;
    on_each_target([&] {
        for (const Index n : {3, 40, 150}) {
            const Mat b = normal(2500, n, 3);
            const Matrix<T> right = widened<T>(b);
            Matrix<T> c(12, right.cols());
            kernels::multiply<T>(sparse, view(right), view(c));
            EXPECT_LT(largest_gap(c.leftCols(n), times(a, b)), within<T>(1e-3, 1e-12));
            const Matrix<float> floats = widened<float>(b);
            Matrix<float> scaled(12, floats.cols());
            kernels::multiply_in_float(sparse, T{0.5}, view(floats), view(scaled));
            EXPECT_LT(largest_gap(scaled.leftCols(n), times(a, b) / 2), 1e-3);
        }
    });
}

TYPED_TEST(Kernels, RowSums) {
    using T = TypeParam;
    on_each_target([] {
        for (const Index d : {1, 19, 300}) {
            const Mat m = normal(70, d, 1);
            const Vec weights = normal(70, 1, 2).cwiseAbs();
            const Mat offsets = m.rowwise() - m.row(0);
            const Matrix<T>& x = m.cast<T>();
            const double tol = within<T>(1e-3, 1e-11);
            Mat sums = Mat::Zero(3, d);
            const auto extremes = kernels::add_column_sums(view(x), x.data(), weights.data(),
                                                           {&sums(0, 0), &sums(1, 0)});
            EXPECT_LT(largest_gap(sums.row(0), times(weights.transpose(), offsets)), tol);
            EXPECT_LT(largest_gap(sums.row(1), times(weights.transpose(), offsets.cwiseAbs2())),
                      tol);
            EXPECT_EQ(extremes.least, x.minCoeff());
            EXPECT_EQ(extremes.greatest, x.maxCoeff());
            Matrix<T> shifted(70, d);
            kernels::subtract_row<T>(view(x), x.data(), view(shifted));
            EXPECT_LT(largest_gap(shifted, offsets), 1e-6);
            kernels::add_row(&x(1, 0), x.data(), 3, d, &sums(2, 0));
            EXPECT_LT(largest_gap(sums.row(2), 3 * offsets.row(1)), 1e-14);
            EXPECT_NEAR(kernels::squared_distance(&x(1, 0), x.data(), d),
                        offsets.row(1).squaredNorm(), tol);
            EXPECT_NEAR(kernels::dot(&x(1, 0), x.data(), d), m.row(1).dot(m.row(0)), tol);
            EXPECT_NEAR(kernels::squared_norm(x.data(), d), m.row(0).squaredNorm(), 1e-11);
        }
    });
}

template <class Word, Real T>
double gram_error(const Mat& m) {
    const Index d = m.cols();
    const Matrix<T> x = m.cast<T>();
    const Vector<T> shift = Vector<T>::Constant(d, 1);
    const Vector<T> roots = Vector<T>::LinSpaced(m.rows(), 0, 2);
    kernels::Slabs<Word> slabs{nullptr, m.rows(), d};
    Vector<Word> words(slabs.slab_words());
    slabs.words = words.data();
    Vec sums = Vec::Zero(d);
    const kernels::SlabInput<T> input{view(x), shift.data(), roots.data(), sums.data()};
    if constexpr (std::same_as<Word, T>) {
        kernels::pack_slab(input, words.data());
    } else {
        kernels::pack_slab(input, 0, words.data());
    }
    Mat gram = Mat::Zero(d, d);
    for (Index i = 0; i < slabs.panels(); ++i) {
        for (Index j = 0; j <= i; ++j) {
            kernels::add_gram_panel(slabs, i, j, view(gram));
        }
    }
    const Vec& exact_roots = roots.template cast<double>();
    const Mat y = exact_roots.asDiagonal() * (rounded<T>(m).array() - 1).matrix();
    const Vec scales = y.colwise().norm().cwiseMax(1e-30).cwiseInverse().transpose();
    EXPECT_LT(largest_gap(scales.asDiagonal() * sums,
                          scales.asDiagonal() * times(y.transpose(), exact_roots)),
              1e-4);
    const Mat expected = times(y.transpose(), y).triangularView<Eigen::Lower>();
    return (scales.asDiagonal() * (gram - expected) * scales.asDiagonal()).cwiseAbs().maxCoeff();
}

TEST(GramKernels, MatchPlainSumsInEveryWord) {
    Mat m = normal(255, 101, 1);
    // A constant column, a huge one, and a lone spike that would overflow 16 bits.
    m.col(3).setOnes();
    m.col(50) *= 1e6;
    m.col(99).setOnes();
    m(200, 99) = 5;
    on_each_target([&] {
        EXPECT_LT((gram_error<float, float>(m.topRows(127))), 2e-6);
        EXPECT_LT((gram_error<double, double>(m.topRows(127))), 1e-14);
        EXPECT_LT((gram_error<kernels::Pair, float>(m)), 1e-4);
    });
}

TYPED_TEST(Kernels, LaneScreenBracketsTheDistances) {
    using T = TypeParam;
    on_each_target([] {
        for (const Index d : {1, 7, 33, 64}) {
            const Mat m = normal(150, d, 1);
            const Mat c = normal(11, d, 2);
            const Matrix<T>& x = m.cast<T>();
            const Vector<T> origin = Vector<T>::Zero(d);
            Matrix<float> centres(11, d + 1);
            centres << -2 * c.cast<float>(), c.rowwise().squaredNorm().cast<float>();
            std::vector<std::int32_t> rows(149);
            std::iota(rows.rbegin(), rows.rend(), 1);
            Vector<Label> best(149);
            Matrix<float> bounds(2, 149);
            kernels::screen_lanes<T>(view(x), rows.data(), 149, {origin.data(), 1}, view(centres),
                                     {best.data(), &bounds(0, 0), &bounds(1, 0)});
            for (Index r = 0; r < 149; ++r) {
                Vec distances = (c.rowwise() - m.row(rows[r])).rowwise().norm();
                const double own = std::exchange(distances[best[r]], 1e9);
                EXPECT_GE(bounds(0, r), own);
                EXPECT_LE(bounds(1, r), distances.minCoeff());
                EXPECT_NEAR(bounds(0, r), own, 0.02);
                EXPECT_NEAR(bounds(1, r), distances.minCoeff(), 0.02);
            }
        }
    });
}

TYPED_TEST(Kernels, CodeScreensBracketTheDistances) {
    using T = TypeParam;
    using kernels::Code;
    constexpr Index d = 131;
    constexpr Index k = 32;
    const Mat m = normal(k + 13, d, 1);
    const Matrix<T> x = m.cast<T>();
    const Vector<T> origin = Vector<T>::Constant(d, 0.25);
    on_each_target([&] {
        for (const auto& [code, width] : {std::pair(Code::pairs, 16),
                                          {Code::pairs, 32},
                                          {Code::quads, 16},
                                          {Code::quads, 32}}) {
            const Index depth = kernels::code_words(d, code);
            Matrix<std::int32_t> codes(x.rows(), kernels::header_words + depth);
            kernels::encode<T>(view(x), {origin.data(), 1}, code, view(codes));
            const auto header = [&](Index i) {
                kernels::CodeHeader h;
                std::memcpy(static_cast<void*>(&h), &codes(i, 0), sizeof h);
                return h;
            };
            const auto raise = static_cast<std::int32_t>(code == Code::quads ? 0x80808080 : 0);
            Matrix<std::int32_t> words(k / width * depth, width);
            Matrix<float> facts(4, k);
            for (Index s = 0; s < k; ++s) {
                facts.col(s) << header(s).step, header(s).norm, header(s).error,
                    header(s).norm * header(s).norm;
                for (Index w = 0; w < depth; ++w) {
                    words(s / width * depth + w, s % width) =
                        codes(s, kernels::header_words + w) ^ raise;
                }
            }
            const kernels::CodedCentres centres{
                code,         width,        depth,
                words.data(), &facts(0, 0), &facts(1, 0),
                &facts(2, 0), &facts(3, 0), kernels::float_error(depth)};
            std::vector<const std::int32_t*> starts;
            std::vector<std::int32_t> rows;
            for (std::int32_t r = 0; r < 13; ++r) {
                starts.push_back(&codes(k + r, 0));
                rows.push_back(12 - r);
            }
            Matrix<float> scores(13, k);
            Vector<float> least(13);
            kernels::screen_codes(starts.data(), rows.data(), 13, centres, {0, k}, view(scores),
                                  least.data(), 1);
            for (Index r = 0; r < 13; ++r) {
                for (Index s = 0; s < k; ++s) {
                    const double shortfall = (m.row(k + r) - m.row(s)).squaredNorm() - scores(r, s);
                    EXPECT_GE(shortfall, 0);
                    EXPECT_LE(shortfall, 2 * centres.margin(header(k + r), s));
                    EXPECT_LT(shortfall, code == Code::quads ? 8 : 0.1);
                }
                const kernels::TwoLeast two = kernels::two_least(&scores(r, 0), k);
                EXPECT_EQ(least[r], scores.row(r).minCoeff());
                EXPECT_EQ(std::exchange(scores(r, two.place), 1e9F), least[r]);
                EXPECT_EQ(two.least, least[r]);
                EXPECT_EQ(two.second, scores.row(r).minCoeff());
            }
        }
    });
}

TYPED_TEST(Kernels, DescentIsCyclicCoordinateDescent) {
    using T = TypeParam;
    constexpr Index k = 7;
    const Mat h = normal(k, 20, 1).cwiseAbs();
    const Mat gram = times(h, h.transpose());
    const Mat p = times(normal(70, 20, 2).cwiseAbs(), h.transpose());
    const Mat start = normal(70, k, 3).cwiseAbs();
    Mat expected = start;
    for (Index step = 0; step < 3 * k; ++step) {
        const Index c = step % k;
        const Vec slope = p.col(c) - times(expected, gram.col(c));
        expected.col(c) = (expected.col(c).array() + (slope.array() - 0.5) / gram(c, c)).max(0);
    }
    Mat scaled = Mat::Zero(padded<T>(k), k);
    scaled.topRows(k) = gram.diagonal().cwiseInverse().asDiagonal() * gram;
    const Matrix<T> scaled_gram = widened<T>(scaled);
    const Matrix<T> diagonal = widened<T>(gram.diagonal().transpose());
    const Matrix<T> targets = widened<T>(p);
    on_each_target([&] {
        Matrix<T> w = widened<T>(start);
        kernels::descend_rows<T>(view(w), view(targets),
                                 {view(scaled_gram), diagonal.data(), k, 0.5}, {.sweeps = 3});
        EXPECT_LT(largest_gap(w, widened<T>(expected)), within<T>(1e-5, 1e-13));
    });
}

TYPED_TEST(Kernels, PoissonRatios) {
    using T = TypeParam;
    Mat x = thinned(9, 200, 0.5, 1).cwiseAbs();
    x.row(4).setZero();
    Source<T> source(laid_out<T>(x, {.is_sparse = true}));
    const Vec weights = normal(200, 1, 2).cwiseAbs();
    on_each_target([&] {
        for (const Index k : {3, 20, 140}) {
            const Mat w = normal(9, k, 3).cwiseAbs();
            const Mat h = normal(200, k, 4).cwiseAbs();
            const Mat ratios = x.cwiseQuotient(times(w, h.transpose()));
            const Mat logs = (x.array() > 0).select(x.array() * (ratios.array().log() - 1), 0);
            const Matrix<T> left = widened<T>(w);
            const Matrix<T> right = widened<T>(h);
            Matrix<T> out(9, left.cols());
            Vec log_sums(9);
            kernels::poisson_ratios<T>(source.whole()->sparse, view(left), view(right),
                                       weights.data(), view(out), log_sums.data());
            EXPECT_LT(largest_gap(out.leftCols(k), times(ratios * weights.asDiagonal(), h)),
                      within<T>(1e-3, 1e-11));
            EXPECT_LT(largest_gap(log_sums, logs.rowwise().sum()), within<T>(1e-3, 1e-11));
        }
    });
}

TYPED_TEST(Kernels, BetaRatios) {
    using T = TypeParam;
    const Eigen::ArrayXd x = rounded<T>(normal(37, 1, 1).array().exp());
    const Eigen::ArrayXd y = rounded<T>(normal(37, 1, 2).array().exp());
    const Vector<T> values = x.cast<T>();
    on_each_target([&] {
        for (const double beta : {-0.5, 0.0, 1.0, 1.5, 2.0, 3.0}) {
            const double expected =
                beta == 0 ? (x / y - (x / y).log() - 1).sum()
                : beta == 1
                    ? (x * (x / y).log() - x + y).sum()
                    : (x.pow(beta) + (beta - 1) * y.pow(beta) - beta * x * y.pow(beta - 1)).sum() /
                          (beta * (beta - 1));
            Vector<T> ratios = y.cast<T>();
            Vector<T> powers = Vector<T>::Ones(37);
            const double loss =
                kernels::beta_ratios(values.data(), ratios.data(), powers.data(), 37, beta, true);
            const double tol = within<T>(1e-5, 1e-13);
            EXPECT_NEAR(loss / expected, 1, tol) << beta;
            EXPECT_LT(((ratios.array().template cast<double>() / (x * y.pow(beta - 2))) - 1)
                          .abs()
                          .maxCoeff(),
                      tol);
            EXPECT_LT(
                ((powers.array().template cast<double>() / y.pow(beta - 1)) - 1).abs().maxCoeff(),
                tol);
        }
    });
}

TYPED_TEST(Kernels, MultiplicativeSteps) {
    using T = TypeParam;
    on_each_target([] {
        Matrix<T> w = widened<T>(Mat{{4, 0, 1, 2, 1}});
        const Matrix<T> gain = widened<T>(Mat{{20, 9, 0, 3, 8}});
        const Matrix<T> loss = widened<T>(Mat{{0, 0, 1, 9, 0}});
        kernels::multiply_by_ratio<T>(
            view(w).left(5), view(gain), view(loss),
            {.l1 = 1, .l2 = 1, .exponent = 0.5, .floor = 0.125, .lift = 0.25});
        EXPECT_LT(largest_gap(w, widened<T>(Mat{{8, 1, 0.125, 1, 2}})), 1e-6);
        Matrix<T> last = widened<T>(Mat{{4, 3, 0.125, 1, 2}});
        const Matrix<T> before = w;
        kernels::coast(view(w), view(last), T{0.5});
        EXPECT_LT(largest_gap(w, widened<T>(Mat{{10, 0.5, 0.125, 1, 2}})), 1e-6);
        EXPECT_EQ(last, before);
    });
}

}  // namespace
}  // namespace eckart::numeric
