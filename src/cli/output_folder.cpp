#include "cli/output_folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <list>

#include "cli/signals.hpp"
#include "io/atomic_file.hpp"
#include "io/text.hpp"

namespace eckart::cli {
namespace {

namespace fs = std::filesystem;

/// The folder and those above it that do not exist yet, innermost first.
std::vector<fs::path> missing_folders(const fs::path& folder) {
    std::vector<fs::path> missing;
    std::error_code unknown;
    for (fs::path path = fs::absolute(folder);
         path.has_relative_path() && !fs::exists(fs::symlink_status(path, unknown));
         path = path.parent_path()) {
        missing.push_back(path);
    }
    return missing;
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, std::vector<std::string> names, bool force)
    : folder_(std::move(folder)), names_(std::move(names)), force_(force) {
    check();
}

void OutputFolder::check() const {
    if (folder_.empty()) {
        throw InvalidOption("-o is empty; name a folder");
    }
    const std::vector<fs::path> missing = missing_folders(folder_);
    const fs::path existing = missing.empty() ? folder_ : missing.back().parent_path();
    if (!fs::is_directory(existing) || ::access(existing.c_str(), W_OK | X_OK) != 0) {
        throw InvalidOption(fmt::format(
            "-o: {} is not a folder that you can write to; name another", existing.string()));
    }
    for (const std::string& name : names_) {
        const fs::path target = folder_ / name;
        if (fs::is_directory(target)) {
            throw InvalidOption(
                fmt::format("-o: {} is a folder, and stands in a file's way", target.string()));
        }
        if (!force_ && fs::exists(target)) {
            throw InvalidOption(fmt::format(
                "{} exists; pass --force to replace the earlier results, or name another folder",
                target.string()));
        }
    }
}

void OutputFolder::write_all(const std::vector<Writer>& writers) const {
    fs::create_directories(folder_);
    std::list<AtomicFile> files;
    for (std::size_t i = 0; i < names_.size(); ++i) {
        AtomicFile& file = files.emplace_back(folder_ / names_[i]);
        writers[i]([&file](std::string_view text) { file.write(text); });
        file.finish();
    }
    if (interrupted()) {
        throw Interrupted();
    }
    // Another run may have written here during the fit.
    check();
    for (AtomicFile& file : files) {
        file.commit();
    }
}

std::string OutputFolder::write(const std::vector<Writer>& writers) const {
    const DeferSignals defer;
    const std::vector<fs::path> created = missing_folders(folder_);
    try {
        write_all(writers);
    } catch (...) {
        for (const fs::path& folder : created) {
            ::rmdir(folder.c_str());
        }
        throw;
    }
    return fmt::format("Wrote {} in {}\n", fmt::join(names_, ", "),
                       io::printable(folder_.string()));
}

}  // namespace eckart::cli
