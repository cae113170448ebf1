#include "linalg/lapack.hpp"

#include <fmt/format.h>

#include "core/foreign.hpp"

// LAPACK is column-major, so its upper triangle is our lower one. Each character argument has a
// hidden length at the end.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* stride,
             double* values, double* work, const int* work_size, int* int_work,
             const int* int_work_size, int* info, std::size_t, std::size_t);
void dpotrf_(const char* triangle, const int* n, double* a, const int* stride, int* info,
             std::size_t);
void dtrtri_(const char* triangle, const char* diagonal, const int* n, double* a, const int* stride,
             int* info, std::size_t, std::size_t);
void dposv_(const char* triangle, const int* n, const int* columns, double* a, const int* stride,
            double* b, const int* b_stride, int* info, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace eckart {
namespace {

// Below this order one thread is as quick, gives the same bits every time, and ends within a
// fraction of a second.
constexpr Index large_order = 1200;
// dsyevd counts a workspace of 2 n^2 in 32 bits.
constexpr Index largest_order = 32000;

void check(int info, std::string_view what) {
    if (info != 0) {
        throw Error(fmt::format("{} failed in LAPACK with code {}", what, info));
    }
}

/// Runs work(matrix, order) and returns the matrix.
template <class Work>
Matrix<double> factorize(Matrix<double> a, Work work) {
    const int n = static_cast<int>(a.cols());
    if (n < large_order) {
        run_serial([&] { work(a, n); });
        return a;
    }
    const auto shared = std::make_shared<Matrix<double>>(std::move(a));
    run_abandonable([shared, work, n] { work(*shared, n); });
    return std::move(*shared);
}

}  // namespace

Eigenpairs<double> eigh(Matrix<double> a) {
    const Index order = a.rows();
    if (order > largest_order) {
        throw InvalidInput(fmt::format(
            "a full decomposition of order {} exceeds the limit of {}; ask for fewer components",
            order, largest_order));
    }
    // The extra row receives the eigenvalues.
    a.conservativeResize(order + 1, order);
    a = factorize(std::move(a), [](Matrix<double>& m, int n) {
        const int work_size = 1 + 70 * n + 2 * n * n;
        const int int_work_size = 3 + 5 * n;
        Matrix<double> work = allocate<double>(1, work_size);
        std::vector<int> int_work(int_work_size);
        int info = 0;
        dsyevd_("V", "U", &n, m.data(), &n, &m(n, 0), work.data(), &work_size, int_work.data(),
                &int_work_size, &info, 1, 1);
        check(info, "an eigendecomposition");
    });
    const View<double> largest_first{&a(order - 1, 0), order, order, -order};
    return {a.row(order).reverse(), transposed<double>(largest_first)};
}

Matrix<double> inverse_cholesky(Matrix<double> a) {
    a = factorize(std::move(a), [](Matrix<double>& m, int n) {
        int info = 0;
        dpotrf_("L", &n, m.data(), &n, &info, 1);
        check(info, "a Cholesky factorization");
        dtrtri_("L", "N", &n, m.data(), &n, &info, 1, 1);
        check(info, "a triangular inverse");
    });
    a.triangularView<Eigen::StrictlyLower>().setZero();
    return a;
}

bool solve_positive(View<double> a, double* b) {
    const int n = static_cast<int>(a.rows);
    const int stride = static_cast<int>(a.stride);
    const int one = 1;
    int info = 0;
    run_serial([&] { dposv_("U", &n, &one, a.data, &stride, b, &n, &info, 1); });
    return info == 0;
}

}  // namespace eckart
