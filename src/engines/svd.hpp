#pragma once

#include "engines/moments.hpp"

namespace eckart {

enum class SvdRoute { automatic, direct, krylov };

struct SvdRequest {
    /// The number of singular triples, at most the shorter side of the data.
    Index count = 1;
    bool centre = false;
    /// A Krylov space is used only if it is smaller than the whole space.
    SvdRoute route = SvdRoute::automatic;
    /// The relative residual of the Krylov route. Zero sets it by the precision.
    double tol = 0;
    /// A fixed number of Krylov steps on a block with `oversamples` extra columns.
    std::optional<Index> power_steps = {};
    Index oversamples = 10;
    Seed seed = 0;
};

template <Real T>
struct Svd {
    /// The squared singular values, largest first. Those lost in rounding are exactly zero.
    Vector<double> squares;
    /// Right singular vectors, one per row, each with its largest entry positive.
    Matrix<T> axes;
    Moments moments;
    Report report;

    [[nodiscard]] Index rank() const { return (squares.array() > 0).count(); }
};

/// Whether svd() would decompose directly, so that all triples cost little more than these.
template <Real T>
bool is_direct(Source<T>& x, const SvdRequest& request);

/// About the most memory that svd() holds at once, apart from the data.
template <Real T>
double svd_bytes(Source<T>& x, const SvdRequest& request);

/// The leading singular triples of the rows, each scaled by the root of its weight.
///
/// All routes work on a Gram matrix, which resolves only the values near its largest. Those are
/// kept, and the search repeats in what is left, so small values are as accurate as by QR.
/// @throws InvalidInput as moments() does.
template <Real T>
Svd<T> svd(Source<T>& x, const SvdRequest& request);

/// Gives each row the sign that makes its largest entry positive.
template <Real T>
void orient(Matrix<T>& axes);

/// Throws InvalidInput if x has fewer than n_components singular values.
template <Real T>
void check_component_count(const Source<T>& x, Index n_components);

}  // namespace eckart
