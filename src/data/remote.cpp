#include "data/remote.hpp"

#include "data/validation.hpp"

namespace eckart {
namespace {

template <Real T>
class RemoteExecutor final : public detail::Executor<T> {
public:
    RemoteExecutor(std::shared_ptr<Workers> workers, const RemoteLayout& layout)
        : workers_(std::move(workers)) {
        this->rows = layout.rows;
        this->cols = layout.cols;
        this->stored = layout.stored;
        this->is_sparse = layout.is_sparse;
        this->sample_bytes = layout.sample_bytes;
    }

    void run(const Job<T>& job, Forms& /*forms*/) const override {
        poll_cancellation();
        job.absorb_packed(workers_->run(job.name, job.pack()));
    }

    [[nodiscard]] std::shared_ptr<RowBytes> keep_rows(Index bytes_per_row) const override {
        return workers_->keep_rows(bytes_per_row);
    }

private:
    std::shared_ptr<Workers> workers_;
};

}  // namespace

template <Real T>
Data<T> remote(std::shared_ptr<Workers> workers, const RemoteLayout& layout) {
    check_shape(layout.rows, layout.cols);
    return Data<T>(std::make_shared<RemoteExecutor<T>>(std::move(workers), layout));
}

template <Real T>
std::string Partition::run(const Data<T>& rows, const double* weights, std::string_view name,
                           wire::Reader pass) {
    const std::scoped_lock lock(mutex_);
    Block<T> block = rows.executor().whole(forms_).value();
    block.first_row = first_row_;
    block.weights = weights;
    return find_pass<T>(name).run(pass, block);
}

#define ECKART_INSTANTIATE(T)                                                            \
    template Data<T> remote(std::shared_ptr<Workers>, const RemoteLayout&);              \
    template std::string Partition::run(const Data<T>&, const double*, std::string_view, \
                                        wire::Reader);
ECKART_FOR_EACH_REAL(ECKART_INSTANTIATE)

}  // namespace eckart
