#pragma once

#include <eckart/table.hpp>

#include "registry/registry.hpp"

// Summaries for a person at a terminal. The user's text in them is free of control codes.
namespace eckart::report {

/// What was read, in a line or two.
std::string describe_input(const Table& table);

/// The same, and the range of each column.
std::string describe_columns(const Table& table);

/// The method, its size, and how the fit went.
std::string describe_fit(const registry::Model& model, const Report& report, double seconds);

/// The method, its size, and the options and columns that it was fitted with.
std::string describe_model(const registry::Model& model);

/// The components, parts or clusters. `rows` is the result of row_operation(), if at hand.
std::string describe_findings(const registry::Model& model,
                              const std::optional<registry::Output>& rows);

std::string describe_methods();

}  // namespace eckart::report
