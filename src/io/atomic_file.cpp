#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <random>

namespace eckart {

AtomicFile::AtomicFile(std::filesystem::path target) : target_(std::move(target)) {
    // Not mkstemp, whose file only its owner can read whatever the umask.
    std::random_device entropy;
    temporary_ = target_.parent_path() / fmt::format(".eckart-{:08x}{:08x}", entropy(), entropy());
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    check(descriptor_ >= 0);
}

AtomicFile::~AtomicFile() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
    if (!temporary_.empty()) {
        ::unlink(temporary_.c_str());
    }
}

void AtomicFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        check(written >= 0 || errno == EINTR);
        bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
}

void AtomicFile::finish() {
    if (descriptor_ >= 0) {
        check(::fsync(descriptor_) == 0);
        check(::close(std::exchange(descriptor_, -1)) == 0);
    }
}

void AtomicFile::commit() {
    finish();
    check(::rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
}

void AtomicFile::check(bool succeeded) const {
    if (!succeeded) {
        throw FileError("write", target_, {errno, std::generic_category()});
    }
}

}  // namespace eckart
