/// The inner loops of the operations that don't fuse, gathered for each instruction set.
#pragma once

#include "backend/cpu/steps/convolution.h"
#include "backend/cpu/steps/correlation.h"
#include "backend/cpu/steps/products.h"
#include "backend/cpu/steps/sorting.h"
#include "backend/cpu/steps/vector_products.h"
#include "ops/simd/lanes.h"

namespace plait::cpu {

struct OpaqueSteps {
  const ConvolutionTable& convolution;
  const CorrelationTable& correlation;
  const ProductTable& products;
  const SortingTable& sorting;
  const VectorProductTable& vector_products;
};

/// Those of the instruction set in use (see backend/cpu/kernels.h).
const OpaqueSteps& opaque_steps();

// Each of these may be called only on a CPU that has its instruction set.
inline namespace baseline {
OpaqueSteps gather_opaque_steps();
}
inline namespace avx2 {
OpaqueSteps gather_opaque_steps();
}
inline namespace avx512 {
OpaqueSteps gather_opaque_steps();
}

inline namespace PLAIT_ISA {

const ConvolutionTable& convolution_table();
const CorrelationTable& correlation_table();
const ProductTable& product_table();
const SortingTable& sorting_table();
const VectorProductTable& vector_product_table();

}  // namespace PLAIT_ISA
}  // namespace plait::cpu
