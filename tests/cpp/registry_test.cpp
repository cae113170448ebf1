#include <eckart/eckart.hpp>

#include "contract.hpp"

namespace eckart::contract {
namespace {

using registry::find_method;
using registry::Method;
using registry::OptionSpec;
using registry::Value;

Value parsed(std::string_view method, std::string_view option, std::string_view text) {
    return find_method(method)->option(option).parse(text);
}

TEST(Registry, EachNameFindsItsMethod) {
    for (const Method& method : registry::methods()) {
        for (const std::string_view name : {method.name, method.command, method.kebab_name}) {
            EXPECT_EQ(find_method(name), &method) << name;
        }
    }
    EXPECT_EQ(find_method("truncated-svd"), find_method("svd"));
    EXPECT_EQ(find_method("oracle"), nullptr);
}

TEST(Registry, DefaultsAreInRangeAndSurviveBeingPrinted) {
    for (const Method& method : registry::methods()) {
        for (const auto* specs : {&method.options, &method.python_options}) {
            for (const OptionSpec& spec : *specs) {
                EXPECT_TRUE(spec.parse(spec.format(spec.default_value)) == spec.default_value)
                    << method.name << ' ' << spec.name;
            }
        }
    }
}

TEST(Registry, EveryChoiceSurvivesTheTypedOptions) {
    for (const Method& method : registry::methods()) {
        const auto model = method.model.float64.make();
        void* options = method.model.float64.options(model.get());
        for (const OptionSpec& spec : method.options) {
            for (const std::string_view choice : spec.choices) {
                spec.set(spec, options, spec.parse(choice));
                EXPECT_EQ(spec.format(spec.get(spec, options)), choice);
            }
        }
    }
}

TEST(Registry, TextBecomesTheAlternativeThatItSpells) {
    EXPECT_TRUE(parsed("pca", "n_components", "3") == Value(Index{3}));
    EXPECT_TRUE(parsed("pca", "n_components", "0.5") == Value(0.5));
    EXPECT_TRUE(parsed("pca", "n_components", "mle") == Value(std::string("mle")));
    EXPECT_TRUE(parsed("pca", "n_components", "None") == Value());
    EXPECT_TRUE(parsed("pca", "tol", "1") == Value(1.0));
    EXPECT_TRUE(parsed("pca", "whiten", "true") == Value(true));
    EXPECT_TRUE(parsed("pca", "random_state", "18446744073709551615") == Value(~Seed{0}));
    EXPECT_TRUE(parsed("nmf", "alpha_H", "same") == Value());
    EXPECT_TRUE(parsed("nmf", "beta_loss", "-1") == Value(-1.0));
}

TEST(Registry, ARefusalNamesTheOptionTheValueAndTheRemedy) {
    const auto message = [](std::string_view method, std::string_view name, std::string_view text) {
        return refusal<InvalidOption>([&] { parsed(method, name, text); });
    };
    EXPECT_EQ(message("pca", "n_components", "1.0"),
              "n_components is 1.0; use an integer of at least 0, a number in (0, 1), \"mle\" or "
              "None");
    EXPECT_EQ(message("kmeans", "n_init", "3x"),
              "n_init is \"3x\"; use an integer of at least 1 or \"auto\"");
    EXPECT_EQ(message("nmf", "l1_ratio", "nan"), "l1_ratio is nan; use a number in [0, 1]");
    EXPECT_TRUE(mentions(message("pca", "random_state", "-1"), "from 0 to"));
    EXPECT_TRUE(mentions(message("pca", "colour", "red"), "PCA has no option colour"));
}

TEST(Registry, AnEnumeratorOutOfRangeIsRefused) {
    const PcaOptions options = {.svd_solver = static_cast<PcaSolver>(99)};
    EXPECT_TRUE(mentions(refusal<InvalidOption>([&] { fit(dense(three_kinds(9, 4)), options); }),
                         "svd_solver is \"99\""));
}

TEST(Registry, AModelWhoseShapesDisagreeIsRefused) {
    const auto x = dense(three_kinds(9, 4));
    auto model = fit(x, PcaOptions{.n_components = Index{2}}).model;
    model.mean.setZero(3);
    EXPECT_EQ(refusal<InvalidInput>([&] { transform(model, x); }),
              "the PCA model's mean has shape (3), but n_features is 4 in its other fields");
}

TEST(Registry, OnlySomeOperationsRunWithoutAFit) {
    const auto x = dense(three_kinds(30, 6));
    const Method& kmeans = *find_method("kmeans");
    EXPECT_EQ(std::get<double>(evaluate(kmeans, "lower_bound", x, {{"n_clusters", Index{2}}})),
              lower_bound(x, KMeansOptions{.n_clusters = 2}));
    EXPECT_THROW(evaluate(kmeans, "predict", x, {}), InvalidOption);
    EXPECT_THROW(evaluate(kmeans, "inverse_transform", x, {}), InvalidOption);
}

}  // namespace
}  // namespace eckart::contract
