#include "backend/cpu/steps/opaque_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {

OpaqueSteps gather_opaque_steps() {
  return {convolution_table(), correlation_table(), product_table(), sorting_table(),
          vector_product_table()};
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu
