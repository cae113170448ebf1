// Wraps a method's typed functions for the registry. Only generated code includes this.

#pragma once

#include "methods/reflect.hpp"
#include "registry/registry.hpp"

namespace eckart::registry {

/// Calls a stateless function of (Model<T>, Data<T>, Context) in the precision of x.
template <template <class> class TypedModel, class Function>
auto call_typed(const void* model, const AnyData& x, const Context& context) {
    return std::visit(
        [&]<class T>(const Data<T>& typed) {
            return Function()(*static_cast<const TypedModel<T>*>(model), typed, context);
        },
        x);
}

template <template <class> class TypedModel, class Function>
auto erased(Function /*function*/) {
    return &call_typed<TypedModel, Function>;
}

/// Takes a typed result's model over.
template <class Result>
ErasedResult erased_result(Result& result, std::vector<Output> rows) {
    return {std::make_shared<decltype(result.model)>(std::move(result.model)), std::move(rows),
            std::move(result.report)};
}

}  // namespace eckart::registry
