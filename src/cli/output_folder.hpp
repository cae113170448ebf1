#pragma once

#include <filesystem>

#include "io/csv_writer.hpp"

namespace eckart::cli {

/// A folder whose result files appear together and whole, or not at all.
class OutputFolder {
public:
    using Writer = std::function<void(const io::TextSink&)>;

    /// Refuses now, before any work, whatever would stop these files from being written.
    /// @throws InvalidOption
    OutputFolder(std::filesystem::path folder, std::vector<std::string> names, bool force);

    /// Takes one writer for each name, and returns a line that says what was written.
    [[nodiscard]] std::string write(const std::vector<Writer>& writers) const;

private:
    void check() const;
    void write_all(const std::vector<Writer>& writers) const;

    std::filesystem::path folder_;
    std::vector<std::string> names_;
    bool force_;
};

}  // namespace eckart::cli
