#include "graph/node.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "device/allocator.h"
#include "graph/verify.h"

namespace plait {
namespace {

Value leaf(int64_t count) {
  return {Node::allocated(count * 8), c_layout({count}, 8), DType::float64};
}

Value negated(Value input) {
  const Layout layout = c_layout(input.shape(), 8);
  return Node::pending(op<"negative">(), DType::float64, layout, {&input, 1})->value();
}

TEST(Node, AVeryLongChainIsFreedWithoutRecursion) {
  const int before = Node::pending_count();
  Value value = leaf(4);
  for (int i = 0; i < 200'000; ++i) value = negated(std::move(value));
  EXPECT_EQ(Node::pending_count(), before + 200'000);
  value = leaf(4);
  EXPECT_EQ(Node::pending_count(), before);
}

TEST(Node, MemoryThatOnlyPendingWorkReadsCountsAsOrphaned) {
  const int64_t before = Node::orphan_bytes();
  const Value input = leaf(100);
  input.node->add_holder();
  const Value result = negated(input);
  EXPECT_EQ(Node::orphan_bytes(), before);
  input.node->remove_holder();
  EXPECT_EQ(Node::orphan_bytes(), before + 800);
  result.node->complete(allocate(800));
  EXPECT_EQ(Node::orphan_bytes(), before);
  EXPECT_EQ(input.node->use_count(), 0);
}

TEST(Node, TheVerifierRefusesAReadOutsideAnInput) {
  Value input = leaf(4);
  EXPECT_NO_THROW(verify(*negated(input).node));
  input.layout.offset = 8;
  EXPECT_THROW(verify(*negated(input).node), RuntimeError);
}

}  // namespace
}  // namespace plait
