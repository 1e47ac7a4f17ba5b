#include <gtest/gtest.h>

#include "array/abi/registration.h"
#include "array/creation.h"
#include "array/functions/joining.h"
#include "array/indexing/nonzero.h"
#include "array/tracing/dry_run.h"
#include "symbol/display.h"
#include "symbol/format.h"
#include "symbol/formula.h"
#include "symbol/limits.h"
#include "symbol/run.h"

namespace plait::sym {
namespace {

double value_at(const Symbol& symbol, double x) {
  const Array result = run(symbol, {{"x", Number(x).to_array(DType::float64)}})[0];
  return Number::load(result.data(), result.dtype()).real();
}

/// A node that runs `inner`, as a subgraph, on the variable "x".
SymbolRef wrapped(const SymbolRef& inner) {
  [[maybe_unused]] static const bool registered = [] {
    register_operation("test_subgraph(graph, x)", [](const Symbol& graph, const Array& x) {
      return run_in_order(graph, {&x, 1})[0];
    });
    return true;
  }();
  return call("test_subgraph", {{"graph", inner}, {"x", variable("x")}});
}

TEST(Symbol, ASubgraphHasVariablesOfItsOwnAndIsSaved) {
  const SymbolRef outer = from_json(to_json(*wrapped(parse("2 * inner + 1"))));
  EXPECT_EQ(outer->arguments(), std::vector<std::string>{"x"});
  EXPECT_EQ(value_at(*outer, 3), 7);
  EXPECT_EQ(infer_shapes(*outer, {{"x", {Dims{4, 5}}}}).back(), (Dims{4, 5}));
}

TEST(Symbol, SubgraphsNestToTheLimitAndNoFurther) {
  SymbolRef symbol = parse("x + 1");
  for (int depth = 0; depth < max_subgraph_depth; ++depth) symbol = wrapped(symbol);
  EXPECT_EQ(value_at(*from_json(to_json(*symbol)), 1), 2);
  EXPECT_THROW(wrapped(symbol), ValueError);
}

TEST(Symbol, SharedNodesAreVisitedOnce) {
  constexpr int doublings = 100;
  SymbolRef symbol = variable("y");
  for (int i = 0; i < doublings; ++i) symbol = call("add", {{"x1", symbol}, {"x2", symbol}});
  symbol = compose(*symbol, std::vector<Replacement>{{"y", variable("x")}});
  EXPECT_EQ(symbol->graph().steps().size(), doublings + 1U);
  EXPECT_EQ(value_at(*from_json(to_json(*symbol)), 1), 0x1p100);
}

TEST(Symbol, ALayerIsShownWithItsDeducedWeights) {
  const SymbolRef layer =
      call("linear", {{"input", variable("x", {Dims{any_size, 3}})}, {"out_features", 2}},
           {.name = "dense", .opens_inputs = true});
  EXPECT_TRUE(summary(*layer).ends_with("Parameters: 8"));
  EXPECT_NE(to_dot(*layer).find("(2, 3)"), std::string::npos);
  EXPECT_NE(to_svg(*layer).find(">dense_bias<"), std::string::npos);
}

TEST(DryRun, WhatIsMadeOfAHollowArrayIsHollow) {
  const DryRun dry_run;
  const std::vector pieces{dry_run.hollow({2, 3}, DType::int8), zeros({1, 3}, DType::float32)};
  const Array joined = concatenate(pieces);
  EXPECT_EQ(joined.shape(), (Dims{3, 3}));
  EXPECT_EQ(joined.dtype(), DType::float32);
  EXPECT_TRUE(is_hollow(joined));
  EXPECT_FALSE(is_hollow(pieces[1]));
  EXPECT_THROW(flatnonzero(joined), NeedsValues);
}

}  // namespace
}  // namespace plait::sym
