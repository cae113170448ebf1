#pragma once

#include <eckart/core.hpp>

namespace eckart::cli {

/// Writes to standard output. @throws FileError
void print(std::string_view text);

/// Both write to standard error, with control codes escaped.
void print_error(std::string_view message);
void print_warnings(const std::vector<std::string>& warnings);

/// Keeps one line on standard error up to date. Empty unless that is a terminal.
std::function<void(const Progress&)> progress_display();

/// Removes that line. Safe in a signal handler.
void clear_progress();

}  // namespace eckart::cli
