#pragma once

#include <eckart/table.hpp>

#include "io/csv_writer.hpp"
#include "registry/registry.hpp"

// Summaries for a program: one JSON value on one line, in ASCII.
namespace eckart::report {

/// `rows` is the result of row_operation(), if at hand.
std::string fit_json(const Table& table, const registry::FitResult& fitted,
                     const std::optional<registry::Output>& rows);
void write_apply_json(const io::TextSink& sink, const Table& table, const registry::Model& model,
                      const registry::Output& rows);
std::string model_json(const registry::Model& model);
std::string table_json(const Table& table);
std::string methods_json();

}  // namespace eckart::report
