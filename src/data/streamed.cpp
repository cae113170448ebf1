#include "data/streamed.hpp"

#include <sys/resource.h>

#include <future>
#include <list>

#include "data/row_spool.hpp"
#include "data/window.hpp"

namespace eckart {
namespace {

/// Row state in a temporary file. Mapping a page again to write it costs as much as a light pass,
/// so the state stays mapped whole if the budget has room.
class FileRows final : public RowBytes {
public:
    FileRows(Index rows, Index row_bytes, Budget budget)
        : row_bytes_(row_bytes),
          size_(std::max<Index>(rows * row_bytes, 1)),
          budget_(std::move(budget)) {
        file_->reserve(size_);
        if ((*budget_.resident += size_) <= budget_.for_resident()) {
            resident_.emplace(file_).show(0, size_);
        } else {
            *budget_.resident -= size_;
        }
    }
    ~FileRows() override { *budget_.resident -= resident_ ? size_ : 0; }

    std::byte* window(Index first, Index count) override {
        return window_->show(first * row_bytes_, count * row_bytes_);
    }
    void read(Index first, Index count, std::byte* out) override {
        file_->read(first * row_bytes_, count * row_bytes_, out);
    }

    [[nodiscard]] Index row_bytes() const { return row_bytes_; }
    [[nodiscard]] std::shared_ptr<std::byte> map_all() const { return file_->map(0, size_); }
    /// Readies the state for a pass, whose windows close when it ends.
    void join(std::list<Window>& windows) {
        window_ = resident_ ? &*resident_ : &windows.emplace_back(file_);
    }
    void check() const { window_->check(); }

private:
    std::shared_ptr<const File> file_ = std::make_shared<const File>();
    Index row_bytes_;
    Index size_;
    Budget budget_;
    std::optional<Window> resident_;
    Window* window_ = nullptr;
};

/// Loads the next block while this one is worked on, for as long as the disk is being waited for.
class Prefetcher {
public:
    void look_ahead(const std::list<Window>& windows) {
        if (loading_.valid()) {
            loading_.get();
        }
        if (const Index now = disk_reads(); now != std::exchange(reads_, now)) {
            std::vector<std::function<void()>> loads;
            std::ranges::transform(windows, std::back_inserter(loads), &Window::prefetch);
            loading_ = std::async(std::launch::async, [loads = std::move(loads)] {
                std::ranges::for_each(loads, [](const auto& load) { load(); });
            });
        }
    }

private:
    static Index disk_reads() {
        rusage usage = {};
        ::getrusage(RUSAGE_SELF, &usage);
        return usage.ru_inblock;
    }

    Index reads_ = disk_reads();
    std::future<void> loading_;
};

/// One pass's way through the rows.
template <Real T>
class Sweep {
public:
    Sweep(const StoredRows& stored, const Budget& budget, const Job<T>& job)
        : stored_(stored), budget_(budget), job_(job) {
        const wire::Parcel pass = job.pack ? job.pack() : wire::Parcel();
        for (const auto& bytes : pass.states) {
            auto& state = *states_.emplace_back(&dynamic_cast<FileRows&>(*bytes));
            state.join(windows_);
            // A pass may copy a short state.
            row_bytes_ += state.row_bytes() + std::min<Index>(state.row_bytes(), 256);
        }
        // With sparse or wide rows, a pass holds the block's product with its parameters.
        if (stored.offsets || stored.cols > 64) {
            row_bytes_ += std::min<Index>(std::ssize(pass.bytes) / stored.cols, 4096);
        }
        row_bytes_ += stored.offsets ? 0 : stored.cols * sizeof(T);
        weights_ = window_on(stored.weights);
        columns_ = window_on(stored.columns);
        offsets_ = window_on(stored.offsets);
    }

    void run() {
        constexpr Index least_rows = 8;
        budget_.require_block(static_cast<double>(least_rows * row_bytes_), "rows of this width");
        Index first_row = 0;
        for (const Extent& extent : stored_.extents) {
            values_ = window_on(extent.input ? std::make_shared<const File>(extent.input->path)
                                             : stored_.values);
            for (Index done = 0; done < extent.rows;) {
                Block<T> block{.first_row = first_row + done, .cols = stored_.cols};
                if (offsets_ != nullptr) {
                    show_sparse(block, extent.rows - done);
                } else {
                    show_dense(block, extent, done);
                }
                visit(block);
                done += block.rows;
            }
            first_row += extent.rows;
            windows_.pop_back();
        }
    }

private:
    Window* window_on(const std::shared_ptr<const File>& file) {
        return file ? &windows_.emplace_back(file) : nullptr;
    }

    template <class V>
    static const V* show(Window* window, Index first, Index count, Index offset = 0) {
        return reinterpret_cast<const V*>(
            window->show(offset + first * sizeof(V), count * sizeof(V)));
    }

    [[nodiscard]] Index most_rows() const {
        return std::max<Index>(budget_.for_block() / row_bytes_, 1);
    }

    void show_dense(Block<T>& block, const Extent& extent, Index first) {
        const Index left = extent.rows - first;
        block.rows = ceil_div(left, ceil_div(left, most_rows()));
        block.dense = {show<T>(values_, first * block.cols, block.rows * block.cols, extent.offset),
                       block.rows, block.cols, block.cols};
    }

    void show_sparse(Block<T>& block, Index left) {
        // A pass may transpose the block.
        constexpr Index entry_bytes = 2 * (sizeof(T) + sizeof(std::int32_t));
        const Index most = std::min(left, most_rows());
        const auto* offsets = show<std::int64_t>(offsets_, block.first_row, most + 1);
        const auto fits = [&](const std::int64_t& end) {
            return (end - offsets[0]) * entry_bytes + (&end - offsets) * row_bytes_ <=
                   budget_.for_block();
        };
        block.rows = std::partition_point(offsets + 2, offsets + most + 1, fits) - offsets - 1;
        const Index count = offsets[block.rows] - offsets[0];
        budget_.require_model(static_cast<double>(block.rows > 1 ? 0 : count * entry_bytes),
                              "the longest row");
        // Offsets count from the start of the files.
        block.sparse = {show<T>(values_, offsets[0], count) - offsets[0],
                        show<std::int32_t>(columns_, offsets[0], count) - offsets[0], offsets,
                        block.rows, block.cols};
    }

    void visit(Block<T>& block) {
        poll_cancellation();
        std::map<std::type_index, std::any> forms;
        block.forms = &forms;
        if (weights_ != nullptr) {
            block.weights = show<double>(weights_, block.first_row, block.rows);
        }
        for (FileRows* state : states_) {
            state->window(block.first_row, block.rows);
        }
        prefetcher_.look_ahead(windows_);
        job_.absorb(block);
        std::ranges::for_each(windows_, &Window::check);
        std::ranges::for_each(states_, &FileRows::check);
    }

    const StoredRows& stored_;
    const Budget& budget_;
    const Job<T>& job_;
    /// What a row takes beside any sparse entries. It starts at what passes list for each row.
    Index row_bytes_ = 48;
    std::vector<FileRows*> states_;
    std::list<Window> windows_;
    Window* values_ = nullptr;
    Window* columns_ = nullptr;
    Window* offsets_ = nullptr;
    Window* weights_ = nullptr;
    Prefetcher prefetcher_;
};

template <Real T>
class StreamedExecutor final : public detail::Executor<T> {
public:
    StreamedExecutor(StoredRows stored, const Budget& budget)
        : stored_(std::move(stored)), budget_(budget) {
        for (const Extent& extent : stored_.extents) {
            this->rows += extent.rows;
        }
        this->cols = stored_.cols;
        this->stored = stored_.stored;
        this->is_sparse = stored_.offsets != nullptr;
        this->sample_bytes = budget.for_sample();
        this->model_bytes = static_cast<double>(budget.for_model());
        this->locate = stored_.locate;
    }

    void run(const Job<T>& job, Forms& /*forms*/) const override {
        check_inputs();
        try {
            Sweep<T>(stored_, budget_, job).run();
        } catch (const InvalidInput&) {
            // A change is the cause of whatever else went wrong.
            check_inputs();
            throw;
        }
        check_inputs();
    }

    [[nodiscard]] std::shared_ptr<RowBytes> keep_rows(Index bytes_per_row) const override {
        return std::make_shared<FileRows>(this->rows, bytes_per_row, budget_);
    }

    [[nodiscard]] std::unique_ptr<Shelf<T>> keep_sample() const override {
        auto shelf = std::make_unique<RowSpool<T>>(true);
        shelf->spill(budget_);
        return shelf;
    }

    [[nodiscard]] std::optional<Data<T>> with_weights(const Data<double>& column) const override {
        Spool weights;
        weights.spill();
        bool all_one = true;
        for_blocks(column, [&](const Block<double>& block) {
            weights.append(block.dense.data, block.rows);
            all_one = all_one && (block.dense.eigen().array() == 1).all();
        });
        StoredRows stored = stored_;
        stored.weights = all_one ? nullptr : weights.file();
        return streamed<T>(std::move(stored), budget_);
    }

    void require(double bytes, std::string_view what) const override {
        budget_.require_model(bytes, what);
    }

private:
    void check_inputs() const { std::ranges::for_each(stored_.inputs, &FileStamp::check); }

    StoredRows stored_;
    Budget budget_;
};

}  // namespace

template <Real T>
Data<T> streamed(StoredRows stored, const Budget& budget) {
    return Data<T>(std::make_shared<StreamedExecutor<T>>(std::move(stored), budget));
}

std::shared_ptr<std::byte> map_rows(const std::shared_ptr<RowBytes>& state) {
    const auto* rows = dynamic_cast<const FileRows*>(state.get());
    return rows != nullptr ? rows->map_all() : nullptr;
}

template Data<float> streamed(StoredRows, const Budget&);
template Data<double> streamed(StoredRows, const Budget&);

}  // namespace eckart
