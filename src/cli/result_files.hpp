#pragma once

#include <eckart/table.hpp>

#include "io/csv_writer.hpp"
#include "registry/registry.hpp"

namespace eckart::cli {

/// Each input row's id, then its cluster or its scores.
/// With `escapes`, ids cannot steer a terminal.
void write_rows(const io::TextSink& sink, const Table& table, const registry::Method& method,
                const registry::Output& rows, bool escapes = false);

/// Each component's or cluster's name, then its value for every feature.
void write_components(const io::TextSink& sink, const registry::Model& model);

}  // namespace eckart::cli
