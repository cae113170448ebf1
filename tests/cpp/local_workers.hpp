// Workers inside this process, which get passes and give statistics only as bytes.

#pragma once

#include <gtest/gtest.h>

#include "data/remote.hpp"

namespace eckart::contract {

class LocalRows final : public RowBytes {
public:
    /// The bytes start as NaN or -1, which shows if a pass reads state that none has written.
    LocalRows(Index rows, Index width) : width_(width), bytes_(rows * width, std::byte{0xff}) {}

    std::byte* window(Index first, Index /*count*/) override {
        return bytes_.data() + first * width_;
    }
    void read(Index first, Index count, std::byte* out) override {
        std::copy_n(window(first, count), count * width_, out);
    }
    std::vector<std::byte> copy(Index first, Index count) {
        return {window(first, count), window(first, count) + count * width_};
    }

private:
    Index width_;
    std::vector<std::byte> bytes_;
};

template <Real T>
class LocalWorkers final : public Workers {
public:
    LocalWorkers(std::vector<Data<T>> parts, Vector<double> weights)
        : parts_(std::move(parts)), weights_(std::move(weights)) {}

    std::string run(std::string_view name, const wire::Parcel& pass) override {
        std::vector<std::string> statistics;
        Index first = 0;
        for (const Data<T>& part : parts_) {
            const double* weights = weights_.size() > 0 ? &weights_[first] : nullptr;
            std::vector<std::vector<std::byte>> copies;
            std::vector<std::byte*> copied;
            std::vector<std::byte*> own;
            for (const auto& state : pass.states) {
                copies.push_back(dynamic_cast<LocalRows&>(*state).copy(first, part.rows()));
                copied.push_back(copies.back().data());
                own.push_back(state->window(first, part.rows()));
            }
            // A task that is run again must give what it gave before.
            Partition partition(first);
            statistics.push_back(partition.run(part, weights, name, {pass.bytes, copied}));
            EXPECT_TRUE(partition.run(part, weights, name, {pass.bytes, own}) == statistics.back())
                << name;
            first += part.rows();
        }
        return find_pass<T>(name).merge(
            std::vector<std::string_view>(statistics.begin(), statistics.end()));
    }

    std::shared_ptr<RowBytes> keep_rows(Index bytes_per_row) override {
        return std::make_shared<LocalRows>(stack(parts_).rows(), bytes_per_row);
    }

private:
    std::vector<Data<T>> parts_;
    Vector<double> weights_;
};

/// The parts as remote data. Empty weights are none.
template <Real T>
Data<T> behind_the_wire(const std::vector<Data<T>>& parts, const Vector<double>& weights = {}) {
    const Data<T> all = stack(parts);
    return remote<T>(std::make_shared<LocalWorkers<T>>(parts, weights),
                     {all.rows(), all.cols(), all.stored(), all.is_sparse(), Index{1} << 28});
}

}  // namespace eckart::contract
