"""Stand-ins for other libraries' arrays, and a view of the DLPack tensor in a capsule."""

import ctypes

IS_COPIED = 2


class Lender:
    """An array of no library that plait knows."""

    def __init__(self, array, change=lambda tensor: None):
        self.array, self.change = array, change

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        self.change(tensor_in(capsule))
        return capsule


class LegacyLender:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class Tensor(ctypes.Structure):
    """DLManagedTensorVersioned, as DLPack's specification has it."""

    _fields_ = (
        *[("major", ctypes.c_uint32), ("minor", ctypes.c_uint32), ("context", ctypes.c_void_p)],
        *[("deleter", ctypes.c_void_p), ("flags", ctypes.c_uint64), ("data", ctypes.c_void_p)],
        *[("device_type", ctypes.c_int32), ("device_id", ctypes.c_int32), ("ndim", ctypes.c_int32)],
        *[("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16)],
        *[("shape", ctypes.c_void_p), ("strides", ctypes.c_void_p), ("offset", ctypes.c_uint64)],
    )


def capsule_function(name, result):
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


def tensor_in(capsule):
    get_pointer = capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)
    return Tensor.from_address(get_pointer(capsule, b"dltensor_versioned"))
