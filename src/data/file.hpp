#pragma once

#include <eckart/core.hpp>
#include <filesystem>

namespace eckart {

/// The unit in which files are best written and mapped: the system can then use huge pages.
constexpr Index huge_page_bytes = Index{1} << 21;

/// A regular file as it was when it was read.
struct FileStamp {
    /// Absolute, so that it survives a change of working folder.
    std::filesystem::path path;
    Index inode = 0;
    Index size = 0;
    Index modified = 0;

    bool operator==(const FileStamp& other) const = default;
    /// @throws InvalidInput if the file is no longer the same.
    void check() const;
};

/// An open file. Every member throws FileError.
class File {
public:
    /// Opens a file for reading. "-" is standard input.
    explicit File(const std::filesystem::path& path);
    /// Makes a temporary file. It has no name, and so goes when the process does, however it ends.
    File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// Empty for a pipe or a device, which can be read only once.
    [[nodiscard]] std::optional<FileStamp> stamp() const;
    /// Reads on from the last call, and returns how many bytes came: none at the end.
    std::size_t read_next(char* out, std::size_t room) const;
    void read(Index offset, Index size, void* out) const;
    void write(Index offset, Index size, const void* bytes) const;
    /// Claims disk space, so that writing through a mapping cannot run out of it.
    void reserve(Index size) const;
    /// Maps bytes from an offset that is a multiple of the page size. Those of a temporary file
    /// may be written. The mapping outlives this object.
    [[nodiscard]] std::shared_ptr<std::byte> map(Index offset, Index size) const;
    /// Brings bytes into the page cache, as far as they exist.
    void load(Index offset, Index size) const;

    [[noreturn]] void fail(int error) const;

private:
    std::filesystem::path path_;
    bool is_temporary_;
    int descriptor_;
};

/// TMPDIR if that is set; else /tmp, or /var/tmp where /tmp is in RAM.
std::filesystem::path temporary_folder();

bool is_in_ram(const std::filesystem::path& folder);

}  // namespace eckart
