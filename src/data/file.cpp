#include "data/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <eckart/model_file.hpp>

#include "core/parallel.hpp"

namespace eckart {
namespace {

FileStamp stamp_of(std::filesystem::path path, const struct stat& status) {
    return {std::move(path), static_cast<Index>(status.st_ino), status.st_size,
            status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

/// Repeats a system call that a signal cut short.
template <class Call>
Index completed(const File& file, Call&& call) {
    Index result = 0;
    while ((result = call()) < 0) {
        if (errno != EINTR) {
            file.fail(errno);
        }
        poll_cancellation();
    }
    return result;
}

}  // namespace

void FileStamp::check() const {
    struct stat status = {};
    if (::stat(path.c_str(), &status) != 0 || stamp_of(path, status) != *this) {
        throw InvalidInput(fmt::format(
            "{} was changed or removed after it was opened; read it again once it is complete",
            path.string()));
    }
}

File::File(const std::filesystem::path& path)
    : path_(path),
      is_temporary_(false),
      descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) {
        fail(errno);
    }
}

File::File() : path_(temporary_folder()), is_temporary_(true) {
    std::string name = path_ / "eckart-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) {
        fail(errno);
    }
    ::unlink(name.c_str());
}

File::~File() { ::close(descriptor_); }

std::optional<FileStamp> File::stamp() const {
    struct stat status = {};
    completed(*this, [&] { return ::fstat(descriptor_, &status); });
    if (path_ == "-" || !S_ISREG(status.st_mode) || status.st_size == 0) {
        return std::nullopt;
    }
    return stamp_of(std::filesystem::absolute(path_), status);
}

std::size_t File::read_next(char* out, std::size_t room) const {
    return completed(*this, [&] { return ::read(descriptor_, out, room); });
}

void File::read(Index offset, Index size, void* out) const {
    for (Index done = 0; done < size;) {
        const Index count = completed(*this, [&] {
            return ::pread(descriptor_, static_cast<char*>(out) + done, size - done, offset + done);
        });
        if (count == 0) {
            fail(ENODATA);
        }
        done += count;
    }
}

void File::write(Index offset, Index size, const void* bytes) const {
    for (Index done = 0; done < size;) {
        done += completed(*this, [&] {
            return ::pwrite(descriptor_, static_cast<const char*>(bytes) + done, size - done,
                            offset + done);
        });
    }
}

void File::reserve(Index size) const {
    completed(*this, [&] {
        errno = ::posix_fallocate(descriptor_, 0, size);
        return errno == 0 ? 0 : -1;
    });
}

std::shared_ptr<std::byte> File::map(Index offset, Index size) const {
    void* start = ::mmap(nullptr, size, is_temporary_ ? PROT_READ | PROT_WRITE : PROT_READ,
                         MAP_SHARED, descriptor_, offset);
    if (start == MAP_FAILED) {
        fail(errno);
    }
    // What comes from disk then lands in huge pages, which are ten times quicker to map again.
    ::madvise(start, size, MADV_HUGEPAGE);
    return {static_cast<std::byte*>(start), [size](std::byte* bytes) { ::munmap(bytes, size); }};
}

void File::load(Index offset, Index size) const {
    constexpr Index step = 2 * huge_page_bytes;
    for (Index first = offset / step * step; first < offset + size; first += step) {
        ::madvise(map(first, step).get(), step, MADV_POPULATE_READ);
    }
}

void File::fail(int error) const {
    throw FileError(is_temporary_ ? "keep temporary files (TMPDIR moves them) in" : "read", path_,
                    {error, std::generic_category()});
}

std::filesystem::path temporary_folder() {
    if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0') {
        return chosen;
    }
    return is_in_ram("/tmp") ? "/var/tmp" : "/tmp";
}

bool is_in_ram(const std::filesystem::path& folder) {
    struct statfs status = {};
    return ::statfs(folder.c_str(), &status) == 0 && status.f_type == TMPFS_MAGIC;
}

}  // namespace eckart
