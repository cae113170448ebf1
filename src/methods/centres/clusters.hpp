#pragma once

#include "engines/driver.hpp"
#include "engines/moments.hpp"
#include "engines/nearest.hpp"

namespace eckart {

/// Each cluster's share of the inertia, and one notable row of each.
template <Real T>
struct Costs {
    Vector<double> costs;
    /// What the notable row was chosen by, and its squared distance; zero if the cluster has none.
    Vector<double> keys;
    Vector<double> squares;
    Matrix<T> rows;

    void merge(const Costs& other);
};

/// Which row of a cluster is notable.
enum class Notable : std::uint8_t { none, costliest, drawn_by_cost };

/// One pass of exact distances. If `row_squares` has rows, each gets its squared distance.
template <Real T>
Costs<T> costs_of(Source<T>& x, const Matrix<T>& centres, const Rows<Label>& labels,
                  Notable notable = Notable::none, Seed seed = 0,
                  const Rows<double>& row_squares = {});

/// When Lloyd's steps end, if labels are still changing.
struct LloydStop {
    Index max_steps = 100000;
    /// The centres' summed squared shift at which to stop.
    double shift = 0;
    /// The least fall of the inertia in a step, as a fraction of it.
    double gain = 0;
    /// Carry the centres past their means, which shortens a long slow drift.
    bool momentum = false;
};

/// Centres, and the partition of the rows that they make.
template <Real T>
class Clusters {
public:
    /// `moments` may be those of a larger set that x is a weighted sample of.
    Clusters(Source<T>& x, const Moments& moments);

    /// Starts again from these centres.
    void reset(Matrix<T> centres);
    /// Adds a centre and returns its number. Numbers of removed centres are used again.
    Label add(const Vector<T>& centre);
    void remove(Label centre);
    void move(Label centre, const Vector<T>& to);

    /// Gives each row to its nearest centre, and returns how many changed.
    Index assign();
    /// The same; returns about how much the inertia would rise without each centre.
    Vector<double> assign_with_gaps();
    /// Lloyd's algorithm. Rows end up assigned to the centres as they are left.
    Outcome lloyd(std::string_view stage, const LloydStop& stop);

    Costs<T> costs(Notable notable = Notable::none, Seed seed = 0,
                   const Rows<double>& row_squares = {});
    double inertia() { return costs().costs.sum(); }
    /// By number, with stale rows for those that were removed.
    [[nodiscard]] const Matrix<T>& centres() const { return centres_; }
    [[nodiscard]] Matrix<T> live_centres() const { return centres_(live_, Eigen::indexing::all); }
    [[nodiscard]] const std::vector<Label>& live() const { return live_; }
    [[nodiscard]] const Rows<Label>& labels() const { return nearest_.labels(); }
    [[nodiscard]] const Vector<double>& weights() const { return weights_; }
    [[nodiscard]] const Vector<T>& origin() const { return nearest_.origin(); }
    /// Weighted sums of x - origin.
    [[nodiscard]] const Matrix<double>& sums() const { return sums_; }
    [[nodiscard]] Index count_empty() const;
    [[nodiscard]] Source<T>& source() const { return x_; }

private:
    struct Update {
        double shift = 0;
        double gain = 0;
    };

    Tally run_assignment(bool with_gaps);
    Update move_to_means(double momentum, Matrix<T>& last_means);
    [[nodiscard]] double between() const;
    bool refill_empty();

    Source<T>& x_;
    Nearest<T> nearest_;
    Matrix<T> centres_;
    std::vector<Label> live_;
    Matrix<double> sums_;
    Vector<double> weights_;
    Vector<Index> counts_;
    /// The weight that has passed through each sum, which its rounding grows with.
    Vector<double> traffic_;
    /// Whether each centre may be off its cluster's mean.
    Vector<std::uint8_t> is_off_;
    /// How far each centre has moved since rows were assigned; empty if the set has changed.
    Vector<double> drift_;
    /// The inertia when it was last measured, and that less the gains since.
    double measured_ = 0;
    double estimate_ = 0;
};

}  // namespace eckart
