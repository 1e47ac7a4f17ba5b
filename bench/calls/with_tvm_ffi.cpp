#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>

namespace {

using tvm::ffi::Tensor;
using tvm::ffi::TensorView;

float first(TensorView x) {
  if (x.dtype() != DLDataType{kDLFloat, 32, 1} || x.device().device_type != kDLCPU) {
    TVM_FFI_THROW(TypeError) << "expected float32 on the CPU";
  }
  return *static_cast<const float*>(x.data_ptr());
}

int64_t add(int64_t a, int64_t b) { return a + b; }
double firsts(TensorView x, TensorView y, TensorView z) { return first(x) + first(y) + first(z); }
int64_t ranks(Tensor x, Tensor y, Tensor z) { return x.ndim() + y.ndim() + z.ndim(); }
int64_t call(const tvm::ffi::Function& f, int64_t x) { return f(x).cast<int64_t>(); }

}  // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, add);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(firsts, firsts);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(ranks, ranks);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(call, call);
