#pragma once

#include <eckart/table.hpp>

#include "registry/registry.hpp"

// The library speaks of X and of Python's option names; the user gave a file and flags.
namespace eckart::cli {

/// The message with each option's flag after its name.
std::string with_flags(std::string message, const registry::Method& method);

/// Runs work on a table's data, and restates its errors in terms of the file and the flags.
void explain_errors(const Table& table, const registry::Method& method,
                    const std::function<void()>& work);

}  // namespace eckart::cli
