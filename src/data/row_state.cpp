#include "data/row_state.hpp"

namespace eckart {
namespace {

class OneBlock final : public RowBytes {
public:
    explicit OneBlock(std::byte* bytes) : bytes_(bytes) {}

    std::byte* window(Index /*first*/, Index /*count*/) override { return bytes_; }
    void read(Index /*first*/, Index /*count*/, std::byte* /*out*/) override {
        throw std::logic_error("a pass may use only its block's part of the row state");
    }

private:
    std::byte* bytes_;
};

}  // namespace

std::shared_ptr<RowBytes> one_block_of_rows(std::byte* bytes) {
    return std::make_shared<OneBlock>(bytes);
}

}  // namespace eckart
