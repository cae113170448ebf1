#include "engines/eigensolver.hpp"

#include "linalg/products.hpp"

namespace eckart {
namespace {

template <Real T>
constexpr double epsilon = std::numeric_limits<T>::epsilon();

/// The Ritz vectors that a restart keeps: some more than are wanted, which widens the gap.
Index kept_count(Index count, Index block) {
    return round_up(count + std::max(count / 4, block), block);
}

template <Real T>
class BlockLanczos {
public:
    BlockLanczos(const Operator<T>& a, const KrylovOptions& options, const Matrix<T>& locked)
        : a_(a),
          options_(options),
          locked_(view(locked)),
          capacity_(std::min(krylov_capacity(options.count, options.block),
                             (a.size - locked.cols()) / options.block * options.block) -
                    options.block),
          basis_(allocate<T>(a.size, capacity_)),
          projected_(Matrix<double>::Zero(capacity_, capacity_)),
          next_(a.size, options.block) {
        for (Index j = 0; j < options.block; ++j) {
            randomize(j);
        }
        orthonormalize_next(0);
    }

    KrylovResult<T> solve() {
        const Outcome outcome = iterate("eigenvectors", options_.max_steps, [&] { return step(); });
        const Matrix<T> rotation = ritz_.vectors.leftCols(options_.count).template cast<T>();
        return {{ritz_.values.head(options_.count), product<T>(used_basis(), view(rotation))},
                outcome};
    }

private:
    View<T> used_basis() { return view(basis_).left(used_); }

    void randomize(Index column) {
        Random random(options_.seed, draws_++);
        for (Index i = 0; i < next_.rows(); ++i) {
            next_(i, column) = static_cast<T>((random.uniform() - 0.5) / std::sqrt(a_.size));
        }
    }

    /// Takes the span of some columns out of the next block, and returns the coefficients.
    Matrix<double> project_out(View<const T> columns) {
        Matrix<double> overlap = cross_product<T>(columns, view(next_));
        const Matrix<T> rounded = overlap.cast<T>();
        multiply<T>(columns, view(rounded), view(next_), Store::subtract);
        return overlap;
    }

    /// Rewrites the next block as basis * coefficients + (orthonormal block) * remainder_, and
    /// returns the coefficients. In exact arithmetic those before `coupled` are zero.
    Matrix<double> orthonormalize_next(Index coupled) {
        const Index b = options_.block;
        Matrix<double> coefficients = Matrix<double>::Zero(used_, b);
        remainder_ = Matrix<double>::Identity(b, b);
        for (int round = 0;; ++round) {
            const Index first = round == 0 ? coupled : 0;
            if (locked_.cols > 0) {
                project_out(locked_);
            }
            if (used_ > 0) {
                const Matrix<double> overlap = project_out(used_basis().columns({first, used_}));
                multiply<double>(view(overlap), view(remainder_),
                                 view(coefficients).slice({first, used_}), Store::add);
            }
            const auto [squares, axes] = eigh(cross_product<T>(view(next_), view(next_)));
            // Directions lost in rounding are stretched only so far, and looked at again.
            const double least =
                round == 0 ? std::max(epsilon<T> * squares[0], 1e-36) : 100 * epsilon<T>;
            const Vector<double> norms = squares.cwiseMax(least).cwiseSqrt();
            const Matrix<T> stretch = (axes * norms.cwiseInverse().asDiagonal()).template cast<T>();
            next_ = product<T>(view(next_), view(stretch));
            const Matrix<double> shrink = norms.asDiagonal() * axes.transpose();
            remainder_ = product<double>(view(shrink), view(remainder_));
            if (round > 0 && squares[b - 1] > 0.25) {
                return coefficients;
            }
            // The Krylov space has closed in these directions; the search goes on in fresh ones.
            for (Index j = b - 1; round > 0 && j >= 0 && squares[j] < least; --j) {
                randomize(j);
                remainder_.row(j).setZero();
            }
        }
    }

    void extend() {
        const Range block{used_, used_ + options_.block};
        parallel_for(a_.size, grain_for(block.size()), [&](Range rows) {
            view(basis_).slice(rows).columns(block).eigen() = view(next_).slice(rows).eigen();
        });
        used_ = block.end;
        next_ = a_.apply(next_);
        projected_.block(block.begin, 0, block.size(), used_) =
            orthonormalize_next(std::exchange(coupled_, block.begin)).transpose();
    }

    void restart() {
        const Index kept =
            std::min(kept_count(options_.count, options_.block), capacity_ - options_.block);
        const Matrix<T> rotation = ritz_.vectors.leftCols(kept).template cast<T>();
        parallel_for(a_.size, 4 * tile_rows, [&](Range rows) {
            const View<T> part = used_basis().slice(rows);
            part.left(kept).eigen() = product<T>(part, view(rotation));
        });
        projected_.setZero();
        projected_.diagonal().head(kept) = ritz_.values.head(kept);
        used_ = kept;
        coupled_ = 0;
    }

    /// The largest residual among the wanted pairs, as a multiple of what is allowed.
    [[nodiscard]] double worst_residual() const {
        const View<const double> last_rows =
            view(ritz_.vectors).slice({used_ - options_.block, used_}).left(options_.count);
        const Matrix<double> residuals = product<double>(view(remainder_), last_rows);
        const double rounding = std::max(epsilon<T> * ritz_.values[0], options_.negligible);
        double worst = 0;
        for (Index j = 0; j < options_.count; ++j) {
            const double allowed = options_.tol * ritz_.values[j] + rounding;
            worst = std::max(worst, residuals.col(j).norm() / std::max(allowed, 1e-300));
        }
        return worst;
    }

    Step step() {
        if (used_ == capacity_) {
            restart();
        }
        extend();
        // A look at the Ritz pairs costs an eigendecomposition, so it waits until the steps since
        // the last have cost several times that.
        const auto order = static_cast<double>(used_);
        unchecked_cost_ += static_cast<double>(options_.block) *
                           (a_.cost + 4 * order * static_cast<double>(a_.size));
        const double check_cost = 2e4 * order * order * (std::same_as<T, float> ? 2 : 1);
        const bool must_check = ++steps_ == options_.max_steps || used_ == capacity_;
        if (used_ < options_.count || (!must_check && unchecked_cost_ < check_cost)) {
            return {.loss = residual_};
        }
        unchecked_cost_ = 0;
        ritz_ = eigh(projected_.topLeftCorner(used_, used_));
        residual_ = worst_residual();
        return {residual_, residual_, 1};
    }

    const Operator<T>& a_;
    KrylovOptions options_;
    View<const T> locked_;
    Index capacity_;
    Matrix<T> basis_;
    /// The lower triangle of basis' A basis.
    Matrix<double> projected_;
    /// The block that extends the basis next, and the last block's coefficients on it.
    Matrix<T> next_;
    Matrix<double> remainder_;
    Eigenpairs<double> ritz_;
    Index used_ = 0;
    Index coupled_ = 0;
    Index draws_ = 0;
    Index steps_ = 0;
    double unchecked_cost_ = 0;
    double residual_ = 0;
};

/// Whether a whole block of equal values stands above a smaller one: more copies may be missing.
template <Real T>
bool may_hide_copies(const Vector<double>& values, const KrylovOptions& options) {
    for (Index j = 0; j + options.block < values.size(); ++j) {
        const double width =
            options.tol * values[j] + std::max(10 * epsilon<T> * values[0], options.negligible);
        if (values[j] - values[j + options.block - 1] <= width &&
            values[j] - values[values.size() - 1] > 2 * width) {
            return true;
        }
    }
    return false;
}

}  // namespace

Index krylov_capacity(Index count, Index block) {
    const Index fresh = std::max(round_up(count, block), std::min(12 * block, 192 + 2 * block));
    return kept_count(count, block) + round_up(fresh, block) + block;
}

template <Real T>
KrylovResult<T> top_eigenpairs(const Operator<T>& a, KrylovOptions options,
                               const Matrix<T>& locked) {
    KrylovResult<T> result = BlockLanczos<T>(a, options, locked).solve();
    while (result.outcome.converged && may_hide_copies<T>(result.pairs.values, options)) {
        options.block *= 2;
        if (kept_count(options.count, options.block) + 2 * options.block + locked.cols() > a.size) {
            // So small an operator is decomposed whole. The locked vectors are its largest.
            const Eigenpairs<double> all = rayleigh_ritz(a);
            result.pairs = {
                all.values.segment(locked.cols(), options.count),
                all.vectors.middleCols(locked.cols(), options.count).template cast<T>()};
            break;
        }
        result = BlockLanczos<T>(a, options, locked).solve();
    }
    return result;
}

template <Real T>
Eigenpairs<double> rayleigh_ritz(const Operator<T>& a, View<const double> basis) {
    const bool is_whole = basis.cols == 0;
    const Index order = is_whole ? a.size : basis.cols;
    Matrix<double> projected = allocate<double>(order, order);
    for_pieces({0, order}, 256 / sizeof(T), [&](Range columns) {
        Matrix<T> block = zeros<T>(a.size, padded<T>(columns.size()));
        if (is_whole) {
            block.block(columns.begin, 0, columns.size(), columns.size()).setIdentity();
        } else {
            block.leftCols(columns.size()) = basis.columns(columns).eigen().template cast<T>();
        }
        const Matrix<double> image =
            a.apply(block).leftCols(columns.size()).template cast<double>();
        projected.middleCols(columns.begin, columns.size()) =
            is_whole ? image : cross_product<double>(basis, view(image));
    });
    Eigenpairs<double> pairs = eigh(std::move(projected));
    if (!is_whole) {
        pairs.vectors = product<double>(basis, view(pairs.vectors));
    }
    return pairs;
}

#define ECKART_INSTANTIATE(T)                                                                     \
    template KrylovResult<T> top_eigenpairs(const Operator<T>&, KrylovOptions, const Matrix<T>&); \
    template Eigenpairs<double> rayleigh_ritz(const Operator<T>&, View<const double>);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
