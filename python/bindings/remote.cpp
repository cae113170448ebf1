#include "remote.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "core/foreign.hpp"
#include "data/remote.hpp"
#include "data/validation.hpp"
#include "interpreter.hpp"
#include "table.hpp"

namespace eckart::python {
namespace {

using namespace nb::literals;

using Weights = Input<double, nb::ndim<1>, nb::c_contig>;
using StateBytes = nb::ndarray<std::uint8_t, nb::c_contig, nb::device::cpu>;

std::string_view text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes bytes_from(std::string_view text) { return nb::bytes(text.data(), text.size()); }

/// A Python object that C++ may drop while it does not hold the interpreter lock.
class Held {
public:
    explicit Held(nb::object object) : object_(std::move(object)) {}
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() {
        const nb::gil_scoped_acquire lock;
        object_.reset();
    }

    [[nodiscard]] nb::handle object() const { return object_; }

private:
    nb::object object_;
};

/// Row state on the workers, which lasts as long as the object that stands for it.
class PythonRows final : public RowBytes, public Held {
public:
    using Held::Held;

    std::byte* window(Index /*first*/, Index /*count*/) override { refuse(); }
    void read(Index /*first*/, Index /*count*/, std::byte* /*out*/) override { refuse(); }

private:
    [[noreturn]] static void refuse() { throw Error("the results for rows stay on the workers"); }
};

class PythonWorkers final : public Workers, Held {
public:
    using Held::Held;

    std::string run(std::string_view name, const wire::Parcel& pass) override {
        const nb::gil_scoped_acquire lock;
        nb::list states;
        for (const auto& state : pass.states) {
            states.append(dynamic_cast<const PythonRows&>(*state).object());
        }
        const nb::bytes merged(object().attr("run")(name, bytes_from(pass.bytes), states));
        return std::string(text_of(merged));
    }

    std::shared_ptr<RowBytes> keep_rows(Index bytes_per_row) override {
        const nb::gil_scoped_acquire lock;
        return std::make_shared<PythonRows>(object().attr("keep_rows")(bytes_per_row));
    }
};

Table remote_table(nb::object executor, bool is_float32, Index rows, Index cols, Index stored,
                   bool is_sparse, Index sample_bytes) {
    const auto workers = std::make_shared<PythonWorkers>(std::move(executor));
    const RemoteLayout layout{rows, cols, stored, is_sparse, sample_bytes};
    return is_float32 ? Table{remote<float>(workers, layout)}
                      : Table{remote<double>(workers, layout)};
}

nb::bytes run_pass(Partition& partition, const Table& x, const std::optional<Weights>& weights,
                   std::string_view name, const nb::bytes& pass,
                   const std::vector<StateBytes>& states) {
    std::vector<std::byte*> windows;
    for (const StateBytes& state : states) {
        windows.push_back(reinterpret_cast<std::byte*>(state.data()));
    }
    const wire::Reader reader{text_of(pass), windows};
    const auto run = [&](const auto& rows) {
        return partition.run(rows, weights ? weights->data() : nullptr, name, reader);
    };
    return bytes_from(unlocked([&] { return std::visit(run, x.data); }));
}

nb::bytes merge(bool is_float32, std::string_view name, const std::vector<nb::bytes>& parts) {
    std::vector<std::string_view> views(parts.size());
    std::ranges::transform(parts, views.begin(), text_of);
    const auto merge = is_float32 ? find_pass<float>(name).merge : find_pass<double>(name).merge;
    return bytes_from(unlocked([&] { return merge(views); }));
}

nb::object apply_from(const registry::Model& model, std::string_view operation, const Table& x,
                      Index first_row) {
    try {
        return from_output(unlocked([&] { return registry::apply(model, operation, x.data); }));
    } catch (const InvalidEntry& entry) {
        throw InvalidEntry(first_row + entry.row, entry.column, entry.cause);
    }
}

nb::object on_one_thread(const nb::callable& work) {
    nb::object result;
    run_serial([&] { result = work(); });
    return result;
}

}  // namespace

void bind_remote(nb::module_& module) {
    nb::class_<Partition>(module, "Partition")
        .def(nb::init<Index>())
        .def("run", &run_pass, "x"_a, "weights"_a.noconvert().none(), "name"_a, "packed"_a,
             "states"_a.noconvert());
    module.def("remote", &remote_table, "executor"_a, "is_float32"_a, "rows"_a, "cols"_a,
               "stored"_a, "is_sparse"_a, "sample_bytes"_a);
    module.def("merge", &merge);
    module.def("apply_from", &apply_from);
    module.def("on_one_thread", &on_one_thread);
    module.def("check_weight_count", &check_weight_count);
    module.def("check_weight_values", [](const Weights& weights, Index first_row) {
        return check_weight_values({weights.data(), weights.size()}, first_row);
    });
    module.def("check_any_weight", &check_any_weight);
}

}  // namespace eckart::python
