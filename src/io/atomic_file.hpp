#pragma once

#include <eckart/model_file.hpp>
#include <filesystem>
#include <string_view>

namespace eckart {

/// A file that appears whole or not at all. Bytes go to a temporary file beside the target, which
/// commit() renames and the destructor otherwise removes. Every member throws FileError.
class AtomicFile {
public:
    explicit AtomicFile(std::filesystem::path target);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    /// Unbuffered, so give it large pieces.
    void write(std::string_view bytes);
    /// Brings the bytes to the disk. To replace several files together, finish all, then commit.
    void finish();
    /// Finishes if need be, and replaces the target.
    void commit();

private:
    void check(bool succeeded) const;

    std::filesystem::path target_;
    std::filesystem::path temporary_;
    int descriptor_ = -1;
};

}  // namespace eckart
