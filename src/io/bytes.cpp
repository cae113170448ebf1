#include "io/bytes.hpp"

#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <cstring>

#include "core/parallel.hpp"
#include "data/spool.hpp"
#include "io/text.hpp"

namespace eckart::io {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 18;

class Inflater {
public:
    explicit Inflater(std::shared_ptr<ByteStream> in) : in_(std::move(in)) {
        constexpr int gzip_wrapper = 16;
        if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&stream_); }

    std::size_t pull(char* place, std::size_t room) {
        stream_.next_out = reinterpret_cast<Bytef*>(place);
        stream_.avail_out = static_cast<uInt>(room);
        while (stream_.avail_out > 0 && (status_ == Z_OK || start_next_member())) {
            const std::string_view offered = in_->peek(piece_bytes);
            stream_.next_in = reinterpret_cast<const Bytef*>(offered.data());
            stream_.avail_in = static_cast<uInt>(offered.size());
            status_ = inflate(&stream_, Z_NO_FLUSH);
            in_->skip(offered.size() - stream_.avail_in);
            if (status_ != Z_OK && status_ != Z_STREAM_END) {
                throw InvalidInput(status_ == Z_BUF_ERROR ? "the gzip data is truncated"
                                                          : "the gzip data is damaged");
            }
        }
        return room - stream_.avail_out;
    }

private:
    /// A file may hold several gzip streams, as bgzip and cat write them, and then zero padding.
    bool start_next_member() {
        while (in_->peek(1).starts_with('\0')) {
            in_->skip(1);
        }
        return !in_->peek(1).empty() && inflateReset(&stream_) == Z_OK;
    }

    std::shared_ptr<ByteStream> in_;
    z_stream stream_ = {};
    int status_ = Z_OK;
};

}  // namespace

ByteStream::ByteStream(const std::filesystem::path& path) {
    const auto file = std::make_shared<const File>(path);
    pull_ = [file](char* place, std::size_t room) { return file->read_next(place, room); };
    stamp_ = file->stamp();
    plain_file_ = stamp_ ? file.get() : nullptr;
    if (peek(2) == "\x1f\x8b") {
        filter([](auto in) {
            return std::bind_front(&Inflater::pull, std::make_shared<Inflater>(std::move(in)));
        });
        is_gzipped_ = true;
    }
}

void ByteStream::filter(const std::function<Pull(std::shared_ptr<ByteStream>)>& make) {
    const auto inner = std::make_shared<ByteStream>(std::exchange(*this, ByteStream(Pull())));
    pull_ = make(inner);
    is_gzipped_ = inner->is_gzipped_;
    stamp_ = inner->stamp_;
}

void ByteStream::decode(const std::string& encoding) {
    filter([&](const auto& in) {
        return [in, encoding, decoder = Decoder(encoding)](char* place, std::size_t room) {
            std::size_t count = 0;
            for (std::string_view bytes; count == 0 && !(bytes = in->peek(piece_bytes)).empty();) {
                const auto [used, written] = decoder.convert(bytes, place, room);
                if (used == 0) {
                    throw InvalidInput(
                        fmt::format("this is not text in the encoding {}", excerpt(encoding)));
                }
                in->skip(used);
                count = written;
            }
            return count;
        };
    });
}

std::string_view ByteStream::peek(std::size_t size) {
    while (end_ - begin_ < size && !has_ended_) {
        poll_cancellation();
        if (begin_ > 0) {
            std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
            end_ -= std::exchange(begin_, 0);
        }
        buffer_.resize(std::max(buffer_.size(), end_ + piece_bytes));
        const std::size_t count = pull_(buffer_.data() + end_, piece_bytes);
        end_ += count;
        has_ended_ = count == 0;
    }
    return {buffer_.data() + begin_, std::min(size, end_ - begin_)};
}

void ByteStream::skip(std::size_t size) {
    begin_ += size;
    position_ += static_cast<Index>(size);
}

Index ByteStream::drain(const std::function<void(std::string_view)>& take) {
    const Index start = position_;
    for (std::string_view piece; !(piece = peek(piece_bytes)).empty(); skip(piece.size())) {
        if (take) {
            take(piece);
        }
    }
    return position_ - start;
}

Bytes ByteStream::rest() {
    if (plain_file_ != nullptr && stamp_) {
        const auto mapping = plain_file_->map(0, stamp_->size);
        const std::string_view all(reinterpret_cast<const char*>(mapping.get()), stamp_->size);
        return {all.substr(position_), mapping};
    }
    const auto spool = std::make_shared<Spool>();
    drain([&](std::string_view piece) { spool->append(piece.data(), std::ssize(piece)); });
    return {std::string_view(spool->held<char>(), spool->size()), spool};
}

}  // namespace eckart::io
