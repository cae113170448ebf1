#include "engines/svd.hpp"

#include <fmt/format.h>

#include "engines/eigensolver.hpp"
#include "linalg/products.hpp"

namespace eckart {
namespace {

template <Real T>
struct Precision {
    static constexpr bool single = std::same_as<T, float>;
    static constexpr double epsilon = std::numeric_limits<T>::epsilon();
    /// An eigenvalue of a Gram matrix is trusted down to this fraction of the largest.
    static constexpr double resolution = single ? 1e-3 : 1e-6;
    /// The error of a value is about the square of this, and that of a vector about this.
    static constexpr double residual = single ? 2e-4 : 1e-6;
    /// Whoever asks for the Krylov route by name expects more.
    static constexpr double fine_residual = single ? 1e-5 : 1e-10;
};

/// Whether the shorter side is the rows', and can be used.
template <Real T>
bool uses_rows(Source<T>& x) {
    return x.rows() < x.cols() && x.whole().has_value();
}

template <Real T>
Index block_width(const SvdRequest& request) {
    return padded<T>(request.power_steps ? request.count + request.oversamples : 1);
}

bool has_krylov_room(Index size, Index count, Index block) {
    return krylov_capacity(count, block) + count <= size;
}

template <Real T>
double bytes_needed(const Source<T>& x, const SvdRequest& request, bool direct) {
    const Index block = block_width<T>(request);
    const Index per_feature =
        direct
            ? 4 * sizeof(double) * x.cols() + 2 * sizeof(T) * request.count
            : sizeof(T) * (krylov_capacity(request.count, block) + 3 * request.count + 8 * block);
    return static_cast<double>(x.cols()) * static_cast<double>(per_feature + 128);
}

template <Real T>
class SvdSolver {
public:
    SvdSolver(Source<T>& x, const SvdRequest& request)
        : x_(x), request_(request), by_rows_(uses_rows(x)) {}

    Svd<T> solve() {
        const bool direct = is_direct(x_, request_);
        x_.executor().require(
            bytes_needed(x_, request_, direct),
            fmt::format("{} components of {} features", request_.count, x_.cols()));
        const bool fused = direct && !by_rows_ && !x_.is_sparse();
        Matrix<double> gram;
        if (fused) {
            Covariance sums = covariance(x_);
            result_.moments = std::move(sums.moments);
            gram = std::move(sums.scatter);
        } else {
            result_.moments = moments(x_);
        }
        const Moments& m = result_.moments;
        const double total = request_.centre ? m.scatter.sum() : m.energy();
        scale_ = total > 0 ? 1 / total : 1;
        const CentredData<T> data(
            x_,
            request_.centre ? Centring<T>(m.mean, total / m.weight, x_.is_sparse()) : Centring<T>(),
            scale_);
        const Operator<T> a = by_rows_ ? data.row_gram() : data.column_gram();

        result_.report.solver = !direct ? "krylov" : by_rows_ ? "row gram" : "covariance";
        found_ = {Vector<double>::Zero(request_.count), allocate<T>(a.size, request_.count)};
        if (fused) {
            solve_covariance(a, std::move(gram));
        } else if (direct) {
            Eigenpairs<double> pairs = rayleigh_ritz(a);
            const Index trusted = count_resolved(pairs.values);
            refine(a, std::move(pairs), trusted);
        } else {
            solve_krylov(a);
        }
        result_.axes = by_rows_ ? right_vectors(data) : transposed<T>(view(found_.vectors));
        orient(result_.axes);
        result_.squares = found_.values / scale_;
        return std::move(result_);
    }

private:
    using P = Precision<T>;

    /// The largest eigenvalue that rounding alone could give, whatever the direction.
    [[nodiscard]] double noise_floor() const {
        const Moments& m = result_.moments;
        const double offset = request_.centre ? m.weight * m.mean.squaredNorm() * scale_ : 0;
        // Sparse rows are centred after the product, whose rounding the mean then takes part in.
        const double per_entry = x_.is_sparse() ? 4 : 0.1 / static_cast<double>(x_.cols());
        return P::epsilon * P::epsilon * (64 * top_ + per_entry * offset) + 1e-26 * top_;
    }

    /// The same along one direction among the features, which may involve only small columns.
    template <class Direction>
    [[nodiscard]] double noise_along(const Direction& direction) const {
        if (by_rows_ || x_.is_sparse()) {
            return noise_floor();
        }
        const Moments& m = result_.moments;
        const Vector<double> shares = direction.cwiseAbs2();
        const double of_means = m.weight * shares.dot(m.mean.cwiseAbs2());
        const double spread = shares.dot(m.scatter) + (request_.centre ? 0 : of_means);
        return P::epsilon * P::epsilon * scale_ * (256 * spread + 0.1 * of_means) + 1e-26 * top_;
    }

    [[nodiscard]] static Index count_resolved(const Vector<double>& values) {
        return std::max<Index>(1, (values.array() >= P::resolution * values[0]).count());
    }

    /// Keeps up to `count` leading pairs.
    template <Real U>
    void keep(const Eigenpairs<U>& pairs, Index count) {
        count = std::min(count, request_.count - done_);
        found_.values.segment(done_, count) = pairs.values.head(count);
        found_.vectors.middleCols(done_, count) = pairs.vectors.leftCols(count).template cast<T>();
        done_ += count;
    }

    /// Keeps the trusted pairs of a full decomposition, and decomposes the rest anew in turn.
    void refine(const Operator<T>& a, Eigenpairs<double> pairs, Index trusted) {
        top_ = std::max(pairs.values[0], 0.0);
        while (true) {
            Index resolved = 0;
            for (Index j = 0; j < pairs.values.size(); ++j) {
                const bool is_noise = pairs.values[j] <= noise_along(pairs.vectors.col(j));
                pairs.values[j] = is_noise ? 0 : pairs.values[j];
                resolved += is_noise ? 0 : 1;
            }
            const bool is_last = trusted > 0 && resolved == 0;
            keep(pairs, is_last ? pairs.values.size() : trusted);
            if (done_ == request_.count) {
                break;
            }
            pairs = rayleigh_ritz(a, view(pairs.vectors).columns({trusted, pairs.vectors.cols()}));
            trusted = count_resolved(pairs.values);
        }
        sort_found();
    }

    /// Rounds can overlap by their rounding, and noise can outgrow a small true value.
    void sort_found() {
        for (Index j = 1; j < request_.count; ++j) {
            for (Index i = j; i > 0 && found_.values[i] > found_.values[i - 1]; --i) {
                std::swap(found_.values[i], found_.values[i - 1]);
                found_.vectors.col(i).swap(found_.vectors.col(i - 1));
            }
        }
    }

    void solve_covariance(const Operator<T>& a, Matrix<double> gram) {
        const Moments& m = result_.moments;
        for (Index i = 0; i < gram.rows() && !request_.centre; ++i) {
            gram.row(i) += (m.weight * m.mean[i]) * m.mean.transpose();
        }
        gram *= scale_;
        // The sums err in proportion to each column's own spread, and the eigensolver in double.
        const auto count_trusted = [&](const Eigenpairs<double>& pairs) {
            const double least = (P::single ? 1e-9 : 1e-6) * pairs.values[0];
            Index j = 0;
            while (j < pairs.values.size() && pairs.values[j] >= least &&
                   pairs.values[j] >=
                       P::resolution * scale_ * pairs.vectors.col(j).cwiseAbs2().dot(m.scatter)) {
                ++j;
            }
            return j;
        };
        const KrylovOptions few{.count = request_.count,
                                .block = padded<double>(1),
                                .tol = P::single ? 1e-7 : 1e-12,
                                .max_steps = gram.rows() / 8};
        if (2 * krylov_capacity(few.count, few.block) <= gram.rows()) {
            auto [pairs, outcome] = top_eigenpairs(matrix_operator(gram), few);
            if (outcome.converged && count_trusted(pairs) == request_.count) {
                return refine(a, std::move(pairs), request_.count);
            }
        }
        Eigenpairs<double> pairs = eigh(std::move(gram));
        const Index trusted = count_trusted(pairs);
        refine(a, std::move(pairs), trusted);
    }

    void solve_krylov(const Operator<T>& a) {
        const double usual = request_.route == SvdRoute::krylov ? P::fine_residual : P::residual;
        KrylovOptions options{.block = block_width<T>(request_),
                              .tol = request_.tol > 0 ? request_.tol : usual,
                              .seed = request_.seed};
        if (request_.power_steps) {
            // As many products as randomized SVD takes with that many power steps.
            options.max_steps = *request_.power_steps + 2;
        }
        Outcome total{.converged = true};
        while (done_ < request_.count) {
            options.count = request_.count - done_;
            options.negligible = noise_floor();
            const Matrix<T> locked = found_.vectors.leftCols(done_);
            const auto [pairs, outcome] = top_eigenpairs(a, options, locked);
            total = {total.steps + outcome.steps,
                     total.converged && (outcome.converged || request_.power_steps)};
            top_ = std::max(top_, pairs.values[0]);
            keep(pairs,
                 pairs.values[0] <= noise_floor() ? options.count : count_resolved(pairs.values));
            ++options.seed;
        }
        found_.values = (found_.values.array() <= noise_floor()).select(0, found_.values);
        sort_found();
        record(result_.report, total, "tol");
    }

    /// Turns left singular vectors into right ones. Those of small values lose their
    /// orthogonality on the way, and those of zero values are any that complete the set.
    Matrix<T> right_vectors(const CentredData<T>& data) {
        const Index k = request_.count;
        const Index rank = (found_.values.array() > 0).count();
        const Vector<T> scales =
            (scale_ / found_.values.head(rank).array()).sqrt().template cast<T>();
        Matrix<T> axes = allocate<T>(k, x_.cols());
        // A few at a time, so that no second matrix of the result's size is needed.
        for_pieces(
            {0, rank}, x_.is_sparse() ? 2 * padded<T>(1) : 4 * padded<T>(1), [&](Range some) {
                Matrix<T> left = zeros<T>(x_.rows(), padded<T>(some.size()));
                left.leftCols(some.size()) = view(found_.vectors).columns(some).eigen() *
                                             scales.segment(some.begin, some.size()).asDiagonal();
                const Matrix<T> right = data.transposed_times(std::move(left));
                parallel_for(x_.cols(), 1024, [&](Range part) {
                    view(axes).slice(some).columns(part).eigen() =
                        view(right).slice(part).left(some.size()).eigen().transpose();
                });
            });
        if (const Index sound = std::min(rank, count_resolved(found_.values)); sound < k) {
            for (Index j = rank; j < k; ++j) {
                Random random(0, j);
                std::generate_n(&axes(j, 0), x_.cols(),
                                [&] { return static_cast<T>(random.uniform() - 0.5); });
            }
            Matrix<double> columns = transposed<double>(view(axes));
            orthonormalize(view(columns), sound);
            axes.bottomRows(k - sound) = transposed<T>(view(columns).columns({sound, k}));
        }
        return axes;
    }

    Source<T>& x_;
    SvdRequest request_;
    bool by_rows_;
    /// Operators are scaled by this to a trace of one, and so are the values below.
    double scale_ = 1;
    double top_ = 0;
    Eigenpairs<T> found_;
    Index done_ = 0;
    Svd<T> result_;
};

}  // namespace

template <Real T>
bool is_direct(Source<T>& x, const SvdRequest& request) {
    const bool by_rows = uses_rows(x);
    const Index size = by_rows ? x.rows() : x.cols();
    if (request.route == SvdRoute::direct ||
        !has_krylov_room(size, request.count, block_width<T>(request))) {
        return true;
    }
    if (request.route == SvdRoute::krylov) {
        return false;
    }
    if (const double needed = bytes_needed(x, request, true); needed > x.executor().model_bytes) {
        return needed < bytes_needed(x, request, false);
    }
    // In multiply-adds. The fused covariance does a quarter of the work of two products.
    const auto order = static_cast<double>(size);
    const bool fused = !by_rows && !x.is_sparse();
    const double direct = fused ? order * product_cost(x) / 2 + 2000 * order * order
                                : 2 * order * product_cost(x) + 8 * order * order * order;
    const auto k = static_cast<double>(request.count);
    const double columns = request.tol > 1e-3 ? 2 * k + 60 : 4 * k + 300;
    return direct < columns * (2 * product_cost(x) + 8 * order * (k + 100));
}

template <Real T>
double svd_bytes(Source<T>& x, const SvdRequest& request) {
    return bytes_needed(x, request, is_direct(x, request));
}

template <Real T>
Svd<T> svd(Source<T>& x, const SvdRequest& request) {
    if (request.count == 0) {
        return {{}, Matrix<T>(0, x.cols()), moments(x), {}};
    }
    return SvdSolver<T>(x, request).solve();
}

template <Real T>
void orient(Matrix<T>& axes) {
    parallel_for(axes.rows(), grain_for(axes.cols()), [&](Range rows) {
        for (Index j = rows.begin; j < rows.end; ++j) {
            // Entries that are equal but for rounding must not decide the sign: the first wins.
            const T near_peak =
                axes.row(j).cwiseAbs().maxCoeff() * (1 - 16 * std::numeric_limits<T>::epsilon());
            const T* peak = std::find_if(&axes(j, 0), &axes(j, 0) + axes.cols() - 1,
                                         [&](T entry) { return std::abs(entry) >= near_peak; });
            if (*peak < 0) {
                axes.row(j) *= -1;
            }
        }
    });
}

template <Real T>
void check_component_count(const Source<T>& x, Index n_components) {
    if (const Index most = std::min(x.rows(), x.cols()); n_components > most) {
        throw InvalidInput(fmt::format(
            "n_components is {} but X has n_samples={} and n_features={}; use at most {}",
            n_components, x.rows(), x.cols(), most));
    }
}

#define ECKART_INSTANTIATE(T)                                 \
    template bool is_direct(Source<T>&, const SvdRequest&);   \
    template double svd_bytes(Source<T>&, const SvdRequest&); \
    template Svd<T> svd(Source<T>&, const SvdRequest&);       \
    template void orient(Matrix<T>&);                         \
    template void check_component_count(const Source<T>&, Index);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
