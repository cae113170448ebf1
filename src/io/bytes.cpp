#include "io/bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "core/parallel.hpp"

namespace eckart::io {
namespace {

// Small enough that cancellation is seen promptly.
constexpr std::size_t piece_bytes = std::size_t{1} << 22;

[[noreturn]] void fail_to_read() {
    throw InvalidInput("cannot be read: " + std::generic_category().message(errno));
}

Bytes read_to_end(int descriptor) {
    ByteSink sink;
    const auto read_piece = [descriptor](char* place, std::size_t room) {
        ssize_t count = 0;
        while ((count = ::read(descriptor, place, room)) < 0) {
            if (errno != EINTR) {
                fail_to_read();
            }
            poll_cancellation();
        }
        return static_cast<std::size_t>(count);
    };
    while (sink.append(read_piece) > 0) {
    }
    return std::move(sink).finish();
}

}  // namespace

std::size_t ByteSink::append(const std::function<std::size_t(char*, std::size_t)>& produce) {
    poll_cancellation();
    if (size_ == capacity_) {
        // realloc moves a large block by remapping it, where a vector would copy and zero it.
        capacity_ = std::max<std::size_t>(2 * capacity_, 1 << 16);
        void* grown = std::realloc(data_.get(), capacity_);
        if (grown == nullptr) {
            throw std::bad_alloc();
        }
        std::ignore = data_.release();
        data_.reset(static_cast<char*>(grown));
    }
    const std::size_t count =
        produce(data_.get() + size_, std::min(capacity_ - size_, piece_bytes));
    size_ += count;
    return count;
}

Bytes ByteSink::finish() && {
    const std::string_view view(data_.get(), size_);
    return {view, std::move(data_)};
}

Bytes read_bytes(const std::filesystem::path& path) {
    if (path == "-") {
        return read_to_end(STDIN_FILENO);
    }
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_to_read();
    }
    const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { ::close(descriptor); });
    struct stat status = {};
    if (::fstat(descriptor, &status) != 0) {
        fail_to_read();
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0) {
        return read_to_end(descriptor);
    }
    const auto size = static_cast<std::size_t>(status.st_size);
    void* mapped = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapped == MAP_FAILED) {
        fail_to_read();
    }
    return {{static_cast<const char*>(mapped), size},
            std::shared_ptr<void>(mapped, [size](void* start) { ::munmap(start, size); })};
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

Bytes gunzip(std::string_view compressed) {
    constexpr int gzip_wrapper = 16;
    z_stream stream = {};
    if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) {
        throw std::bad_alloc();
    }
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    int status = Z_OK;
    const auto inflate_piece = [&](char* place, std::size_t room) {
        const std::size_t offered = std::min(compressed.size(), piece_bytes);
        stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
        stream.avail_in = static_cast<uInt>(offered);
        stream.next_out = reinterpret_cast<Bytef*>(place);
        stream.avail_out = static_cast<uInt>(room);
        status = inflate(&stream, Z_NO_FLUSH);
        compressed.remove_prefix(offered - stream.avail_in);
        return room - stream.avail_out;
    };
    ByteSink sink;
    // A file may hold several gzip streams, as bgzip and cat write them, and then zero padding.
    while (compressed.find_first_not_of('\0') != std::string_view::npos) {
        do {
            sink.append(inflate_piece);
        } while (status == Z_OK);
        if (status != Z_STREAM_END) {
            throw InvalidInput(status == Z_BUF_ERROR ? "the gzip data is truncated"
                                                     : "the gzip data is damaged");
        }
        inflateReset(&stream);
    }
    return std::move(sink).finish();
}

}  // namespace eckart::io
