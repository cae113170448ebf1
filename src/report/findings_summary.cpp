// The table at the heart of a summary: a line for each component, part or cluster.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "io/columns.hpp"
#include "io/text.hpp"
#include "report/findings.hpp"
#include "report/summary.hpp"
#include "report/text_table.hpp"

namespace eckart::report {
namespace {

constexpr Index most_lines = 25;
constexpr std::size_t longest_name = 24;

using Values = Vector<double>;

/// The positions of the greatest values, greatest first.
std::vector<Index> greatest(const Values& values, Index count) {
    std::vector<Index> order = io::all_columns(values.size());
    count = std::min(count, values.size());
    std::partial_sort(order.begin(), order.begin() + count, order.end(), [&](Index a, Index b) {
        return std::pair(values[a], b) > std::pair(values[b], a);
    });
    order.resize(count);
    return order;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

/// The rows of a model's components, with the names of both sides.
class Components {
public:
    Components(const registry::Model& model, registry::Array array)
        : array_(std::move(array)),
          names_(component_names(model.method(), count())),
          features_(feature_names(model)) {}

    [[nodiscard]] Index count() const { return array_.shape[0]; }
    [[nodiscard]] Index width() const { return array_.shape[1]; }
    [[nodiscard]] const std::string& name(Index c) const { return names_[c]; }
    [[nodiscard]] Values row(Index c) const {
        return Values::NullaryExpr(width(), [&](Index j) { return array_.at(c * width() + j); });
    }

    /// The features of greatest positive weight, each followed by detail(feature).
    [[nodiscard]] std::string top_features(const Values& weights, Index limit,
                                           const std::function<std::string(Index)>& detail) const {
        std::vector<std::string> items;
        for (const Index j : greatest(weights, limit)) {
            if (weights[j] > 0) {
                items.push_back(io::excerpt(features_[j], longest_name) + detail(j));
            }
        }
        return fmt::to_string(fmt::join(items, ", "));
    }

private:
    registry::Array array_;
    std::vector<std::string> names_;
    std::vector<std::string> features_;
};

/// All in their order, or the largest if there are too many to show.
std::vector<Index> shown_of(const Values& sizes) {
    return sizes.size() <= most_lines ? io::all_columns(sizes.size()) : greatest(sizes, most_lines);
}

std::string finish(const std::vector<Cells>& lines, std::string_view alignment, Index count) {
    const Index hidden = count - (std::ssize(lines) - 1);
    return aligned(lines, alignment) +
           (hidden > 0 ? fmt::format("  and {} more\n", fmt::group_digits(hidden)) : "");
}

std::string describe_axes(const registry::Model& model, const Components& axes) {
    constexpr std::string_view ratio = "explained_variance_ratio";
    const bool has_shares = has_field(model.method(), ratio);
    std::vector<Cells> lines = {
        {"component", has_shares ? "variance" : "", has_shares ? "so far" : "", "top loadings"}};
    double so_far = 0;
    for (Index c = 0; c < axes.count(); ++c) {
        const double share = has_shares ? model.field(ratio).at(c) : 0;
        so_far += share;
        if (c < most_lines) {
            const Values axis = axes.row(c);
            const auto loading = [&](Index j) { return fmt::format(" {:+.2f}", axis[j]); };
            lines.push_back({axes.name(c), has_shares ? percent(share) : "",
                             has_shares ? percent(so_far) : "",
                             axes.top_features(axis.cwiseAbs(), 4, loading)});
        }
    }
    const bool total_is_hidden = has_shares && axes.count() > most_lines;
    return finish(lines, "<>><", axes.count()) +
           (total_is_hidden ? fmt::format("  Together: {} of the variance\n", percent(so_far))
                            : "");
}

std::string describe_parts(const Components& parts, const std::optional<registry::Output>& rows) {
    // A part's mass is the sum of all that it adds to the approximation.
    Values mass = Values::Ones(parts.count());
    if (rows) {
        mass.setZero();
        for_slices(*rows, [&](Index /*first*/, const auto& w) {
            mass += w.template cast<double>().colwise().sum().transpose();
        });
    }
    for (Index c = 0; c < parts.count(); ++c) {
        mass[c] *= parts.row(c).sum();
    }
    const bool has_shares = rows && mass.sum() > 0;
    std::vector<Cells> lines = {{"part", has_shares ? "share" : "", "top features"}};
    for (const Index c : shown_of(mass)) {
        lines.push_back({parts.name(c), has_shares ? percent(mass[c] / mass.sum()) : "",
                         parts.top_features(parts.row(c), 8, [](Index) { return ""; })});
    }
    return finish(lines, "<><", parts.count());
}

std::string describe_clusters(const registry::Model& model, const Components& centres,
                              const std::optional<registry::Output>& rows) {
    Values sizes = Values::Ones(centres.count());
    if (rows) {
        const std::vector<Index> counts = cluster_sizes(model, std::get<Rows<Label>>(*rows));
        std::copy(counts.begin(), counts.end(), sizes.begin());
    }
    const Values shares = sizes / sizes.sum();
    Values overall = Values::Zero(centres.width());
    for (Index c = 0; c < centres.count(); ++c) {
        overall += shares[c] * centres.row(c);
    }
    std::vector<Cells> lines = {{"cluster", rows ? "rows" : "", rows ? "share" : "",
                                 "what sets its centre apart (and by how much)"}};
    for (const Index c : shown_of(sizes)) {
        const Values centre = centres.row(c);
        const Values gap = centre - overall;
        const auto value = [&](Index j) {
            return fmt::format(" {:.4g} ({:+.3g})", centre[j], gap[j]);
        };
        lines.push_back(
            {centres.name(c),
             rows ? fmt::to_string(fmt::group_digits(static_cast<Index>(sizes[c]))) : "",
             rows ? percent(shares[c]) : "", centres.top_features(gap.cwiseAbs(), 3, value)});
    }
    return finish(lines, "<>><", centres.count());
}

}  // namespace

std::string describe_findings(const registry::Model& model,
                              const std::optional<registry::Output>& rows) {
    const std::optional<registry::Array> array = components_of(model);
    if (!array) {
        return "";
    }
    const Components components(model, *array);
    if (finds_clusters(model.method())) {
        return describe_clusters(model, components, rows);
    }
    return model.method().needs_nonnegative ? describe_parts(components, rows)
                                            : describe_axes(model, components);
}

}  // namespace eckart::report
