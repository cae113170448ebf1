#pragma once

// The search for each row's nearest centre, within one block.
//
// A row keeps an upper bound on the distance to its centre, and for each group of centres a lower
// bound on the distance to the others (Hamerly 2010; Ding et al. 2015). Groups that the bounds
// cannot rule out are screened in low precision, and centres that the screen cannot rule out are
// measured exactly. So the label is that of a plain search, whichever route finds it.

#include "engines/pairwise.hpp"
#include "kernels/screens.hpp"

namespace eckart {

enum class Screen : std::uint8_t { lanes, pairs, quads, sparse };

/// How a search is laid out. Bounds from one search serve the next while this stays the same.
template <Real T>
struct SearchPlan {
    Screen screen = Screen::lanes;
    /// Screens and bounds measure (x - origin) * unit. Sparse rows have a zero origin.
    Vector<T> origin;
    T unit = 1;
    /// The centres that take part, with near ones together. Each group is a run of these slots.
    Vector<Label> slots;
    Index group_size = 0;

    [[nodiscard]] Index groups() const { return ceil_div(slots.size(), group_size); }
    [[nodiscard]] bool is_coded() const {
        return screen == Screen::pairs || screen == Screen::quads;
    }
    [[nodiscard]] kernels::Code code() const {
        return screen == Screen::quads ? kernels::Code::quads : kernels::Code::pairs;
    }
    [[nodiscard]] kernels::Frame<T> frame() const { return {origin.data(), unit}; }
    [[nodiscard]] Index code_width() const {
        return kernels::header_words + kernels::code_words(origin.size(), code());
    }
};

/// A block's row state. A label of -1 is none yet.
struct SearchState {
    View<Label> labels;
    /// The upper bound, then a lower bound for each group. Without rows, none are kept.
    View<float> bounds;
    /// The coded rows. Without rows, they are coded as they are needed.
    View<const std::int32_t> codes;
};

struct Move {
    Index row = 0;
    Label from = 0;
    Label to = 0;
};

struct Findings {
    /// The rows whose label changed, in order.
    std::vector<Move> moves;
    /// If it has an entry for each centre: about what its searched rows would lose without it.
    Vector<double> gaps;
    /// Distances that were screened, and those that were then measured.
    Index screened = 0;
    Index measured = 0;
    bool finite = true;
};

template <Real T>
class Search {
public:
    /// `drift` says how far each centre has moved since the bounds were set. If it is empty, they
    /// are set anew.
    Search(const Block<T>& block, const Matrix<T>& centres, const SearchPlan<T>& plan,
           const Vector<float>& drift, SearchState state);

    /// The rows that are worth a call.
    [[nodiscard]] Index grain() const;
    /// Brings these rows' state up to date. Threads may search different rows at once.
    void run(Range rows, Findings& findings) const;

private:
    struct Batch;

    void prepare_drift(const Vector<float>& drift);
    void prepare_codes(const Matrix<T>& centres);
    Index loosen_bounds(Range rows, std::int32_t* doubtful) const;
    void search_lanes(Batch& batch) const;
    void search_codes(Batch& batch) const;
    void search_sparse(Batch& batch) const;
    template <class Margin>
    void find_leader(Batch& batch, Index r, Margin&& margin) const;
    void measure_rivals(Batch& batch, Index r) const;
    void resolve(Batch& batch) const;
    void search_exactly(Batch& batch, Index i) const;
    void settle(Batch& batch, Index i, Label label, float gap) const;
    [[nodiscard]] float measure(Batch& batch, Index i, Label centre, double& exact) const;

    const Block<T>& block_;
    const SearchPlan<T>& plan_;
    SearchState state_;
    ExactDistances<T> exact_;
    Index groups_;
    bool is_fresh_;
    /// By centre: its own drift and the greatest among the others. By group: the greatest.
    Matrix<float> drift_;
    Vector<float> group_drift_;
    Vector<std::int32_t> group_of_;
    /// The centres as the screen takes them.
    Matrix<float> floats_;
    Matrix<std::int32_t> words_;
    Vector<float> squares_;
    kernels::CodedCentres coded_;
};

}  // namespace eckart
