#include "compile/digest.h"

#include <gtest/gtest.h>

#include <vector>

namespace plait::compile {
namespace {

TEST(Digest, AgreesWithSha256sumOnEitherSideOfABlocksEnd) {
  EXPECT_EQ(digest_of(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(digest_of(std::string(3, '\xe9')),
            "78b29cc1311cbcf655ef0fd30d0f55535ccf7ec726bb97d22c627f2c4d2ffdbb");
  EXPECT_EQ(digest_of(std::string(55, '\xe9')),
            "4360c08f65b8587805be341bb5578175f084778be8516ca7d454bb777c392817");
  EXPECT_EQ(digest_of(std::string(56, '\xe9')),
            "122c3722de62b26d87b9c9052858242407aa9bf046f765b4f068b91aac77810d");
  EXPECT_EQ(digest_of(std::string(64, '\xe9')),
            "c474a957abb73dee49898fdd83f1c6bbee90ea6044f30087a106653afd613297");
  EXPECT_EQ(digest_of(std::string(1000, '\xe9')),
            "806d004c8140cb97eaa531c35d41c7209641b75e93d04813e7d256c28ef946ca");
}

TEST(Digest, OfAListDependsOnWhereItsItemsEnd) {
  using List = std::vector<std::string>;
  EXPECT_NE(digest_of_list(List{"ab", "c"}), digest_of_list(List{"a", "bc"}));
  EXPECT_NE(digest_of_list(List{"a", ""}), digest_of_list(List{"a"}));
}

}  // namespace
}  // namespace plait::compile
